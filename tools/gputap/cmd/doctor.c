// SPDX-License-Identifier: MIT
/* gputap doctor: a short trial of each GPU's stream. The library's errors are the diagnosis. */
#include <getopt.h>
#include <stdio.h>

#include "cmd/commands.h"
#include "util/message.h"
#include "util/probe.h"
#include "util/quantity.h"
#include "util/selection.h"
#include "util/text.h"

static const char help[] =
	"usage: gputap doctor [OPTION]...\n\n"
	"Sample each GPU for a moment, and say what works or why it does not.\n"
	"The exit status is 1 if nothing can be sampled.\n\n"
	"  -e, --event EVENT,...  what to try (default: " EVENT_ALL_KINDS ")\n"
	"  -D, --device DEVICE    a PCI address, a DRM node or 'all' (the default)\n"
	"      --metrics DIR      the folder of metric XML\n"
	"  -h, --help             show this text\n";

struct examination {
	struct events events;
	char *devices;
	const char *metrics_dir;
};

static void print_verdict(const struct event *event, const char *verdict, const char *mode)
{
	char *name = text_escape(event->name);

	printf("  %-8s %s%s%s\n", name, verdict, mode, *mode ? " mode" : "");
	free(name);
}

static void explain_direct(void)
{
	char *why = probe_why_direct();

	print_wrapped(stdout, "  limit    ",
		      "direct mode has one reader, and loses records when that pauses");
	print_wrapped(stdout, "  cause    ", why);
	free(why);
}

static int try_counters(struct probe *probe, const struct event *event)
{
	int err = probe_prepare(probe, event);
	size_t i;

	for (i = 0; !err && i < probe->meter_count; i++)
		err = probe_check(probe, gputap_counter_start(probe->meters[i].counter));
	return err;
}

/* Returns whether it works. */
static bool try_event(struct probe *probe, const struct event *event, bool *direct)
{
	struct gputap_stream_info stream = {};
	int err = event->kind == EVENT_COUNTER ? try_counters(probe, event) :
						 probe_try(probe, event, &stream);

	if (err) {
		print_verdict(event, "cannot be sampled", "");
		print_wrapped(stdout, "  cause    ", probe->problem);
	} else if (stream.mode) {
		print_verdict(event, "can be sampled in ", probe_mode_name(stream.mode));
	} else {
		print_verdict(event, "can be sampled", "");
	}
	*direct |= !err && stream.mode == GPUTAP_MODE_DIRECT;
	probe_close(probe);
	return !err;
}

static bool examine(const struct examination *exam, const struct gputap_address *address)
{
	struct probe probe = { .address = *address, .metrics_dir = exam->metrics_dir };
	bool works = false, direct = false;
	unsigned int i;

	if (probe_open_device(&probe))
		puts(address->text);
	else
		probe_print_device(gputap_device_info(probe.device));
	for (i = 0; i < exam->events.count; i++)
		works |= try_event(&probe, &exam->events.items[i], &direct);
	if (direct)
		explain_direct();
	return works;
}

static int examine_all(struct examination *exam)
{
	struct selection selection;
	uint32_t i, working = 0;

	if (!exam->events.count)
		events_add(&exam->events, EVENT_ALL_KINDS);
	if (selection_resolve(exam->devices, &selection))
		return EXIT_FAILURE;
	for (i = 0; i < selection.count; i++) {
		working += examine(exam, &selection.addresses[i]);
		putchar('\n');
	}
	printf("%u of %u GPU%s can be sampled.\n", working, selection.count,
	       selection.count == 1 ? "" : "s");
	free(selection.addresses);
	return working ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "device", required_argument, NULL, 'D' },
		{ "event", required_argument, NULL, 'e' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct examination exam = {};
	bool wants_help = false;
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":D:e:h", options, NULL)) != -1) {
		if (option == 'D')
			status = selection_add_names(&exam.devices, optarg);
		else if (option == 'e')
			status = events_add(&exam.events, optarg);
		else if (option == 'M')
			status = parse_folder("--metrics", optarg, &exam.metrics_dir);
		else if (option == 'h')
			wants_help = true;
		else
			status = option_error(option, argv);
	}
	if (!status && optind < argc)
		status = usage_error("unexpected argument '%s'; name a GPU with -D", argv[optind]);
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status)
		status = examine_all(&exam);
	events_free(&exam.events);
	free(exam.devices);
	return status;
}
