/* SPDX-License-Identifier: MIT */
/* What the libFuzzer targets share. */
#ifndef SELFTESTS_FUZZ_FUZZ_H
#define SELFTESTS_FUZZ_FUZZ_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned int seed);

#define require(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: not so: %s; last error: %s\n", __FILE__, __LINE__, \
				#condition, gputap_last_error());                                  \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

struct memory_file {
	int fd;
	char path[32];
};

/* The file holds @data, and stands at its start. Close its fd. */
struct memory_file memory_file(const void *data, size_t bytes);
/* A copy that ends with a NUL, to free(). */
char *as_text(const uint8_t *data, size_t bytes);

/* Whether a call succeeded. If not, it must have left a message since forget_error(). */
bool succeeded(int result);
void forget_error(void);
/* Read all of a text, so that the sanitizer sees it. NULL is allowed. */
void touch(const char *text);

void use_kernel(const struct gputap_kernel *kernel, uint64_t offset);
void use_group(struct gputap_group *group, const struct gputap_oa_deltas *deltas);
/* Import the input. If that succeeds, the capture must open and hold as many records. */
void check_import(struct gputap_import_opts *opts, const uint8_t *data, size_t bytes);

#endif
