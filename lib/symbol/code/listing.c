// SPDX-License-Identifier: MIT
/*
 * Reads the listing of iga64. An instruction has its offset in a comment, and then a text such as
 *
 *	(f0.0) send.ugm (32|M0) r12 r8 null:0 0x0 0x08200580 {I@1,$2} // wr:4+0, rd:2; load.ugm.d32.a64
 *
 * The lines before it list the registers that it writes and reads, as in "// d:{r12:2}".
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/code/code.h"

#define OFFSET_PREFIX "/* ["
#define REGISTER_BYTES 64

struct listing_reader {
	struct code *code;
	size_t used_operands; /* by the instructions so far */
	bool is_past_prologue;
};

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* Reads a register's name, such as "r12". Returns false for one that carries no data. */
static bool read_register(char **at, uint32_t *reg, uint32_t *end)
{
	static const struct {
		const char *name;
		uint32_t count;
	} kinds[] = { { "acc", 16 }, { "f", 8 }, { "a", 1 }, { "s", 1 }, { "r", 512 } };
	uint32_t first = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); first += kinds[i++].count) {
		const size_t length = strlen(kinds[i].name);
		unsigned long number;

		if (!begins_with(*at, kinds[i].name) || !isdigit((unsigned char)(*at)[length]))
			continue;
		number = strtoul(*at + length, at, 10);
		*reg = first + number;
		*end = first + kinds[i].count;
		return number < kinds[i].count;
	}
	return false;
}

/* Reads a list such as "[0-3,8]", and gives a bit for each byte in it. */
static uint64_t read_bytes(char **at)
{
	uint64_t bytes = 0;

	do {
		unsigned long first = strtoul(*at + 1, at, 10);
		const unsigned long last = **at == '-' ? strtoul(*at + 1, at, 10) : first;

		for (; first <= MIN(last, REGISTER_BYTES - 1); first++)
			bytes |= 1ULL << first;
	} while (**at == ',');
	return bytes;
}

/* Reads a set such as "{r3[0-7],r12:2}", where ":2" counts whole registers. *@at is its brace. */
static int read_register_set(struct code *code, char **at, enum access access)
{
	do {
		struct operand operand = { .bytes = UINT64_MAX, .access = access };
		unsigned long count = 1;
		uint32_t end;
		bool is_known;
		int err;

		++*at;
		is_known = read_register(at, &operand.reg, &end);
		*at += strcspn(*at, "[:,}");
		if (**at == '[')
			operand.bytes = read_bytes(at);
		else if (**at == ':')
			count = strtoul(*at + 1, at, 10);
		*at += strcspn(*at, ",}");

		for (; is_known && count-- && operand.reg < end; operand.reg++) {
			err = vector_push(&code->operands, &operand);
			if (err)
				return err;
			code->register_count = MAX(code->register_count, operand.reg + 1);
		}
	} while (**at == ',');
	return 0;
}

/* @at is such as "s0:{r14:4}, s1:{r110:2}". The name of a set that is written begins with d. */
static int read_operands(struct code *code, char *at)
{
	int err = 0;

	while (!err && *at) {
		enum access access = *at == 'd' ? ACCESS_WRITE : ACCESS_READ;

		if (begins_with(at, "s0:") || begins_with(at, "s-desc:"))
			access = ACCESS_ADDRESS;
		at = strchr(at, '{');
		if (!at)
			break;
		err = read_register_set(code, &at, access);
		at += strspn(at, "}, \n");
	}
	return err;
}

/* @operation is the text from the instruction's name on. */
static void find_tokens(struct instruction *instruction, const char *operation)
{
	const bool all_ends = begins_with(operation, "sync.allwr");
	const bool all_sources = begins_with(operation, "sync.allrd");
	const char *options = strchrnul(operation, '{');
	uint32_t listed = 0;
	char *at = (char *)operation;

	while ((at = strchr(at, '$'))) {
		const unsigned long token = strtoul(at + 1, &at, 10);

		if (token >= TOKENS)
			continue;
		if (at <= options)
			listed |= 1u << token;
		else if (begins_with(at, ".dst"))
			instruction->awaits_end |= 1u << token;
		else if (begins_with(at, ".src"))
			instruction->awaits_sources |= 1u << token;
		else
			instruction->takes |= 1u << token;
	}
	if (strstr(operation, " null"))
		listed = UINT32_MAX;
	instruction->awaits_end |= instruction->takes | (all_ends ? listed : 0);
	instruction->awaits_sources |= all_sources ? listed : 0;
}

static enum flow flow_of(const char *operation)
{
	static const struct {
		const char *name;
		enum flow flow;
	} flows[] = {
		{ "jmpi ", FLOW_JUMP }, { "goto ", FLOW_GOTO },	 { "join ", FLOW_JOIN },
		{ "call", FLOW_CALL },	{ "ret ", FLOW_RETURN }, { "illegal", FLOW_END },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(flows); i++)
		if (begins_with(operation, flows[i].name))
			return flows[i].flow;
	return strstr(operation, "EOT") ? FLOW_END : FLOW_NEXT;
}

/* A label is L and its offset in decimal. */
static void find_flow(struct instruction *instruction, const char *operation)
{
	char *at = (char *)operation;

	while (instruction->label_count < MAX_LABELS && (at = strstr(at, " L"))) {
		at += strlen(" L");
		instruction->labels[instruction->label_count++] = isdigit((unsigned char)*at) ?
									  strtoull(at, &at, 10) :
									  UINT64_MAX;
	}
	instruction->flow = flow_of(operation);
	if (instruction->flow == FLOW_NEXT && instruction->label_count)
		instruction->flow = FLOW_BRANCH;
}

/* A thread loads its arguments and local ids in whole blocks, by 32-bit offsets. */
static bool is_block_load(const char *text)
{
	return strstr(text, "// load.ugm") && strstr(text, "t.a32");
}

/* @operation ends with iga64's description of the message, if it has one. */
static enum gputap_cause cause_of_message(const char *operation)
{
	const char *message = strstr(operation, "//") ?: "";

	if (strstr(message, "fence"))
		return GPUTAP_CAUSE_FENCE;
	if (strstr(operation, ".slm"))
		return GPUTAP_CAUSE_LOCAL_MEMORY;
	if (strstr(message, "scratch") || strstr(message, ".ss["))
		return GPUTAP_CAUSE_SCRATCH;
	if (is_block_load(message) && strstr(message, ".bti[255]"))
		return GPUTAP_CAUSE_ARGUMENTS;
	if (strstr(message, "atomic"))
		return GPUTAP_CAUSE_ATOMIC;
	if (strstr(message, "store") || strstr(message, "write"))
		return GPUTAP_CAUSE_STORE;
	if (strstr(operation, ".gtwy"))
		return GPUTAP_CAUSE_MESSAGE;
	if (strstr(message, "load") || strstr(message, "read") || strstr(operation, ".smpl"))
		return GPUTAP_CAUSE_LOAD;
	return GPUTAP_CAUSE_MESSAGE;
}

static enum gputap_cause cause_of(const char *operation)
{
	if (begins_with(operation, "send"))
		return cause_of_message(operation);
	/* There are variants, such as bdpas and dpasw. */
	return strstr(operation, "dpas") ? GPUTAP_CAUSE_DPAS : GPUTAP_CAUSE_MATH;
}

/*
 * From Xe3p on, only their place tells the loads of arguments from others: they come before the
 * kernel proper, which begins by setting its floating-point mode in cr0.
 */
static void follow_prologue(struct listing_reader *reader, const struct instruction *latest,
			    const char *operation)
{
	struct instruction *each;

	if (reader->is_past_prologue)
		return;
	if (latest->flow != FLOW_NEXT || (latest->takes && !is_block_load(operation)))
		reader->is_past_prologue = true;
	if (!begins_with(operation, "or ") || !strstr(operation, ") cr0."))
		return;
	reader->is_past_prologue = true;
	vector_for_each(each, &reader->code->instructions)
		if (each->takes)
			each->public.kind = GPUTAP_CAUSE_ARGUMENTS;
}

/* Drops iga64's padding. Of "// wr:4+0, rd:2; load.ugm.d32.a64", keeps what the message does. */
static void tidy(char *text)
{
	char *comment = strstr(text, "//"), *to = text;
	const char *message = comment ? strchr(comment, ';') : NULL, *from;

	if (message)
		memmove(comment + strlen("//"), message + 1, strlen(message));
	else if (comment)
		*comment = '\0';
	*strchrnul(text, '\n') = '\0';
	for (from = text; *from; from++)
		if (*from != ' ' || (from[1] && from[1] != ' '))
			*to++ = *from;
	*to = '\0';
}

/* @line begins at the offset. */
static int read_instruction(struct listing_reader *reader, char *line)
{
	struct code *code = reader->code;
	struct instruction added = { .offset = strtoull(line, &line, 16),
				     .first_operand = reader->used_operands };
	char *text = strstr(line, "*/");
	const char *operation;
	int err;

	if (!text)
		return 0;
	text += strlen("*/");
	text += strspn(text, " \t");
	tidy(text);
	/* A prefix such as "(W&~f1.0)" has a flag if the instruction is predicated. */
	operation = *text == '(' ? strchrnul(text, ' ') : text;
	added.is_predicated = memchr(text, 'f', operation - text);
	operation += strspn(operation, " ");
	/* sel chooses a source by its predicate, and writes all lanes. */
	added.is_predicated &= !begins_with(operation, "sel ");

	find_tokens(&added, operation);
	find_flow(&added, operation);
	reader->used_operands = vector_count(&code->operands);
	added.operand_count = reader->used_operands - added.first_operand;
	added.public = (struct gputap_instruction){
		.size = sizeof(added.public),
		.offset = added.offset,
		.text = strdup(text),
		.kind = added.takes ? cause_of(operation) : GPUTAP_CAUSE_UNKNOWN,
		.token = added.takes ? __builtin_ctz(added.takes) : 0,
	};
	if (!added.public.text)
		return gputap_fail_memory();
	follow_prologue(reader, &added, operation);
	err = vector_push(&code->instructions, &added);
	if (err)
		free((char *)added.public.text);
	return err;
}

int listing_read(struct code *code, FILE *listing)
{
	struct listing_reader reader = { .code = code };
	size_t capacity = 0;
	char *line = NULL;
	int err = 0;

	while (!err && getline(&line, &capacity, listing) >= 0) {
		if (begins_with(line, OFFSET_PREFIX))
			err = read_instruction(&reader, line + strlen(OFFSET_PREFIX));
		else if (begins_with(line, "// "))
			err = read_operands(code, line + strlen("// "));
	}
	free(line);
	if (!err && !feof(listing))
		return gputap_fail_memory();
	if (!err && !vector_count(&code->instructions))
		return gputap_fail(-EIO, "the listing of iga64 has no instruction");
	return err;
}
