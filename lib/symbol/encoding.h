/* SPDX-License-Identifier: MIT */
/* What can be told of an instruction with no disassembler, as all GPUs from Xe on encode it. */
#ifndef GPUTAP_SYMBOL_ENCODING_H
#define GPUTAP_SYMBOL_ENCODING_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* Fields of an instruction's first 64-bit word. A compacted instruction has no second one. */
#define FIRST_OPCODE 0x7fULL
#define FIRST_COMPACTED (1ULL << 29)

#define OPCODES 128
#define INSTRUCTION_BYTES 16

static inline uint64_t read_word(const char *code)
{
	uint64_t word;

	memcpy(&word, code, sizeof(word));
	return le64toh(word);
}

static inline unsigned int instruction_bytes(uint64_t first)
{
	return first & FIRST_COMPACTED ? INSTRUCTION_BYTES / 2 : INSTRUCTION_BYTES;
}

#endif /* GPUTAP_SYMBOL_ENCODING_H */
