// SPDX-License-Identifier: MIT
/* gputap doctor: a short trial of each GPU's stream. The library's errors are the diagnosis. */
#include <errno.h>
#include <extras.h>
#include <getopt.h>
#include <stdio.h>

#include "cmd/commands.h"
#include "util/alloc.h"
#include "util/live/event.h"
#include "util/live/gpu-list.h"
#include "util/live/source-messages.h"
#include "util/live/waiting.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/text.h"

static const char help[] =
	"usage: gputap doctor [OPTION]...\n\n"
	"Sample each GPU for a moment, and say what works or why it does not.\n"
	"The exit status is 1 if nothing can be sampled.\n\n"
	"  -e, --event EVENT,...  what to try (default: " EVENT_ALL_KINDS ")\n"
	"  -D, --device DEVICE    a PCI address, a DRM node or 'all' (the default)\n"
	"      --metrics PATH     a folder of metric XML, or one file\n"
	"  -h, --help             show this text\n";

struct doctor {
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

/* Returns as gputap_recorder_try(). */
static int try_event(const struct doctor *doctor, const struct gputap_address *address,
		     const struct event *event)
{
	const struct gputap_recorder_event wanted = event_for_recorder(event, NULL);
	const int mode = gputap_recorder_try(address, &wanted, doctor->metrics_dir);

	if (mode < 0) {
		print_verdict(event, "cannot be sampled", "");
		print_wrapped(stdout, "  cause    ", gputap_last_error());
	} else if (mode) {
		print_verdict(event, "can be sampled in ", mode_name(mode));
	} else {
		print_verdict(event, "can be sampled", "");
	}
	return mode;
}

static void explain_waiting(struct gputap_device *device)
{
	struct vector processes = find_waiting_processes(gputap_device_info(device));
	const struct process *process;

	vector_for_each(process, &processes) {
		char *text = xasprintf("%d %s may be waiting: " WAITING_ADVICE, process->pid,
				       process->command);

		print_wrapped(stdout, "  program  ", text);
		free(text);
	}
	vector_free(&processes);
}

/* Returns whether the GPU gives any of the events. */
static bool check_gpu(const struct doctor *doctor, const struct gputap_address *address)
{
	struct gputap_device *device = NULL;
	bool works = false, sampler_is_held = false;
	char *direct_cause = NULL;
	unsigned int i;

	if (gputap_device_open(address->text, &device)) {
		puts(address->text);
	} else {
		print_device_heading(gputap_device_info(device));
		sampler_is_held = stall_stream_runs(device);
	}
	for (i = 0; i < doctor->events.count; i++) {
		const struct event *event = &doctor->events.items[i];
		const int mode = try_event(doctor, address, event);

		works |= mode >= 0;
		sampler_is_held |= mode == -EBUSY && event->kind == GPUTAP_SOURCE_STALL;
		if (mode == GPUTAP_MODE_DIRECT && !direct_cause)
			direct_cause = xstrdup(gputap_last_error());
	}
	if (direct_cause) {
		print_wrapped(stdout, "  limit    ", DIRECT_MODE_LIMITS);
		print_wrapped(stdout, "  cause    ", direct_cause);
	}
	if (device && sampler_is_held)
		explain_waiting(device);
	free(direct_cause);
	gputap_device_close(device);
	return works;
}

static void tell_what_was_left_out(void)
{
	static const char *const messages[] = { ALL_LEFT_OUT NULL };
	const char *const *message;

	for (message = messages; *message; message++)
		print_warning("%s", *message);
}

static int check_gpus(struct doctor *doctor)
{
	struct gpu_list gpus;
	uint32_t i, working = 0;

	tell_what_was_left_out();
	if (!doctor->events.count)
		events_add(&doctor->events, EVENT_ALL_KINDS);
	if (gpu_list_find(doctor->devices, &gpus)) {
		print_error("%s", gputap_last_error());
		return EXIT_FAILURE;
	}
	for (i = 0; i < gpus.count; i++) {
		working += check_gpu(doctor, &gpus.addresses[i]);
		putchar('\n');
	}
	printf("%u of %u GPU%s can be sampled.\n", working, gpus.count, gpus.count == 1 ? "" : "s");
	free(gpus.addresses);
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
	struct doctor doctor = {};
	bool wants_help = false;
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":D:e:h", options, NULL)) != -1) {
		if (option == 'D')
			status = gpu_names_add(&doctor.devices, optarg);
		else if (option == 'e')
			status = events_add(&doctor.events, optarg);
		else if (option == 'M')
			status = parse_folder("--metrics", optarg, &doctor.metrics_dir);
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
		status = check_gpus(&doctor);
	events_free(&doctor.events);
	free(doctor.devices);
	return status;
}
