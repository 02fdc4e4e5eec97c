// SPDX-License-Identifier: MIT
/*
 * Builds metric sets from the XML elements of a file. An error in a set makes only that set faulty.
 */
#include <ctype.h>
#include <stdlib.h>

#include "metric/oa.h"
#include "metric/xml.h"

static const char *const register_kinds[OA_REGISTER_KINDS] = {
	[OA_REGISTERS_MUX] = "NOA",
	[OA_REGISTERS_BOOLEAN] = "OA",
	[OA_REGISTERS_FLEX] = "FLEX",
};

/* Stores @err and its message in the current set, so that parsing goes on. -ENOMEM is passed on. */
static int mark_set_faulty(struct oa_parser *p, int err, unsigned long line)
{
	struct oa_set *set = p->set;

	if (!err || err == -ENOMEM)
		return err;
	if (asprintf(&set->problem, "%s:%lu: set %s: %s", p->origin, line, set->name,
		     gputap_last_error()) < 0) {
		set->problem = NULL;
		return gputap_fail_memory();
	}
	set->status = err;
	return 0;
}

static int check_name(const char *name, const char *element)
{
	if (!name || !*name)
		return gputap_fail(-EINVAL, "a %s has no symbol_name", element);
	if (strlen(name) > OA_MAX_NAME_BYTES)
		return gputap_fail(-E2BIG, "the name of a %s is longer than the limit of %d bytes",
				   element, OA_MAX_NAME_BYTES);
	return 0;
}

const char *oa_format_attribute(enum gputap_oa_format format)
{
	if (format == GPUTAP_OA_PEC64U64)
		return "576B_PEC64LL";
	return format == GPUTAP_OA_MPEC8U32_B8_C8 ? "128B_MPEC8_NOA16" : "256B_GENERIC_NOA16";
}

static int parse_format(struct oa_parser *p, const char *text)
{
	enum gputap_oa_format *format = &p->set->config.format;

	if (!text || !strcmp(text, oa_format_attribute(GPUTAP_OA_A45_B8_C8)))
		*format = p->oa->platform.format;
	else if (!strcmp(text, oa_format_attribute(GPUTAP_OA_PEC64U64)))
		*format = GPUTAP_OA_PEC64U64;
	else if (!strcmp(text, oa_format_attribute(GPUTAP_OA_MPEC8U32_B8_C8)))
		*format = GPUTAP_OA_MPEC8U32_B8_C8;
	else
		return gputap_fail(-EINVAL, "unknown oa_format '%.64s'", text);
	return 0;
}

static int set_uuid(struct oa_set *set, const char *text)
{
	set->config.temporary = !text || !*text;
	if (set->config.temporary)
		return 0;

	if (!parse_uuid(text, set->uuid))
		return gputap_fail(-EINVAL, "the hw_config_guid '%.64s' is no UUID", text);
	/* The drivers tell UUIDs apart by their text. */
	memcpy(set->config.uuid, text, sizeof(set->config.uuid));
	return 0;
}

bool oa_parser_wants(const struct oa_parser *p, const char *name, const char *uuid)
{
	if (p->name)
		return !strcmp(name, p->name);
	return !p->uuid || (uuid && !strcasecmp(uuid, p->uuid));
}

static int add_set_entry(struct oa_source *oa)
{
	const struct oa_set *not_loaded = NULL;

	if (vector_count(&oa->sets) == OA_MAX_SETS)
		return gputap_fail(-E2BIG, "more sets than the limit of %d", OA_MAX_SETS);
	return vector_push(&oa->sets, &not_loaded);
}

static int start_set(struct oa_parser *p, const char **attributes, unsigned long line)
{
	const char *name = xml_attribute(attributes, "symbol_name");
	const char *uuid = xml_attribute(attributes, "hw_config_guid");
	int err = check_name(name, "set");
	bool is_loaded;

	if (p->set)
		return gputap_fail(-EINVAL, "a set begins within the set %s", p->set->name);
	if (!err && p->seen == vector_count(&p->oa->sets))
		err = add_set_entry(p->oa);
	if (err)
		return err;
	is_loaded = oa_source_set(p->oa, p->seen);
	p->seen++;
	if (is_loaded || !oa_parser_wants(p, name, uuid))
		return 0;

	p->set = calloc(1, sizeof(*p->set));
	if (!p->set)
		return gputap_fail_memory();
	p->set_line = line;
	p->kind = -1;
	p->set->name = strdup(name);
	p->set->description = strdup(xml_attribute(attributes, "name") ?: "");
	if (!p->set->name || !p->set->description)
		return gputap_fail_memory();
	err = set_uuid(p->set, uuid);
	if (!err)
		err = parse_format(p, xml_attribute(attributes, "oa_format"));
	if (!err)
		err = oa_platform_check_set(p->oa, p->set->config.format,
					    xml_attribute(attributes, "chipset"));
	return mark_set_faulty(p, err, line);
}

static int add_counter(struct oa_set *set, const char **attributes, unsigned long line)
{
	struct oa_counter *counter;
	int i, err;

	if (vector_count(&set->counters) == OA_MAX_COUNTERS)
		return gputap_fail(-E2BIG, "more counters than the limit of %d", OA_MAX_COUNTERS);
	err = vector_push(&set->counters, &(struct oa_counter){ .line = line });
	if (err)
		return err;
	counter = oa_set_counter(set, vector_count(&set->counters) - 1);

	for (i = 0; i < OA_TEXTS; i++) {
		const char *text = xml_attribute(attributes, oa_text_attributes[i]);

		counter->text[i] = text ? strdup(text) : NULL;
		if (text && !counter->text[i])
			return gputap_fail_memory();
	}
	err = check_name(counter->text[OA_TEXT_NAME], "counter");
	if (!err && (!counter->text[OA_TEXT_EQUATION] || !counter->text[OA_TEXT_VALUE_TYPE]))
		return gputap_fail(-EINVAL, "counter %s: it needs an equation and a data_type",
				   counter->text[OA_TEXT_NAME]);
	return err;
}

/*
 * A set can have several register lists of one kind. The last that is available on this GPU wins.
 */
static int start_registers(struct oa_parser *p, const char **attributes)
{
	const char *type = xml_attribute(attributes, "type") ?: "";
	int available = oa_is_available(p->oa, xml_attribute(attributes, "availability"));
	int kind;

	for (kind = 0; kind < OA_REGISTER_KINDS; kind++) {
		if (strcmp(type, register_kinds[kind]) != 0)
			continue;
		p->kind = available > 0 ? kind : -1;
		if (available > 0)
			p->set->config.counts[kind] = 0;
		return MIN(available, 0);
	}
	return gputap_fail(-EINVAL, "the register_config type '%.64s' is not NOA, OA or FLEX",
			   type);
}

static int parse_u32(const char **attributes, const char *name, uint32_t *word)
{
	const char *text = xml_attribute(attributes, name) ?: "";
	uint64_t value;

	if (!parse_literal(text, &value) || value > UINT32_MAX)
		return gputap_fail(-EINVAL, "the register %s '%.64s' is no number of 32 bits", name,
				   text);
	*word = value;
	return 0;
}

static int add_register(struct oa_parser *p, const char **attributes)
{
	uint32_t *count = &p->set->config.counts[p->kind];
	struct vector *list = &p->registers[p->kind];
	struct oa_register entry;
	int err;

	if (oa_config_register_count(&p->set->config) == OA_MAX_REGISTERS)
		return gputap_fail(-E2BIG, "more registers than the limit of %d", OA_MAX_REGISTERS);
	err = parse_u32(attributes, "address", &entry.address);
	if (err)
		return err;
	err = parse_u32(attributes, "value", &entry.value);
	if (err)
		return err;

	/* Drops what an earlier list of this kind, or an earlier set, has left. */
	vector_truncate(list, *count);
	err = vector_push(list, &entry);
	*count = vector_count(list);
	return err;
}

int oa_parse_start(void *parser, const char *element, const char **attributes, unsigned long line)
{
	struct oa_parser *p = parser;
	int err = 0;

	if (!strcmp(element, "set"))
		return start_set(p, attributes, line);
	if (!p->set || p->set->status)
		return 0;

	if (!strcmp(element, "register") && p->kind >= 0)
		err = add_register(p, attributes);
	else if (!strcmp(element, "counter"))
		err = add_counter(p->set, attributes, line);
	else if (!strcmp(element, "register_config"))
		err = start_registers(p, attributes);
	return mark_set_faulty(p, err, line);
}

/*
 * Readers share a stream only if their UUIDs agree, so a set with none gets a hash of its
 * registers.
 */
static void derive_uuid(struct oa_set *set)
{
	const __uint128_t prime = (__uint128_t)1 << 88 | 0x13b; /* FNV-1a's */
	const unsigned char *bytes = (const void *)set->config.registers;
	__uint128_t hash = set->config.format;
	size_t i;

	for (i = 0; i < oa_config_register_count(&set->config) * sizeof(struct oa_register); i++)
		hash = (hash ^ bytes[i]) * prime;
	memcpy(set->uuid, &hash, sizeof(set->uuid));
	format_uuid(set->uuid, set->config.uuid);
}

static int join_registers(struct oa_parser *p)
{
	struct oa_config *config = &p->set->config;
	struct oa_register *at = calloc(oa_config_register_count(config) + 1, sizeof(*at));
	int kind;

	if (!at)
		return gputap_fail_memory();
	config->registers = at;
	for (kind = 0; kind < OA_REGISTER_KINDS; kind++)
		if (config->counts[kind])
			at = mempcpy(at, vector_items(&p->registers[kind]),
				     config->counts[kind] * sizeof(*at));
	if (config->temporary)
		derive_uuid(p->set);
	return 0;
}

int oa_parse_end(void *parser, const char *element)
{
	struct oa_parser *p = parser;
	unsigned long line = p->set_line;
	int err = 0;

	if (!strcmp(element, "register_config"))
		p->kind = -1;
	if (!p->set || strcmp(element, "set") != 0)
		return 0;

	if (!p->set->status) {
		err = join_registers(p);
		if (!err)
			err = oa_unit_choose(p->oa, &p->set->config);
		if (!err)
			err = oa_set_compile(p->oa, p->set, &line);
	}
	err = mark_set_faulty(p, err, line);
	if (err)
		return err;

	*(struct oa_set **)vector_at(&p->oa->sets, p->seen - 1) = p->set;
	p->found = p->set;
	p->set = NULL;
	return p->name || p->uuid ? XML_ENOUGH : 0;
}

void oa_parse_finish(struct oa_parser *p)
{
	int kind;

	oa_set_free(p->set);
	for (kind = 0; kind < OA_REGISTER_KINDS; kind++)
		vector_free(&p->registers[kind]);
}
