// SPDX-License-Identifier: MIT
/*
 * Counters of amdgpu's xGMI links between GPUs: two PMUs on Vega20 and Arcturus, and the sysfs file
 * gpu_metrics on later GPUs.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/counters.h"

/* A beat is one transfer on a link. */
#define BEAT_BYTES 32
#define KILOBYTE 1024

#define PER_SECOND "1/s", 1, GPUTAP_CONVERT_RATE
#define BEATS "B/s", BEAT_BYTES, GPUTAP_CONVERT_RATE

static const struct counter_template fabric_templates[] = {
	{ "*_txdata", "Data that the link sends", GPUTAP_COUNTERS_XGMI, BEATS, 0 },
	{ "*_txmeta", "NOPs that the link sends", GPUTAP_COUNTERS_XGMI, PER_SECOND, 0 },
	{ "*_reqalloc", "Requests that the link sends", GPUTAP_COUNTERS_XGMI, PER_SECOND, 0 },
	{ "*_rspalloc", "Responses that the link sends", GPUTAP_COUNTERS_XGMI, PER_SECOND, 0 },
	{ "*", UNKNOWN_DESCRIPTION, GPUTAP_COUNTERS_XGMI, PER_SECOND, 0 },
};

static const struct counter_template link_templates[] = {
	{ "*_data_outbound", "Data that the link sends", GPUTAP_COUNTERS_XGMI_DATA_OUT, BEATS,
	  GPUTAP_COUNTER_DEFAULT },
	{ "*", UNKNOWN_DESCRIPTION, GPUTAP_COUNTERS_XGMI_DATA_OUT, PER_SECOND, 0 },
};

static const struct counter_template metrics_templates[XGMI_DIRECTIONS] = {
	{ "read", "Data read over xGMI", GPUTAP_COUNTERS_XGMI_METRICS, "B/s", KILOBYTE,
	  GPUTAP_CONVERT_RATE, GPUTAP_COUNTER_DEFAULT },
	{ "write", "Data written over xGMI", GPUTAP_COUNTERS_XGMI_METRICS, "B/s", KILOBYTE,
	  GPUTAP_CONVERT_RATE, GPUTAP_COUNTER_DEFAULT },
};

static const struct {
	const char *prefix; /* before the number of the DRM card */
	const struct counter_template *templates;
} pmus[] = { { "amdgpu_df_", fabric_templates }, { "amdgpu_", link_templates } };

struct path {
	char text[sizeof(PCI_DEVICES) + GPU_NAME_BYTES];
};

static struct path path_of(const struct gputap_address *address, const char *file)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), PCI_DEVICES "/%s/%s", address->text, file);
	return path;
}

int amdgpu_free_counters(const struct gputap_address *address, uint32_t *count)
{
	const struct path path = path_of(address, "df_cntr_avail");
	char text[PMU_TEXT_BYTES];
	int err = sysfs_read_text(path.text, text, sizeof(text));
	uint64_t number;

	if (err == -ENOENT)
		return gputap_fail(-EOPNOTSUPP, "%s: its driver sets no limit on counters",
				   address->text);
	if (err)
		return err;
	if (!pmu_parse_number(text, &number) || number > UINT32_MAX)
		return gputap_fail(-EINVAL, "%s holds malformed text: '%s'", path.text, text);
	*count = number;
	return 0;
}

int amdgpu_open_metrics(const struct gputap_address *address)
{
	const struct path path = path_of(address, "gpu_metrics");
	int fd = open(path.text, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? gputap_fail(-errno, "cannot open %s: %m", path.text) : fd;
}

int amdgpu_read_metrics(const struct gputap_address *address, int fd, struct gpu_metrics *metrics)
{
	const struct path path = path_of(address, "gpu_metrics");
	unsigned char data[GPU_METRICS_MAX_BYTES];
	ssize_t bytes = TEMP_FAILURE_RETRY(pread(fd, data, sizeof(data), 0));

	if (bytes >= 0)
		return gpu_metrics_parse(data, bytes, path.text, metrics);
	if (errno == EPERM || errno == EBUSY)
		return gputap_fail(-errno, "cannot read %s now: the GPU is %s", path.text,
				   errno == EPERM ? "powered down while idle" :
						    "in a reset or suspended");
	return gputap_fail(-errno, "cannot read %s: %m", path.text);
}

int amdgpu_fail_absent(const struct gputap_address *address)
{
	return gputap_fail(-ENODATA, "%s has no value for the link, or no time",
			   path_of(address, "gpu_metrics").text);
}

static int add_accumulator(struct counter_list *list, const struct gpu_metrics *metrics,
			   enum xgmi_direction direction, uint32_t link)
{
	const struct counter_template *template = &metrics_templates[direction];
	char name[PMU_NAME_BYTES];
	struct counter_spec *spec;

	if (link >= metrics->links[direction] ||
	    metrics->kilobytes[direction][link] == GPU_METRICS_ABSENT)
		return 0;
	if (metrics->links[direction] == 1)
		snprintf(name, sizeof(name), "xgmi-%s", template->pattern);
	else
		snprintf(name, sizeof(name), "xgmi-link%u-%s", link, template->pattern);

	spec = counter_list_add(list, name, template);
	if (!spec)
		return gputap_fail_memory();
	spec->kind = COUNTER_METRICS;
	spec->direction = direction;
	spec->link = link;
	return 0;
}

static int add_accumulators(struct counter_list *list)
{
	int fd = amdgpu_open_metrics(&list->gpu->address), err;
	struct gpu_metrics metrics = {};
	uint32_t i;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	err = amdgpu_read_metrics(&list->gpu->address, fd, &metrics);
	close(fd);
	for (i = 0; i < GPU_METRICS_MAX_LINKS * XGMI_DIRECTIONS && !err; i++)
		err = add_accumulator(list, &metrics, i % XGMI_DIRECTIONS, i / XGMI_DIRECTIONS);
	return err;
}

static const char *pmu_name(const struct gpu *gpu, size_t index, char name[PMU_NAME_BYTES])
{
	snprintf(name, PMU_NAME_BYTES, "%s%d", pmus[index].prefix, gpu_sysfs_card(gpu));
	return name;
}

static int list_counters(struct counter_list *list)
{
	char name[PMU_NAME_BYTES];
	size_t i;
	int err = 0;

	for (i = 0; i < ARRAY_SIZE(pmus) && !err; i++)
		if (pmu_exists(pmu_name(list->gpu, i, name)))
			err = counter_list_add_pmu(list, name, COUNTER_MULTIPLEXED,
						   pmus[i].templates);
	if (err || vector_count(&list->specs))
		return err;
	/* Only a GPU without these PMUs has its link counters in gpu_metrics. */
	return add_accumulators(list);
}

static bool owns_pmu(const struct gpu *gpu, const char *pmu)
{
	char name[PMU_NAME_BYTES];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(pmus); i++)
		if (!strcmp(pmu, pmu_name(gpu, i, name)))
			return true;
	return false;
}

static void classify(struct counter_spec *spec)
{
	spec->kind = COUNTER_MULTIPLEXED;
}

const struct counter_driver amdgpu_counters = {
	.name = AMDGPU_DRIVER,
	.list = list_counters,
	.owns_pmu = owns_pmu,
	.classify = classify,
};
