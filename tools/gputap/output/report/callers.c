// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "output/captions.h"
#include "output/report/callers.h"
#include "util/alloc.h"
#include "util/text.h"

#define FUNCTION_COLUMNS 22

/* Python gives code that it has generated a file name such as "<string>". */
static bool is_own_code(const struct gputap_caller *caller)
{
	static const char *const foreign[] = { "/include/", "/site-packages/", "/dist-packages/",
					       "/lib/python" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(foreign); i++)
		if (strstr(caller->file, foreign[i]))
			return false;
	return caller->line && *caller->file != '<';
}

/* The innermost call in the user's own source, since the very innermost is often a framework's. */
static const struct gputap_caller *telling_call(const struct gputap_caller *innermost)
{
	const struct gputap_caller *caller = innermost;

	while (caller && !is_own_code(caller))
		caller = caller->outer;
	return caller ?: innermost;
}

/* To free(): what @describe gives for each call, from the outermost on. */
static char *join_calls(const struct gputap_caller *innermost, const char *separator,
			char *(*describe)(const struct gputap_caller *caller))
{
	const struct gputap_caller *calls[GPUTAP_MAX_CALLERS];
	size_t count = 0, bytes;
	char *text;
	FILE *file = xalloc(open_memstream(&text, &bytes));

	for (; innermost; innermost = innermost->outer)
		calls[count++] = innermost;
	while (count--) {
		char *call = describe(calls[count]);

		fprintf(file, "%s%s", call, count ? separator : "");
		free(call);
	}
	fclose(file);
	return xalloc(text);
}

static char *function_only(const struct gputap_caller *caller)
{
	return without_semicolons(xstrdup(caller->function));
}

static char *function_and_line(const struct gputap_caller *caller)
{
	if (!caller->line)
		return xstrdup(caller->function);
	return xasprintf("%s (%s:%" PRIu32 ")", caller->function, basename(caller->file),
			 caller->line);
}

char *describe_caller(struct fields *fields, const struct gputap_breakdown_row *row)
{
	static const char *const splits[] = {
		[GPUTAP_SPLIT_BY_TIME] = "time",
		[GPUTAP_SPLIT_BY_LAUNCHES] = "estimate",
	};
	static const struct gputap_caller no_caller;
	const struct gputap_caller *caller = telling_call(row->caller) ?: &no_caller;
	char *stack = join_calls(row->caller, ";", function_only);

	fields_add(fields, "caller", value_text(caller->function));
	fields_add(fields, "caller_file", value_text(caller->file));
	fields_add(fields, "caller_line", value_if(caller->line, value_count(caller->line)));
	fields_add(fields, "stack", value_text(stack));
	fields_add(fields, "split", value_text(splits[row->split]));
	return stack;
}

char *caller_cell(struct stack_legend *legend, const struct gputap_breakdown_row *row)
{
	char *function, *text;
	size_t *number;

	if (!row->caller)
		return xstrdup(GPUTAP_UNKNOWN_NAME);
	if (xalloc_check(map_add(&legend->numbers, &row->caller, sizeof(void *), sizeof(*number),
				 &number)))
		*number = map_count(&legend->numbers);
	function = text_fit(telling_call(row->caller)->function, FUNCTION_COLUMNS);
	text = xasprintf("#%zu %s", *number, function);
	free(function);
	return text;
}

const char *share_mark(struct stack_legend *legend, const struct gputap_breakdown_row *row)
{
	if (row->split != GPUTAP_SPLIT_BY_LAUNCHES)
		return "";
	legend->has_estimate = true;
	return "~";
}

void stack_legend_finish(struct stack_legend *legend)
{
	const size_t *number;

	if (legend->has_estimate)
		print_wrapped(
			stdout, "~ ",
			"An estimate: the kernel's samples are split by the number of launches.");
	if (map_count(&legend->numbers))
		putchar('\n');
	map_for_each(number, &legend->numbers) {
		const struct gputap_caller *const *caller = map_key(number);
		char *label = xasprintf("#%-3zu ", *number);
		char *stack = join_calls(*caller, " > ", function_and_line);

		print_wrapped(stdout, label, stack);
		free(stack);
		free(label);
	}
	map_free(&legend->numbers, NULL);
}
