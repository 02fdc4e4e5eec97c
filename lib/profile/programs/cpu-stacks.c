// SPDX-License-Identifier: MIT
/* The CPU stacks of all captures, as one tree of calls. Equal stacks of two processes are one. */
#include "profile/programs/programs.h"

struct caller_key {
	const struct caller *outer;
	const char *function, *file; /* from caller_texts, so a pointer stands for its text */
	uint64_t line;
};

static int keep_text(struct programs *programs, const char *text, const char **kept)
{
	void *entry;
	const int result = map_add(&programs->caller_texts, text, strlen(text), 0, &entry);

	if (result < 0)
		return result;
	*kept = map_key(entry);
	return 0;
}

static int find_caller(struct programs *programs, const struct caller *outer,
		       const struct gputap_event *event, struct caller **caller)
{
	struct caller_key key = { .outer = outer, .line = event->line };
	int result = keep_text(programs, event->text, &key.function);

	if (!result)
		result = keep_text(programs, event->file ?: "", &key.file);
	if (!result)
		result = map_add(&programs->callers, &key, sizeof(key), sizeof(**caller), caller);
	if (result <= 0)
		return result;
	**caller = (struct caller){
		.public = { .size = sizeof(struct gputap_caller),
			    .outer = outer ? &outer->public : NULL,
			    .function = key.function,
			    .file = key.file,
			    .line = event->line,
			    .depth = outer ? outer->public.depth + 1 : 1 },
		.serial = map_count(&programs->callers),
	};
	return 0;
}

int cpu_stacks_add(struct programs *programs, struct capture *capture,
		   const struct gputap_event *event)
{
	const struct caller *outer = cpu_stacks_find(capture, event->stack);
	const uint32_t number = event->number;
	struct caller *caller, **entry;
	int result;

	/* Damage may have taken the outer calls. The stack then stays unknown. */
	if (!number || (event->stack && !outer) ||
	    (outer && outer->public.depth == GPUTAP_MAX_CALLERS))
		return 0;
	result = find_caller(programs, outer, event, &caller);
	if (!result)
		result = map_add(&capture->stacks, &number, sizeof(number), sizeof(void *), &entry);
	if (result > 0)
		*entry = caller;
	return MIN(result, 0);
}

struct caller *cpu_stacks_find(const struct capture *capture, uint32_t number)
{
	struct caller **entry = map_find(&capture->stacks, &number, sizeof(number));

	return entry ? *entry : NULL;
}
