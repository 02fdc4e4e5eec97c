// SPDX-License-Identifier: MIT
/* Words the properties of kernels, for the table, for annotate and for a writer. */
#include <inttypes.h>

#include "base/map.h"
#include "base/util.h"
#include "output/captions.h"
#include "output/report/labels.h"
#include "output/report/properties.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/profile/launches.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

#define MIN_NAME_WIDTH 15
#define SENTENCE_NAME_WIDTH 40

static const struct gputap_kernel_properties *properties_of(const struct gputap_kernel *kernel)
{
	return kernel ? gputap_kernel_properties(kernel) : NULL;
}

void describe_properties(struct fields *fields, const struct gputap_kernel *kernel)
{
	static const struct gputap_kernel_properties unknown;
	const struct gputap_kernel_properties *known = properties_of(kernel);
	const struct gputap_kernel_properties *all = known ?: &unknown;

	fields_add(fields, "simd_width", value_if(known, value_count(all->simd_width)));
	fields_add(fields, "registers", value_if(known, value_count(all->registers)));
	fields_add(fields, "spill_bytes", value_if(known, value_count(all->spill_bytes)));
	fields_add(fields, "local_memory_bytes",
		   value_if(known, value_count(all->local_memory_bytes)));
}

/* The escaped @name, and the module if another kernel has that name. To free(). */
static char *with_module(const char *name, const struct gputap_breakdown_row *row)
{
	if (!row->has_namesake)
		return xstrdup(name);
	return xasprintf("%s [%s]", name, module_name(row->code->module).text);
}

static void print_spill(const struct gputap_breakdown_row *row)
{
	char *name = text_fit(row->kernel, SENTENCE_NAME_WIDTH), *whole = with_module(name, row);
	char *text = xasprintf("%s spills %s bytes of registers to memory in each thread; %s",
			       whole, format_count(properties_of(row->code)->spill_bytes).text,
			       SPILL_ADVICE);

	print_wrapped(stdout, "Spill: ", text);
	free(text);
	free(whole);
	free(name);
}

void print_kernel_properties(const struct gputap_breakdown_row *row)
{
	const struct gputap_kernel_properties *known = properties_of(row->code);

	if (!known)
		return;
	printf("SIMD width %" PRIu32 ", %" PRIu32 " registers, %s bytes of local memory\n",
	       known->simd_width, known->registers, format_count(known->local_memory_bytes).text);
	if (known->spill_bytes && !is_in_doubt(row))
		print_spill(row);
}

/* A map whose values are the addresses of rows: the first of each kernel that has properties. */
static struct map find_kernels(const struct report *report, bool with_doubtful)
{
	const struct gputap_breakdown_row **first;
	struct map kernels = {};
	size_t i;

	for (i = 0; i < report->row_count; i++) {
		const struct gputap_breakdown_row *row = gputap_breakdown_row(report->breakdown, i);

		if (properties_of(row->code) && (with_doubtful || !is_in_doubt(row)) &&
		    xalloc_check(map_add(&kernels, &row->code->identity,
					 sizeof(row->code->identity), sizeof(void *), &first)))
			*first = row;
	}
	return kernels;
}

static char *bytes_cell(uint32_t bytes)
{
	return bytes ? xasprintf("%s B", format_count(bytes).text) : xstrdup("none");
}

/* The column appears with the first kernel that has its @sizes, which may be NULL. */
static void add_sizes(struct table_column *column, const uint64_t *sizes)
{
	char text[SIZES_TEXT_BYTES] = "";

	if (sizes && *format_sizes(text, sizes))
		column->hidden = false;
	table_add_cell(column, xstrdup(text));
}

void print_properties_table(const struct report *report)
{
	struct map kernels = find_kernels(report, true);
	struct labels labels = { .kind = LABEL_NAME };
	struct table table = {};
	struct table_column *simd = table_add_column(&table, "SIMD", false);
	struct table_column *registers = table_add_column(&table, "Registers", false);
	struct table_column *spills = table_add_column(&table, "Spills", false);
	struct table_column *local = table_add_column(&table, "Local memory", false);
	struct table_column *items = table_add_column(&table, "Items", false);
	struct table_column *group = table_add_column(&table, "Group", false);
	struct table_column *name = table_add_column(&table, "Kernel", true);
	const struct gputap_breakdown_row *const *row;
	int module_width = 0;

	items->hidden = true;
	group->hidden = true;
	map_for_each(row, &kernels) {
		const struct gputap_kernel_properties *known = properties_of((*row)->code);

		table_add_cell(simd, xasprintf("%" PRIu32, known->simd_width));
		table_add_cell(registers, xasprintf("%" PRIu32, known->registers));
		table_add_cell(spills, bytes_cell(known->spill_bytes));
		table_add_cell(local, bytes_cell(known->local_memory_bytes));
		add_sizes(items, (*row)->stats ? (*row)->stats->shape.items : NULL);
		add_sizes(group, (*row)->stats ? (*row)->stats->shape.group_items : NULL);
		labels_add(&labels, (*row)->kernel);
		if ((*row)->has_namesake)
			module_width = text_columns(" [01234567]");
	}
	labels_fit(&labels, MAX(name->width + table_spare_width(&table, stdout) - module_width,
				MIN_NAME_WIDTH));
	map_for_each(row, &kernels)
		table_add_cell(name, with_module(labels_get(&labels, (*row)->kernel), *row));
	if (map_count(&kernels)) {
		putchar('\n');
		table_print(&table, stdout);
	}
	table_free(&table);
	labels_free(&labels);
	map_free(&kernels, NULL);
}

void print_spills(const struct report *report)
{
	struct map kernels = find_kernels(report, false);
	const struct gputap_breakdown_row *const *row;
	size_t printed = 0;

	map_for_each(row, &kernels) {
		if (!properties_of((*row)->code)->spill_bytes)
			continue;
		if (!printed++)
			putchar('\n');
		print_spill(*row);
	}
	map_free(&kernels, NULL);
}
