// SPDX-License-Identifier: MIT
/* Reads the files in a GPU's PCI folder in sysfs. */
#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/driver.h"

/* Finds the first file that matches a glob @pattern, so callers need no card or GT number. */
static bool find_file(const struct gpu *gpu, const char *pattern, char path[PATH_MAX])
{
	glob_t matches;
	bool found;

	snprintf(path, PATH_MAX, PCI_DEVICES "/%s/%s", gpu->address.text, pattern);
	found = !glob(path, 0, NULL, &matches);
	if (found)
		snprintf(path, PATH_MAX, "%s", matches.gl_pathv[0]);
	globfree(&matches);
	return found;
}

bool gpu_sysfs_exists(const struct gpu *gpu, const char *pattern)
{
	char path[PATH_MAX];

	return find_file(gpu, pattern, path);
}

uint64_t sysfs_read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	uint64_t number = 0;
	char text[32];

	if (!file)
		return 0;
	if (fgets(text, sizeof(text), file))
		number = strtoull(text, NULL, 0);
	fclose(file);
	return number;
}

uint64_t gpu_sysfs_number(const struct gpu *gpu, const char *pattern)
{
	char path[PATH_MAX];

	return find_file(gpu, pattern, path) ? sysfs_read_number(path) : 0;
}

int gpu_sysfs_card(const struct gpu *gpu)
{
	char path[PATH_MAX];

	if (!find_file(gpu, "drm/card[0-9]*", path))
		return -1;
	return (int)strtol(basename(path) + strlen("card"), NULL, 10);
}

void gpu_sysfs_driver(struct gpu *gpu)
{
	char path[PATH_MAX], target[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), PCI_DEVICES "/%s/driver", gpu->address.text);
	length = readlink(path, target, sizeof(target) - 1);
	target[length > 0 ? length : 0] = '\0';
	snprintf(gpu->driver, sizeof(gpu->driver), "%.*s", GPU_NAME_BYTES - 1, basename(target));
}

/* Call @fn with the address of each PCI device, until it returns non-zero. */
int gpu_sysfs_for_each(int (*fn)(const char *address, void *context), void *context)
{
	DIR *folder = opendir(PCI_DEVICES);
	const struct dirent *entry;
	int err = 0;

	if (!folder)
		return 0;
	while (!err && (entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			err = fn(entry->d_name, context);
	closedir(folder);
	return err;
}
