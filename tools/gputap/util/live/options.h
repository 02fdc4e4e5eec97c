/* SPDX-License-Identifier: MIT */
/* The command lines of record, stat, top and serve. */
#ifndef GPUTAP_LIVE_OPTIONS_H
#define GPUTAP_LIVE_OPTIONS_H

#include <getopt.h>

#include "base/util.h"
#include "util/live/event.h"
#include "util/quantity.h"

struct frontend_options {
	struct events events;
	char *devices; /* the values of -D, with commas between; NULL for all */
	uint32_t tile_mask; /* a bit for each --tile */
	const char *metrics_dir;
	char *output; /* with its patterns expanded */
	char **command; /* NULL if there is none */
	char *command_line; /* all of gputap's own, quoted for a shell */
	pid_t pid; /* -p, or 0 */
	char **environment; /* as the user gave it, before the loader took anything out */
	struct period period; /* of the events that have none of their own */
	uint64_t duration_ns; /* 0: no limit */
	uint64_t delay_ns;
	uint64_t last_ns; /* how much of the rings' history to take */
	uint64_t slice_ns;
	uint64_t interval_ns; /* 0: none */
	uint64_t ring_bytes;
	const char *format;
	const char *listen;
	bool all_kinds; /* --all */
	bool best_effort; /* no event was named, so each GPU gives what it can of the default */
	bool raw;
	bool direct;
	bool no_shim;
	bool timing;
	bool stacks;
	bool help; /* --help was given, and the text is printed */
};

enum {
	OPTION_DELAY = 0x100,
	OPTION_SAMPLED_TILE,
	OPTION_PERIOD,
	OPTION_RING_SIZE,
	OPTION_DIRECT,
	OPTION_METRICS,
	OPTION_SLICE,
	OPTION_RAW,
	OPTION_FORMAT,
	OPTION_NO_SHIM,
	OPTION_LAST,
	OPTION_LISTEN,
	OPTION_ALL,
	OPTION_TIMING,
};

/* The help of the options that top and serve share. */
#define MONITOR_HELP(default_events)                                                      \
	"  -e, --event EVENT,...  stall, oa, oa:SET[:METRIC,...] or counters (default:\n" \
	"                         what each GPU has of " default_events ")\n"             \
	"  -D, --device DEVICE    PCI addresses, DRM nodes or 'all' (the default)\n"      \
	"      --tile N           stalls and OA of this tile only; may be repeated\n"     \
	"  -d, --duration TIME    stop after TIME\n"                                      \
	"  -I, --interval TIME    between updates (default: 1s)\n"                        \
	"      --period PERIOD    of the streams that it starts\n"                        \
	"      --ring-size SIZE   their ring on each tile (default: 64M or more)\n"       \
	"      --direct           read the driver's own buffer, without gputap.ko\n"      \
	"      --metrics PATH     a folder of metric XML, or one file\n"                  \
	"  -h, --help             show this text\n"

/* A subcommand's options beyond the common ones, and its defaults. */
struct frontend_syntax {
	const char *help;
	const char *short_options;
	struct option long_options[12];
	const char *default_event;
	const char *default_output;
	bool is_monitor; /* top and serve: they run no command, and take what there is by default */
};

/* Parses @argv, which must be the tail of main()'s, and calls @run. Returns the exit status. */
int frontend_command(const struct frontend_syntax *syntax, int argc, char **argv,
		     int (*run)(const struct frontend_options *options));

#endif /* GPUTAP_LIVE_OPTIONS_H */
