// SPDX-License-Identifier: MIT
/*
 * Runs in the test machine, on Intel's runtime with ZET_ENABLE_METRICS=1. Times Level Zero's
 * calculation of raw stall data and gputap's, and checks that they give the same sums.
 */
#include <dlfcn.h>
#include <level_zero/zet_api.h>
#include <string.h>

#include "records.h"
#include "writing.h"

#define RECORDS (1UL << 19)
#define MAX_IPS 30000
#define MAX_GROUPS 64
#define MAX_COLUMNS 16
#define MAX_VALUES (MAX_IPS * MAX_COLUMNS)

/* Calls the loader's function @name, which the other benchmarks must not be linked with. */
#define call(name, ...)                                                   \
	do {                                                              \
		int result_ = ((typeof(name) *)find(#name))(__VA_ARGS__); \
		if (result_)                                              \
			errx(EXIT_FAILURE, "%s: %#x", #name, result_);    \
	} while (0)

struct input {
	struct buffer buffer;
	struct gputap_group *group;
	size_t count;
	union gputap_value values[MAX_VALUES];
	zet_metric_group_handle_t peer_group;
	uint32_t peer_count;
	zet_typed_value_t peer_values[MAX_VALUES];
};

static void *find(const char *name)
{
	void *loader = dlopen("libze_loader.so.1", RTLD_LAZY);
	void *function = loader ? dlsym(loader, name) : NULL;

	if (!function)
		errx(EXIT_FAILURE, "%s", dlerror());
	return function;
}

static zet_metric_group_handle_t find_peer_group(void)
{
	zet_metric_group_properties_t about = {
		.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES
	};
	zet_metric_group_handle_t groups[MAX_GROUPS];
	uint32_t one = 1, count = MAX_GROUPS;
	ze_driver_handle_t driver;
	ze_device_handle_t device;

	call(zeInit, 0);
	call(zeDriverGet, &one, &driver);
	call(zeDeviceGet, driver, &one, &device);
	call(zetMetricGroupGet, device, &count, groups);
	while (count--) {
		call(zetMetricGroupGetProperties, groups[count], &about);
		if (!strcmp(about.name, "EuStallSampling"))
			return groups[count];
	}
	errx(EXIT_FAILURE, "the runtime has no group EuStallSampling");
}

/* Both get room for all values, so neither needs a first call to count them. */
static void calculate(void *context)
{
	struct input *input = context;

	input->count = MAX_VALUES;
	exit_on_error(gputap_group_calculate(input->group, NULL, input->buffer.words,
					     input->buffer.bytes, &input->count, input->values));
}

static void calculate_with_peer(void *context)
{
	struct input *input = context;

	input->peer_count = MAX_VALUES;
	call(zetMetricGroupCalculateMetricValues, input->peer_group,
	     ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, input->buffer.bytes,
	     (const uint8_t *)input->buffer.words, &input->peer_count, input->peer_values);
}

/* The two may order their rows and columns differently, so this compares the sums of squares. */
static void compare_values(const struct input *input)
{
	uint64_t difference = 0;
	size_t i;

	for (i = 0; i < input->count; i++)
		difference += input->values[i].u64 * input->values[i].u64;
	for (i = 0; i < input->peer_count; i++)
		difference -= input->peer_values[i].value.ui64 * input->peer_values[i].value.ui64;
	if (difference || input->count != input->peer_count)
		errx(EXIT_FAILURE, "Level Zero has other sums");
}

static void run_case(struct input *input, size_t ips)
{
	double ours, peer;

	fill_with_ips(&input->buffer, GPUTAP_LAYOUT_XE2, ips, UNIFORM);
	ours = measure(calculate, input, RECORDS).best_ns;
	peer = measure(calculate_with_peer, input, RECORDS).best_ns;
	compare_values(input);
	printf("%7zu %7.0f %10.0f %6.1f\n", ips, ours, peer, peer / ours);
}

int main(void)
{
	static struct input input;

	input.buffer = random_buffer(RECORDS * GPUTAP_STALL_RECORD_BYTES);
	input.peer_group = find_peer_group();
	exit_on_error(gputap_group_from_layout(GPUTAP_LAYOUT_XE2, &input.group));
	printf("Calculation of %lu stall records in emulation, ns of CPU time a record\n", RECORDS);
	printf("    IPs  gputap Level Zero  ratio\n");
	run_case(&input, 1000);
	run_case(&input, MAX_IPS);
	free(input.buffer.words);
	return EXIT_SUCCESS;
}
