// SPDX-License-Identifier: MIT
/* expat declares its functions that limit entity expansion only if this is defined. */
#define XML_DTD
#include <expat.h>
#include <gputap.h>
#include <stdbool.h>
#include <string.h>

#include "base/error.h"
#include "metric/xml.h"

#define READ_BYTES (256 << 10)
/* Past this much text, entities may have multiplied the input by this factor at most. */
#define EXPANSION_FREE_BYTES (1 << 20)
#define EXPANSION_FACTOR 2.0f

#define EXPAT_IS_AT_LEAST(major, minor) \
	(XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= (major)*100 + (minor))

#if EXPAT_IS_AT_LEAST(2, 9)
#define current_line(expat) ((unsigned long)XML_GetCurrentLineNumber64(expat))
#else
#define current_line(expat) XML_GetCurrentLineNumber(expat)
#endif

struct parsing {
	XML_Parser expat;
	const struct xml_handlers *handlers;
	void *context;
	int result;
};

static void set_result(struct parsing *p, int result)
{
	p->result = result;
	if (result)
		XML_StopParser(p->expat, XML_FALSE);
}

static void on_start(void *data, const char *element, const char **attributes)
{
	struct parsing *p = data;

	set_result(p, p->handlers->start(p->context, element, attributes, current_line(p->expat)));
}

static void on_end(void *data, const char *element)
{
	struct parsing *p = data;

	/* An empty element ends even after the parser was stopped at its start. */
	if (!p->result)
		set_result(p, p->handlers->end(p->context, element));
}

#if EXPAT_IS_AT_LEAST(2, 4)
static void limit_entities(XML_Parser expat)
{
	XML_SetBillionLaughsAttackProtectionActivationThreshold(expat, EXPANSION_FREE_BYTES);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(expat, EXPANSION_FACTOR);
}

static bool is_past_limit(enum XML_Error error)
{
	return error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH;
}
#else
static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
		       int has_declarations)
{
	(void)name;
	(void)system_id;
	(void)public_id;
	if (has_declarations)
		set_result(
			data,
			gputap_fail(
				-E2BIG,
				"its entities are refused, since expat cannot limit how far they expand before version 2.4"));
}

static void limit_entities(XML_Parser expat)
{
	XML_SetStartDoctypeDeclHandler(expat, on_doctype);
}

#define is_past_limit(error) false
#endif

static int fail_from_expat(struct parsing *p)
{
	enum XML_Error error = XML_GetErrorCode(p->expat);

	if (is_past_limit(error))
		return gputap_fail(
			-E2BIG, "its entities expand past the limit of %.0f times the file's size",
			EXPANSION_FACTOR);
	return gputap_fail(error == XML_ERROR_NO_MEMORY ? -ENOMEM : -EINVAL, "malformed XML: %s",
			   XML_ErrorString(error));
}

static int parse_blocks(struct parsing *p, FILE *file)
{
	size_t bytes, total = 0;

	do {
		void *buffer = XML_GetBuffer(p->expat, READ_BYTES);

		if (!buffer)
			return gputap_fail_memory();
		bytes = fread(buffer, 1, READ_BYTES, file);
		if (ferror(file))
			return gputap_fail(-errno, "cannot read it: %m");
		total += bytes;
		if (total > XML_MAX_BYTES)
			return gputap_fail(-EFBIG, "it is longer than the limit of %d MiB",
					   XML_MAX_BYTES >> 20);
		if (XML_ParseBuffer(p->expat, (int)bytes, !bytes) != XML_STATUS_OK)
			return p->result ? p->result : fail_from_expat(p);
	} while (bytes);
	return 0;
}

int xml_parse(FILE *file, const char *origin, const struct xml_handlers *handlers, void *context)
{
	struct parsing p = { XML_ParserCreate(NULL), handlers, context, 0 };
	int result;

	if (!p.expat)
		return gputap_fail_memory();
	XML_SetUserData(p.expat, &p);
	XML_SetElementHandler(p.expat, on_start, on_end);
	limit_entities(p.expat);

	result = parse_blocks(&p, file);
	if (result < 0)
		gputap_set_error("%s:%lu: %s", origin, current_line(p.expat), gputap_last_error());
	XML_ParserFree(p.expat);
	return result < 0 ? result : 0;
}

const char *xml_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcmp(attributes[0], name))
			return attributes[1];
	return NULL;
}

/* expat has no functions for writing. */
void xml_put_attribute(FILE *file, const char *name, const char *value)
{
	if (!value)
		return;

	fprintf(file, " %s=\"", name);
	for (; *value; value++) {
		if (strchr("<&\"\t\r\n", *value))
			fprintf(file, "&#%d;", *value);
		else
			fputc(*value, file);
	}
	fputc('"', file);
}
