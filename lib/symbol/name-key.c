// SPDX-License-Identifier: MIT
/*
 * For SYCL and OpenMP, debug data names a kernel differently from its ELF symbol. This file reduces
 * both names to a common key, by which they can be matched.
 *
 * SYCL names a kernel after a type, and the debug data has what LLVM's demangler makes of the
 * symbol. GCC's demangler, which is at hand, spells some things differently:
 *
 *   LLVM       typeinfo name for void run<int>(int)::'lambda0'(Box<Box<int>>)
 *   GCC        typeinfo name for run<int>(int)::{lambda(Box<Box<int> >)#2}
 *   full key   run<int>(int)::lambda2(Box<Box<int>>)
 *   short key  run<int>()::lambda2()
 *
 * The short key is for generic lambdas, where the two disagree on which parameters are "auto".
 *
 * OpenMP names a kernel after the function and line of its directive:
 *
 *   symbol     __omp_offloading_fe00_a7219e__Z5scaleIfEvPT__l12
 *   debug data void scale<float>(float*) (.extracted), declared at line 12
 *   full key   12 scale<float>(float*)
 *   short key  12
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

#define MANGLED_PREFIX "_ZTS"
#define PLAIN_PREFIX "typeinfo name for "
#define OPENMP_PREFIX "__omp_offloading_"
#define MAX_NESTING 256

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* What lies between a pair of brackets, or the whole name. Positions are in the key. */
struct level {
	char bracket;
	size_t start;
	size_t item; /* where the present argument begins */
	size_t name; /* where its name begins, which is after a function's return type */
};

struct key_writer {
	enum key_form form;
	char *key;
	size_t length;
	struct level levels[MAX_NESTING];
	size_t depth;
};

static bool skip(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

static void put(struct key_writer *writer, const char *text)
{
	writer->length = stpcpy(writer->key + writer->length, text) - writer->key;
}

static void insert_number(struct key_writer *writer, size_t at, unsigned long number)
{
	char digits[24];
	const size_t bytes = snprintf(digits, sizeof(digits), "%lu", number);

	memmove(writer->key + at + bytes, writer->key + at, writer->length - at);
	memcpy(writer->key + at, digits, bytes);
	writer->length += bytes;
}

static void enter_level(struct key_writer *writer, char bracket)
{
	writer->depth = MIN(writer->depth + 1, MAX_NESTING - 1);
	writer->levels[writer->depth] = (struct level){
		.bracket = bracket,
		.start = writer->length,
		.item = writer->length,
		.name = writer->length,
	};
}

/*
 * Ends the innermost level if @bracket opened it, and returns where it began; else the key's end.
 */
static size_t leave_level(struct key_writer *writer, char bracket)
{
	/* A '<' that is still open at another closing bracket was an operator. */
	while (bracket != '<' && writer->levels[writer->depth].bracket == '<')
		writer->depth--;
	if (writer->levels[writer->depth].bracket != bracket)
		return writer->length;
	return writer->levels[writer->depth--].start;
}

/* LLVM counts 'lambda', 'lambda0', 'lambda1' where GCC counts #1, #2, #3. */
static bool consume_llvm_unnamed(struct key_writer *writer, const char **text)
{
	unsigned long number = 1;

	if (skip(text, "'lambda"))
		put(writer, "lambda");
	else if (skip(text, "'unnamed"))
		put(writer, "unnamed");
	else
		return false;
	if (isdigit((unsigned char)**text))
		number = strtoul(*text, (char **)text, 10) + 2;
	skip(text, "'");
	insert_number(writer, writer->length, number);
	return true;
}

static bool consume_gcc_unnamed(struct key_writer *writer, const char **text)
{
	if (**text == '#' && isdigit((unsigned char)(*text)[1])) {
		insert_number(writer, leave_level(writer, '{'),
			      strtoul(*text + 1, (char **)text, 10));
		skip(text, "}");
		return true;
	}
	if (skip(text, "{lambda"))
		put(writer, "lambda");
	else if (skip(text, "{unnamed type"))
		put(writer, "unnamed");
	else
		return false;
	enter_level(writer, '{');
	return true;
}

static bool consume_synonym(struct key_writer *writer, const char **text)
{
	if (skip(text, "decltype(nullptr)")) {
		put(writer, "std::nullptr_t");
		return true;
	}
	/* GCC numbers the parameters of a generic lambda. */
	if (!strncmp(*text, "auto:", strlen("auto:")) &&
	    isdigit((unsigned char)(*text)[strlen("auto:")])) {
		*text += strlen("auto:");
		*text += strspn(*text, "0123456789");
		put(writer, "auto");
		return true;
	}
	return false;
}

/* Only LLVM prints the return type of a function template that a type is local to. */
static void drop_return_type(struct key_writer *writer)
{
	struct level *level = &writer->levels[writer->depth];

	memmove(writer->key + level->item, writer->key + level->name, writer->length - level->name);
	writer->length -= level->name - level->item;
	level->name = level->item;
}

/* Whether a space before @text could be the one after a return type. */
static bool may_begin_name(const char *text)
{
	return *text != '>' && *text != '&' && !skip(&text, "const::") && !skip(&text, "const &");
}

static void add_character(struct key_writer *writer, const char *text)
{
	struct level *level = &writer->levels[writer->depth];
	size_t start;

	switch (*text) {
	case ' ':
		if (may_begin_name(text + 1))
			level->name = writer->length;
		return;
	case '(':
		if (writer->length > level->name && writer->key[writer->length - 1] == '>')
			drop_return_type(writer);
		break;
	case ')':
		start = leave_level(writer, '(');
		if (writer->form == KEY_SHORT)
			writer->length = start;
		break;
	case '>':
		leave_level(writer, '<');
		break;
	case ',':
		level->item = writer->length + 1;
		level->name = writer->length + 1;
		break;
	}
	writer->key[writer->length++] = *text;
	if (*text == '(' || *text == '<')
		enter_level(writer, *text);
}

static int normalize(const char *text, enum key_form form, char **key)
{
	/* No part of the key is more than twice as long as the text that it comes from. */
	struct key_writer writer = { .form = form, .key = malloc(2 * strlen(text) + 1) };

	if (!writer.key)
		return gputap_fail_memory();
	while (*text)
		if (!consume_llvm_unnamed(&writer, &text) && !consume_gcc_unnamed(&writer, &text) &&
		    !consume_synonym(&writer, &text))
			add_character(&writer, text++);
	writer.key[writer.length] = '\0';
	*key = writer.key;
	return 0;
}

/* @function is the first @bytes of a name that may be mangled. */
static int openmp_key(const char *function, size_t bytes, unsigned long line, enum key_form form,
		      char **key)
{
	char *name = strndup(function, form == KEY_FULL ? bytes : 0), *plain = NULL, *normal = NULL;
	int err;

	if (!name)
		return gputap_fail_memory();
	if (!strncmp(name, "_Z", strlen("_Z")))
		plain = __cxa_demangle(name, NULL, NULL, NULL);
	err = normalize(plain ?: name, form, &normal);
	if (!err && asprintf(key, "%lu %s", line, normal) < 0) {
		*key = NULL;
		err = gputap_fail_memory();
	}
	free(normal);
	free(plain);
	free(name);
	return err;
}

/* @name is the rest of the symbol: DEVICE_INODE_FUNCTION_lLINE. */
static int key_of_openmp_symbol(const char *name, enum key_form form, char **key)
{
	const char *inode = strchr(name, '_');
	const char *function = inode ? strchr(inode + 1, '_') : NULL;
	const char *line = strrchr(name, '_');

	if (!function || line == function || line[1] != 'l')
		return 0;
	return openmp_key(function + 1, line - function - 1, strtoul(line + 2, NULL, 10), form,
			  key);
}

int key_of_symbol(const char *name, enum key_form form, char **key)
{
	const char *text;
	char *plain;
	int err = 0;

	*key = NULL;
	if (skip(&name, OPENMP_PREFIX))
		return key_of_openmp_symbol(name, form, key);
	if (strncmp(name, MANGLED_PREFIX, strlen(MANGLED_PREFIX)) != 0)
		return 0;

	plain = __cxa_demangle(name, NULL, NULL, NULL);
	text = plain;
	if (text && skip(&text, PLAIN_PREFIX))
		err = normalize(text, form, key);
	free(plain);
	return err;
}

int key_of_function(const char *name, unsigned long line, enum key_form form, char **key)
{
	const char *suffix;

	*key = NULL;
	if (skip(&name, PLAIN_PREFIX))
		return normalize(name, form, key);
	suffix = strstr(name, " (.");
	if (!suffix)
		suffix = strchr(name, '.');
	return suffix ? openmp_key(name, suffix - name, line, form, key) : 0;
}
