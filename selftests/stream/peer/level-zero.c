// SPDX-License-Identifier: MIT
/*
 * Usage: ze-streamer RECORDS COMMAND
 *
 * Samples stalls with Level Zero's own streamer while the shell runs COMMAND, and until it has so
 * many records. Prints the runtime's names for the columns, and then its sums for each IP. On
 * standard error it tells the period that it got, and each loss that the runtime reports.
 */
#include <err.h>
#include <inttypes.h>
#include <level_zero/zet_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD_BYTES 64
#define PERIOD_NS 100000
#define MAX_GROUPS 64
#define MAX_METRICS 16

#define check(call)                                         \
	do {                                                \
		int result_ = (call);                       \
		if (result_)                                \
			errx(1, "%s: %#x", #call, result_); \
	} while (0)

static zet_metric_group_handle_t find_stall_group(ze_device_handle_t device)
{
	zet_metric_group_properties_t properties = {
		.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES
	};
	zet_metric_group_handle_t groups[MAX_GROUPS];
	uint32_t count = MAX_GROUPS, i;

	check(zetMetricGroupGet(device, &count, groups));
	for (i = 0; i < count; i++) {
		check(zetMetricGroupGetProperties(groups[i], &properties));
		if (!strcmp(properties.name, "EuStallSampling"))
			return groups[i];
	}
	errx(1, "the runtime has no group EuStallSampling");
}

/* Returns the number of columns. */
static uint32_t print_names(zet_metric_group_handle_t group)
{
	zet_metric_properties_t properties = { .stype = ZET_STRUCTURE_TYPE_METRIC_PROPERTIES };
	zet_metric_handle_t metrics[MAX_METRICS];
	uint32_t count = MAX_METRICS, i;

	check(zetMetricGet(group, &count, metrics));
	for (i = 0; i < count; i++) {
		check(zetMetricGetProperties(metrics[i], &properties));
		printf("%s%c", properties.name, i + 1 < count ? ' ' : '\n');
	}
	return count;
}

static void print_sums(zet_metric_group_handle_t group, const uint8_t *data, size_t bytes)
{
	const zet_metric_group_calculation_type_t type =
		ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;
	const uint32_t columns = print_names(group);
	zet_typed_value_t *values;
	uint32_t count = 0, i;

	check(zetMetricGroupCalculateMetricValues(group, type, bytes, data, &count, NULL));
	values = calloc(count, sizeof(*values));
	check(!values || !columns);
	check(zetMetricGroupCalculateMetricValues(group, type, bytes, data, &count, values));
	for (i = 0; i < count; i++)
		printf("%" PRIu64 "%c", values[i].value.ui64, (i + 1) % columns ? ' ' : '\n');
	free(values);
}

static void read_all(zet_metric_streamer_handle_t streamer, uint8_t *data, size_t bytes)
{
	size_t done, part;

	for (done = 0; done < bytes; done += part) {
		ze_result_t result;

		usleep(10000);
		part = bytes - done;
		result = zetMetricStreamerReadData(streamer, UINT32_MAX, &part, data + done);
		if (result == ZE_RESULT_WARNING_DROPPED_DATA)
			fputs("dropped\n", stderr);
		else
			check(result);
	}
}

int main(int argc, char **argv)
{
	const ze_context_desc_t context_description = { .stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	zet_metric_streamer_desc_t description = {
		.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
		.notifyEveryNReports = 1,
		.samplingPeriod = PERIOD_NS,
	};
	const size_t bytes = argc == 3 ? strtoul(argv[1], NULL, 10) * RECORD_BYTES : 0;
	uint8_t *data = bytes ? malloc(bytes) : NULL;
	zet_metric_streamer_handle_t streamer;
	zet_metric_group_handle_t group;
	ze_context_handle_t context;
	ze_driver_handle_t driver;
	ze_device_handle_t device;
	uint32_t one = 1;

	if (!data)
		errx(2, "usage: ze-streamer RECORDS COMMAND");
	check(zeInit(0));
	check(zeDriverGet(&one, &driver));
	check(zeDeviceGet(driver, &one, &device));
	check(zeContextCreate(driver, &context_description, &context));
	group = find_stall_group(device);
	check(zetContextActivateMetricGroups(context, device, 1, &group));
	check(zetMetricStreamerOpen(context, device, group, &description, NULL, &streamer));
	fprintf(stderr, "period %u\n", description.samplingPeriod);

	check(system(argv[2])); /* NOLINT(cert-env33-c) */
	read_all(streamer, data, bytes);
	check(zetMetricStreamerClose(streamer));
	print_sums(group, data, bytes);
	free(data);
	return 0;
}
