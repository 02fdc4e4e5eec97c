// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "output/page/lists.h"
#include "util/alloc.h"
#include "util/text.h"

json_t *add_list(json_t *object, const char *name)
{
	json_t *list = xalloc(json_array());

	set_member(object, name, list);
	return list;
}

json_t *take_text(char *text)
{
	json_t *string = text_to_json(text);

	free(text);
	return string;
}

size_t index_of_text(json_t *list, struct map *indexes, const char *text)
{
	size_t *index;

	if (xalloc_check(map_add(indexes, text, strlen(text), sizeof(*index), &index))) {
		*index = json_array_size(list);
		append_element(list, text_to_json(text));
	}
	return *index;
}

void numbers_open(struct numbers *numbers)
{
	*numbers = (struct numbers){ .separator = "" };
	numbers->file = xalloc(open_memstream(&numbers->text, &numbers->bytes));
}

void numbers_add(struct numbers *numbers, int64_t number)
{
	xalloc_check(fprintf(numbers->file, "%s%" PRId64, numbers->separator, number));
	numbers->separator = ",";
}

void numbers_close(struct numbers *numbers, json_t *object, const char *name)
{
	xalloc_check(fclose(numbers->file));
	set_member(object, name, json_stringn_nocheck(numbers->text, numbers->bytes));
	free(numbers->text);
}
