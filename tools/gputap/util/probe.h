/* SPDX-License-Identifier: MIT */
/* The way from a GPU and an event to a stream, which doctor tries, and a session takes. */
#ifndef GPUTAP_PROBE_H
#define GPUTAP_PROBE_H

#include <gputap.h>

#include "util/event.h"

struct meter {
	struct gputap_counter *counter;
	struct gputap_reading reading; /* not yet delivered */
};

/* Set the first two, and zero the rest. */
struct probe {
	struct gputap_address address;
	const char *metrics_dir;
	struct gputap_device *device;
	struct gputap_source *source;
	struct gputap_group *group;
	struct gputap_streamer *streamer;
	struct meter *meters;
	size_t meter_count;
	char *problem; /* cause and cure of the latest failure */
	bool no_unit; /* and whether it is that the hardware cannot sample */
};

/* These print nothing. Call probe_close() after a failure too; the probe can then be used again. */
int probe_open_device(struct probe *probe);
/*
 * probe-event.c. Find the event's group, or add its counters, which leaves the hardware alone. A
 * bare "oa" takes the set that runs, or else a usual one.
 */
int probe_prepare(struct probe *probe, const struct event *event);
/* Prepare unless that is done, and open the stream. */
int probe_open(struct probe *probe, const struct event *event,
	       const struct gputap_streamer_opts *opts);
/* Open the stream, read from it once, and close it. The device stays open. */
int probe_try(struct probe *probe, const struct event *event, struct gputap_stream_info *stream);
void probe_close(struct probe *probe);
/* Keep the library's message as the problem if @err is one, and return @err. */
int probe_check(struct probe *probe, int err);
void probe_set_problem(struct probe *probe, const char *message);

/* A message of the library, without the name of the GPU that it may begin with. */
const char *probe_cause(const struct gputap_address *address, const char *message);
/* Why streams are in direct mode and what to do about it, to free(). */
char *probe_why_direct(void);
const char *probe_mode_name(uint32_t mode);
/* Such as "1,757 cycles (901 ns)", to free(). */
char *probe_period_text(uint64_t cycles, uint64_t clock_hz);
/* 0 if the clock is unknown. */
uint64_t probe_period_ns(uint64_t cycles, uint64_t clock_hz);
/* One line that names a GPU, on standard output. */
void probe_print_device(const struct gputap_device_info *info);

#endif /* GPUTAP_PROBE_H */
