// SPDX-License-Identifier: MIT
/*
 * Splits the samples of a kernel among the CPU stacks that launched it. A sample does not tell which
 * launch it is of. So each caller gets a share: that of its launches' time in the slice, or else of
 * their time or their number in the whole recording.
 */
#include "capture/sample-lag.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* What some launches of one kernel from one stack weigh. */
struct weight {
	uint64_t identity; /* of the kernel */
	uint64_t machine, process; /* their serial numbers */
	struct caller *caller; /* NULL if it is unknown */
	const char *device;
	const char *phase; /* NULL if it is unknown */
	uint64_t launches, timed, ns;
};

/* The samples of which weights are wanted. */
struct query {
	struct weight key; /* a process of 0 and a phase of NULL stand for any */
	uint64_t ns; /* these three get the sums of what was found */
	uint64_t launches, timed;
};

struct task_key {
	const struct task *task;
	const struct caller *caller;
	uint64_t time_ns;
};

static struct weight weight_of(const struct launch_sum *sum)
{
	return (struct weight){
		.identity = sum->kernel->identity,
		.machine = sum->machine->serial,
		.process = sum->process->serial,
		.caller = sum->caller,
		.device = sum->device,
		.phase = sum->phase,
		.launches = sum->count,
		.timed = sum->time.count,
		.ns = sum->time.total_ns,
	};
}

static int compare_owners(const struct weight *a, const struct weight *b)
{
	int order = ORDER(a->identity, b->identity);

	if (!order)
		order = ORDER(a->machine, b->machine);
	return order ?: ORDER(a->process, b->process);
}

static int compare_callers(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	return ORDER(caller_serial(a->caller), caller_serial(b->caller));
}

static int compare_weights(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;
	int order = compare_owners(a, b);

	if (!order)
		order = compare_callers(a, b);
	if (!order)
		order = strcmp(a->device, b->device);
	return order ?: strcmp(a->phase ?: "", b->phase ?: "");
}

static int add_weight(void *sum, void *item)
{
	const struct weight *more = item;
	struct weight *total = sum;

	add_within_range(&total->launches, more->launches);
	add_within_range(&total->timed, more->timed);
	add_within_range(&total->ns, more->ns);
	return 0;
}

static int sum_weights(struct vector *weights, int (*compare)(const void *, const void *))
{
	return sum_equal_items(weights, &(struct sum_ops){ .item_bytes = sizeof(struct weight),
							   .compare = compare,
							   .add = add_weight });
}

/* Adds @ns of @launch to the struct launch_sum of its task, stack and interval in @sums. */
static int add_launch(struct map *sums, const struct timed_launch *launch, uint64_t ns,
		      uint64_t time_ns)
{
	struct caller *caller = cpu_stacks_find(task_capture(launch->task), launch->stack);
	const struct task_key key = { launch->task, caller, time_ns };
	struct launch_sum *sum;
	const int added = map_add(sums, &key, sizeof(key), sizeof(*sum), &sum);

	if (added < 0)
		return added;
	if (added) {
		*sum = launch->task->sum;
		sum->caller = caller;
		sum->time_ns = time_ns;
		sum->time = (struct gputap_gpu_time){};
	}
	gpu_time_add(&sum->time, &(struct gputap_gpu_time){ 1, ns, ns, ns, 0 });
	return 0;
}

static int add_weight_of(struct vector *weights, const struct launch_sum *sum)
{
	struct weight weight;

	if (!sum->kernel)
		return 0;
	weight = weight_of(sum);
	return vector_push(weights, &weight);
}

/* Adds the weights of the time that @machine's launches ran between @from_ns and @to_ns. */
static int add_times(struct vector *weights, const struct machine *machine, uint64_t from_ns,
		     uint64_t to_ns)
{
	const struct timed_launch *launch;
	const struct launch_sum *sum;
	struct map sums = {};
	int err = 0;

	spans_for_each(launch, &machine->timed_launches, from_ns, to_ns)
		if (!err)
			err = add_launch(&sums, launch,
					 MIN(launch->span.to_ns, to_ns) -
						 MAX(launch->span.from_ns, from_ns),
					 0);
	map_for_each(sum, &sums)
		if (!err)
			err = add_weight_of(weights, sum);
	map_free(&sums, NULL);
	return err;
}

int callers_prepare(struct gputap_profile *profile)
{
	struct vector *weights = &profile->callers.of_recording;
	struct programs *programs = &profile->programs;
	const struct machine *machine;
	const struct launch_sum *sum;
	struct vector counted = {};
	struct caller *caller;
	int err;

	profile->info.has_stacks = map_count(&programs->callers) != 0;
	if (!splits_by_caller(profile))
		return 0;
	map_for_each(caller, &programs->callers)
		caller->public.function = shown_name(profile, caller->public.function);
	err = launch_counters_sum(programs, &counted);
	vector_for_each(sum, &counted)
		if (!err)
			err = add_weight_of(weights, sum);
	vector_free(&counted);
	map_for_each(machine, &programs->machines)
		if (!err)
			err = add_times(weights, machine, 0, NEVER);
	return err ?: sum_weights(weights, compare_weights);
}

/* After a pause, a slice begins when samples arrive again. Their launch may have ended by then. */
int callers_set_slice(struct gputap_profile *profile, const struct slice_context *context,
		      uint64_t previous_ns)
{
	const uint64_t earliest_ns = context->from_ns - MIN(context->from_ns, SAMPLE_LAG_NS);
	const uint64_t from_ns = MIN(context->from_ns, MAX(earliest_ns, previous_ns));
	struct vector *weights = &profile->callers.of_slice;

	vector_truncate(weights, 0);
	return add_times(weights, context->capture->machine, from_ns, context->to_ns) ?:
		       sum_weights(weights, compare_weights);
}

static size_t count_weights_before(const struct vector *weights, const struct weight *key)
{
	size_t low = 0, high = vector_count(weights);

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare_owners(vector_at(weights, middle), key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_owner(const struct weight *weight, const struct weight *key)
{
	return weight && weight->identity == key->identity && weight->machine == key->machine &&
	       (!key->process || weight->process == key->process);
}

static bool is_in_place(const struct weight *weight, const struct weight *key)
{
	return (!*weight->device || !*key->device || !strcmp(weight->device, key->device)) &&
	       (!key->phase || !weight->phase || !strcmp(weight->phase, key->phase));
}

/* Fills @shares with one weight for each caller that @weights have for @query. */
static int select_weights(const struct vector *weights, struct query *query, struct vector *shares)
{
	size_t i = count_weights_before(weights, &query->key);
	const struct weight *weight;
	int err = 0;

	vector_truncate(shares, 0);
	query->ns = query->launches = query->timed = 0;
	while (!err && has_owner(weight = vector_at(weights, i++), &query->key)) {
		if (!is_in_place(weight, &query->key))
			continue;
		add_within_range(&query->ns, weight->ns);
		add_within_range(&query->launches, weight->launches);
		add_within_range(&query->timed, weight->timed);
		err = vector_push(shares, weight);
	}
	return err ?: sum_weights(shares, compare_callers);
}

/* Fills `shares`, and says how to split by them. */
static int find_shares(struct callers *callers, struct query *query, const char *phase,
		       bool may_be_timed, enum gputap_split *split)
{
	struct vector *shares = &callers->shares;
	bool is_timed, all_are_timed;
	int err = select_weights(&callers->of_recording, query, shares);

	*split = GPUTAP_SPLIT_NONE;
	if (err || vector_count(shares) < 2)
		return err;
	/* The last launches of a recording are counted, but may end too late to be timed. */
	all_are_timed = query->ns && query->timed >= query->launches;
	is_timed = all_are_timed || (query->ns && may_be_timed);
	*split = GPUTAP_SPLIT_BY_TIME;
	if (is_timed)
		err = select_weights(&callers->of_slice, query, shares);
	if (err || (is_timed && query->ns))
		return err;

	/* With no timed launch in the slice, the samples came late or are of a launch with no time. */
	*split = all_are_timed ? GPUTAP_SPLIT_BY_TIME : GPUTAP_SPLIT_BY_LAUNCHES;
	query->key.phase = phase;
	err = select_weights(&callers->of_recording, query, shares);
	if (err || (all_are_timed ? query->ns : query->launches))
		return err;
	query->key.phase = NULL;
	return select_weights(&callers->of_recording, query, shares);
}

/*
 * The part of @count for a caller that has @fraction of it. Samples are whole, so what a caller is
 * owed by rounding goes on to its next count. Its total is then right to about one sample.
 */
static uint64_t take_part(uint64_t count, double fraction, double *owed)
{
	const double exact = (double)count * fraction + *owed;
	uint64_t part = 0;

	if (fraction >= 1)
		return count;
	if (exact > 0)
		part = exact < (double)count ? MIN((uint64_t)(exact + 0.5), count) : count;
	*owed = exact - (double)part;
	return part;
}

/* Moves @fraction of `rest` to `part`. */
static int take_rows(struct callers *callers, double fraction, double *owed)
{
	struct gputap_stall_row *rest, part;
	unsigned int slot;
	int err = 0;

	vector_truncate(&callers->part, 0);
	vector_for_each(rest, &callers->rest) {
		uint64_t any = 0;

		part = *rest;
		for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++) {
			if (rest->count[slot])
				part.count[slot] = take_part(rest->count[slot], fraction, owed);
			rest->count[slot] -= part.count[slot];
			any |= part.count[slot];
		}
		if (any && !err)
			err = vector_push(&callers->part, &part);
	}
	return err;
}

static uint64_t amount_of(const struct weight *share, enum gputap_split split)
{
	return split == GPUTAP_SPLIT_BY_TIME ? share->ns : share->launches;
}

static int hand_out(struct callers *callers, struct ip_symbol *symbol, add_samples_fn add,
		    void *context)
{
	const struct weight *share;
	unsigned __int128 left = 0;
	int err = 0;

	vector_for_each(share, &callers->shares)
		left += amount_of(share, symbol->split);
	vector_for_each(share, &callers->shares) {
		const uint64_t amount = amount_of(share, symbol->split);

		if (err || (left && !amount))
			continue;
		err = take_rows(callers, amount < left ? (double)amount / (double)left : 1,
				share->caller ? &share->caller->owed : &callers->owed_to_unknown);
		left -= amount;
		symbol->caller = share->caller;
		if (!err && vector_count(&callers->part))
			err = add(context, symbol, vector_items(&callers->part),
				  vector_count(&callers->part));
	}
	return err;
}

int callers_split(struct gputap_profile *profile, const struct slice_context *slice,
		  struct ip_symbol symbol, const struct gputap_stall_row *stalls, size_t count,
		  add_samples_fn add, void *context)
{
	const struct machine *machine = slice->capture->machine;
	struct callers *callers = &profile->callers;
	struct query query = { .key = { .identity = symbol.kernel->identity,
					.machine = machine->serial,
					.process = symbol.process ? symbol.process->serial : 0,
					.device = slice->stream->device.text } };
	const bool may_be_timed = symbol.process && times_are_complete(machine, query.key.device);
	const struct weight *only;
	int err = find_shares(callers, &query, symbol.phase.is_mixed ? NULL : symbol.phase.name,
			      may_be_timed, &symbol.split);

	if (err)
		return err;
	if (vector_count(&callers->shares) < 2) {
		only = vector_at(&callers->shares, 0);
		symbol.caller = only ? only->caller : NULL;
		return add(context, &symbol, stalls, count);
	}
	vector_truncate(&callers->rest, 0);
	err = vector_append(&callers->rest, stalls, count, sizeof(*stalls));
	return err ?: hand_out(callers, &symbol, add, context);
}

int callers_finish(struct gputap_profile *profile)
{
	const struct listed_launch *listed;
	const struct launch_sum *sum;
	struct map sums = {};
	int err = 0;

	if (!(profile->opts.flags & GPUTAP_PROFILE_CALLERS))
		return 0;
	vector_for_each(listed, &profile->times.launches) {
		const struct timed_launch *launch = listed->timed;

		if (!err && !launch->task->is_copy)
			err = add_launch(&sums, launch, launch->span.to_ns - launch->span.from_ns,
					 interval_of(profile, task_capture(launch->task),
						     launch->span.to_ns));
	}
	map_for_each(sum, &sums)
		if (!err)
			err = vector_push(&profile->callers.time_sums, sum);
	map_free(&sums, NULL);
	return err;
}

void callers_free(struct callers *callers)
{
	vector_free(&callers->of_recording);
	vector_free(&callers->of_slice);
	vector_free(&callers->shares);
	vector_free(&callers->rest);
	vector_free(&callers->part);
	vector_free(&callers->time_sums);
}
