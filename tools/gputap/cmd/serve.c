// SPDX-License-Identifier: MIT
/* gputap serve: keeps a page of metrics up to date, and if asked, streams open. */
#include <stdio.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/live/prometheus.h"
#include "util/alloc.h"
#include "util/live/frontend.h"
#include "util/live/http.h"
#include "util/message.h"

static const char help[] =
	"usage: gputap serve [OPTION]...\n\n"
	"Serve the GPUs' counters to Prometheus at /metrics. If asked, also keep streams\n"
	"open, which others can join.\n\n"
	"      --listen ADDRESS   PORT on loopback, HOST:PORT, or :PORT for every IPv4\n"
	"                         address (default: " HTTP_DEFAULT_HOST ":" HTTP_DEFAULT_PORT ")\n"
	"      --all              what each GPU has of " EVENT_ALL_KINDS
	"\n" MONITOR_HELP(GPUTAP_RECORDER_OVERVIEW);

static const struct frontend_syntax syntax = {
	.help = help,
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' },
			  { "listen", required_argument, NULL, OPTION_LISTEN },
			  { "all", no_argument, NULL, OPTION_ALL } },
	/* A stream has its unit to itself, and would shut out every profiler that does not share. */
	.default_event = GPUTAP_RECORDER_OVERVIEW,
	.is_monitor = true,
};

struct service {
	struct frontend frontend;
	struct stats_table table;
	struct http http;
	char *origin;
};

static int publish(struct service *service)
{
	size_t bytes;
	char *text;
	FILE *page = xalloc(open_memstream(&text, &bytes));
	int err;

	prometheus_print(page, service->frontend.recorder, &service->table);
	if (fclose(page))
		exit_out_of_memory();
	err = http_publish(&service->http, text);
	free(text);
	return err;
}

static int start_serving(struct frontend *frontend)
{
	struct service *service = container_of(frontend, struct service, frontend);
	int err = publish(service);

	if (!err)
		print_notice("serving %s/metrics", service->origin);
	return err;
}

static int update(struct frontend *frontend, uint64_t now_ns __attribute__((unused)))
{
	struct service *service = container_of(frontend, struct service, frontend);
	int err = stats_table_end_interval(&service->table);

	return err ? err : publish(service);
}

static const struct frontend_ops ops = {
	.activity = "serving",
	.gap_outcome = "there was",
	.recorder_flags = GPUTAP_RECORDER_NO_CAPTURE | GPUTAP_RECORDER_RETRY_BACKOFF |
			  GPUTAP_RECORDER_SERVICE,
	.started = start_serving,
	.interval = update,
};

static void warn_of_unused_options(const struct frontend_options *options)
{
	if (events_have(&options->events, GPUTAP_SOURCE_STALL) ||
	    events_have(&options->events, GPUTAP_SOURCE_OA))
		return;
	if (options->ring_bytes || period_is_set(&options->period) || options->direct)
		print_warning(
			"--period, --ring-size and --direct are for streams, and there are none; add --all or -e");
}

/*
 * The server comes first. So a second service fails before it touches a GPU, and the server's
 * process inherits no GPU's files.
 */
static int serve(const struct frontend_options *options)
{
	struct service service = {
		.frontend = { .ops = &ops,
			      .options = options,
			      .consumer = &service.table.consumer,
			      .interval_ns = options->interval_ns ?: DEFAULT_INTERVAL_NS },
	};
	int fd, status = http_listen(options->listen ?: HTTP_DEFAULT_PORT, &fd);

	if (status)
		return status;
	warn_of_unused_options(options);
	service.origin = http_origin(fd);
	if (http_start(&service.http, fd)) {
		free(service.origin);
		return EXIT_FAILURE;
	}
	stats_table_init(&service.table, false);
	status = frontend_run(&service.frontend);
	http_stop(&service.http);
	stats_table_free(&service.table);
	free(service.origin);
	return status;
}

int cmd_serve(int argc, char **argv)
{
	return frontend_command(&syntax, argc, argv, serve);
}
