/* SPDX-License-Identifier: MIT */
/* The command lines of record and stat. */
#ifndef GPUTAP_SESSION_OPTIONS_H
#define GPUTAP_SESSION_OPTIONS_H

#include "event.h"

/* The drivers hand over their reports every 5 ms. */
#define SHORTEST_STEP_NS (10 * NSEC_PER_MSEC)

struct session_options {
	struct events events;
	char *devices; /* for selection_resolve() */
	const char *metrics_dir;
	char *output; /* with its patterns expanded */
	char **command; /* NULL if there is none */
	char **environment; /* as the user gave it, before the loader took anything out */
	struct cli_period period; /* of the events that have none of their own */
	uint64_t duration_ns; /* 0: no limit */
	uint64_t delay_ns;
	uint64_t slice_ns;
	uint64_t interval_ns; /* 0: none */
	uint64_t ring_bytes;
	const char *format;
	bool raw;
	bool direct;
	bool no_shim;
	bool help; /* has been printed */
};

enum {
	OPTION_DELAY = 0x100,
	OPTION_PERIOD,
	OPTION_RING_SIZE,
	OPTION_DIRECT,
	OPTION_METRICS,
	OPTION_SLICE,
	OPTION_RAW,
	OPTION_FORMAT,
	OPTION_NO_SHIM,
};

/* What a subcommand has beyond the options that both take. */
struct session_syntax {
	const char *help;
	const char *short_options;
	struct option long_options[3];
	const char *default_event;
	const char *default_output;
};

/* Returns 0 or EXIT_USAGE. @argv must be the tail of main()'s. Free the options in either case. */
int session_options_parse(struct session_options *options, const struct session_syntax *syntax,
			  int argc, char **argv);
void session_options_free(struct session_options *options);

/* session-name.c: expand %h, %p, %q{VAR} and %%. Returns NULL after a usage error. */
char *session_name_expand(const char *pattern, char *const *environment);

#endif /* GPUTAP_SESSION_OPTIONS_H */
