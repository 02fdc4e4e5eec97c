// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A record has no time and no number, so only its content can show that it is old. A run of
 * RUN_RECORDS records is evidence if it is blank, or if it is varied and has come before: sampling
 * is too noisy to give such a run twice. Remembering every run would be slow, so only one in each
 * stride is kept, as an anchor, and only a few windows of each batch are searched.
 *
 * A tight loop does give the same records again and again, and its replay looks like more of it.
 * There the only sign is a surge of those records, followed by silence.
 */
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

#include "replay.h"

#define RECORD_WORDS 8
#define RECORD_BYTES (RECORD_WORDS * sizeof(__u64))
/* No layout has fields beyond these words, but the out-of-tree i915 puts its flags there. */
#define HASHED_WORDS 4
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL

#define RUN_RECORDS 16
/* After RUN_RECORDS such shifts, nothing is left of a record in the hash of a run. */
#define RUN_SHIFT (64 / RUN_RECORDS)
/* A quarter of the table, so that most anchors last until their records are overwritten. */
#define ANCHORS_PER_BUFFER (1 << (GPUTAP_REPLAY_ANCHOR_BITS - 2))
#define MIN_STRIDE 32
#define WINDOWS 16
/* A replay matches at least one in so many of the anchors that its windows should contain. */
#define MATCH_RATIO 4

/* A surge is this many times larger than any of at least STEADY_BATCHES batches before it. */
#define SURGE_RATIO 4
#define STEADY_BATCHES 16
/* A replay can take two drains, and a third if the reset came in the middle of the driver's poll. */
#define MAX_REPLAY_BATCHES 3

struct batch {
	const __u64 *words;
	__u32 records;
	__u32 reread; /* the last of them, which came from a second read */
	__u32 varied_runs, uniform_runs; /* among those at the anchors' positions */
	__u32 searched_runs;
	__u32 old_matches; /* with anchors that a replay of earlier batches could give again */
	__u32 near_matches; /* with anchors elsewhere in this batch, or less than a lap before */
	bool has_blank_run;
	bool was_read_twice; /* the second read gave some records of the first again */
};

/* It is 0 for a blank record. */
static __u64 hash_record(const struct batch *batch, __u32 index)
{
	const __u64 *words = batch->words + (__u64)index * RECORD_WORDS;
	__u64 hash = 0;
	int i;

	for (i = 0; i < HASHED_WORDS; i++) {
		hash = (hash ^ words[i]) * HASH_MULTIPLIER;
		hash ^= hash >> 32;
	}
	return hash;
}

static __u64 extend_run(__u64 run, __u64 record_hash)
{
	return (run << RUN_SHIFT) + record_hash;
}

/* Returns the run's place in the table, and stores the hash that its anchor would have. */
static struct gputap_replay_anchor *find_anchor(struct gputap_replay *replay, __u64 run,
						__u32 *hash)
{
	run = (run ^ run >> 32) * HASH_MULTIPLIER;
	/* An unused anchor is all zeros, and must match nothing. */
	*hash = (__u32)(run >> 16) | 1;
	return &replay->anchors[run >> (64 - GPUTAP_REPLAY_ANCHOR_BITS)];
}

/* Stores the hash of the run that begins at @first. True if most of its records are distinct. */
static bool hash_varied_run(const struct batch *batch, __u32 first, __u64 *run)
{
	__u64 hashes[RUN_RECORDS];
	int distinct = 0, i, same;

	*run = 0;
	for (i = 0; i < RUN_RECORDS; i++) {
		hashes[i] = hash_record(batch, first + i);
		*run = extend_run(*run, hashes[i]);
		for (same = 0; hashes[same] != hashes[i]; same++)
			;
		distinct += same == i;
	}
	return distinct > RUN_RECORDS / 2;
}

static void add_anchors(struct gputap_replay *replay, struct batch *batch)
{
	/* Count from the stream's start, so that small batches get their share of anchors. */
	__u32 first = replay->stride - 1 - (__u32)replay->position % replay->stride;

	for (; first + RUN_RECORDS <= batch->records; first += replay->stride) {
		struct gputap_replay_anchor *anchor;
		__u32 hash;
		__u64 run;

		if (!hash_varied_run(batch, first, &run)) {
			batch->uniform_runs++;
			continue;
		}
		batch->varied_runs++;
		anchor = find_anchor(replay, run, &hash);
		/* A run that is known keeps its old position, for the search to find. */
		if (anchor->hash == hash)
			continue;
		anchor->hash = hash;
		anchor->position = replay->position + first + RUN_RECORDS - 1;
	}
}

static void search_window(struct gputap_replay *replay, struct batch *batch, __u32 first, __u32 end)
{
	__u32 blanks = 0, i;
	__u64 run = 0;

	for (i = first; i < end; i++) {
		const __u64 record_hash = hash_record(batch, i);
		const struct gputap_replay_anchor *anchor;
		__u32 hash, index;

		blanks = record_hash ? 0 : blanks + 1;
		batch->has_blank_run |= blanks == RUN_RECORDS;
		run = extend_run(run, record_hash);
		if (i - first + 1 < RUN_RECORDS)
			continue;

		batch->searched_runs++;
		anchor = find_anchor(replay, run, &hash);
		if (anchor->hash != hash)
			continue;
		/*
		 * For an anchor before the batch, this wraps to a large number. A record comes
		 * again only after all the others in its core's buffer.
		 */
		index = anchor->position - (__u32)replay->position;
		if (index >= batch->records && i - index >= GPUTAP_XECORE_RECORDS)
			batch->old_matches++;
		else if (index != i)
			batch->near_matches++;
	}
}

/* The windows are spread over the batch, and so over the XeCores. Each spans one stride of runs. */
static void search(struct gputap_replay *replay, struct batch *batch)
{
	const __u32 span = replay->stride + RUN_RECORDS - 1, step = batch->records / WINDOWS;
	__u32 i;

	if (step <= span) {
		search_window(replay, batch, 0, batch->records);
		return;
	}
	for (i = 1; i <= WINDOWS; i++)
		search_window(replay, batch, i * step - span, i * step);
}

/* Whether the run that begins at @first is also among the records of the second read. */
static bool run_was_reread(const struct batch *batch, __u32 first)
{
	__u64 wanted, run = 0;
	__u32 i;

	hash_varied_run(batch, first, &wanted);
	for (i = batch->records - batch->reread; i < batch->records; i++) {
		run = extend_run(run, hash_record(batch, i));
		if (run == wanted)
			return true;
	}
	return false;
}

/*
 * After the rest of a core's buffer, xe can give all of that buffer. A poll of the driver between
 * the two reads could give as many records by chance, but not the same ones.
 */
static bool was_read_twice(const struct gputap_replay *replay, const struct batch *batch)
{
	const __u32 first_read = batch->records - batch->reread;

	if (!batch->reread || first_read < RUN_RECORDS)
		return false;
	if (batch->reread % GPUTAP_XECORE_RECORDS && batch->records < replay->buffer_records)
		return false;
	return batch->near_matches || run_was_reread(batch, 0) ||
	       run_was_reread(batch, first_read - RUN_RECORDS);
}

static bool is_replay(const struct gputap_replay *replay, const struct batch *batch)
{
	if (batch->has_blank_run)
		return true;
	if (batch->was_read_twice && batch->records >= SURGE_RATIO * replay->steady.most_records)
		return true;
	if (!batch->old_matches || batch->near_matches || replay->position < replay->repeats_until)
		return false;
	return (__u64)batch->old_matches * MATCH_RATIO * replay->stride >= batch->searched_runs;
}

static bool has_record(const struct batch *batch, __u64 record_hash)
{
	__u32 i;

	for (i = 0; i < batch->records; i++)
		if (hash_record(batch, i) == record_hash)
			return true;
	return false;
}

/*
 * A loop's replay takes a buffer that the loop has filled, and has the loop's records. That tells it
 * from a large kernel after small ones. A batch that was read late is large for that reason.
 */
static bool is_surge(const struct gputap_replay *replay, const struct batch *batch,
		     __u64 elapsed_ns)
{
	if (replay->steady.batches < STEADY_BATCHES ||
	    replay->steady.records < GPUTAP_XECORE_RECORDS)
		return false;
	if (batch->records < SURGE_RATIO * replay->steady.most_records ||
	    elapsed_ns > 2 * replay->steady.longest_ns)
		return false;
	return has_record(batch, replay->steady.last_record);
}

/* For a batch whose content cannot show whether it is old. */
static void follow_repeating_batch(struct gputap_replay *replay, const struct batch *batch,
				   __u64 now_ns)
{
	const __u64 elapsed_ns = now_ns - replay->last_ns;
	const __u32 records = batch->records;

	if (!replay->suspect_ns && (batch->was_read_twice || is_surge(replay, batch, elapsed_ns)))
		replay->suspect_ns = replay->last_ns;
	if (replay->suspect_ns && replay->suspect_batches++ < MAX_REPLAY_BATCHES)
		return;
	replay->suspect_ns = 0;
	replay->suspect_batches = 0;
	replay->steady.batches++;
	replay->steady.records += records;
	replay->steady.last_record = hash_record(batch, records - 1);
	if (records > replay->steady.most_records)
		replay->steady.most_records = records;
	if (elapsed_ns > replay->steady.longest_ns)
		replay->steady.longest_ns = elapsed_ns;
}

void gputap_replay_init(struct gputap_replay *replay, __u64 buffer_bytes, __u64 now_ns)
{
	memset(replay, 0, sizeof(*replay));
	replay->buffer_records = buffer_bytes / RECORD_BYTES;
	replay->stride = replay->buffer_records / ANCHORS_PER_BUFFER;
	if (replay->stride < MIN_STRIDE)
		replay->stride = MIN_STRIDE;
	replay->last_ns = now_ns;
}

bool gputap_replay_found(struct gputap_replay *replay, const void *data, __u32 records,
			 __u32 reread, __u64 now_ns)
{
	struct batch batch = { .words = data, .records = records, .reread = reread };
	bool matches;

	add_anchors(replay, &batch);
	search(replay, &batch);
	batch.was_read_twice = was_read_twice(replay, &batch);
	if (is_replay(replay, &batch))
		return true;

	replay->position += records;
	matches = batch.old_matches || batch.near_matches;
	if (matches)
		replay->repeats_until = replay->position + replay->buffer_records;
	if (matches || batch.varied_runs <= batch.uniform_runs) {
		follow_repeating_batch(replay, &batch, now_ns);
	} else {
		replay->suspect_ns = 0;
		replay->suspect_batches = 0;
		memset(&replay->steady, 0, sizeof(replay->steady));
	}
	replay->last_ns = now_ns;
	return false;
}
