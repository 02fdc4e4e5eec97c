// SPDX-License-Identifier: MIT
/*
 * Sorts stall samples by kernel and process. A stream's slices are summed for as long as the same
 * code stays loaded and the same processes stay busy, so an IP is not resolved for each slice.
 *
 * Such a run of slices is a job. Jobs wait until there are enough for all threads. Those sum
 * them while the caller's thread resolves the jobs before, in their order, and reads the next. Where
 * a job ends does not depend on the number of cores.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/profile.h"

/* The jobs of a capture end at about this size together, so that a long one gives many. */
#define OPEN_BYTES (8UL << 20)
/* With this much work for each thread, its start costs little. */
#define THREAD_BYTES (1UL << 20)

/* The samples of one stream, with one epoch and one verdict, whose IPs have yet to be resolved. */
struct pending_sums {
	struct sum_job job;
	const struct capture_file *file;
	const struct gputap_capture_stream *stream;
	struct slice_context context; /* of the latest slice */
	uint64_t previous_ns; /* when the one before that ended */
	struct epoch epoch;
	uint64_t time_ns; /* of their interval */
	struct verdict verdict;
};

/* The value of pending_jobs.open. */
struct open_stream {
	struct pending_sums *pending; /* NULL between two jobs */
	uint64_t last_ns; /* when its latest slice ended */
};

/* An observer and a timeline need the rows of each slice, and not only those of each epoch. */
static bool needs_slice_rows(const struct gputap_profile *profile)
{
	return profile->opts.observe || profile->opts.max_bins;
}

/* The share of a caller's time differs from slice to slice. */
static bool resolves_each_slice(const struct gputap_profile *profile, const struct capture *capture)
{
	return needs_slice_rows(profile) ||
	       (splits_by_caller(profile) && vector_count(&capture->machine->timed_launches));
}

static bool same_symbol(const struct ip_symbol *a, const struct ip_symbol *b)
{
	return a->kernel == b->kernel && a->base == b->base && a->ambiguous == b->ambiguous &&
	       a->process == b->process && a->attribution == b->attribution &&
	       a->has_several_processes == b->has_several_processes &&
	       a->may_be_wanted == b->may_be_wanted && a->phase.name == b->phase.name &&
	       a->phase.is_wanted == b->phase.is_wanted && a->phase.members == b->phase.members;
}

/* Samples that the filter by PID leaves out still get sums if they may be of a wanted process. */
static bool is_left_out(const struct gputap_profile *profile, const struct ip_symbol *symbol)
{
	return !symbol->phase.is_wanted || (profile->opts.pid_count && !symbol->may_be_wanted);
}

struct destination {
	struct gputap_profile *profile;
	const struct gputap_capture_stream *stream;
	uint64_t time_ns;
};

static int add_samples(void *context, const struct ip_symbol *symbol,
		       const struct gputap_stall_row *stalls, size_t count)
{
	const struct destination *to = context;
	int err = rows_add(to->profile, to->stream, symbol, to->time_ns, stalls, count);

	if (!err && needs_slice_rows(to->profile))
		err = rows_append(to->profile, &to->profile->slice_rows, to->stream, symbol, stalls,
				  count);
	return err;
}

/* Counts the samples of @count IPs that all lie in @symbol. */
static int add_to_kernel(struct gputap_profile *profile, const struct pending_sums *pending,
			 const struct ip_symbol *symbol, const struct gputap_stall_row *stalls,
			 size_t count)
{
	struct destination to = { profile, pending->stream, pending->time_ns };

	if (is_left_out(profile, symbol))
		return 0;
	if (!symbol->kernel || !splits_by_caller(profile))
		return add_samples(&to, symbol, stalls, count);
	return callers_split(profile, &pending->context, *symbol, stalls, count, add_samples, &to);
}

/* Counts @count @stalls, in rising order of IP, as those of @pending. */
static int resolve_rows(struct gputap_profile *profile, const struct pending_sums *pending,
			const struct gputap_stall_row *stalls, size_t count)
{
	size_t first, end;
	int err = vector_resize(&profile->ip_symbols, count, sizeof(struct ip_symbol));
	struct ip_symbol *symbols = vector_items(&profile->ip_symbols);

	if (err || !count)
		return err;
	err = resolve_ips(&profile->programs, &pending->context, &pending->verdict, stalls, count,
			  symbols);
	if (!err && splits_by_caller(profile))
		err = callers_set_slice(profile, &pending->context, pending->previous_ns);
	for (first = 0; first < count && !err; first = end) {
		end = first + 1;
		while (end < count && same_symbol(&symbols[first], &symbols[end]))
			end++;
		err = add_to_kernel(profile, pending, &symbols[first], stalls + first, end - first);
	}
	return err;
}

static void free_pending(struct pending_sums *pending)
{
	sum_job_free(&pending->job);
	verdict_free(&pending->verdict);
	free(pending);
}

/* Frees the struct sum_job * in @list, and that vector. */
static void free_jobs(struct vector *list)
{
	struct sum_job *const *job;

	vector_for_each(job, list)
		free_pending(container_of(*job, struct pending_sums, job));
	vector_free(list);
}

struct resolution {
	struct gputap_profile *profile;
	const struct pending_sums *pending;
};

static int resolve_part(void *context, const struct gputap_stall_row *stalls, size_t count)
{
	const struct resolution *resolution = context;

	return resolve_rows(resolution->profile, resolution->pending, stalls, count);
}

static int resolve_job(struct gputap_profile *profile, struct sum_job *job)
{
	const struct pending_sums *pending = container_of(job, struct pending_sums, job);
	struct pending_jobs *jobs = &profile->jobs;
	struct resolution resolution = { profile, pending };
	const int err = sum_job_rows(job, &jobs->workers, resolve_part, &resolution);

	if (err && !jobs->failed_file)
		jobs->failed_file = pending->file;
	sum_job_free(job);
	return err;
}

static void drop_running_jobs(struct pending_jobs *jobs)
{
	sum_workers_stop(&jobs->workers);
	free_jobs(&jobs->running);
}

/* Hands the waiting jobs to the workers, and resolves those that they had. */
static int advance_jobs(struct gputap_profile *profile)
{
	struct pending_jobs *jobs = &profile->jobs;
	struct vector summed = jobs->running;
	struct sum_job *const *job;
	int err = 0;

	sum_workers_finish(&jobs->workers);
	jobs->running = jobs->waiting;
	jobs->waiting = (struct vector){};
	jobs->waiting_bytes = 0;
	sum_workers_start(&jobs->workers, &jobs->running);

	vector_for_each(job, &summed)
		if (!err)
			err = resolve_job(profile, *job);
	free_jobs(&summed);
	if (err)
		drop_running_jobs(jobs);
	return err;
}

int attribute_flush(struct gputap_profile *profile)
{
	const int err = advance_jobs(profile);

	return err ?: advance_jobs(profile);
}

/* Small jobs do not wait until they take as much memory as large ones. */
static bool has_enough_jobs(struct pending_jobs *jobs)
{
	const size_t threads = sum_workers_count(&jobs->workers);
	const bool has_job_for_each = vector_count(&jobs->waiting) >= threads;

	return jobs->waiting_bytes >= threads * (has_job_for_each ? THREAD_BYTES : OPEN_BYTES);
}

/* Lets the job in *@slot wait, if there is one. The slot is empty afterwards, even on failure. */
static int end_job(struct gputap_profile *profile, struct pending_sums **slot)
{
	struct pending_jobs *jobs = &profile->jobs;
	struct pending_sums *pending = *slot;
	int err;

	if (!pending)
		return 0;
	*slot = NULL;
	err = vector_append(&jobs->waiting, &(struct sum_job *){ &pending->job }, 1,
			    sizeof(void *));
	if (err) {
		free_pending(pending);
		return err;
	}
	jobs->waiting_bytes += pending->job.bytes;
	if (needs_slice_rows(profile))
		return attribute_flush(profile);
	return has_enough_jobs(jobs) ? advance_jobs(profile) : 0;
}

/* Sets profile->verdict, and notes who is to blame if the samples are not sure. */
static int judge(struct gputap_profile *profile, const struct slice_context *context)
{
	struct verdict *verdict = &profile->verdict;
	const int err = activity_judge(&profile->programs, context, verdict);
	struct process *const *process;

	vector_for_each(process, &verdict->unlogged)
		(*process)->public.lacked_log = 1;
	profile->info.has_unnamed_clients |= verdict->has_unnamed;
	return err;
}

/* Whether a slice with @context, and with profile->verdict, can join @pending. */
static bool can_join(const struct gputap_profile *profile, const struct pending_sums *pending,
		     const struct slice_context *context)
{
	const struct epoch epoch = epoch_of(context);

	return pending && !memcmp(&epoch, &pending->epoch, sizeof(epoch)) &&
	       pending->time_ns == interval_of(profile, context->capture, slice_time(context)) &&
	       verdicts_agree(&profile->verdict, &pending->verdict);
}

/* Replaces the job in *@slot with one that takes over profile->verdict. */
static int begin_job(struct gputap_profile *profile, struct pending_sums **slot,
		     const struct gputap_capture_stream *stream,
		     const struct slice_context *context)
{
	const int err = end_job(profile, slot);

	if (err)
		return err;
	*slot = malloc(sizeof(**slot));
	if (!*slot)
		return gputap_fail_memory();
	**slot = (struct pending_sums){
		.file = profile->jobs.file,
		.stream = stream,
		.epoch = epoch_of(context),
		.time_ns = interval_of(profile, context->capture, slice_time(context)),
		.verdict = profile->verdict,
	};
	profile->verdict = (struct verdict){};
	return 0;
}

int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    const struct slice_context *context, struct gputap_reader *reader)
{
	struct map *open = &profile->jobs.open;
	struct open_stream *own;
	int err = map_add(open, &stream, sizeof(void *), sizeof(*own), &own);

	if (err >= 0)
		err = judge(profile, context);
	if (!err && !can_join(profile, own->pending, context))
		err = begin_job(profile, &own->pending, stream, context);
	if (!err)
		err = sum_job_add(&own->pending->job, reader);
	if (err)
		return err;
	own->pending->context = *context;
	own->pending->previous_ns = own->last_ns;
	own->last_ns = context->to_ns;
	if (resolves_each_slice(profile, context->capture) ||
	    own->pending->job.bytes >= OPEN_BYTES / map_count(open))
		return end_job(profile, &own->pending);
	return 0;
}

int attribute_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		   const struct slice_context *context, struct gputap_sums *sums)
{
	struct pending_sums pending = { .stream = stream, .context = *context };
	size_t count;
	const struct gputap_stall_row *stalls = gputap_sums_rows(sums, &count);
	const int err = judge(profile, context);

	pending.verdict = profile->verdict;
	return err ?: resolve_rows(profile, &pending, stalls, count);
}

int attribute_end_capture(struct gputap_profile *profile, bool keep)
{
	struct open_stream *stream;
	int err = 0;

	map_for_each(stream, &profile->jobs.open) {
		if (keep && !err)
			err = end_job(profile, &stream->pending);
		else if (stream->pending)
			free_pending(stream->pending);
	}
	map_free(&profile->jobs.open, NULL);
	return err;
}

void attribute_free(struct gputap_profile *profile)
{
	struct pending_jobs *jobs = &profile->jobs;

	drop_running_jobs(jobs);
	free_jobs(&jobs->waiting);
	sum_workers_free(&jobs->workers);
	vector_free(&profile->ip_symbols);
}
