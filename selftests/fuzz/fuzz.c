// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "fuzz.h"

struct memory_file memory_file(const void *data, size_t bytes)
{
	struct memory_file file = { .fd = memfd_create("fuzz", MFD_CLOEXEC) };

	require(file.fd >= 0 && pwrite(file.fd, data, bytes, 0) == (ssize_t)bytes);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

char *as_text(const uint8_t *data, size_t bytes)
{
	char *text = calloc(bytes + 1, 1);

	require(text);
	return memcpy(text, data, bytes);
}

void forget_error(void)
{
	gputap_set_error("%s", "");
}

bool succeeded(int result)
{
	require(result >= 0 || *gputap_last_error());
	return result >= 0;
}

void touch(const char *text)
{
	static volatile size_t length;

	length += text ? strlen(text) : 0;
}

void use_kernel(const struct gputap_kernel *kernel, uint64_t offset)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	size_t count = gputap_kernel_locate(kernel, offset, frames);

	require(kernel->name && count <= GPUTAP_MAX_FRAMES);
	touch(kernel->name);
	while (count--) {
		touch(frames[count].function);
		touch(frames[count].file);
	}
}

void use_group(struct gputap_group *group, const struct gputap_oa_deltas *deltas)
{
	uint32_t count = gputap_group_info(group)->metric_count;
	struct gputap_metric **metrics = calloc(count + 1, sizeof(void *));
	union gputap_value *values = calloc(count + 1, sizeof(*values));

	require(metrics && values && !gputap_group_metrics(group, &count, metrics));
	while (count--) {
		touch(gputap_metric_info(metrics[count])->name);
		touch(gputap_metric_info(metrics[count])->unit);
	}
	succeeded(gputap_group_evaluate(group, deltas, values));
	free(values);
	free(metrics);
}

static int append(void *file, const void *data, size_t bytes)
{
	require(write(((struct memory_file *)file)->fd, data, bytes) == (ssize_t)bytes);
	return 0;
}

void check_import(struct gputap_import_opts *opts, const uint8_t *data, size_t bytes)
{
	struct memory_file input = memory_file(data, bytes), capture = memory_file("", 0);
	const struct gputap_profile_info *info;
	struct gputap_profile *profile;
	uint64_t records;

	opts->size = sizeof(*opts);
	opts->sink = append;
	opts->context = &capture;
	forget_error();
	if (succeeded(gputap_import(opts, input.fd, &records))) {
		require(!gputap_profile_load(NULL, &(const char *){ capture.path }, 1, &profile));
		info = gputap_profile_info(profile);
		require(info->records + info->oa.records == records);
		gputap_profile_destroy(profile);
	}
	close(capture.fd);
	close(input.fd);
}
