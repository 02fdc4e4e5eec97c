// SPDX-License-Identifier: MIT
#include <drm/xe_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "guest.h"
#include "stall_stream.h"

const enum model_count record_order[MODEL_COUNTS] = {
	MODEL_TDR,  MODEL_OTHER, MODEL_CONTROL, MODEL_PIPE,	  MODEL_SEND,
	MODEL_DIST, MODEL_SBID,	 MODEL_SYNC,	MODEL_INST_FETCH, MODEL_ACTIVE,
};

static uint32_t field(const struct model_record *record, unsigned int first, unsigned int bits)
{
	uint32_t value = 0;

	while (bits--)
		value = value << 1 | (record->sample[(first + bits) / 8] >> (first + bits) % 8 & 1);
	return value;
}

bool carries(const struct model_record *record, const struct model_entry *entry)
{
	unsigned int i;

	for (i = 0; i < MODEL_COUNTS; i++)
		if (field(record, 29 + 8 * i, 8) != entry->counts[record_order[i]])
			return false;
	return field(record, 0, 29) == entry->ip;
}

int open_stream(unsigned int gpu)
{
	struct drm_xe_ext_set_property period = {
		.base.name = DRM_XE_EU_STALL_EXTENSION_SET_PROPERTY,
		.property = DRM_XE_EU_STALL_PROP_SAMPLE_RATE,
		.value = PERIOD_CYCLES,
	};
	struct drm_xe_ext_set_property gt = {
		.base.next_extension = (uintptr_t)&period,
		.base.name = DRM_XE_EU_STALL_EXTENSION_SET_PROPERTY,
		.property = DRM_XE_EU_STALL_PROP_GT_ID,
	};
	struct drm_xe_observation_param param = {
		.observation_type = DRM_XE_OBSERVATION_TYPE_EU_STALL,
		.observation_op = DRM_XE_OBSERVATION_OP_STREAM_OPEN,
		.param = (uintptr_t)&gt,
	};
	char node[MODEL_NAME_BYTES];
	int device, stream;

	if (model_get_render_node(gpu, node))
		return -1;
	device = open(node, O_RDWR);
	if (device < 0)
		return -1;
	stream = ioctl(device, DRM_IOCTL_XE_OBSERVATION, &param);
	close(device);
	if (stream < 0 || fcntl(stream, F_SETFL, O_NONBLOCK) ||
	    ioctl(stream, DRM_XE_OBSERVATION_IOCTL_ENABLE, 0))
		return -1;
	return stream;
}

ssize_t read_records(int stream, struct model_record records[RING_RECORDS])
{
	struct pollfd ready = { .fd = stream, .events = POLLIN };
	ssize_t bytes;

	if (poll(&ready, 1, WAIT_MS) != 1)
		return -ETIMEDOUT;
	bytes = read(stream, records, RING_RECORDS * sizeof(*records));
	return bytes < 0 ? -errno : bytes / MODEL_RECORD_BYTES;
}
