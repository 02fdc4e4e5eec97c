// SPDX-License-Identifier: MIT
/* Runs iga64 on a kernel, and reads its listing. */
#include <ctype.h>
#include <errno.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/profile/disassembly.h"

#define OFFSET_PREFIX "/* ["
#define TOKENS 32

/* "$4" alone takes the token; "$4.dst", "$4.src" and the operands of a sync wait for it. */
static void find_tokens(struct instruction *instruction)
{
	const bool sync = strstr(instruction->text, "sync.");
	char *at = instruction->text;

	while ((at = strchr(at, '$'))) {
		unsigned long token = isdigit((unsigned char)at[1]) ? strtoul(at + 1, &at, 10) :
								      TOKENS;

		if (token >= TOKENS)
			at++;
		else if (*at == '.' || sync)
			instruction->awaits |= 1u << token;
		else
			instruction->sets |= 1u << token;
	}
}

/* Of "// wr:4+0, rd:2; load.ugm.d32.a64", the last part says what a send does. */
static void trim_comment(char *text)
{
	char *comment = strstr(text, "//");
	const char *message = comment ? strchr(comment, ';') : NULL;

	if (message)
		memmove(comment + strlen("//"), message + 1, strlen(message));
	else if (comment)
		*comment = '\0';
}

static void add_line(struct vector *code, char *line)
{
	struct instruction instruction = {};
	char *text, *to, *from;

	if (strncmp(line, OFFSET_PREFIX, strlen(OFFSET_PREFIX)) != 0)
		return;
	instruction.offset = strtoull(line + strlen(OFFSET_PREFIX), &text, 16);
	text = strstr(text, "*/");
	if (!text)
		return;
	text += 2 + strspn(text + 2, " \t");
	*strchrnul(text, '\n') = '\0';
	trim_comment(text);

	/* iga64 pads its columns for a very wide screen. */
	for (from = text, to = text; *from; from++)
		if (*from != ' ' || (from[1] && from[1] != ' '))
			*to++ = *from;
	*to = '\0';
	instruction.text = xstrdup(text);
	find_tokens(&instruction);
	xalloc_check(vector_push(code, &instruction));
}

static const char *platform_of(uint32_t version)
{
	if (version >= 3500)
		return "-p=xe3p";
	if (version >= 3000)
		return "-p=xe3";
	return version && version < 2000 ? "-p=xehpc" : "-p=xe2";
}

/* Returns 0, a positive errno, or -1 if iga64 failed. */
static int run_iga(const struct gputap_kernel *kernel, int input, int output)
{
	char *platform = (char *)platform_of(kernel->graphics_version);
	char *const arguments[] = { "iga64", "-d", platform, "-Xprint-pc", "/dev/stdin", NULL };
	posix_spawn_file_actions_t actions;
	int error, status = -1;
	pid_t pid;

	if (input < 0 || output < 0 || write(input, kernel->code, kernel->bytes) < 0)
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	error = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return error;
	waitpid(pid, &status, 0);
	return status ? -1 : 0;
}

void disassemble(struct vector *code, const struct gputap_kernel *kernel)
{
	int input = memfd_create("code", MFD_CLOEXEC), output = memfd_create("text", MFD_CLOEXEC);
	int error = run_iga(kernel, input, output);
	FILE *file = error ? NULL : xalloc(fdopen(output, "r"));
	char *line = NULL;
	size_t capacity = 0;

	close(input);
	if (!file) {
		close(output);
		if (error == ENOENT)
			print_notice(
				"install iga64 (package libigc2-tools) to see the instructions");
		else
			print_warning("iga64 cannot read this kernel: %s",
				      error > 0 ? strerror(error) :
						  "it may be too old for the GPU");
		return;
	}
	rewind(file);
	while (getline(&line, &capacity, file) >= 0)
		add_line(code, line);
	free(line);
	fclose(file);
}

const struct instruction *find_setter(const struct vector *code, size_t index, unsigned int token)
{
	const size_t count = vector_count(code);
	size_t back;

	for (back = 1; back <= count; back++) {
		const struct instruction *each = vector_at(code, (index + count - back) % count);

		if (each->sets & 1u << token)
			return each;
	}
	return NULL;
}

void disassembly_free(struct vector *code)
{
	struct instruction *instruction;

	vector_for_each(instruction, code)
		free(instruction->text);
	vector_free(code);
}
