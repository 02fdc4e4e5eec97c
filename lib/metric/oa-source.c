// SPDX-License-Identifier: MIT
/* The OA source. It parses its XML file on demand, and keeps only the sets that were asked for. */
#include <stdlib.h>

#include "metric/oa.h"
#include "metric/xml.h"

/* Used if the driver does not report the highest frequency. */
#define ASSUMED_MAX_HZ 4e9
/* The largest increase of a counter in one GPU clock; for one that sums over EUs, for each EU. */
#define MAX_RISE 2

int oa_source_parse(const struct oa_source *oa, const struct xml_handlers *handlers, void *context)
{
	FILE *file = fopen(oa->path, "re");
	int err;

	if (!file)
		return gputap_fail(-errno, "cannot open %s: %m", oa->path);
	err = xml_parse(file, oa->path, handlers, context);
	fclose(file);
	return err;
}

static int parse_file(struct oa_source *oa, struct oa_parser *parser)
{
	static const struct xml_handlers handlers = { oa_parse_start, oa_parse_end };
	int err;

	parser->oa = oa;
	parser->origin = oa->path;
	err = oa_source_parse(oa, &handlers, parser);
	oa_parse_finish(parser);
	return err;
}

/* Sets that are not for this GPU are left out in silence, unless the file has no others. */
static int check_some_set_fits(const struct oa_source *oa)
{
	const struct oa_set *first = oa_source_set(oa, 0);
	uint32_t i;

	for (i = 0; i < vector_count(&oa->sets); i++)
		if (oa_source_set(oa, i)->status != -EOPNOTSUPP)
			return 0;
	return gputap_fail(first->status, "%s", first->problem);
}

static int list_groups_and_faults(struct oa_source *oa)
{
	struct gputap_source *source = &oa->source;
	uint32_t i;

	source->groups = calloc(vector_count(&oa->sets) + 1, sizeof(struct gputap_group *));
	oa->faults = calloc(vector_count(&oa->sets) + 1, sizeof(*oa->faults));
	if (!source->groups || !oa->faults) {
		free(source->groups);
		free(oa->faults);
		source->groups = NULL;
		oa->faults = NULL;
		return gputap_fail_memory();
	}

	for (i = 0; i < vector_count(&oa->sets); i++) {
		struct oa_set *set = oa_source_set(oa, i);

		if (set && !set->status)
			source->groups[source->group_count++] = &set->predefined.group;
		else if (set && set->status != -EOPNOTSUPP)
			oa->faults[oa->fault_count++] = set->problem;
	}
	if (oa->damage)
		oa->faults[oa->fault_count++] = oa->damage;
	oa->complete = true;
	return 0;
}

static int load_all(struct gputap_source *source)
{
	struct oa_source *oa = to_oa_source(source);
	struct oa_parser parser = {};
	int err;

	if (oa->complete || !oa->path)
		return 0;

	err = parse_file(oa, &parser);
	if (!err && !vector_count(&oa->sets))
		err = gputap_fail(-EINVAL, "%s holds no metric set", oa->path);
	if (err == -ENOMEM || (err && (!vector_count(&oa->sets) || !oa_source_set(oa, 0))))
		return err;
	if (err) {
		free(oa->damage);
		oa->damage = strdup(gputap_last_error());
		oa->damage_status = err;
		if (!oa->damage)
			return gputap_fail_memory();
	} else if (check_some_set_fits(oa)) {
		return -EOPNOTSUPP;
	}
	return list_groups_and_faults(oa);
}

/* Finds and loads the set called @name, or if that is NULL the set with @uuid. */
static struct oa_set *find_set(struct oa_source *oa, const char *name, const char *uuid)
{
	struct oa_parser parser = { .name = name, .uuid = uuid };
	uint32_t i;

	for (i = 0; i < vector_count(&oa->sets); i++) {
		struct oa_set *set = oa_source_set(oa, i);

		if (set && oa_parser_wants(&parser, set->name, set->config.uuid))
			return set;
	}
	if (!oa->complete && oa->path)
		parse_file(oa, &parser);
	return parser.found;
}

static int find_group(struct gputap_source *source, const char *name, struct gputap_group **group)
{
	struct oa_source *oa = to_oa_source(source);
	struct oa_set *set = find_set(oa, name, NULL);
	int err;

	if (set && set->status)
		return gputap_fail(set->status, "%s", set->problem);
	*group = set ? &set->predefined.group : NULL;
	if (set)
		return 0;

	err = load_all(source);
	if (!err && oa->damage)
		return gputap_fail(oa->damage_status, "%s; no set %.64s comes before that",
				   oa->damage, name);
	return err;
}

static uint32_t list_faults(const struct gputap_source *source, const char *const **faults)
{
	*faults = to_oa_source(source)->faults;
	return to_oa_source(source)->fault_count;
}

static const struct source_ops source_ops = {
	.load = load_all,
	.find = find_group,
	.faults = list_faults,
	.create = oa_group_create,
	.change = oa_group_change,
	.destroy = oa_group_destroy,
	.calculate = oa_calculate,
};

struct oa_source *oa_source_alloc(struct gputap_device *device)
{
	struct oa_source *oa = calloc(1, sizeof(*oa));

	if (!oa)
		return NULL;

	pthread_mutex_init(&oa->own_lock, NULL);
	oa->source.ops = &source_ops;
	oa->source.device = device;
	oa->source.lock = device ? &device->lock : &oa->own_lock;
	oa->source.info = (struct gputap_source_info){
		.size = sizeof(oa->source.info),
		.name = GPUTAP_OA_SOURCE,
		.description =
			"Hardware counters, in metric sets of which each unit runs one at a time",
		.unit = GPUTAP_UNIT_OA,
		.problem = oa->problem,
		.period_cycles = oa->periods,
	};
	return oa;
}

/* The shortest time in which a counter can wrap around. */
static double wrap_seconds(const struct oa_source *oa)
{
	const double hz = oa->caps.device.max_hz ? (double)oa->caps.device.max_hz : ASSUMED_MAX_HZ;
	const double eus = MAX(oa_count_eus(&oa->caps.device), 1);
	double clocks = 0x1p32;

	if (oa->platform.format == GPUTAP_OA_A45_B8_C8)
		clocks = 0x1p32 / eus;
	else if (oa->platform.format != GPUTAP_OA_PEC64U64)
		clocks = MIN(clocks, 0x1p40 / eus);
	return clocks / MAX_RISE / hz;
}

void oa_source_describe(struct oa_source *oa)
{
	struct gputap_source_info *info = &oa->source.info;
	const double limit = wrap_seconds(oa) * (double)oa->caps.device.timestamp_hz;

	info->layout = oa->platform.format;
	info->clock_hz = oa->caps.device.timestamp_hz;
	do {
		oa->periods[info->period_count] = 2ULL << info->period_count;
		info->period_count++;
	} while (info->period_count < OA_MAX_PERIODS &&
		 (double)(2ULL << info->period_count) < limit);
}

struct gputap_source *oa_source_create(struct gputap_device *device, const char *folder)
{
	struct oa_source *oa = oa_source_alloc(device);
	int status;

	if (!oa)
		return NULL;

	status = gpu_probe_oa(&device->gpu, &oa->caps);
	if (!status)
		status = oa_platform_init(oa, folder);
	if (status) {
		snprintf(oa->problem, sizeof(oa->problem), "%s", gputap_last_error());
		free(oa->path);
		oa->path = NULL;
	}
	oa->source.info.status = status;
	return &oa->source;
}

void oa_source_free(struct gputap_source *source)
{
	struct oa_source *oa = to_oa_source(source);
	uint32_t i;

	while (oa->user_groups)
		oa_group_free(oa->user_groups);
	for (i = 0; i < vector_count(&oa->sets); i++)
		oa_set_free(oa_source_set(oa, i));
	pthread_mutex_destroy(&oa->own_lock);
	free(source->groups);
	vector_free(&oa->sets);
	free(oa->faults);
	free(oa->damage);
	free(oa->path);
	free(oa);
}

int gputap_source_open_oa(const struct gputap_oa_device *variables, const char *path,
			  struct gputap_source **source)
{
	struct gputap_oa_device *own;
	struct oa_source *oa;
	int err;

	if (!variables || !source)
		return gputap_fail_null();
	oa = oa_source_alloc(NULL);
	if (!oa)
		return gputap_fail_memory();

	own = &oa->caps.device;
	err = gputap_copy_sized(own, sizeof(*own), variables, "gputap_oa_device");
	own->size = sizeof(*own);
	if (!err && !own->timestamp_hz)
		err = gputap_fail(-EINVAL, "the GPU's timestamp frequency must be given");
	if (!err)
		err = oa_platform_init(oa, path);
	if (err) {
		oa_source_free(&oa->source);
		return err;
	}
	*source = &oa->source;
	return 0;
}

void gputap_source_close(struct gputap_source *source)
{
	if (source && source->ops == &source_ops && !source->device)
		oa_source_free(source);
}

const struct oa_caps *oa_source_caps(const struct gputap_source *source)
{
	return &to_oa_source(source)->caps;
}

uint32_t oa_source_version(const struct gputap_source *source)
{
	return to_oa_source(source)->caps.device.graphics_version;
}

const char *oa_set_name(struct gputap_device *device, const uint8_t uuid[16])
{
	char text[OA_UUID_TEXT_BYTES];
	struct oa_set *set;

	pthread_mutex_lock(&device->lock);
	set = find_set(to_oa_source(device->sources[DEVICE_OA]), NULL, format_uuid(uuid, text));
	pthread_mutex_unlock(&device->lock);
	return set ? set->name : NULL;
}
