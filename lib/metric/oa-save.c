// SPDX-License-Identifier: MIT
/*
 * Saves an OA group as text, and restores it. The text is a metric file with no registers and with
 * the further elements device, core and metric; see Documentation/capture-format.md. Captures
 * contain this text, so its format may only be extended.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "metric/oa.h"
#include "metric/xml.h"

#define FIELD(name, member)                                                                       \
	{                                                                                         \
		name, offsetof(struct oa_source, member), sizeof(((struct oa_source *)0)->member) \
	}

/* Older captures lack this field and those after it. */
#define FIRST_LATER_FIELD "l3_nodes"

static const struct field {
	const char *name;
	size_t offset, bytes;
} fields[] = {
	FIELD("timestamp_hz", caps.device.timestamp_hz),
	FIELD("media_timestamp_hz", caps.device.media_timestamp_hz),
	FIELD("min_hz", caps.device.min_hz),
	FIELD("max_hz", caps.device.max_hz),
	FIELD("pci_id", caps.device.pci_id),
	FIELD("revision", caps.device.revision),
	FIELD("driver", caps.device.driver),
	FIELD("compute_engines", caps.device.compute_engines),
	FIELD("copy_engines", caps.device.copy_engines),
	FIELD("l3_banks", caps.device.l3_banks),
	FIELD("cores_per_slice", caps.device.cores_per_slice),
	FIELD("version", caps.device.graphics_version),
	FIELD("threads", caps.device.eu_threads),
	FIELD("format", platform.format),
	FIELD(FIRST_LATER_FIELD, caps.device.l3_nodes),
	FIELD("sqidis", caps.device.sqidis),
	FIELD("geometry_pipes", caps.device.geometry_pipes),
	FIELD("pixel_pipes", caps.device.pixel_pipes),
};

static void put_device(FILE *file, const struct oa_source *oa)
{
	const uint16_t *eus = oa->caps.device.core_eus;
	size_t i;

	fputs("<device", file);
	for (i = 0; i < ARRAY_SIZE(fields); i++) {
		const void *at = (const char *)oa + fields[i].offset;

		fprintf(file, " %s=\"%" PRIu64 "\"", fields[i].name,
			fields[i].bytes == sizeof(uint64_t) ? *(const uint64_t *)at :
							      *(const uint32_t *)at);
	}
	fputs(">\n", file);
	for (i = 0; i < GPUTAP_MAX_CORES; i++)
		if (eus[i])
			fprintf(file, "<core index=\"%zu\" eus=\"0x%x\"/>\n", i, eus[i]);
	fputs("</device>\n", file);
}

static void put_set(FILE *file, const struct oa_set *set)
{
	uint32_t i, j;

	fputs("<set", file);
	xml_put_attribute(file, "symbol_name", set->name);
	xml_put_attribute(file, "name", set->description);
	xml_put_attribute(file, "hw_config_guid", set->config.uuid);
	xml_put_attribute(file, "oa_format", oa_format_attribute(set->config.format));
	fputs(">\n", file);
	for (i = 0; i < vector_count(&set->counters); i++) {
		fputs("<counter", file);
		for (j = 0; j < OA_TEXTS; j++)
			xml_put_attribute(file, oa_text_attributes[j],
					  oa_set_counter(set, i)->text[j]);
		fputs("/>\n", file);
	}
	fputs("</set>\n", file);
}

/* Writes each set once. @set_indexes receives, for each metric, its set's index in the text. */
static void put_sets(FILE *file, const struct gputap_group *group, uint32_t *set_indexes)
{
	uint32_t count = 0, i, first;

	for (i = 0; i < group->info.metric_count; i++) {
		const struct oa_set *set = to_oa_counter(group->metrics[i])->set;

		for (first = 0; to_oa_counter(group->metrics[first])->set != set; first++)
			;
		set_indexes[i] = first < i ? set_indexes[first] : count++;
		if (first == i)
			put_set(file, set);
	}
}

int gputap_group_save(const struct gputap_group *group, char **text)
{
	uint32_t set_indexes[OA_MAX_COUNTERS], i;
	bool write_failed;
	size_t bytes;
	FILE *file;

	if (!group || !text)
		return gputap_fail_null();
	if (!gputap_group_oa_info(group) || !group->info.metric_count)
		return gputap_fail(-EINVAL, "%s is no OA group with metrics", group->info.name);
	file = open_memstream(text, &bytes);
	if (!file)
		return gputap_fail_memory();

	fputs("<metrics>\n", file);
	put_device(file, to_oa_source(group->source));
	put_sets(file, group, set_indexes);
	for (i = 0; i < group->info.metric_count; i++)
		fprintf(file, "<metric set=\"%u\" counter=\"%u\"/>\n", set_indexes[i],
			group->metrics[i]->field);
	fputs("</metrics>\n", file);
	write_failed = ferror(file);
	if (fclose(file) || write_failed) {
		free(*text);
		*text = NULL;
		return gputap_fail_memory();
	}
	return 0;
}

struct restorer {
	struct oa_parser parser;
	struct gputap_group *group;
	bool lacks_later_fields;
};

static int parse_number(const char **attributes, const char *name, uint64_t end, uint64_t *value)
{
	if (!parse_literal(xml_attribute(attributes, name) ?: "", value) || *value >= end)
		return gputap_fail(-EINVAL, "'%s' is missing or out of range", name);
	return 0;
}

static int restore_device(struct restorer *r, const char **attributes)
{
	struct oa_source *oa = r->parser.oa;
	uint64_t value;
	size_t i;

	r->lacks_later_fields = !xml_attribute(attributes, FIRST_LATER_FIELD);
	for (i = 0; i < ARRAY_SIZE(fields); i++) {
		void *at = (char *)oa + fields[i].offset;
		const bool wide = fields[i].bytes == sizeof(uint64_t);

		if (r->lacks_later_fields && !strcmp(fields[i].name, FIRST_LATER_FIELD))
			break;
		if (parse_number(attributes, fields[i].name, wide ? UINT64_MAX : 1ULL << 32,
				 &value))
			return -EINVAL;
		if (wide)
			*(uint64_t *)at = value;
		else
			*(uint32_t *)at = value;
	}
	if (!oa_layout_get(oa->platform.format) || !oa->caps.device.timestamp_hz)
		return gputap_fail(-EINVAL, "the device's format or timestamp makes no sense");
	oa->caps.device.size = sizeof(oa->caps.device);
	oa_source_describe(oa);
	return 0;
}

static int restore_core(struct oa_source *oa, const char **attributes)
{
	uint64_t index, eus;

	if (parse_number(attributes, "index", GPUTAP_MAX_CORES, &index))
		return -EINVAL;
	if (parse_number(attributes, "eus", UINT16_MAX + 1, &eus))
		return -EINVAL;
	oa->caps.device.core_eus[index] = eus;
	return 0;
}

static int restore_metric(struct restorer *r, const char **attributes)
{
	struct oa_source *oa = r->parser.oa;
	struct oa_set *set;
	uint64_t index;

	if (parse_number(attributes, "set", vector_count(&oa->sets), &index))
		return -EINVAL;
	set = oa_source_set(oa, index);
	if (!set || set->status)
		return gputap_fail(-EINVAL, "%s", set ? set->problem : "its set is not complete");
	if (parse_number(attributes, "counter", vector_count(&set->counters), &index))
		return -EINVAL;
	if (!r->group) {
		int err = oa_group_create(&oa->source, set->name, OA_SAMPLING, &r->group);

		if (err)
			return err;
	}
	return oa_group_change(r->group, GROUP_ADD, &oa_set_counter(set, index)->metric);
}

static int restore_element_start(void *context, const char *element, const char **attributes,
				 unsigned long line)
{
	struct restorer *r = context;
	struct oa_source *oa = r->parser.oa;

	if (!oa->source.info.period_count)
		return strcmp(element, "device") ? 0 : restore_device(r, attributes);
	if (!strcmp(element, "core"))
		return restore_core(oa, attributes);
	if (!strcmp(element, "metric"))
		return restore_metric(r, attributes);
	return oa_parse_start(&r->parser, element, attributes, line);
}

static int restore_element_end(void *context, const char *element)
{
	struct restorer *r = context;

	if (r->lacks_later_fields && !strcmp(element, "device"))
		oa_platform_restore(&r->parser.oa->caps.device);
	return oa_parse_end(&r->parser, element);
}

static int restore(struct restorer *r, const char *text, size_t bytes)
{
	static const struct xml_handlers handlers = { restore_element_start, restore_element_end };
	FILE *file = fmemopen((void *)text, bytes, "r");
	int err;

	if (!file)
		return gputap_fail_memory();
	err = xml_parse(file, r->parser.origin, &handlers, r);
	oa_parse_finish(&r->parser);
	fclose(file);
	if (!err && (!r->group || !r->group->info.metric_count))
		return gputap_fail(-EINVAL, "the %s hold no metric", r->parser.origin);
	return err;
}

int gputap_group_restore(const char *text, size_t bytes, struct gputap_group **group)
{
	struct restorer r = { .parser.origin = "saved definitions" };
	int err;

	if (!text || !group)
		return gputap_fail_null();
	r.parser.oa = oa_source_alloc(NULL);
	if (!r.parser.oa)
		return gputap_fail_memory();

	err = restore(&r, text, bytes);
	if (err) {
		oa_source_free(&r.parser.oa->source);
		return err;
	}
	r.group->open = false;
	to_oa_group(r.group)->owns_source = true;
	*group = r.group;
	return 0;
}
