// SPDX-License-Identifier: MIT
/* gputap record: samples GPUs into a capture. */
#include <string.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "util/files.h"
#include "util/live/frontend.h"
#include "util/live/source-messages.h"
#include "util/message.h"
#include "util/quantity.h"

static const char help[] =
	"usage: gputap record [OPTION]... [-- COMMAND [ARGUMENT]...]\n\n"
	"Sample GPUs until the time is up, COMMAND or PID ends, or Ctrl-C.\n\n"
	"  -e, --event EVENT     stall (the default), oa:SET[:METRIC,...] or a counter;\n"
	"                        a stream can have its own stall/period=PERIOD/\n"
	"  -D, --device DEVICE   PCI addresses, DRM nodes or 'all' (the default)\n"
	"      --tile N          stalls and OA of this tile only; may be repeated\n"
	"  -d, --duration TIME   stop after TIME, such as 2s; COMMAND runs on\n"
	"  -p, --pid PID         record a running process and its children\n"
	"      --delay TIME      begin only after TIME\n"
	"      --last TIME       begin TIME ago, with what the running streams hold, and\n"
	"                        end now unless there is -d, -p or a COMMAND\n"
	"      --period PERIOD   such as 1004cycles or 500ns (default: the slowest for\n"
	"                        stalls, and about 1ms for OA)\n"
	"      --slice TIME      sum the samples over slices of TIME (default: 100ms)\n"
	"      --ring-size SIZE  the ring of each tile (default: 64M or more)\n"
	"      --raw             keep every record, not sums\n"
	"      --direct          read the driver's own buffer, without gputap.ko\n"
	"      --no-shim         load nothing into COMMAND; its kernels stay unnamed\n"
	"      --timing          measure each launch and copy of COMMAND on the GPU\n"
	"  -g, --callers         take the CPU stack of each launch of COMMAND\n"
	"      --metrics PATH    a folder of metric XML, or one file\n"
	"  -o, --output FILE     default: " DEFAULT_CAPTURE "; - is standard output;\n"
	"                        %h is the host, %p the PID, %q{VAR} a variable\n"
	"  -h, --help            show this text\n";

static const struct frontend_syntax syntax = {
	.help = help,
	.short_options = "go:p:",
	.long_options = { { "output", required_argument, NULL, 'o' },
			  { "pid", required_argument, NULL, 'p' },
			  { "delay", required_argument, NULL, OPTION_DELAY },
			  { "last", required_argument, NULL, OPTION_LAST },
			  { "slice", required_argument, NULL, OPTION_SLICE },
			  { "raw", no_argument, NULL, OPTION_RAW },
			  { "timing", no_argument, NULL, OPTION_TIMING },
			  { "callers", no_argument, NULL, 'g' },
			  { "no-shim", no_argument, NULL, OPTION_NO_SHIM } },
	.default_event = GPUTAP_STALL_SOURCE,
	.default_output = DEFAULT_CAPTURE,
};

/* The time that the capture covers, with any history. */
static uint64_t recorded_ns(const struct frontend *frontend)
{
	const struct gputap_recorder_source *source;
	uint64_t from_ns = frontend->info->start_ns;
	size_t i;

	for (i = 0; (source = gputap_recorder_source(frontend->recorder, i)); i++)
		if (source->history_from_ns)
			from_ns = MIN(from_ns, source->history_from_ns);
	return frontend->info->end_ns - MIN(frontend->info->end_ns, from_ns);
}

static unsigned int count_gpus(const struct gputap_recorder *recorder)
{
	const struct gputap_recorder_source *source;
	unsigned int count = 0;
	size_t i;

	for (i = 0; (source = gputap_recorder_source(recorder, i)); i++)
		if (*source->address.text && source_is_first_of_gpu(recorder, i))
			count++;
	return count;
}

static void summarize(struct frontend *frontend, bool failed)
{
	const struct gputap_profile_counts sum = sum_source_counts(frontend->recorder);
	const unsigned int gpus = count_gpus(frontend->recorder);
	const uint64_t elapsed_ns = recorded_ns(frontend);

	if (failed) {
		print_notice("%s is cut short; its complete chunks can be read",
			     frontend->output.name);
		return;
	}
	if (elapsed_ns)
		warn_about_sources(frontend->recorder, frontend->options->metrics_dir);
	print_notice("wrote %s records (%s lost) from %u GPU%s in %s to %s (%s)",
		     format_count(sum.records).text, format_count(sum.lost_records).text, gpus,
		     gpus == 1 ? "" : "s", format_time(elapsed_ns).text, frontend->output.name,
		     format_size(frontend->info->written_bytes).text);
}

static const struct frontend_ops ops = {
	.activity = "recording",
	.gap_outcome = "the capture marks",
	.summarize = summarize,
};

/* For an @option that sets @variable in the command. */
static int check_shim_option(const struct frontend_options *options, const char *option,
			     const char *variable)
{
	if (options->no_shim)
		return usage_error("%s needs the shim, so it cannot go with --no-shim", option);
	if (!options->command)
		return usage_error(
			"%s needs a command; for a program that starts elsewhere, load the shim and set %s=1",
			option, variable);
	return 0;
}

static int record(const struct frontend_options *options)
{
	struct frontend frontend = { .ops = &ops, .options = options };
	char *shim;
	int status;

	if (options->command && !strcmp(options->output, "-"))
		return usage_error(
			"-o - would mix the capture with the command's output; name a file or a FIFO");
	if (options->timing && check_shim_option(options, "--timing", "GPUTAP_TIMING"))
		return EXIT_USAGE;
	if (options->stacks && check_shim_option(options, "-g", "GPUTAP_STACKS"))
		return EXIT_USAGE;
	shim = options->command && !options->no_shim ? shim_path() : NULL;
	frontend.shim_path = shim;
	status = frontend_run(&frontend);
	free(shim);
	return status;
}

int cmd_record(int argc, char **argv)
{
	return frontend_command(&syntax, argc, argv, record);
}
