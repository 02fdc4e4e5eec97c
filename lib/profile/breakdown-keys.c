// SPDX-License-Identifier: MIT
/*
 * The rows of a breakdown: what each holds, their order and their sums. A key is the set of fields
 * that breakdown_make_row() fills: the others stay empty, so rows that differ only in those are summed.
 */
#include "profile/breakdown.h"
#include "profile/sum.h"

static const struct gputap_caller *shown_caller(const struct caller *caller, enum gputap_key key)
{
	return caller && key == GPUTAP_BY_CALLER ? &caller->public : NULL;
}

void breakdown_clear_place(struct gputap_breakdown_row *row)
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
		breakdown_clear_place(&row);
	if (!row.has_ip)
		row.stalls.ip = 0;
	return row;
}

struct gputap_breakdown_row breakdown_make_launch_row(struct gputap_profile *profile,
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

int breakdown_compare_values(const struct gputap_breakdown_row *a,
			     const struct gputap_breakdown_row *b, const struct grouping *grouping)
{
	return compare_devices(a, b) ?: compare_values(a, b, grouping);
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

struct grouping breakdown_grouping(const struct gputap_profile *profile, enum gputap_key key)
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
	struct grouping grouping = breakdown_grouping(breakdown->profile, breakdown->key);

	return compare_keys(a, b, &grouping);
}

/* Of two shapes, that with more launches stays. */
void breakdown_add_launches_to(struct gputap_breakdown_row *total,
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
	breakdown_add_launches_to(total, row);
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

int breakdown_sum_rows(struct vector *rows, struct grouping *grouping)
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

int breakdown_compare_weights(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	int order = ORDER(a->time_ns, b->time_ns) ?: ORDER(size_of_change(b), size_of_change(a));

	if (!order && !a->samples && !b->samples)
		order = ORDER(time_of(b), time_of(a)) ?: ORDER(b->launches, a->launches);
	return order ?: compare_keys(a, b, context);
}
