// SPDX-License-Identifier: MIT
/* gputap serve: keeps streams open, and a page of metrics up to date. */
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
	"Keep the streams open for other readers, and serve Prometheus at /metrics.\n\n"
	"      --listen ADDRESS   PORT on loopback, HOST:PORT, or :PORT for every IPv4\n"
	"                         address (default: " HTTP_DEFAULT_HOST ":" HTTP_DEFAULT_PORT
	")\n" MONITOR_HELP;

static const struct frontend_syntax syntax = {
	.help = help,
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' },
			  { "listen", required_argument, NULL, OPTION_LISTEN } },
};

struct service {
	struct frontend frontend;
	struct stats_table table;
	struct http *http;
	char *origin;
};

static void publish(struct service *service)
{
	size_t bytes;
	char *text;
	FILE *page = xalloc(open_memstream(&text, &bytes));

	prometheus_print(page, service->frontend.recorder, &service->table);
	if (fclose(page))
		exit_out_of_memory();
	http_publish(service->http, text, bytes);
}

static int start_serving(struct frontend *frontend)
{
	struct service *service = container_of(frontend, struct service, frontend);
	int err;

	publish(service);
	err = http_start(service->http);
	if (!err)
		print_notice("serving %s/metrics", service->origin);
	return err;
}

static int update(struct frontend *frontend, uint64_t now_ns __attribute__((unused)))
{
	struct service *service = container_of(frontend, struct service, frontend);
	int err = stats_table_end_interval(&service->table);

	if (!err)
		publish(service);
	return err;
}

static const struct frontend_ops ops = {
	.activity = "serving",
	.gap_outcome = "there was",
	.recorder_flags = GPUTAP_RECORDER_NO_CAPTURE | GPUTAP_RECORDER_RETRY_BACKOFF,
	.started = start_serving,
	.interval = update,
};

/* The port comes first, so that a second service fails before it touches a GPU. */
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
	service.origin = http_origin(fd);
	service.http = http_open(fd);
	stats_table_init(&service.table, false);
	status = frontend_run(&service.frontend);
	http_close(service.http);
	stats_table_free(&service.table);
	free(service.origin);
	return status;
}

int cmd_serve(int argc, char **argv)
{
	return frontend_command(&syntax, argc, argv, serve);
}
