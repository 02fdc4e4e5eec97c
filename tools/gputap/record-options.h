/* SPDX-License-Identifier: MIT */
/* The command line of gputap record. */
#ifndef GPUTAP_RECORD_OPTIONS_H
#define GPUTAP_RECORD_OPTIONS_H

#include "cli.h"

struct record_options {
	char *devices; /* for selection_resolve() */
	char *output; /* with its patterns expanded */
	char **command; /* NULL if there is none */
	char **environment; /* as the user gave it, before the loader took anything out */
	struct cli_period period;
	uint64_t duration_ns; /* 0: no limit */
	uint64_t delay_ns;
	uint64_t slice_ns;
	uint64_t ring_bytes;
	bool raw;
	bool direct;
	bool help; /* has been printed */
};

/* Returns 0 or EXIT_USAGE. @argv must be the tail of main()'s. Free the options in either case. */
int record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);

/* record-name.c: expand %h, %p, %q{VAR} and %%. Returns NULL after a usage error. */
char *record_name_expand(const char *pattern, char *const *environment);

#endif /* GPUTAP_RECORD_OPTIONS_H */
