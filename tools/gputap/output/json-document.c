// SPDX-License-Identifier: MIT
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "output/json-document.h"
#include "output/writer.h"
#include "util/message.h"
#include "util/text.h"

#define MAX_DEPTH 8

static bool is_expected;
static const FILE *begun_in; /* NULL until the document begins */
static char closing_brackets[MAX_DEPTH];
static int depth;

void json_document_opened(const FILE *file, char bracket)
{
	assert(depth < MAX_DEPTH);
	begun_in = file;
	closing_brackets[depth++] = bracket == '{' ? '}' : ']';
}

void json_document_closed(void)
{
	depth--;
}

void json_document_end(FILE *file)
{
	json_t *error;

	if (!is_expected || (begun_in && !depth))
		return;
	if (!begun_in)
		fprintf(file, "{\n  \"version\": %d", OUTPUT_VERSION);
	begun_in = file;
	for (; depth > 1; depth--)
		fputc(closing_brackets[depth - 1], file);
	depth = 0;

	/* Each object begins with its version, so a comma is due. */
	fputs(",\n  \"error\": ", file);
	error = first_error() ? json_string(first_error()) : NULL;
	if (!error || json_dumpf(error, file, JSON_ENCODE_ANY | JSON_ENSURE_ASCII))
		fputs("\"out of memory\"", file);
	json_decref(error);
	fputs("\n}\n", file);
}

static void end_at_exit(int status, void *unused __attribute__((unused)))
{
	if (status && (!begun_in || begun_in == stdout))
		json_document_end(stdout);
}

void json_document_set_expected(bool expected)
{
	is_expected = expected;
}

/* This comes before the subcommand's own parser, which stops at the first option that is wrong. */
void json_document_expect(int argc, char **argv)
{
	int i;

	for (i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		const char *value = strchr(argv[i], '=');
		const size_t length = strcspn(argv[i], "=");

		/* As getopt_long(), take any start of the name that no other option has. */
		if (length >= strlen("--fo") && !strncmp(argv[i], "--format", length))
			is_expected = !strcasecmp(value ? value + 1 : argv[i + 1] ?: "", "json");
		else if (length >= strlen("--j") && !strncmp(argv[i], "--json", length))
			is_expected = true;
	}
	on_exit(end_at_exit, NULL);
}
