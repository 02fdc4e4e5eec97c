/* SPDX-License-Identifier: MIT */
/* The subcommands. argv[0] is the subcommand's name, and the result is the exit status. */
#ifndef GPUTAP_COMMANDS_H
#define GPUTAP_COMMANDS_H

int cmd_list(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_merge(int argc, char **argv);
int cmd_stat(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_serve(int argc, char **argv);
int cmd_share(int argc, char **argv);
int cmd_import(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_validate(int argc, char **argv);

#endif /* GPUTAP_COMMANDS_H */
