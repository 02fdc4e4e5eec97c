// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control.h"

#define FOLDER "/sys/kernel/debug/" STANDIN_DEBUGFS
#define PATH_BYTES 96
#define NUMBER_BYTES 24

struct path {
	char text[PATH_BYTES];
};

static struct path tile_file(unsigned int tile, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), FOLDER "/tile%u/%s", tile, name);
	return path;
}

static struct path call_file(unsigned int tile, enum standin_call call, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), FOLDER "/tile%u/calls/%s/%s", tile,
		 standin_call_name(call), name);
	return path;
}

static int open_file(const struct path *path, int flags)
{
	int fd = open(path->text, flags | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT ? -ENODEV : -errno;
	return fd;
}

static int put(struct path path, uint32_t value)
{
	int fd = open_file(&path, O_WRONLY), ret;
	char text[NUMBER_BYTES];

	if (fd < 0)
		return fd;
	snprintf(text, sizeof(text), "%" PRIu32, value);
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static int get(struct path path, uint64_t *value)
{
	int fd = open_file(&path, O_RDONLY), ret;
	char text[NUMBER_BYTES] = "";

	*value = 0;
	if (fd < 0)
		return fd;
	ret = read(fd, text, sizeof(text) - 1) < 0 ? -errno : 0;
	close(fd);
	*value = strtoull(text, NULL, 10);
	return ret;
}

static int get_flag(struct path path, bool *flag)
{
	uint64_t value;
	int ret = get(path, &value);

	*flag = value;
	return ret;
}

int standin_reset(void)
{
	return put((struct path){ FOLDER "/reset" }, 1);
}

int standin_set_rate(unsigned int tile, uint32_t records_per_s)
{
	return put(tile_file(tile, "rate"), records_per_s);
}

int standin_burst(unsigned int tile, uint32_t records_per_xecore)
{
	return put(tile_file(tile, "burst"), records_per_xecore);
}

int standin_force_overflow(unsigned int tile)
{
	return put(tile_file(tile, "overflow"), 1);
}

int standin_get_produced(unsigned int tile, uint64_t *records)
{
	return get(tile_file(tile, "produced"), records);
}

int standin_get_dropped(unsigned int tile, uint64_t *records)
{
	return get(tile_file(tile, "dropped"), records);
}

int standin_get_unread(unsigned int tile, uint64_t *records)
{
	return get(tile_file(tile, "unread"), records);
}

int standin_get_open(unsigned int tile, bool *open)
{
	return get_flag(tile_file(tile, "open"), open);
}

int standin_get_enabled(unsigned int tile, bool *enabled)
{
	return get_flag(tile_file(tile, "enabled"), enabled);
}

int standin_get_period(unsigned int tile, uint32_t *cycles)
{
	uint64_t value;
	int ret = get(tile_file(tile, "period"), &value);

	*cycles = value;
	return ret;
}

int standin_fail(unsigned int tile, enum standin_call call, uint32_t nth, int error)
{
	/* In this order, so that a call in between does not meet half of each fault. */
	int ret = put(call_file(tile, call, "errno"), 0);

	if (!ret)
		ret = put(call_file(tile, call, "nth"), nth);
	return ret ?: put(call_file(tile, call, "errno"), error);
}

int standin_get_calls(unsigned int tile, enum standin_call call, uint64_t *calls)
{
	return get(call_file(tile, call, "count"), calls);
}

int standin_set_blocking(unsigned int tile, bool blocking)
{
	return put(tile_file(tile, "blocking"), blocking);
}

int standin_get_render_node(char path[MODEL_NAME_BYTES])
{
	glob_t nodes;

	if (glob("/sys/bus/pci/devices/" STANDIN_ADDRESS "/drm/renderD*", 0, NULL, &nodes))
		return -ENOENT;
	snprintf(path, MODEL_NAME_BYTES, "/dev/dri/%s", basename(nodes.gl_pathv[0]));
	globfree(&nodes);
	return 0;
}
