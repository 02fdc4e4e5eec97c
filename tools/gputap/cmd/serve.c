// SPDX-License-Identifier: MIT
/* gputap serve: a session that keeps its streams open, and a page of metrics up to date. */
#include <stdio.h>

#include "cmd/commands.h"
#include "output/prometheus.h"
#include "util/alloc.h"
#include "util/http.h"
#include "util/message.h"
#include "util/session.h"

static const char help[] =
	"usage: gputap serve [OPTION]...\n\n"
	"Keep the streams open for other readers, and serve Prometheus at /metrics.\n\n"
	"      --listen ADDRESS   PORT on loopback, HOST:PORT, or :PORT for every IPv4\n"
	"                         address (default: " HTTP_DEFAULT_HOST ":" HTTP_DEFAULT_PORT
	")\n" WATCHER_HELP;

static const struct session_syntax syntax = {
	.help = help,
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' },
			  { "listen", required_argument, NULL, OPTION_LISTEN } },
};

struct service {
	struct blocks blocks;
	struct http *http;
	char *origin;
};

static void publish(const struct session *session)
{
	struct service *service = session->run.state;
	size_t bytes;
	char *text;
	FILE *page = xalloc(open_memstream(&text, &bytes));

	prometheus_print(page, session->taps, session->tap_count, &service->blocks);
	if (fclose(page))
		xalloc(NULL);
	http_publish(service->http, text, bytes);
}

static int start_serving(struct session *session)
{
	struct service *service = session->run.state;
	int err;

	publish(session);
	err = http_start(service->http);
	if (!err)
		print_notice("serving %s/metrics", service->origin);
	return err;
}

static int update(struct session *session, uint64_t now_ns __attribute__((unused)))
{
	struct service *service = session->run.state;
	int err = blocks_end_interval(&service->blocks);

	if (!err)
		publish(session);
	return err;
}

static const struct session_ops ops = {
	.consumer = { .doing = "serving", .on_gap = "there was", .patient = true, BLOCKS_CONSUMER },
	.text = true,
	.started = start_serving,
	.step = update,
};

/* The port comes first, so that a second service fails before it touches a GPU. */
static int serve(const struct session_options *options)
{
	struct service service = {};
	struct session session = { .ops = &ops,
				   .step_ns = options->interval_ns ?: DEFAULT_STEP_NS,
				   .run = { .options = options, .state = &service } };
	int fd, status = http_listen(options->listen ?: HTTP_DEFAULT_PORT, &fd);

	if (status)
		return status;
	service.origin = http_origin(fd);
	service.http = http_open(fd);
	status = session_run(&session);
	http_close(service.http);
	blocks_free(&service.blocks);
	free(service.origin);
	return status;
}

int cmd_serve(int argc, char **argv)
{
	return session_command(&syntax, argc, argv, serve);
}
