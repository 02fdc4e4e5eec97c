/* SPDX-License-Identifier: MIT */
/*
 * Where the recorder's results go: data to the capture and to the caller's consumer, and notices to
 * the caller's callback. A function that returns a negative errno has ended the recording.
 */
#ifndef GPUTAP_RECORD_DELIVERY_H
#define GPUTAP_RECORD_DELIVERY_H

#include "record/options.h"
#include "record/output-queue.h"

/* A part of the recorder that follows what programs do. All zeros is none. */
struct program_observer {
	void *context;
	int (*event)(void *context, const struct gputap_event *event); /* after its delivery */
	int (*exit)(void *context, uint32_t process);
};

struct delivery {
	const struct record_options *options;
	struct gputap_writer *writer; /* NULL if no capture is written */
	uint64_t last_batch_ns; /* the time of the latest batch that the writer got */
	uint64_t complete_until_ns; /* as the writer was last told */
	struct program_observer observer;
	struct vector cuts; /* the times at which slices are to end */
	bool cuts_are_sorted;
};

/* Queues the capture's header. Without this call, only the consumer gets the data. */
int delivery_open_capture(struct delivery *delivery, struct output_queue *output);
int delivery_finish_capture(struct delivery *delivery);
void delivery_close(struct delivery *delivery);

/* These four are as in struct gputap_recorder_consumer. @time_ns is that of the staged batch. */
int deliver_begin(struct delivery *delivery, const struct gputap_recorder_source *source);
int deliver_stage(struct delivery *delivery, const struct gputap_recorder_source *source,
		  const struct gputap_batch *batch);
int deliver_commit(struct delivery *delivery, const struct gputap_recorder_source *source,
		   uint64_t time_ns);
int deliver_reading(struct delivery *delivery, const struct gputap_recorder_source *source,
		    const struct gputap_counter_info *counter, const struct gputap_reading *reading,
		    uint64_t from_ns, uint64_t to_ns);
/* Stores the binary once, and gives its @id. */
int deliver_binary(struct delivery *delivery, const void *data, size_t bytes, uint8_t id[16]);
/* Sets the event's size. */
int deliver_event(struct delivery *delivery, struct gputap_event event);
/* Only a capture takes timed launches, so there must be one. */
int deliver_launch(struct delivery *delivery, const struct gputap_launch *launch);
/* These two are as in struct gputap_recorder_opts. */
/* @process has begun to exit. Only the observer hears of that. */
int deliver_exit(const struct delivery *delivery, uint32_t process);
int deliver_opened(const struct delivery *delivery);
int deliver_interval(const struct delivery *delivery, uint64_t now_ns);
/* Marks the time that @notice says is missing as a gap in the capture. */
int deliver_gap(struct delivery *delivery, const struct gputap_notice *notice);

/* Passes @notice to the caller, with the formatted text. */
void deliver_notice(const struct delivery *delivery, const struct gputap_notice *notice,
		    const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Makes the slices end between the batches up to @time_ns and the later ones. */
int delivery_add_cut(struct delivery *delivery, uint64_t time_ns);
/* Call it before each batch. *@last_ns is the time of its stream's last one, and becomes @time_ns. */
int delivery_pass_cuts(struct delivery *delivery, uint64_t *last_ns, uint64_t time_ns);

/* All data up to @until_ns is delivered, so the slices that ended before it can be written. */
int delivery_complete_until(struct delivery *delivery, uint64_t until_ns);
/* Returns @deadline_ns, or an earlier time at which an idle GPU's last slice can be written. */
uint64_t delivery_deadline(const struct delivery *delivery, uint64_t now_ns, uint64_t deadline_ns);

#endif /* GPUTAP_RECORD_DELIVERY_H */
