/* SPDX-License-Identifier: MIT */
/* The bytes of a capture, as Documentation/capture-format.md describes them. */
#ifndef GPUTAP_CAPTURE_FORMAT_H
#define GPUTAP_CAPTURE_FORMAT_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#define CAPTURE_MAGIC "\x89GPUTAP\n"
#define CAPTURE_VERSION 2
#define OLDEST_CAPTURE_VERSION 1
#define CHUNK_SYNC "\xf7GTC"

#define CHUNK_MAX_FIELD_BYTES (1u << 16)
/* The limit of a payload, both compressed ("stored") and uncompressed ("plain"). */
#define CHUNK_MAX_BYTES (1u << 30)
/* A raw batch that is larger than this is split into several chunks. */
#define CHUNK_RAW_BYTES (1u << 20)
#define CHUNK_MAX_LAUNCHES (1u << 16)
#define DEFINITIONS_MAX_BYTES (1u << 24)

#define BINARY_ID_BYTES 16
#define ID_BYTES 16 /* of a boot, a process or a counter of launches */
#define HOST_BYTES 256
#define CAUSE_BYTES 640
#define DAMAGE_BYTES 256
#define NAME_BYTES 256
#define UNIT_BYTES 64
#define RELEASE_BYTES 32
#define COMMAND_LINE_MAX_BYTES 65535
#define LAST_CONVERSION GPUTAP_CONVERT_MEAN

/* All integers below are little-endian, and all texts are padded with zeros. */

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t flags;
	uint64_t id;
	uint64_t checksum;
};

/* Parts follow the file header, in place of chunks. */
#define FILE_MERGED (1u << 0)

/* After this come the bytes of a capture that is not merged. */
struct part_header {
	uint64_t id; /* as in the file header */
	uint64_t bytes;
	uint64_t is_last;
	char name[NAME_BYTES];
	uint64_t checksum;
};

enum chunk_kind {
	CHUNK_END = 1,
	CHUNK_INFO = 2,
	CHUNK_STREAM = 3,
	CHUNK_STALL_SUMS = 4,
	CHUNK_STALL_RECORDS = 5,
	CHUNK_GAP = 6,
	CHUNK_OA_DELTAS = 7,
	CHUNK_OA_REPORTS = 8,
	CHUNK_READINGS = 9,
	CHUNK_BINARY = 10,
	CHUNK_EVENT = 11, /* only in format 1 */
	CHUNK_EVENTS = 12,
	CHUNK_LAUNCHES = 13,
};

/* A reader that does not know the kind must refuse the file. */
#define CHUNK_ESSENTIAL (1u << 0)

/* After this come the kind's fields, uncompressed, and then its payload as one zstd frame. */
struct chunk_header {
	char sync[4];
	uint16_t kind;
	uint16_t flags;
	uint64_t id; /* the capture's, so that chunks stay readable if the file header is damaged */
	uint64_t sequence;
	uint32_t field_bytes;
	uint32_t stored_bytes;
	uint32_t plain_bytes;
	uint32_t reserved;
	uint64_t body_checksum;
	uint64_t checksum;
};

/* Absent if both are empty. */
struct end_fields {
	char damage[DAMAGE_BYTES]; /* what was wrong with the input of an import */
	uint64_t stop_ns; /* when the recording ended, on CLOCK_MONOTONIC */
};

/* The payload is the command line. */
struct info_fields {
	uint64_t flags;
	uint64_t slice_ns;
	uint64_t monotonic_ns;
	uint64_t realtime_ns;
	/* Format 1 lacks the rest. */
	uint8_t boot_id[16];
	char release[RELEASE_BYTES];
	char host[HOST_BYTES];
};

struct stream_fields {
	uint8_t uuid[16];
	char device[16];
	uint32_t pci_id;
	uint32_t tile;
	uint32_t unit;
	uint32_t layout;
	uint32_t record_bytes;
	uint32_t mode;
	uint64_t period_cycles;
	uint64_t clock_hz;
	char host[HOST_BYTES];
	uint8_t metric_set[16];
};

struct slice_fields {
	uint8_t uuid[16];
	uint32_t layout; /* repeated, in case the chunk that describes the stream is lost */
	uint32_t columns; /* how many counts each row of stall sums has, or how many OA deltas */
	uint64_t position;
	uint64_t records;
	uint64_t lost_records;
	uint64_t overflows;
	uint64_t overflow_total;
	uint64_t from_ns;
	uint64_t to_ns;
	/* Only OA slices have the rest. */
	uint64_t lost_buffers;
	uint64_t lost_buffer_total;
	uint64_t pairs;
	uint64_t first_report_ns;
	uint64_t last_report_ns;
};

struct gap_fields {
	uint64_t from_ns;
	uint64_t to_ns;
	char device[16];
	char host[HOST_BYTES];
	char cause[CAUSE_BYTES];
};

/* The payload is a series of entries. */
struct readings_fields {
	uint32_t entry_bytes; /* a later release may append fields to an entry */
	uint32_t reserved;
	char host[HOST_BYTES];
};

/* Each entry names its counter, so it needs no other chunk. Compression removes the repetition. */
struct reading_entry {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t value;
	uint64_t base;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t scale; /* the bits of a double */
	uint32_t conversion;
	uint32_t reserved;
	char device[16];
	char unit[UNIT_BYTES];
	char name[NAME_BYTES];
};

/* Of CHUNK_EVENT, whose payload is its text. */
struct event_fields {
	uint32_t kind;
	uint32_t process;
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t number;
	uint8_t binary[BINARY_ID_BYTES];
	char device[16];
	char host[HOST_BYTES];
	uint64_t heap_base;
	uint64_t address;
	uint64_t bytes;
};

/*
 * The payload of CHUNK_EVENTS is a series of entries. Each has a count and that many numbers, and
 * then a count and that many strings. A string is its length, its bytes and a zero byte.
 */
enum event_number {
	EVENT_KIND,
	EVENT_PROCESS,
	EVENT_FROM, /* less that of the entry before, modulo 2^64 */
	EVENT_DURATION,
	EVENT_NUMBER,
	EVENT_MODULE,
	EVENT_TOTAL,
	EVENT_HEAP_BASE,
	EVENT_ADDRESS,
	EVENT_BYTES,
	EVENT_TILE_MASK,
	EVENT_ITEMS,
	EVENT_GROUP_ITEMS = EVENT_ITEMS + 3,
	EVENT_STACK = EVENT_GROUP_ITEMS + 3,
	EVENT_LINE,
	EVENT_NUMBERS
};

enum event_string {
	EVENT_DEVICE,
	EVENT_TEXT,
	EVENT_ID,
	EVENT_PHASE,
	EVENT_BINARY,
	EVENT_FILE,
	EVENT_STRINGS
};

/* The payload has the first column of all launches, then the second, and so on. */
struct launches_fields {
	uint32_t count;
};

enum launch_column {
	LAUNCH_TASK,
	LAUNCH_QUEUE,
	LAUNCH_STACK,
	LAUNCH_FROM, /* less the end of the launch before, as zigzag() gives it */
	LAUNCH_DURATION,
	LAUNCH_COLUMNS
};

_Static_assert(sizeof(struct event_fields) == 344, "event fields");
_Static_assert(sizeof(struct file_header) == 32, "file header");
_Static_assert(sizeof(struct chunk_header) == 56, "chunk header");
_Static_assert(sizeof(struct info_fields) == 336, "info fields");
_Static_assert(sizeof(struct stream_fields) == 344, "stream fields");
_Static_assert(sizeof(struct slice_fields) == 120, "slice fields");
_Static_assert(sizeof(struct gap_fields) == 928, "gap fields");
_Static_assert(sizeof(struct readings_fields) == 264, "readings fields");
_Static_assert(sizeof(struct reading_entry) == 400, "reading entry");

/* These take and give values in the file's byte order. */
static inline uint64_t capture_checksum(const void *data, size_t bytes, uint64_t id)
{
	return htole64(XXH3_64bits_withSeed(data, bytes, le64toh(id)));
}

static inline void hash_binary(const void *data, size_t bytes, uint8_t id[BINARY_ID_BYTES])
{
	XXH128_canonicalFromHash((XXH128_canonical_t *)id, XXH3_128bits(data, bytes));
}

#define header_checksum(header) \
	capture_checksum(header, sizeof(*(header)) - sizeof((header)->checksum), (header)->id)

#endif /* GPUTAP_CAPTURE_FORMAT_H */
