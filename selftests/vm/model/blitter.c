// SPDX-License-Identifier: MIT
/*
 * The copies and fills of the copy engines. xe clears VRAM with them, and moves buffers into and out
 * of it. An integrated GPU works without them.
 */
#include <string.h>

#include "model.h"

#define OPCODE(header) ((header) >> 22)
#define MEM_COPY (2 << 7 | 0x5a)
#define MEM_SET (2 << 7 | 0x5b)
#define IS_MATRIX BIT(17)
#define COPIES_BLOCKS BIT(19)
#define BLOCK_BYTES 256

/* The words of the commands. Each size is stored less one. */
enum {
	WIDTH = 1,
	HEIGHT = 2,
	COPY_FROM_PITCH = 3,
	COPY_TO_PITCH = 4,
	COPY_FROM = 5,
	COPY_TO = 7,
	SET_PITCH = 3,
	SET_TO = 4,
	SET_VALUE = 6, /* in the top byte */
};

static uint64_t row_bytes(const uint32_t *command)
{
	return (command[WIDTH] + 1ULL) * (command[0] & COPIES_BLOCKS ? BLOCK_BYTES : 1);
}

static uint32_t count_rows(const uint32_t *command)
{
	return command[0] & IS_MATRIX ? command[HEIGHT] + 1 : 1;
}

static uint64_t row_address(const uint32_t *command, int address, int pitch, uint32_t row)
{
	return address_at(command + address) + row * (command[pitch] + 1ULL);
}

static void copy_row(uint64_t space, const uint32_t *command, uint32_t row)
{
	const uint64_t from = row_address(command, COPY_FROM, COPY_FROM_PITCH, row);
	const uint64_t to = row_address(command, COPY_TO, COPY_TO_PITCH, row);
	const uint64_t bytes = row_bytes(command);
	uint64_t done, part;
	const void *data;

	for (done = 0; done < bytes; done += part) {
		part = bytes_in_page(from + done, bytes - done);
		data = memory_translate(space, from + done);
		if (data)
			memory_write(space, to + done, data, part);
	}
}

static void set_row(uint64_t space, const uint32_t *command, uint32_t row)
{
	const uint64_t to = row_address(command, SET_TO, SET_PITCH, row);
	const uint64_t bytes = row_bytes(command);
	uint64_t done, part;
	void *data;

	for (done = 0; done < bytes; done += part) {
		part = bytes_in_page(to + done, bytes - done);
		data = memory_translate(space, to + done);
		if (data)
			memset(data, (int)(command[SET_VALUE] >> 24), part);
	}
}

bool is_blit(uint32_t header)
{
	return OPCODE(header) == MEM_COPY || OPCODE(header) == MEM_SET;
}

void blit(uint64_t space, const uint32_t *command)
{
	uint32_t row;

	for (row = 0; row < count_rows(command); row++) {
		if (OPCODE(command[0]) == MEM_COPY)
			copy_row(space, command, row);
		else
			set_row(space, command, row);
	}
}
