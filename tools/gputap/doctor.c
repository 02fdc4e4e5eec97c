// SPDX-License-Identifier: MIT
/* gputap doctor: a short trial of each GPU's stream. The library's errors are the diagnosis. */
#include "probe.h"
#include "selection.h"

static const char help[] =
	"usage: gputap doctor [-D DEVICE]...\n\n"
	"Sample each GPU for a moment, and say what works or why it does not.\n"
	"The exit status is 1 if nothing can be sampled.\n\n"
	"  -D, --device DEVICE  a PCI address, a DRM node or 'all' (the default)\n"
	"  -h, --help           show this text\n";

static void print_success(const struct gputap_stream_info *stream)
{
	char *why;

	printf("  stall   can be sampled in %s mode\n", probe_mode_name(stream->mode));
	if (stream->mode == GPUTAP_MODE_RING)
		return;
	why = probe_why_direct();
	cli_print_wrapped(stdout, "  limit   ",
			  "direct mode has one reader, and loses records when that pauses");
	cli_print_wrapped(stdout, "  cause   ", why);
	free(why);
}

static bool examine(const struct gputap_address *address)
{
	struct gputap_stream_info stream = {};
	struct probe probe = { .address = *address };
	int err = probe_try(&probe, &(struct event){ .name = GPUTAP_STALL_SOURCE }, &stream);

	if (probe.device)
		probe_print_device(gputap_device_info(probe.device));
	else
		puts(address->text);
	if (err) {
		puts("  stall   cannot be sampled");
		cli_print_wrapped(stdout, "  cause   ", probe.problem);
	} else {
		print_success(&stream);
	}
	probe_close(&probe);
	return !err;
}

static int examine_all(const char *names)
{
	struct selection selection;
	uint32_t i, working = 0;

	if (selection_resolve(names, &selection))
		return EXIT_FAILURE;
	for (i = 0; i < selection.count; i++) {
		working += examine(&selection.addresses[i]);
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
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool wants_help = false;
	int option, status = 0;
	char *names = NULL;

	while (!status && (option = getopt_long(argc, argv, ":D:h", options, NULL)) != -1) {
		if (option == 'D')
			status = selection_add_names(&names, optarg);
		else if (option == 'h')
			wants_help = true;
		else
			status = cli_option_error(option, argv);
	}
	if (!status && optind < argc)
		status = cli_usage_error("unexpected argument '%s'; name a GPU with -D",
					 argv[optind]);
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status)
		status = examine_all(names);
	free(names);
	return status;
}
