// SPDX-License-Identifier: MIT
/* Loads OA metric sets into the driver. A loaded set outlives the process that loaded it. */
#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/driver.h"

/* The size of a media unit's block of registers. */
#define MEDIA_UNIT_BYTES 0x800

const char *format_uuid(const uint8_t uuid[16], char text[OA_UUID_TEXT_BYTES])
{
	char *at = text;
	int i;

	for (i = 0; i < 16; i++)
		at += sprintf(at, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
	return text;
}

bool parse_uuid(const char *text, uint8_t uuid[16])
{
	char formatted[OA_UUID_TEXT_BYTES];
	const char *at = text;
	int i;

	for (i = 0; i < 16; i++, at += 2) {
		char pair[3] = {};

		at += *at == '-';
		if (!isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
			return false;
		uuid[i] = strtoul(memcpy(pair, at, 2), NULL, 16);
	}
	return !strcasecmp(format_uuid(uuid, formatted), text);
}

enum oa_unit_kind oa_register_unit(uint32_t address)
{
	static const uint32_t bases[] = {
		[OA_UNIT_MEDIA_GT] = 0x393000,
		[OA_UNIT_MEDIA_SLICE_0] = 0x394000,
		[OA_UNIT_MEDIA_SLICE_1] = 0x394800,
	};
	enum oa_unit_kind kind;

	for (kind = OA_UNIT_MEDIA_GT; kind < OA_UNIT_KINDS; kind++)
		if (address >= bases[kind] && address < bases[kind] + MEDIA_UNIT_BYTES)
			return kind;
	return OA_UNIT_MAIN;
}

bool gpu_config_uuid(const struct gpu *gpu, uint64_t id, char text[OA_UUID_TEXT_BYTES])
{
	char pattern[PATH_MAX];
	bool found = false;
	glob_t files;
	size_t i;

	snprintf(pattern, sizeof(pattern), PCI_DEVICES "/%s/drm/card*/metrics/*/id",
		 gpu->address.text);
	if (!id || glob(pattern, GLOB_NOSORT, NULL, &files))
		return false;
	for (i = 0; i < files.gl_pathc && !found; i++) {
		char *path = files.gl_pathv[i];

		found = sysfs_read_number(path) == id;
		path[strlen(path) - strlen("/id")] = '\0';
		snprintf(text, OA_UUID_TEXT_BYTES, "%s", basename(path));
	}
	globfree(&files);
	return found;
}

/* The id of a set that is loaded already, or 0. */
static int find_config(const struct gpu *gpu, const struct oa_config *config)
{
	char pattern[GPU_NAME_BYTES + OA_UUID_TEXT_BYTES];

	snprintf(pattern, sizeof(pattern), "drm/card*/metrics/%s/id", config->uuid);
	return (int)gpu_sysfs_number(gpu, pattern);
}

/* Other programs share a published set by its UUID, and may load it at the same moment. */
static int load_published(const struct gpu *gpu, const struct oa_config *config)
{
	int id = find_config(gpu, config);

	if (id)
		return id;
	id = gpu->ops->add_config(gpu, config);
	if (id != -EADDRINUSE)
		return id;
	id = find_config(gpu, config);
	return id ? id : -EADDRINUSE;
}

/* Load it under a random UUID, so that no other program starts to use it before it is removed. */
static int load_temporary(const struct gpu *gpu, const struct oa_config *config)
{
	struct oa_config own = *config;
	uint8_t uuid[16];

	random_bytes(uuid, sizeof(uuid));
	format_uuid(uuid, own.uuid);
	return gpu->ops->add_config(gpu, &own);
}

int gpu_config_get(const struct gpu *gpu, const struct oa_config *config)
{
	int id = config->temporary ? load_temporary(gpu, config) : load_published(gpu, config);

	if (id == -EACCES)
		return gpu_fail_paranoid(gpu);
	if (id == -EINVAL)
		return gputap_fail(
			id,
			"%s: the %s driver refuses the registers of this metric set; it has none, or one that the driver does not allow on this GPU",
			gpu->address.text, gpu->driver);
	return id < 0 ? gpu_fail_call(gpu, id, "load a metric set") : id;
}

void gpu_config_put(const struct gpu *gpu, const struct oa_config *config, uint64_t id)
{
	if (config->temporary)
		gpu->ops->remove_config(gpu, id);
}

int gpu_config_switch(const struct gpu *gpu, int stream, const struct oa_config *config)
{
	int id = gpu_config_get(gpu, config), err;

	if (id < 0)
		return id;
	err = gpu->ops->switch_config(stream, id);
	gpu_config_put(gpu, config, id);
	return err ? gpu_fail_call(gpu, err, "change the metric set") : 0;
}

int gpu_config_from_registers(const struct gpu *gpu, const struct gputap_register *registers,
			      uint32_t count, struct oa_config *config)
{
	struct oa_register *at = calloc(count, sizeof(*at));
	uint32_t kind, i;

	if (!at)
		return gputap_fail_memory();

	*config = (struct oa_config){ .temporary = true, .registers = at };
	for (kind = 0; kind < OA_REGISTER_KINDS; kind++) {
		for (i = 0; i < count; i++) {
			const struct gputap_register *each = &registers[i];

			if (kind != (gpu->ops->register_kind ?
					     gpu->ops->register_kind(each->offset) :
					     OA_REGISTERS_MUX))
				continue;
			*at++ = (struct oa_register){ each->offset, each->value };
			config->counts[kind]++;
		}
	}
	return 0;
}
