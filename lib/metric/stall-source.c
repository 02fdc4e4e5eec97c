// SPDX-License-Identifier: MIT
/* The stall source, with its one group. The metrics have Level Zero's names and order. */
#include <stdio.h>

#include "base/util.h"
#include "decode/stall.h"
#include "metric/model.h"

#define STALL_COMPONENT "XVE"

static const struct {
	const char *name;
	const char *description;
	enum gputap_stall stall;
} counts[] = {
	{ "Active", "The instruction was executing", GPUTAP_STALL_ACTIVE },
	{ "PSDepStall", "Waiting for an earlier pixel shader thread", GPUTAP_STALL_TDR },
	{ "ControlStall", "Waiting for a branch to resolve", GPUTAP_STALL_CONTROL },
	{ "PipeStall", "Ready, but its execution pipe was busy", GPUTAP_STALL_PIPE },
	{ "SendStall", "Waiting to issue a message to a shared unit", GPUTAP_STALL_SEND },
	{ "DistStall", "Waiting for a recent result or an accumulator", GPUTAP_STALL_DIST },
	{ "SbidStall", "Waiting for a scoreboard token, often a load", GPUTAP_STALL_SBID },
	{ "SyncStall", "Waiting at a barrier or for a notification", GPUTAP_STALL_SYNC },
	{ "InstrFetchStall", "Waiting for the instruction to be fetched", GPUTAP_STALL_INST_FETCH },
	{ "OtherStall", "Waiting for anything else, such as a flag", GPUTAP_STALL_OTHER },
};

static const struct source_ops stall_ops = {
	.calculate = stall_calculate,
};

static void add_metric(struct stall_source *stall, const char *name, const char *description,
		       enum gputap_metric_type type, uint32_t field)
{
	const uint32_t index = stall->group.info.metric_count++;

	stall->metric_list[index] = &stall->metrics[index];
	stall->metrics[index] = (struct gputap_metric){
		.info = {
			.size = sizeof(struct gputap_metric_info),
			.name = name,
			.description = description,
			.component = STALL_COMPONENT,
			.unit = type == GPUTAP_METRIC_IP ? "address" : "events",
			.type = type,
			.value_type = GPUTAP_VALUE_U64,
		},
		.source = &stall->source,
		.field = field,
	};
}

static void init_source(struct stall_source *stall)
{
	stall->source.ops = &stall_ops;
	stall->source.info = (struct gputap_source_info){
		.size = sizeof(stall->source.info),
		.name = GPUTAP_STALL_SOURCE,
		.description = "EU stall sampling: which instructions wait, and for what",
		.unit = GPUTAP_UNIT_STALL,
		.problem = stall->problem,
		.layout = stall->caps.layout,
		.period_count = stall->caps.period_count,
		.period_cycles = stall->caps.periods,
		.clock_hz = stall->caps.clock_hz,
	};
}

static void init_group(struct stall_source *stall)
{
	size_t i;

	stall->group = (struct gputap_group){
		.info = {
			.size = sizeof(stall->group.info),
			.name = GPUTAP_STALL_GROUP,
			.description = "Samples of each instruction, by stall reason",
			.sampling = GPUTAP_SAMPLING_TIME,
			.domain = STALL_DOMAIN,
			.predefined = 1,
		},
		.source = &stall->source,
		.metrics = stall->metric_list,
	};
	stall->group_list = &stall->group;
	stall->source.groups = &stall->group_list;
	stall->source.group_count = 1;

	add_metric(stall, "IP", "The instruction's address, in units of 8 bytes", GPUTAP_METRIC_IP,
		   0);
	for (i = 0; i < ARRAY_SIZE(counts); i++)
		if (gputap_layout_has(stall->caps.layout, counts[i].stall))
			add_metric(stall, counts[i].name, counts[i].description,
				   GPUTAP_METRIC_EVENT, counts[i].stall);
}

void stall_source_init(struct gputap_device *device)
{
	struct stall_source *stall = &device->stall;
	int status = gpu_probe_stall(&device->gpu, &stall->caps);

	if (status) {
		snprintf(stall->problem, sizeof(stall->problem), "%s", gputap_last_error());
		stall->caps = (struct stall_caps){};
	}
	init_source(stall);
	stall->source.device = device;
	stall->source.lock = &device->lock;
	stall->source.info.status = status;
	if (!status)
		init_group(stall);
}

static struct stall_source deviceless[GPUTAP_LAYOUT_XE3P + 1];

static void init_deviceless(void)
{
	enum gputap_layout layout;

	for (layout = GPUTAP_LAYOUT_PVC; layout < ARRAY_SIZE(deviceless); layout++) {
		deviceless[layout].caps.layout = layout;
		init_source(&deviceless[layout]);
		init_group(&deviceless[layout]);
	}
}

int gputap_group_from_layout(enum gputap_layout layout, struct gputap_group **group)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!group)
		return gputap_fail_null();
	if (!gputap_layout_name(layout) || layout >= ARRAY_SIZE(deviceless))
		return gputap_fail(-EINVAL, "unknown stall layout %u", layout);

	pthread_once(&once, init_deviceless);
	*group = &deviceless[layout].group;
	return 0;
}

uint64_t stall_source_overflows(const struct gputap_source *source, const void *data,
				size_t records)
{
	struct stall_loss loss = {};

	if (stall_layout_get(source->info.layout)->flags_loss)
		stall_count_loss(&loss, data, records);
	return loss.overflows;
}
