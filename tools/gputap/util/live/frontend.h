/* SPDX-License-Identifier: MIT */
/*
 * The command's front end to the library's recorder, shared by record, stat, top and serve. It adds
 * the output file, signals, the command that the user gave after "--", and messages.
 */
#ifndef GPUTAP_FRONTEND_H
#define GPUTAP_FRONTEND_H

#include <gputap-capture.h>

#include "util/live/child.h"
#include "util/live/options.h"
#include "util/output-file.h"

struct frontend;

/* What differs between the subcommands. Each function may be NULL, and prints its own error. */
struct frontend_ops {
	const char *activity; /* for messages, such as "recording" */
	const char *gap_outcome; /* goes before "a gap of 2 s", such as "the capture marks" */
	/* With GPUTAP_RECORDER_NO_CAPTURE the output is text, and routine progress is not shown. */
	uint32_t recorder_flags;
	/* The sources are open, and none has delivered yet. */
	int (*opened)(struct frontend *frontend);
	/* Sampling has begun. */
	int (*started)(struct frontend *frontend);
	/* After every wait, while `reads_input` is set. */
	void (*take_input)(struct frontend *frontend);
	/* An interval is over, and its data is delivered. */
	int (*interval)(struct frontend *frontend, uint64_t now_ns);
	void (*gap_ended)(struct frontend *frontend, const struct gputap_notice *gap);
	/* All is delivered. The output still takes text. */
	int (*finish)(struct frontend *frontend);
	/* Sampling is over, whether it failed or not, and the last messages follow. */
	void (*close)(struct frontend *frontend);
	/* The output was published and is closed. The command may still run. */
	void (*summarize)(struct frontend *frontend, bool failed);
};

struct frontend {
	/* The subcommand sets these. */
	const struct frontend_ops *ops;
	const struct frontend_options *options;
	const struct gputap_recorder_consumer *consumer; /* may be NULL */
	uint64_t interval_ns; /* 0: none */
	const char *shim_path; /* NULL if no shim is to be loaded into the command */
	bool reads_input; /* may be set in `started`; a hang-up of stdin then stops the recorder */

	struct gputap_recorder *recorder; /* NULL outside frontend_run() */
	const struct gputap_recorder_info *info;
	struct output_file output;
	struct child child;
	uint64_t progress_due_ns; /* of the next progress line; 0 if none is shown */
	bool interrupted; /* a signal has asked to stop */
	bool published; /* the output file has its final name */
	bool error_printed; /* one of `ops` made the recorder fail, and has printed why */
};

/* How often top and serve update, unless -I is given. */
#define DEFAULT_INTERVAL_NS 1000000000ULL

/* Returns the exit status, which is the command's if all else went well. */
int frontend_run(struct frontend *frontend);
/* The time from the start of sampling to @now_ns; 0 during the delay. */
uint64_t frontend_elapsed_ns(const struct frontend *frontend, uint64_t now_ns);

#endif /* GPUTAP_FRONTEND_H */
