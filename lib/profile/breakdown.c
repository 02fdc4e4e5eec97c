// SPDX-License-Identifier: MIT
/*
 * A profile's samples, summed by a key, and the comparison of two profiles. A key is the set of
 * fields that breakdown_make_row() fills: the others stay empty, so rows that differ only in those
 * are summed.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/breakdown.h"
#include "profile/compare/lines.h"
#include "profile/sum.h"

/* Rows are summed on the way once there are this many, as a key often has far fewer values. */
#define ROWS_BEFORE_SUM 16384

/* Until launches have joined a row of samples, their row has this in place of an attribution. */
#define ONLY_LAUNCHES UINT32_MAX

static bool is_by_build(enum gputap_key key)
{
	return key == GPUTAP_BY_BUILD || key == GPUTAP_BY_BUILD_OFFSET;
}

static bool is_by_code(enum gputap_key key)
{
	return key != GPUTAP_BY_PROCESS && key != GPUTAP_BY_PHASE;
}

static bool is_by_whole_kernel(enum gputap_key key)
{
	return key == GPUTAP_BY_KERNEL || key == GPUTAP_BY_CALLER;
}

static const struct gputap_caller *shown_caller(const struct caller *caller, enum gputap_key key)
{
	return caller && key == GPUTAP_BY_CALLER ? &caller->public : NULL;
}

static void clear_place(struct gputap_breakdown_row *row)
{
	row->host = "";
	row->device = "";
	row->tile = GPUTAP_TILE_UNKNOWN;
}

static void set_kernel(struct gputap_profile *profile, struct gputap_breakdown_row *row,
		       const struct gputap_kernel *kernel, const char *name)
{
	row->code = kernel;
	row->kernel = shown_name(profile, name);
	row->has_namesake = kernel && names_has_namesake(profile, row->kernel);
}

static void set_code(struct gputap_profile *profile, struct gputap_breakdown_row *row,
		     const struct gputap_profile_row *from, enum gputap_key key)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];

	row->kernel = from->ambiguous ? GPUTAP_AMBIGUOUS_NAME : NULL;
	row->has_ip = key == GPUTAP_BY_IP ||
		      (!from->kernel && from->attribution != GPUTAP_ATTRIBUTION_OTHER);
	if (!from->kernel)
		return;

	set_kernel(profile, row, from->kernel, from->kernel->name);
	if (is_by_whole_kernel(key) || key == GPUTAP_BY_BUILD || is_runtime_code(from->kernel))
		return;
	if (key != GPUTAP_BY_BUILD_OFFSET &&
	    gputap_profile_locate(profile, from->kernel, from->offset, frames)) {
		row->file = frames[0].file;
		row->line = frames[0].line;
	}
	if (key != GPUTAP_BY_LINE || !row->file) {
		row->has_offset = 1;
		row->offset = from->offset;
	}
}

struct gputap_breakdown_row breakdown_make_row(struct gputap_profile *profile,
					       const struct row *from, enum gputap_key key)
{
	struct gputap_breakdown_row row = {
		.size = sizeof(row),
		.host = from->public.host,
		.device = from->public.device,
		.tile = from->public.tile,
		.measured = from->public.measured,
		.samples = from->public.samples,
		.stalls = from->public.stalls,
		.cycles = from->cycles,
		.time_ns = from->time_ns,
		.process = from->process ? &from->process->public : NULL,
		.phase = key == GPUTAP_BY_PHASE ? from->phase : NULL,
		.attribution = from->public.attribution,
		.has_several_processes = from->has_several_processes,
		.caller = shown_caller(from->caller, key),
		.split = key == GPUTAP_BY_CALLER ? from->split : GPUTAP_SPLIT_NONE,
	};

	if (is_by_code(key))
		set_code(profile, &row, &from->public, key);
	/* A namer sums over all places, and its breakdowns outlive the texts of its rows. */
	if (is_by_build(key) || (profile->opts.flags & SUM_ALL_PLACES) == SUM_ALL_PLACES)
		clear_place(&row);
	if (!row.has_ip)
		row.stalls.ip = 0;
	return row;
}

static struct gputap_launch_stats make_stats(const struct launch_sum *sum, enum gputap_key key)
{
	struct gputap_launch_stats stats = { .size = sizeof(stats), .time = sum->time };

	if (!is_by_whole_kernel(key))
		return stats;
	stats.kind = launch_kind_of(sum);
	stats.shape = sum->shape;
	stats.shape_launches = sum->shape.items[0] || sum->shape.group_items[0] ? sum->count : 0;
	return stats;
}

static struct gputap_breakdown_row make_launch_row(struct gputap_profile *profile,
						   const struct launch_sum *sum,
						   enum gputap_key key)
{
	const uint32_t flags = profile->opts.flags;
	struct gputap_breakdown_row row = {
		.size = sizeof(row),
		.host = flags & GPUTAP_PROFILE_SUM_HOSTS ? "" : sum->machine->name,
		.device = flags & GPUTAP_PROFILE_SUM_DEVICES ? "" : sum->device,
		.tile = flags & GPUTAP_PROFILE_SUM_TILES ? GPUTAP_TILE_UNKNOWN : sum->tile,
		.launches = sum->count,
		.time_ns = sum->time_ns,
		.process = sum->process && sum->process->is_introduced ? &sum->process->public :
									 NULL,
		.phase = key == GPUTAP_BY_PHASE ? sum->phase : NULL,
		.attribution = ONLY_LAUNCHES,
		.caller = shown_caller(sum->caller, key),
	};

	if (is_by_whole_kernel(key))
		set_kernel(profile, &row, sum->kernel, sum->name);
	return row;
}

/* As strcmp(), with NULL last. */
static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : ORDER(!a, !b);
}

/* The mangled name, since two kernels can have the same demangled one. */
static const char *symbol_of(const struct gputap_breakdown_row *row)
{
	return row->code ? row->code->name : row->kernel;
}

static int compare_processes(const struct gputap_breakdown_row *a,
			     const struct gputap_breakdown_row *b)
{
	if (!a->process || !b->process)
		return ORDER(!a->process, !b->process) ?:
			       ORDER(a->has_several_processes, b->has_several_processes);
	return ORDER(a->process->pid, b->process->pid) ?:
		       ORDER(container_of(a->process, struct process, public)->serial,
			     container_of(b->process, struct process, public)->serial);
}

/* Which differences keep rows apart, beside those of the fields that a row has. */
struct grouping {
	enum gputap_key key;
	bool sums_attributions;
	bool is_comparison; /* code changes from run to run, so its name must do */
	bool splits_shapes; /* all rows are of launches, and those of each shape are summed apart */
	size_t max_rows; /* of each tile and interval; 0 for all */
	size_t omitted_count; /* the rows that it has cost so far */
};

static int compare_code(const struct gputap_breakdown_row *a, const struct gputap_breakdown_row *b,
			const struct grouping *grouping)
{
	int order = ORDER(a->stalls.ip, b->stalls.ip);

	if (!order)
		order = compare_texts(symbol_of(a), symbol_of(b));
	if (!order && !grouping->is_comparison)
		order = ORDER(a->code ? a->code->identity : 0, b->code ? b->code->identity : 0);
	if (!order)
		order = compare_texts(a->file, b->file);
	if (!order)
		order = ORDER(a->line, b->line);
	if (!order)
		order = ORDER(a->line_before, b->line_before);
	if (!order)
		order = ORDER(a->offset, b->offset);
	if (!order && grouping->key == GPUTAP_BY_CAUSE)
		order = ORDER(a->is_moved, b->is_moved) ?: ORDER(a->cause, b->cause);
	return order;
}

/* By interval, host and device. */
static int compare_devices(const struct gputap_breakdown_row *a,
			   const struct gputap_breakdown_row *b)
{
	if (a->time_ns != b->time_ns)
		return ORDER(a->time_ns, b->time_ns);
	return compare_texts(a->host, b->host) ?: compare_texts(a->device, b->device);
}

static uint64_t caller_order(const struct gputap_breakdown_row *row)
{
	return row->caller ? container_of(row->caller, struct caller, public)->serial : 0;
}

/* By the value of the key. Rows with an equal one can still differ in tile and attribution. */
static int compare_values(const struct gputap_breakdown_row *a,
			  const struct gputap_breakdown_row *b, const struct grouping *grouping)
{
	if (grouping->key == GPUTAP_BY_PROCESS)
		return compare_processes(a, b);
	if (grouping->key == GPUTAP_BY_PHASE)
		return compare_texts(a->phase, b->phase);
	return compare_code(a, b, grouping) ?: ORDER(caller_order(a), caller_order(b));
}

static bool is_doubtful(uint32_t attribution)
{
	return attribution == GPUTAP_ATTRIBUTION_CONTENDED ||
	       attribution == GPUTAP_ATTRIBUTION_OTHER;
}

static uint32_t class_of(const struct gputap_breakdown_row *row, const struct grouping *grouping)
{
	if (!grouping->sums_attributions || is_doubtful(row->attribution) ||
	    row->attribution == ONLY_LAUNCHES)
		return row->attribution;
	return GPUTAP_ATTRIBUTION_UNKNOWN;
}

static int compare_keys(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	const struct grouping *grouping = context;
	int order = compare_devices(a, b);

	if (!order)
		order = ORDER(a->tile, b->tile);
	if (!order)
		order = compare_values(a, b, grouping);
	if (!order)
		order = ORDER(class_of(a, grouping), class_of(b, grouping));
	/* Their process is all that is known of these. */
	if (!order && a->attribution == GPUTAP_ATTRIBUTION_OTHER)
		order = compare_processes(a, b);
	if (!order && grouping->splits_shapes)
		order = memcmp(&a->stats->shape, &b->stats->shape, sizeof(a->stats->shape));
	return order;
}

static struct grouping grouping_of(const struct gputap_profile *profile, enum gputap_key key)
{
	return (struct grouping){
		.key = key,
		.sums_attributions = profile->opts.flags & GPUTAP_PROFILE_SUM_ATTRIBUTIONS,
	};
}

int breakdown_compare_keys(const struct gputap_breakdown *breakdown,
			   const struct gputap_breakdown_row *a,
			   const struct gputap_breakdown_row *b)
{
	struct grouping grouping = grouping_of(breakdown->profile, breakdown->key);

	return compare_keys(a, b, &grouping);
}

/* Of two shapes, that with more launches stays. */
static void add_launches_to(struct gputap_breakdown_row *total,
			    const struct gputap_breakdown_row *row)
{
	struct gputap_launch_stats *stats = (struct gputap_launch_stats *)total->stats;
	const struct gputap_launch_stats *more = row->stats;

	total->launches += row->launches;
	if (!stats || !more) {
		total->stats = stats ?: more;
		return;
	}
	gpu_time_add(&stats->time, &more->time);
	if (!memcmp(&stats->shape, &more->shape, sizeof(stats->shape))) {
		stats->shape_launches += more->shape_launches;
	} else if (more->shape_launches > stats->shape_launches) {
		stats->shape = more->shape;
		stats->shape_launches = more->shape_launches;
	}
}

/* Of two kernels with the same code, that with lines, and else the same whatever their order. */
static bool is_better_code(const struct gputap_kernel *a, const struct gputap_kernel *b)
{
	return a && b && (ORDER(a->has_lines, b->has_lines) ?: ORDER(b->module, a->module)) > 0;
}

static int add_row(void *sum, void *item)
{
	struct gputap_breakdown_row *total = sum;
	const struct gputap_breakdown_row *row = item;

	total->measured |= row->measured;
	total->samples += row->samples;
	total->samples_before += row->samples_before;
	total->cycles += row->cycles;
	total->cycles_before += row->cycles_before;
	total->split = MAX(total->split, row->split);
	add_launches_to(total, row);
	sum_stalls(total->stalls.count, row->stalls.count, GPUTAP_STALL_SLOTS);

	if (is_better_code(row->code, total->code))
		total->code = row->code;
	total->has_several_processes |= row->has_several_processes ||
					(total->process && row->process &&
					 total->process != row->process);
	if (total->process != row->process)
		total->process = NULL;
	if (total->attribution != row->attribution)
		total->attribution = total->attribution && row->attribution ?
					     GPUTAP_ATTRIBUTION_ADDRESS :
					     GPUTAP_ATTRIBUTION_UNKNOWN;
	return 0;
}

static int sum_rows(struct vector *rows, struct grouping *grouping)
{
	const struct sum_ops ops = { .item_bytes = sizeof(struct gputap_breakdown_row),
				     .compare_with = compare_keys,
				     .context = grouping,
				     .add = add_row };

	return sum_equal_items(rows, &ops);
}

/* Outside a comparison, nothing is before, and this is the row's whole weight. */
static uint64_t size_of_change(const struct gputap_breakdown_row *row)
{
	if (row->cycles || row->cycles_before)
		return distance(row->cycles, row->cycles_before);
	return distance(row->samples, row->samples_before);
}

static uint64_t time_of(const struct gputap_breakdown_row *row)
{
	return row->stats ? row->stats->time.total_ns : 0;
}

static int compare_changes(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	int order = ORDER(a->time_ns, b->time_ns) ?: ORDER(size_of_change(b), size_of_change(a));

	if (!order && !a->samples && !b->samples)
		order = ORDER(time_of(b), time_of(a)) ?: ORDER(b->launches, a->launches);
	return order ?: compare_keys(a, b, context);
}

/*
 * Among the rows of one value on one GPU, those that take its launches come first: the hottest that
 * is not in doubt, and so on. The launches themselves come last.
 */
static int compare_for_launches(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	int order = compare_devices(a, b);

	if (!order)
		order = compare_values(a, b, context);
	if (!order)
		order = ORDER(a->attribution == ONLY_LAUNCHES, b->attribution == ONLY_LAUNCHES);
	if (!order)
		order = ORDER(is_doubtful(a->attribution), is_doubtful(b->attribution));
	return order ?: compare_changes(a, b, context);
}

/* The first of the rows from @first up to @end that can take @launches, or NULL. */
static struct gputap_breakdown_row *find_taker(struct gputap_breakdown_row *first,
					       const struct gputap_breakdown_row *end,
					       const struct gputap_breakdown_row *launches)
{
	for (; first < end; first++)
		if (first->samples && first->attribution != GPUTAP_ATTRIBUTION_OTHER &&
		    (launches->tile == GPUTAP_TILE_UNKNOWN || launches->tile == first->tile))
			return first;
	return NULL;
}

/* Launches have no attribution, and often no tile. Each count joins one row, or stays its own. */
static void join_launches(struct vector *list, struct grouping *grouping)
{
	struct gputap_breakdown_row *rows = vector_items(list), *taker;
	size_t first = 0, kept = 0, i;

	vector_sort_with(list, compare_for_launches, grouping);
	for (i = 0; i < vector_count(list); i++) {
		if (first < kept && (compare_devices(&rows[first], &rows[i]) ||
				     compare_values(&rows[first], &rows[i], grouping)))
			first = kept;
		if (rows[i].attribution == ONLY_LAUNCHES) {
			taker = find_taker(&rows[first], &rows[kept], &rows[i]);
			if (taker) {
				add_launches_to(taker, &rows[i]);
				continue;
			}
			rows[i].attribution = GPUTAP_ATTRIBUTION_UNKNOWN;
		}
		rows[kept++] = rows[i];
	}
	vector_truncate(list, kept);
}

static const struct vector *time_sums(const struct gputap_profile *profile, enum gputap_key key)
{
	return key == GPUTAP_BY_CALLER ? &profile->callers.time_sums : &profile->times.sums;
}

static size_t count_launch_sums(const struct gputap_profile *profile, enum gputap_key key)
{
	return (keeps_launch_counts(profile) ? vector_count(&profile->launches) : 0) +
	       vector_count(time_sums(profile, key));
}

static bool has_launches(const struct gputap_profile *profile, const struct grouping *grouping)
{
	return count_launch_sums(profile, grouping->key) &&
	       (is_by_whole_kernel(grouping->key) || !is_by_code(grouping->key));
}

/* @stats has room for those of all @sums, so the rows can point into it. */
static int make_launch_rows(struct vector *rows, struct vector *stats,
			    struct gputap_profile *profile, const struct vector *sums,
			    enum gputap_key key)
{
	const struct launch_sum *sum;
	int err = 0;

	vector_for_each(sum, sums) {
		struct gputap_breakdown_row row = make_launch_row(profile, sum, key);
		const struct gputap_launch_stats own = make_stats(sum, key);

		if (err || (key == GPUTAP_BY_PHASE && !row.phase) ||
		    (key != GPUTAP_BY_KERNEL && !sum->process))
			continue;
		err = vector_push(stats, &own);
		row.stats = vector_at(stats, vector_count(stats) - 1);
		if (!err)
			err = vector_push(rows, &row);
	}
	return err;
}

static int add_launches(struct vector *rows, struct vector *stats, struct gputap_profile *profile,
			const struct grouping *grouping)
{
	struct grouping by_shape = *grouping;
	struct vector added = {};
	int err = vector_reserve(stats, count_launch_sums(profile, grouping->key),
				 sizeof(struct gputap_launch_stats));

	by_shape.splits_shapes = true;
	if (!err && keeps_launch_counts(profile))
		err = make_launch_rows(&added, stats, profile, &profile->launches, grouping->key);
	if (!err)
		err = make_launch_rows(&added, stats, profile, time_sums(profile, grouping->key),
				       grouping->key);
	if (!err)
		err = sum_rows(&added, &by_shape);
	if (!err)
		err = vector_append(rows, vector_items(&added), vector_count(&added),
				    sizeof(struct gputap_breakdown_row));
	vector_free(&added);
	return err;
}

static int add_samples(struct vector *rows, struct gputap_profile *profile, const struct row *from,
		       enum gputap_key key)
{
	struct gputap_breakdown_row row;

	if (key == GPUTAP_BY_CAUSE)
		return breakdown_add_by_cause(rows, profile, from);
	row = breakdown_make_row(profile, from, key);
	return vector_push(rows, &row);
}

/* Moves @of_tile, which are all rows of one tile and interval, to the end of @rows. */
static int end_tile(struct vector *rows, struct vector *of_tile, struct grouping *grouping)
{
	const struct sum_ops by_weight = { .item_bytes = sizeof(struct gputap_breakdown_row),
					   .compare_with = compare_changes,
					   .context = grouping };
	int err = sum_rows(of_tile, grouping);
	const size_t count = vector_count(of_tile);

	if (grouping->max_rows)
		keep_first_items(of_tile, grouping->max_rows, &by_weight);
	grouping->omitted_count += count - vector_count(of_tile);
	if (!err && !vector_count(rows)) {
		vector_free(rows);
		*rows = *of_tile;
		*of_tile = (struct vector){};
	} else if (!err) {
		err = vector_append(rows, vector_items(of_tile), vector_count(of_tile),
				    by_weight.item_bytes);
	}
	vector_truncate(of_tile, 0);
	return err;
}

static bool begins_tile(const struct vector *of_tile, const struct row *from, enum gputap_key key)
{
	const struct gputap_breakdown_row *row = vector_at(of_tile, 0);

	if (!row || row->time_ns != from->time_ns)
		return row;
	return !is_by_build(key) &&
	       (row->tile != from->public.tile || compare_texts(row->host, from->public.host) ||
		compare_texts(row->device, from->public.device));
}

static int add_tiles(struct vector *rows, struct gputap_profile *profile, struct grouping *grouping)
{
	struct vector of_tile = {};
	size_t summed_count = 0;
	const struct row *from;
	int err = 0;

	rows_for_each(from, profile) {
		if (begins_tile(&of_tile, from, grouping->key)) {
			err = end_tile(rows, &of_tile, grouping);
			summed_count = 0;
		} else if (sum_is_due(&of_tile, summed_count, ROWS_BEFORE_SUM)) {
			err = sum_rows(&of_tile, grouping);
			summed_count = vector_count(&of_tile);
		}
		if (!err)
			err = add_samples(&of_tile, profile, from, grouping->key);
		if (err)
			break;
	}
	if (!err)
		err = end_tile(rows, &of_tile, grouping);
	vector_free(&of_tile);
	return err;
}

/* @stats must be empty. The rows will point into it. */
static int add_profile(struct vector *rows, struct vector *stats, struct gputap_profile *profile,
		       struct grouping *grouping)
{
	const bool joins_launches = has_launches(profile, grouping);
	int err;

	/* Launches need the row of their kernel, however few samples it has. */
	if (joins_launches)
		grouping->max_rows = 0;
	err = add_tiles(rows, profile, grouping);
	if (!err && joins_launches)
		err = add_launches(rows, stats, profile, grouping);
	if (!err && joins_launches)
		err = sum_rows(rows, grouping);
	if (!err && joins_launches)
		join_launches(rows, grouping);
	vector_sort_with(rows, compare_changes, grouping);
	return err;
}

/* Makes a breakdown of @rows and @stats, which it takes over even if it fails, or if @err is set. */
static int publish(int err, struct vector *rows, struct vector *stats,
		   struct gputap_breakdown **result)
{
	struct gputap_breakdown *breakdown = err ? NULL : calloc(1, sizeof(*breakdown));
	const struct gputap_breakdown_row *row;

	if (!breakdown) {
		vector_free(rows);
		vector_free(stats);
		return err ?: gputap_fail_memory();
	}
	breakdown->rows = *rows;
	breakdown->stats = *stats;
	breakdown->info.size = sizeof(breakdown->info);
	breakdown->info.row_count = vector_count(rows);
	vector_for_each(row, rows) {
		breakdown->info.samples += row->samples;
		breakdown->info.samples_before += row->samples_before;
		breakdown->info.cycles += row->cycles;
		breakdown->info.cycles_before += row->cycles_before;
	}
	*result = breakdown;
	return 0;
}

int gputap_breakdown_create_top(struct gputap_profile *profile, enum gputap_key key, size_t count,
				struct gputap_breakdown **breakdown)
{
	struct vector rows = {}, stats = {};
	struct grouping grouping;
	int err;

	if (!profile || !breakdown)
		return gputap_fail_null();
	if ((unsigned int)key > GPUTAP_BY_CALLER)
		return gputap_fail(-EINVAL, "%u is no enum gputap_key", (unsigned int)key);
	if (key == GPUTAP_BY_PHASE && !(profile->opts.flags & GPUTAP_PROFILE_PHASES))
		return gputap_fail(-EINVAL, "a breakdown by phase needs GPUTAP_PROFILE_PHASES");
	if (key == GPUTAP_BY_CALLER && !(profile->opts.flags & GPUTAP_PROFILE_CALLERS))
		return gputap_fail(-EINVAL, "a breakdown by caller needs GPUTAP_PROFILE_CALLERS");
	if (key == GPUTAP_BY_PROCESS && (profile->opts.flags & GPUTAP_PROFILE_SUM_PROCESSES))
		return gputap_fail(
			-EINVAL, "the profile sums over processes, so it has no breakdown by them");
	grouping = grouping_of(profile, key);
	grouping.max_rows = count;
	err = add_profile(&rows, &stats, profile, &grouping);
	err = publish(err, &rows, &stats, breakdown);
	if (err)
		return err;

	(*breakdown)->profile = profile;
	(*breakdown)->key = key;
	(*breakdown)->info.omitted_count = grouping.omitted_count;
	err = key == GPUTAP_BY_CAUSE ? breakdown_list_waiters(*breakdown) : 0;
	if (err) {
		gputap_breakdown_destroy(*breakdown);
		*breakdown = NULL;
	}
	return err;
}

int gputap_breakdown_create(struct gputap_profile *profile, enum gputap_key key,
			    struct gputap_breakdown **breakdown)
{
	return gputap_breakdown_create_top(profile, key, 0, breakdown);
}

/* Places, addresses and processes mean nothing across two runs. */
static void clear_addresses(struct vector *rows, bool keeps_cycles)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		clear_place(row);
		row->stalls.ip = 0;
		row->has_ip = 0;
		row->offset = 0;
		row->has_offset = 0;
		row->process = NULL;
		row->has_several_processes = 0;
		row->has_namesake = 0;
		if (!keeps_cycles)
			row->cycles = row->cycles_before = 0;
	}
}

static void turn_into_before(struct vector *rows)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		row->samples_before = row->samples;
		row->cycles_before = row->cycles;
		row->samples = 0;
		row->cycles = 0;
		row->stalls = (struct gputap_stall_row){};
	}
}

int gputap_breakdown_compare(struct gputap_profile *before, struct gputap_profile *after,
			     struct gputap_breakdown **breakdown)
{
	struct grouping grouping = { .key = GPUTAP_BY_LINE,
				     .sums_attributions = true,
				     .is_comparison = true };
	struct vector rows = {}, after_rows = {}, stats = {};
	int err;

	if (!before || !after || !breakdown)
		return gputap_fail_null();

	err = add_profile(&rows, &stats, before, &grouping);
	turn_into_before(&rows);
	if (!err)
		err = add_profile(&after_rows, &stats, after, &grouping);
	if (!err)
		err = match_lines(before, &rows, after, &after_rows);
	if (!err)
		err = vector_append(&rows, vector_items(&after_rows), vector_count(&after_rows),
				    sizeof(struct gputap_breakdown_row));
	vector_free(&after_rows);
	clear_addresses(&rows, before->knows_periods && after->knows_periods);
	if (!err)
		err = sum_rows(&rows, &grouping);
	vector_sort_with(&rows, compare_changes, &grouping);
	return publish(err, &rows, &stats, breakdown);
}

static int compare_times(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	const int order = ORDER(b->stats && b->stats->time.count, a->stats && a->stats->time.count);

	return order ?: ORDER(time_of(b), time_of(a)) ?: compare_changes(a, b, context);
}

void gputap_breakdown_sort_by_time(struct gputap_breakdown *breakdown)
{
	vector_sort_with(&breakdown->rows, compare_times,
			 &(struct grouping){ .key = GPUTAP_BY_KERNEL });
}

void gputap_breakdown_destroy(struct gputap_breakdown *breakdown)
{
	if (!breakdown)
		return;
	vector_free(&breakdown->rows);
	vector_free(&breakdown->stats);
	vector_free(&breakdown->waiters);
	free(breakdown);
}

const struct gputap_breakdown_info *gputap_breakdown_info(const struct gputap_breakdown *breakdown)
{
	return &breakdown->info;
}

const struct gputap_breakdown_row *gputap_breakdown_row(const struct gputap_breakdown *breakdown,
							size_t index)
{
	return vector_at(&breakdown->rows, index);
}
