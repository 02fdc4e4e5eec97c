// SPDX-License-Identifier: MIT
/* Keeps the list of one GPU's open files, and reads each client through one of them. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/clients/clients.h"

#define GPU_NODES_FORMAT "/sys/bus/pci/devices/%s/drm"
#define DEBUGFS_LIST_FORMAT "/sys/kernel/debug/dri/%s/clients"
/* After a heading, each line of that file has a command in so many columns, and then a PID. */
#define DEBUGFS_COMMAND_COLUMNS 20

/* From sysfs, since a container may lack the node itself. */
static bool read_node_number(const char *folder, const char *name, dev_t *number)
{
	char path[PATH_MAX], text[32] = "", *colon;
	unsigned long major_number;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/dev", folder, name);
	file = fopen(path, "re");
	if (!file)
		return false;
	major_number = strtoul(fgets(text, sizeof(text), file) ?: "", &colon, 10);
	fclose(file);
	if (*colon != ':')
		return false;
	*number = makedev(major_number, strtoul(colon + 1, NULL, 10));
	return true;
}

static int add_node(struct gpu_clients *clients, const char *folder, const char *name)
{
	struct gpu_node node = {};
	char path[PATH_MAX];

	if (strlen(name) >= sizeof(node.name) || !read_node_number(folder, name, &node.number))
		return 0;
	memcpy(node.name, name, strlen(name));
	snprintf(path, sizeof(path), "%s/%s/clients", folder, name);
	if (!clients->sysfs_list && !access(path, R_OK)) {
		clients->sysfs_list = strdup(path);
		if (!clients->sysfs_list)
			return gputap_fail_memory();
	}
	return vector_push(&clients->nodes, &node);
}

int gpu_clients_open(struct gpu_clients *clients, const struct gputap_address *address)
{
	char path[sizeof(GPU_NODES_FORMAT) + sizeof(address->text)];
	const struct dirent *entry;
	DIR *folder;
	int err = 0;

	*clients = (struct gpu_clients){ .address = *address };
	snprintf(path, sizeof(path), GPU_NODES_FORMAT, address->text);
	folder = opendir(path);
	if (!folder)
		return 0;
	while (!err && (entry = readdir(folder)))
		if (*entry->d_name != '.')
			err = add_node(clients, path, entry->d_name);
	closedir(folder);
	return err;
}

void gpu_clients_close(struct gpu_clients *clients)
{
	vector_free(&clients->nodes);
	vector_free(&clients->files);
	free(clients->sysfs_list);
	clients->sysfs_list = NULL;
}

uint64_t gpu_clients_count_opens(const struct gpu_clients *clients, struct file_finder *finder)
{
	const struct gpu_node *node;
	uint64_t count = 0;

	vector_for_each(node, &clients->nodes)
		count += file_finder_count_opens(finder, node->name);
	return count;
}

/* Reading the fdinfo of another GPU's file would wake that GPU. */
static bool is_own_file(const struct gpu_clients *clients, const struct drm_file *file)
{
	const struct gpu_node *node;

	vector_for_each(node, &clients->nodes)
		if (node->number == file->node)
			return true;
	return false;
}

static int add_file(struct gpu_clients *clients, const struct drm_file *file, bool at_front)
{
	struct drm_file *files = vector_items(&clients->files);
	const size_t count = vector_count(&clients->files);
	size_t i = 0;
	int err;

	while (i < count && (files[i].pid != file->pid || files[i].fd != file->fd))
		i++;
	if (i == count) {
		err = vector_push(&clients->files, file);
		if (err)
			return err;
		files = vector_items(&clients->files);
	}
	if (at_front)
		memmove(files + 1, files, i * sizeof(*files));
	/* The number may be that of another client by now, so the old id goes. */
	files[at_front ? 0 : i] = *file;
	return 0;
}

/* Returns how many of @files are the GPU's. */
static int add_files(struct gpu_clients *clients, const struct vector *files, bool at_front)
{
	const struct drm_file *file;
	int count = 0, err;

	vector_for_each(file, files) {
		if (!is_own_file(clients, file))
			continue;
		err = add_file(clients, file, at_front);
		if (err)
			return err;
		count++;
	}
	return count;
}

static int add_process(struct gpu_clients *clients, pid_t pid, bool at_front)
{
	struct vector files = {};
	int ret = find_process_files(pid, &files);

	if (ret >= 0)
		ret = add_files(clients, &files, at_front);
	vector_free(&files);
	return ret;
}

int gpu_clients_search_process(struct gpu_clients *clients, pid_t pid)
{
	const int ret = clients->sysfs_list ? 0 : add_process(clients, pid, true);

	return MIN(ret, 0);
}

/* 0 for a process of another namespace, and for a line that a newline in the command has cut. */
static pid_t parse_listed_pid(const char *line)
{
	if (strlen(line) <= DEBUGFS_COMMAND_COLUMNS || line[DEBUGFS_COMMAND_COLUMNS] != ' ')
		return 0;
	return (pid_t)strtol(line + DEBUGFS_COMMAND_COLUMNS, NULL, 10);
}

int gpu_clients_search_listed(struct gpu_clients *clients)
{
	char path[sizeof(DEBUGFS_LIST_FORMAT) + sizeof(clients->address.text)], *line = NULL;
	bool found_all, is_heading = true;
	size_t capacity = 0;
	int ret = 0;
	FILE *list;

	if (clients->sysfs_list)
		return 1;
	snprintf(path, sizeof(path), DEBUGFS_LIST_FORMAT, clients->address.text);
	list = fopen(path, "re");
	if (!list)
		return 0;
	for (found_all = true; ret >= 0 && getline(&line, &capacity, list) > 0;
	     is_heading = false) {
		if (is_heading)
			continue;
		ret = add_process(clients, parse_listed_pid(line), false);
		found_all &= ret > 0;
	}
	found_all &= !is_heading && !ferror(list);
	free(line);
	fclose(list);
	return ret < 0 ? ret : found_all;
}

int gpu_clients_take_walk(struct gpu_clients *clients, const struct file_finder *finder)
{
	const int ret = add_files(clients, &finder->files, false);

	return MIN(ret, 0);
}

static bool has_client(const struct drm_file *files, size_t count, uint64_t id)
{
	while (count--)
		if (files[count].client_id == id)
			return true;
	return false;
}

static int read_files(struct gpu_clients *clients, client_usage_fn fn, void *context)
{
	struct drm_file *files = vector_items(&clients->files), *file;
	struct client_usage usage;
	size_t kept = 0;
	int err = 0;

	vector_for_each(file, &clients->files) {
		if (!file->has_client_id || !has_client(files, kept, file->client_id)) {
			if (!usage_read_fdinfo(file->pid, file->fd, &clients->address, &usage))
				continue;
			file->has_client_id = true;
			file->client_id = usage.id;
			if (!err && !has_client(files, kept, usage.id))
				err = fn(&usage, context);
		}
		files[kept++] = *file;
	}
	vector_truncate(&clients->files, kept);
	return err;
}

int gpu_clients_read(struct gpu_clients *clients, client_usage_fn fn, void *context)
{
	if (clients->sysfs_list)
		return usage_walk_sysfs(clients->sysfs_list, in_first_pid_namespace(), fn, context);
	return read_files(clients, fn, context);
}
