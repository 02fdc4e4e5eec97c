// SPDX-License-Identifier: MIT
/* Parses amdgpu's gpu_metrics file: versions 1.4 to 1.8 have fixed layouts, and 1.9 has tags. */
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/gpu-metrics.h"

#define FIRST_XGMI_CONTENT 4
#define TAGGED_CONTENT 9
#define LAST_APU_FORMAT 3
#define FIXED_LINKS 8

struct header {
	uint16_t bytes;
	uint8_t format;
	uint8_t content;
};

/* The size, and then offsets, of versions 1.4 to 1.8. */
static const struct layout {
	uint16_t bytes, driver_time, read, write, firmware_time;
} layouts[TAGGED_CONTENT - FIRST_XGMI_CONTENT] = {
	{ 288, 32, 104, 168, 232 },  { 360, 96, 176, 240, 304 },  { 1664, 24, 128, 192, 256 },
	{ 2208, 32, 136, 200, 288 }, { 3872, 32, 136, 200, 288 },
};

/* Version 1.9 is a count, and then that many tags, each followed by its values with no padding. */
#define TAG_VALUES(tag) ((tag) % 1024)
#define TAG_ID(tag) ((tag) >> 10 & 0x3ff)
#define TAG_TYPE(tag) ((tag) >> 20 & 0xf)
#define TAG_UNIT(tag) ((tag) >> 24 & 0xff)

enum {
	ID_DRIVER_TIME = 8,
	ID_XGMI_READ = 29,
	ID_XGMI_WRITE = 30,
	ID_FIRMWARE_TIME = 32
};
enum {
	TYPE_U64 = 6,
	TYPE_COUNT = 8
};
enum {
	UNIT_NS = 4,
	UNIT_10NS = 5,
	UNIT_KILOBYTES = 9
};

static int parse_fixed(const unsigned char *data, const struct header *header, const char *path,
		       struct gpu_metrics *metrics)
{
	const struct layout *layout = &layouts[header->content - FIRST_XGMI_CONTENT];

	if (header->bytes != layout->bytes)
		return gputap_fail(-EINVAL, "%s claims %u bytes, but version 1.%u has %u", path,
				   header->bytes, header->content, layout->bytes);

	memcpy(&metrics->driver_ns, data + layout->driver_time, sizeof(uint64_t));
	memcpy(&metrics->firmware_10ns, data + layout->firmware_time, sizeof(uint64_t));
	memcpy(metrics->kilobytes[XGMI_READ], data + layout->read, FIXED_LINKS * sizeof(uint64_t));
	memcpy(metrics->kilobytes[XGMI_WRITE], data + layout->write,
	       FIXED_LINKS * sizeof(uint64_t));
	metrics->links[XGMI_READ] = FIXED_LINKS;
	metrics->links[XGMI_WRITE] = FIXED_LINKS;
	return 0;
}

static int copy_values(uint64_t tag, const void *values, unsigned int unit, unsigned int capacity,
		       uint64_t *into)
{
	if (TAG_TYPE(tag) != TYPE_U64 || TAG_UNIT(tag) != unit || TAG_VALUES(tag) > capacity)
		return -EINVAL;
	memcpy(into, values, TAG_VALUES(tag) * sizeof(*into));
	return 0;
}

static int parse_attribute(uint64_t tag, const void *values, struct gpu_metrics *metrics)
{
	enum xgmi_direction direction = TAG_ID(tag) == ID_XGMI_READ ? XGMI_READ : XGMI_WRITE;

	switch (TAG_ID(tag)) {
	case ID_DRIVER_TIME:
		return copy_values(tag, values, UNIT_NS, 1, &metrics->driver_ns);
	case ID_FIRMWARE_TIME:
		return copy_values(tag, values, UNIT_10NS, 1, &metrics->firmware_10ns);
	case ID_XGMI_READ:
	case ID_XGMI_WRITE:
		metrics->links[direction] = TAG_VALUES(tag);
		return copy_values(tag, values, UNIT_KILOBYTES, GPU_METRICS_MAX_LINKS,
				   metrics->kilobytes[direction]);
	default:
		return 0;
	}
}

static int parse_tagged(const unsigned char *data, size_t bytes, const char *path,
			struct gpu_metrics *metrics)
{
	size_t at = sizeof(struct header) + sizeof(uint32_t), length;
	uint32_t count, i;
	uint64_t tag;

	if (bytes < at)
		return gputap_fail(-EINVAL, "%s is cut before its count of attributes", path);
	memcpy(&count, data + sizeof(struct header), sizeof(count));

	for (i = 0; i < count && bytes - at >= sizeof(tag); i++, at += length) {
		memcpy(&tag, data + at, sizeof(tag));
		at += sizeof(tag);
		/* The types are pairs of an unsigned and a signed one, of 1, 2, 4 and 8 bytes. */
		length = TAG_VALUES(tag) << TAG_TYPE(tag) / 2;
		if (TAG_TYPE(tag) < TYPE_COUNT && length > bytes - at)
			break;
		if (TAG_TYPE(tag) >= TYPE_COUNT || parse_attribute(tag, data + at, metrics))
			return gputap_fail(-EINVAL, "%s has an attribute of unknown form, %#llx",
					   path, (unsigned long long)tag);
	}
	if (i < count)
		return gputap_fail(-EINVAL, "%s is cut after %u of its %u attributes", path, i,
				   count);
	return 0;
}

int gpu_metrics_parse(const void *data, size_t bytes, const char *path, struct gpu_metrics *metrics)
{
	struct header header;

	if (bytes < sizeof(header))
		return gputap_fail(-EINVAL, "%s is cut: it has only %zu bytes", path, bytes);
	memcpy(&header, data, sizeof(header));

	if (!header.format || header.format > LAST_APU_FORMAT ||
	    (header.format == 1 && header.content > TAGGED_CONTENT))
		return gputap_fail(-EINVAL,
				   "%s has the unknown version %u.%u; gputap reads 1.4 to 1.9",
				   path, header.format, header.content);
	if (header.format != 1 || header.content < FIRST_XGMI_CONTENT)
		return gputap_fail(-EOPNOTSUPP, "%s is of version %u.%u, which has no xGMI fields",
				   path, header.format, header.content);
	if (bytes < header.bytes)
		return gputap_fail(-EINVAL, "%s is cut: it has %zu of its %u bytes", path, bytes,
				   header.bytes);

	memset(metrics, 0xff, sizeof(*metrics));
	memset(metrics->links, 0, sizeof(metrics->links));
	if (header.content == TAGGED_CONTENT)
		return parse_tagged(data, header.bytes, path, metrics);
	return parse_fixed(data, &header, path, metrics);
}
