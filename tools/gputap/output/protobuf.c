// SPDX-License-Identifier: MIT
#include <endian.h>
#include <string.h>

#include "output/protobuf.h"
#include "util/alloc.h"
#include "util/text.h"

enum {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES
};

static void put_bytes(struct message *message, const void *data, size_t bytes)
{
	const unsigned char *byte = data;

	while (bytes--) {
		message->data = cli_grow(message->data, message->bytes, 1);
		message->data[message->bytes++] = *byte++;
	}
}

static void put_varint(struct message *message, uint64_t value)
{
	do {
		put_bytes(message, &(unsigned char){ (value & 0x7f) | (value > 0x7f) << 7 }, 1);
	} while (value >>= 7);
}

void put_number(struct message *message, unsigned int field, uint64_t value)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, value);
}

void put_real(struct message *message, unsigned int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	put_varint(message, field << 3 | WIRE_FIXED64);
	put_bytes(message, &(uint64_t){ htole64(bits) }, sizeof(bits));
}

void put_message(struct message *message, unsigned int field, struct message *inner)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, inner->bytes);
	put_bytes(message, inner->data, inner->bytes);
	free(inner->data);
	*inner = (struct message){};
}

void put_text(struct message *message, unsigned int field, const char *text)
{
	char *safe = text_escape(text);

	put_message(message, field, &(struct message){ (unsigned char *)safe, strlen(safe) });
}
