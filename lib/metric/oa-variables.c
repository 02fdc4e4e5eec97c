// SPDX-License-Identifier: MIT
/* The device variables, such as $EuCoresTotalCount, that equations can use. */
#include <ctype.h>
#include <stdlib.h>

#include "metric/oa.h"

/* From this version on, a mask of cores has no gaps between the slices. */
#define FLAT_VERSION 1255

struct topology {
	uint32_t per_slice;
	uint64_t cores, slice_mask, core_mask;
};

uint32_t oa_count_eus(const struct gputap_oa_device *device)
{
	return count_bits((const unsigned char *)device->core_eus, sizeof(device->core_eus));
}

static uint64_t bit(uint64_t index)
{
	return index < 64 ? 1ULL << index : 0;
}

static struct topology read_topology(const struct gputap_oa_device *device)
{
	struct topology t = { .per_slice = device->cores_per_slice ?: GPUTAP_MAX_CORES };
	uint32_t stride = device->graphics_version >= 1100 ? 8 : 3, i;

	if (device->graphics_version >= FLAT_VERSION)
		stride = t.per_slice;
	for (i = 0; i < GPUTAP_MAX_CORES; i++) {
		if (!device->core_eus[i])
			continue;
		t.cores++;
		t.slice_mask |= bit(i / t.per_slice);
		t.core_mask |= bit(i / t.per_slice * stride + i % t.per_slice);
	}
	return t;
}

uint32_t oa_count_slices(const struct gputap_oa_device *device)
{
	return __builtin_popcountll(read_topology(device).slice_mask);
}

/* Step over @prefix and a number, if they are what *@text begins with. */
static bool consume_number(const char **text, const char *prefix, uint64_t *number)
{
	const size_t length = strlen(prefix);
	char *end;

	if (strncmp(*text, prefix, length) != 0 || !isdigit((unsigned char)(*text)[length]))
		return false;
	*number = MIN(strtoull(*text + length, &end, 10), GPUTAP_MAX_CORES);
	*text = end;
	return true;
}

static bool has_core(const struct oa_source *oa, uint64_t core)
{
	return core < GPUTAP_MAX_CORES && oa->caps.device.core_eus[core];
}

/* GtSlice<s>, GtSlice<s>XeCore<n> and GtXeCore<n> are 1 if the GPU has that part, else 0. */
static bool presence_variable(const struct oa_source *oa, const struct topology *t,
			      const char *name, uint64_t *value)
{
	uint64_t slice, core;

	if (consume_number(&name, "GtXeCore", &core))
		*value = has_core(oa, core);
	else if (!consume_number(&name, "GtSlice", &slice))
		return false;
	else if (consume_number(&name, "XeCore", &core) ||
		 consume_number(&name, "DualSubslice", &core))
		*value = core < t->per_slice && has_core(oa, slice * t->per_slice + core);
	else
		*value = !!(t->slice_mask & bit(slice));
	return !*name;
}

/* Whether @name is one of the words in @list. */
static bool is_among(const char *name, const char *list)
{
	const size_t length = strlen(name);

	while (*list) {
		size_t word = strcspn(list, " ");

		if (word == length && !strncmp(list, name, length))
			return true;
		list += word + !!list[word];
	}
	return false;
}

bool oa_resolve_variable(const struct oa_source *oa, const char *name, struct equation_step *step)
{
	const struct gputap_oa_device *device = &oa->caps.device;
	const struct topology t = read_topology(device);
	const struct {
		const char *names;
		uint64_t value;
	} variables[] = {
		{ "GpuTimestampFrequency", device->timestamp_hz },
		{ "GpuMinFrequency", device->min_hz },
		{ "GpuMaxFrequency", device->max_hz },
		{ "EuCoresTotalCount VectorEngineTotalCount", oa_count_eus(device) },
		{ "EuSubslicesTotalCount EuDualSubslicesTotalCount XeCoreTotalCount", t.cores },
		{ "EuSlicesTotalCount SliceTotalCount", __builtin_popcountll(t.slice_mask) },
		{ "EuThreadsCount VectorEngineThreadsCount", device->eu_threads },
		{ "SliceMask GtSliceMask", t.slice_mask },
		{ "SubsliceMask DualSubsliceMask XeCoreMask", t.core_mask },
		{ "GtSubsliceMask GtDualSubsliceMask GtXeCoreMask", t.core_mask },
		{ "ComputeEngineTotalCount", device->compute_engines },
		{ "CopyEngineTotalCount", device->copy_engines },
		{ "SkuRevisionId", device->revision },
		{ "L3BankTotalCount", device->l3_banks },
		{ "L3NodeTotalCount", device->l3_nodes },
		{ "SqidiTotalCount", device->sqidis },
		/* The counters for query mode read registers that reports do not contain. */
		{ "QueryMode", 0 },
	};
	size_t i;

	step->op = EQUATION_CONSTANT;
	for (i = 0; i < ARRAY_SIZE(variables); i++) {
		if (is_among(name, variables[i].names)) {
			step->operand = variables[i].value;
			return true;
		}
	}
	if (presence_variable(oa, &t, name, &step->operand))
		return true;

	if (!strcmp(name, "GeometryPipeTotalCount"))
		step->operand = device->geometry_pipes;
	else if (is_among(name, "DepthPipeTotalCount ColorPipeTotalCount"))
		step->operand = device->pixel_pipes;
	else
		return false;
	if (!step->operand)
		step->op = EQUATION_UNKNOWN;
	return true;
}

static bool resolve_variable(const void *oa, const char *name, struct equation_step *step)
{
	return oa_resolve_variable(oa, name, step);
}

int oa_is_available(const struct oa_source *oa, const char *text)
{
	const struct equation_scope scope = { .resolve = resolve_variable, .context = oa };
	struct equation equation;
	int result;

	if (!text)
		return 1;
	result = equation_compile(text, &scope, false, &equation);
	if (result)
		return gputap_fail(result, "availability: %s", gputap_last_error());

	result = !!equation_evaluate(&equation, NULL, NULL).u64;
	free(equation.steps);
	return result;
}
