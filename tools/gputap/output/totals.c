// SPDX-License-Identifier: MIT
/* The view of totals: what it shows in a table, and which fields it gives to a writer. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "output/captions.h"
#include "output/table.h"
#include "output/totals.h"
#include "util/alloc.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

static struct total_list list_with_room(struct gputap_group *const *groups, size_t group_count)
{
	size_t capacity = 1, i;

	for (i = 0; i < group_count; i++)
		capacity += gputap_group_info(groups[i])->metric_count;
	return (struct total_list){
		.values = xalloc(calloc(capacity, sizeof(struct gputap_total))),
		.is_media = group_count &&
			    gputap_group_oa_info(groups[0])->format == GPUTAP_OA_MPEC8U32_B8_C8,
	};
}

/* @result is the library's: the state of the set, or an errno. */
static int finish_list(struct total_list *list, int result)
{
	if (result < 0) {
		print_error("%s", gputap_last_error());
		return result;
	}
	list->state = result;
	return 0;
}

int totals_of_oa(struct gputap_group *const *groups, size_t group_count,
		 const struct gputap_oa_deltas *deltas, bool lost, struct total_list *list)
{
	*list = list_with_room(groups, group_count);
	return finish_list(list, gputap_total_from_oa(groups, group_count, deltas, lost,
						      list->values, &list->count));
}

int totals_of_set(const struct gputap_profile_totals *set, struct total_list *list)
{
	*list = list_with_room(set->groups, set->group_count);
	return finish_list(list, gputap_total_from_set(set, list->values, &list->count));
}

const char *total_state_name(enum gputap_total_state state)
{
	static const char *const names[] = {
		[GPUTAP_TOTAL_MEASURED] = "measured",
		[GPUTAP_TOTAL_NOT_MEASURED] = "not measured",
		[GPUTAP_TOTAL_NOT_COUNTED] = "not counted",
		[GPUTAP_TOTAL_IDLE] = "idle",
		[GPUTAP_TOTAL_LOST] = "lost",
	};

	return names[state];
}

double total_real(const struct gputap_total *total)
{
	return total->type == GPUTAP_VALUE_DOUBLE ? total->value.f64 : (double)total->value.u64;
}

static char *real_text(double value)
{
	const double size = fabs(value);
	uint64_t hundredths;

	/* Print a small value with an exponent, so that it is not taken for zero. */
	if (size >= 1e12 || (size > 0 && size < 0.01))
		return xasprintf("%.3g", value);
	hundredths = (uint64_t)(size * 100 + 0.5);
	return xasprintf("%s%s.%02" PRIu64, value < 0 ? "-" : "",
			 format_count(hundredths / 100).text, hundredths % 100);
}

char *total_text(const struct gputap_total *total)
{
	if (total->state != GPUTAP_TOTAL_MEASURED)
		return xasprintf("<%s>", total_state_name(total->state));
	if (total->type == GPUTAP_VALUE_DOUBLE)
		return real_text(total->value.f64);
	return xstrdup(format_count(total->value.u64).text);
}

static bool differ(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") != 0;
}

unsigned int totals_columns(const struct totals_place *a, const struct totals_place *b)
{
	return (differ(a->host, b->host) ? TOTALS_HOST : 0) |
	       (differ(a->device, b->device) ? TOTALS_DEVICE : 0) |
	       (a->tile != b->tile ? TOTALS_TILE : 0) | (differ(a->set, b->set) ? TOTALS_SET : 0);
}

/* The parts of @place that are known, such as "RenderBasic on 0000:03:00.0". To free(). */
static char *name_place(const struct totals *totals, const struct totals_place *place)
{
	const bool has_device = differ(place->device, ""), has_host = differ(place->host, "");
	char tile[24] = "";

	if ((totals->columns & TOTALS_TILE) && place->tile != GPUTAP_TILE_UNKNOWN)
		snprintf(tile, sizeof(tile), ", tile %" PRIu32, place->tile);
	return xasprintf("%s%s%s%s%s%s", differ(place->set, "") ? place->set : "Totals",
			 has_device ? " on " : "", has_device ? place->device : "",
			 has_host ? " of " : "", has_host ? place->host : "", tile);
}

/*
 * As a table
 */

static void print_total(FILE *file, const struct gputap_total *total)
{
	char *value = total_text(total), running[16];

	/* Round down, since a counter that shared its hardware must not show 100%. */
	snprintf(running, sizeof(running), "%.2f%%", floor(total->running * 100) / 100);
	table_print_value(file, value, total->unit, total->name, total->running ? running : NULL);
	free(value);
}

/* How much of the kernel's time the values cover, or why there are none. To free(). */
static char *describe_coverage(const struct gputap_profile_totals *oa)
{
	const struct quantity total = format_time(oa->time.total_ns);

	switch (oa->coverage) {
	case GPUTAP_COVERAGE_SOME:
		return xasprintf("in the %s of its %s in which it ran alone",
				 format_share(oa->alone_ns, oa->time.total_ns).text, total.text);
	case GPUTAP_COVERAGE_TOO_COARSE:
		return xasprintf(
			"no values: a period of %s is too coarse for launches of up to %s; try a shorter --period",
			format_time(oa->period_ns).text, format_time(oa->time.max_ns).text);
	case GPUTAP_COVERAGE_UNTIMED:
		return xstrdup("no values: launches that have no time may have run beside it");
	default:
		return xstrdup("no values: it never ran alone from one report to the next");
	}
}

static void print_kernel(FILE *file, const struct gputap_profile_totals *oa)
{
	char *coverage = describe_coverage(oa);
	char *text = xasprintf("%s, %s", oa->kernel, coverage);

	print_wrapped(file, "Kernel ", text);
	free(text);
	free(coverage);
}

static void print_block(const struct totals *totals, const struct totals_place *place,
			const struct total_list *list)
{
	char *name = name_place(totals, place), label[32] = "";
	size_t i;

	if (totals->columns & TOTALS_TIME)
		snprintf(label, sizeof(label), "%.3f s: ", (double)place->time_ns / NSEC_PER_SEC);
	if (totals->blocks)
		fputc('\n', totals->file);
	print_wrapped(totals->file, label, name);
	free(name);
	if (place->of_kernel)
		print_kernel(totals->file, place->of_kernel);
	if (place->of_kernel && place->of_kernel->coverage != GPUTAP_COVERAGE_SOME)
		return;
	fputc('\n', totals->file);
	for (i = 0; i < list->count; i++)
		print_total(totals->file, &list->values[i]);
}

static void print_loss(FILE *file, uint64_t count, const char *text)
{
	if (count)
		table_print_summary(file, format_count(count).text, text);
}

static void print_summary(const struct totals *totals, const struct totals_summary *summary)
{
	const struct gputap_profile_counts *counts = &summary->counts;
	FILE *file = totals->file;
	char seconds[32];

	if (totals->blocks)
		fputc('\n', file);
	if (!summary->counters_only)
		table_print_summary(file, format_count(counts->records).text,
				    summary->truncated ? "reports (truncated)" : "reports");
	else if (summary->truncated)
		table_print_summary(file, "(truncated)", "");
	print_loss(file, counts->lost_records, "reports that the reader missed");
	print_loss(file, counts->hardware_overflows - counts->lost_buffers,
		   "reports that the hardware dropped");
	print_loss(file, counts->lost_buffers, "buffers that the hardware lost");
	snprintf(seconds, sizeof(seconds), "%.3f",
		 (double)summary->recording.duration_ns / NSEC_PER_SEC);
	if (summary->recording.duration_ns)
		table_print_summary(file, seconds, "seconds elapsed");
}

/*
 * For a writer
 */

static struct value value_of_total(const struct gputap_total *total)
{
	const bool is_real = total->type == GPUTAP_VALUE_DOUBLE;

	return value_if(total->state == GPUTAP_TOTAL_MEASURED,
			is_real ? value_real(total->value.f64) : value_count(total->value.u64));
}

/* The fields point into *@module. @oa is NULL for a total of the whole GPU. */
static void describe_kernel(struct fields *fields, const struct gputap_profile_totals *oa,
			    struct module_name *module)
{
	static const char *const coverages[] = {
		[GPUTAP_COVERAGE_SOME] = "some",
		[GPUTAP_COVERAGE_TOO_COARSE] = "too coarse",
		[GPUTAP_COVERAGE_NEVER_ALONE] = "never alone",
		[GPUTAP_COVERAGE_UNTIMED] = "untimed",
	};
	static const struct gputap_profile_totals whole_gpu;

	oa = oa ?: &whole_gpu;
	*module = module_name(oa->code ? oa->code->module : 0);
	fields_add(fields, "kernel", value_text(oa->kernel));
	fields_add(fields, "module", value_text(module->text));
	fields_add(fields, "gpu_time_ns", value_if(oa->kernel, value_count(oa->time.total_ns)));
	fields_add(fields, "alone_ns", value_if(oa->kernel, value_count(oa->alone_ns)));
	fields_add(fields, "coverage", value_text(oa->kernel ? coverages[oa->coverage] : NULL));
}

static struct fields describe_total(const struct totals *totals, const struct totals_place *place,
				    const struct gputap_total *total, struct module_name *module)
{
	unsigned int columns = totals->columns;
	struct fields fields = {};

	fields_add(&fields, "metric", value_text(total->name));
	fields_add(&fields, "value", value_of_total(total));
	fields_add(&fields, "unit", value_text(total->unit));
	if (!writer_is_flat(totals->writer)) {
		fields_add(&fields, "state", value_text(total_state_name(total->state)));
		columns = TOTALS_HOST | TOTALS_DEVICE | TOTALS_TILE | TOTALS_SET |
			  (columns & (TOTALS_TIME | TOTALS_KERNEL)) |
			  (total->running ? TOTALS_RUNNING : 0);
	}
	if (columns & TOTALS_HOST)
		fields_add(&fields, "host", value_text(place->host));
	if (columns & TOTALS_DEVICE)
		fields_add(&fields, "device", value_text(place->device));
	if (columns & TOTALS_TILE)
		fields_add(&fields, "tile", value_tile(place->tile));
	if (columns & TOTALS_SET)
		fields_add(&fields, "set", value_text(place->set));
	if (columns & TOTALS_TIME)
		fields_add(&fields, "time_ns", value_count(place->time_ns));
	if (columns & TOTALS_RUNNING)
		fields_add(&fields, "running_percent",
			   value_if(total->running > 0, value_real(total->running)));
	if (columns & TOTALS_KERNEL)
		describe_kernel(&fields, place->of_kernel, module);
	return fields;
}

static void write_block(const struct totals *totals, const struct totals_place *place,
			const struct total_list *list)
{
	struct module_name module;
	size_t i;

	for (i = 0; i < list->count; i++) {
		const struct fields row = describe_total(totals, place, &list->values[i], &module);

		writer_row(totals->writer, &row);
	}
}

/* The summary comes after the rows, since a live run knows it only at the end. */
static void write_summary(struct writer *writer, const struct totals_summary *summary)
{
	const struct gputap_profile_counts *counts = &summary->counts;
	struct fields fields = {};

	fields_add(&fields, "records", value_count(counts->records));
	fields_add(&fields, "lost_records", value_count(counts->lost_records));
	fields_add(&fields, "hardware_overflows", value_count(counts->hardware_overflows));
	fields_add(&fields, "lost_reports",
		   value_count(counts->hardware_overflows - counts->lost_buffers));
	fields_add(&fields, "lost_buffers", value_count(counts->lost_buffers));
	fields_add(&fields, "truncated", value_flag(summary->truncated));

	writer_end_rows(writer);
	writer_members(writer, &fields);
	write_recording(writer, &summary->recording);
	writer_gaps(writer, summary->gaps, summary->gap_count);
	writer_end_object(writer);
}

/*
 * In any format
 */

static void warn_state(struct totals *totals, const struct totals_place *place,
		       const struct total_list *list)
{
	static const char *const causes[] = {
		[GPUTAP_TOTAL_NOT_MEASURED] =
			"nothing was measured, since a value needs two reports and fewer came; run for longer, or use a shorter --period",
		[GPUTAP_TOTAL_IDLE] =
			"the GPU was idle: reports came, but its clock did not advance; check that the program runs on this GPU",
		[GPUTAP_TOTAL_LOST] =
			"nothing was measured, since loss left no two reports in a row",
	};
	const enum gputap_total_state state = list->state;
	const char *cause = causes[state];
	char *name;

	if (state == GPUTAP_TOTAL_MEASURED || (totals->warned_states & (1u << state)))
		return;
	totals->warned_states |= 1u << state;
	if (state == GPUTAP_TOTAL_NOT_MEASURED && totals->filters_time)
		cause = "nothing was measured, since a value needs two reports and fewer are of that phase and time";
	if (state == GPUTAP_TOTAL_IDLE && list->is_media)
		cause = "the video engines were idle: reports came, but their clock did not advance";
	name = name_place(totals, place);
	print_warning("%s%s: %s", name, totals->columns & TOTALS_TIME ? ", in an interval" : "",
		      cause);
	free(name);
}

static void warn_shared(struct totals *totals, const struct gputap_total *total)
{
	if (!total->running || totals->warned_shared)
		return;
	totals->warned_shared = true;
	print_warning(
		"counters such as %s shared their hardware, and so are estimated from the time that they ran; count fewer at once for exact values",
		total->name);
}

void totals_begin(struct totals *totals)
{
	struct module_name module;
	struct fields columns;

	if (!totals->format)
		return;
	if (!totals->writer) {
		totals->own_writer = (struct writer){ .file = totals->file,
						      .format = totals->format };
		totals->writer = &totals->own_writer;
	}
	columns = describe_total(totals, &(struct totals_place){}, &(struct gputap_total){},
				 &module);
	writer_begin_object(totals->writer, "totals");
	writer_begin_rows(totals->writer, &columns);
}

void totals_print_list(struct totals *totals, const struct totals_place *place,
		       const struct total_list *list)
{
	size_t i;

	if (totals->format)
		write_block(totals, place, list);
	else
		print_block(totals, place, list);
	totals->blocks++;
	fflush(totals->file);

	for (i = 0; i < list->count; i++)
		warn_shared(totals, &list->values[i]);
	if (!place->of_kernel)
		warn_state(totals, place, list);
}

void totals_end(struct totals *totals, const struct totals_summary *summary)
{
	if (totals->format)
		write_summary(totals->writer, summary);
	else
		print_summary(totals, summary);
	fflush(totals->file);
	warn_loss(&(struct loss){ .unit = GPUTAP_UNIT_OA, .counts = summary->counts });
}
