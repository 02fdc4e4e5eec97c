/* SPDX-License-Identifier: MIT */
/* The state of a load, for the files that do its passes. merge.c explains those. */
#ifndef GPUTAP_PROFILE_MERGE_H
#define GPUTAP_PROFILE_MERGE_H

#include "capture/streams.h"
#include "profile/capture-file.h"
#include "profile/profile.h"

/* One capture. The first pass fixes how much the others read, since it may still be growing. */
struct input {
	const struct capture_file *file;
	uint64_t capture_id;
	struct capture *capture; /* NULL if it has no intact item */
	uint64_t first_item; /* the items of all inputs are numbered in a row */
	uint64_t item_count;
	uint64_t realtime_offset; /* from CLOCK_MONOTONIC to CLOCK_REALTIME, modulo 2^64 */
	uint64_t from_ns, to_ns; /* the time that it recorded, on its host's clock */
	struct map devices; /* see merge-gaps.c */
	bool has_data; /* of a device that passes the filter */
	bool is_copy; /* of an earlier input */
	bool shares_stream; /* it holds a stream that another input holds too */
};

struct merged_stream {
	struct known_stream known;
	struct input *first_input; /* the first to hold it */
	struct stream_sums sums;
	bool shared; /* by several inputs */
	/* The rest is for a shared stream. Each is a set of ranges of positions or of counts. */
	struct vector
		slices; /* with their item numbers as tags; after the index, the chosen ones */
	/* These have only what passes the filters. */
	struct vector recorded; /* the records that some recorder took */
	struct vector expected; /* those, and the records that some recorder lost */
	struct vector overflows;
	struct vector lost_buffers;
};

struct merge {
	struct gputap_profile *profile;
	struct vector files; /* struct capture_file, one for each of the inputs */
	struct input *inputs;
	size_t input_count;
	struct vector by_machine; /* struct input *, of those that have items */
	struct vector observed_rows; /* struct gputap_profile_row, of the current slice */
	struct map coverage; /* see merge-gaps.c */
	/* Where the current pass is. */
	struct input *input;
	struct gputap_reader *reader;
	uint64_t item_number;
};

static inline struct capture_clock clock_of(const struct merge *merge, const struct input *input)
{
	struct capture_clock clock = { .machine = input->capture->machine };

	if (input->realtime_offset)
		clock.offset_ns = (int64_t)(input->realtime_offset - merge->profile->info.start_ns);
	/* An imported recording has no real time, and begins with its first slice. */
	else if (input->from_ns != UINT64_MAX)
		clock.offset_ns = -(int64_t)input->from_ns;
	return clock;
}

static inline bool stream_passes(const struct gputap_profile *profile,
				 const struct merged_stream *stream)
{
	if (stream->known.info.unit == GPUTAP_UNIT_OA && filter_leaves_out_totals(profile))
		return false;
	return filter_passes_device(profile, stream->known.info.device.text);
}

/*
 * merge-survey.c. These are about the current input.
 */
/* Finds its capture and its machine, as soon as an item tells them. */
int survey_origin(struct merge *merge, const struct gputap_item *item);
/* @stream is that of @item, or NULL if it has none. */
int survey_item(struct merge *merge, const struct gputap_item *item, struct merged_stream *stream);
/* After its last item. */
int survey_end(struct merge *merge);
/* The name to show for @host, since containers on one machine have names of their own. */
const char *merge_host(const struct merge *merge, const char *host);
int merge_find_stream(struct merge *merge, const struct gputap_item *item,
		      struct merged_stream **stream);

/*
 * merge-gaps.c
 */
/* Notes the sources and gaps of @input, from each of its items. */
int gaps_survey(struct input *input, const struct gputap_item *item);
/* After the survey of all inputs. */
int gaps_find_coverage(struct merge *merge);
/*
 * Narrows @part, a gap of the current input, to the first time from its from_ns up to @end_ns that
 * no capture makes up. Returns false if there is none.
 */
bool gaps_next_part(const struct merge *merge, struct gputap_gap *part, uint64_t end_ns);
void gaps_free(struct merge *merge);

/*
 * merge-sums.c
 */
int merge_index_slice(struct merge *merge, const struct gputap_item *item,
		      struct merged_stream *stream);
/* Chooses the slices of a shared stream that count, and finds the loss that no capture makes up. */
int merge_choose_slices(struct merged_stream *stream);
int merge_sum_item(struct merge *merge, struct gputap_item item, struct merged_stream *stream);

#endif /* GPUTAP_PROFILE_MERGE_H */
