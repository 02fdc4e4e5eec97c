// SPDX-License-Identifier: MIT
/*
 * Usage: story_tool <SCRIPT >FILE
 *
 * Writes the capture of a run in which each line takes 100 ms:
 *   load PROCESS MODULE ZEBIN [DEVICE] | unload PROCESS MODULE | mark NAME | launches KERNEL N
 *   sample IP N [IP N]..., each N samples of the stall sbid | lose N | count N
 */
#include <stdlib.h>

#include "capture/record.h"
#include "file.h"

#define STEP_NS 100000000ULL
#define SPACES "\n "

static struct gputap_writer *writer;
static struct gputap_stream_info stream;
static uint64_t step_ns, position, lost;

static const char *word(void)
{
	return strtok(NULL, SPACES) ?: "";
}

static uint64_t number(void)
{
	return strtoull(word(), NULL, 0);
}

static void sample(void)
{
	static uint64_t records[1024][8];
	struct gputap_batch batch = { .stream = &stream,
				      .data = records,
				      .position = position,
				      .lost_records = lost,
				      .prev_time_ns = step_ns,
				      .time_ns = step_ns + STEP_NS - 1 };
	uint64_t ip;

	/* In Xe2's layout, sbid is the seventh count after 29 bits of IP. */
	for (; (ip = number()); batch.records++) {
		records[batch.records][0] = ip;
		records[batch.records][1] = number() << (29 + 6 * 8 - 64);
	}
	must(add_batch(writer, &batch));
	position += batch.records;
	lost = 0;
}

static void count(void)
{
	const struct gputap_counter_info counter = { .name = "beats",
						     .unit = "1/s",
						     .device = stream.device,
						     .conversion = GPUTAP_CONVERT_RATE,
						     .scale = 1 };

	must(gputap_writer_add_reading(writer, &counter,
				       &(struct gputap_reading){ number(), 0, STEP_NS, STEP_NS },
				       step_ns, step_ns + STEP_NS));
}

static void tell(const char *verb)
{
	struct gputap_event event = {
		.size = sizeof(event), .process = 1, .from_ns = step_ns, .to_ns = step_ns + 1
	};
	static struct file zebin;

	if (strstr(verb, "load")) {
		event.kind = *verb == 'l' ? GPUTAP_EVENT_LOAD : GPUTAP_EVENT_UNLOAD;
		event.process = number();
		event.number = number();
	} else {
		event.kind = *verb == 'm' ? GPUTAP_EVENT_MARK : GPUTAP_EVENT_LAUNCHES;
		event.text = word();
		event.number = number();
	}
	if (event.kind == GPUTAP_EVENT_LOAD) {
		read_file(&zebin, "", word());
		must(gputap_writer_add_binary(writer, zebin.data, zebin.bytes, event.binary));
		snprintf(event.device.text, sizeof(event.device.text), "%s", word());
	}
	must(gputap_writer_add_event(writer, &event));
}

int main(void)
{
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts), .sink = write_to_file, .context = stdout, .host = "node"
	};
	char line[16384];

	stream = make_stream(0);
	stream.layout = GPUTAP_LAYOUT_XE2;
	stream.device = (struct gputap_address){ "0000:03:00.0" };
	memcpy(stream.uuid, &(uint64_t){ now_ns() }, sizeof(uint64_t));
	must(gputap_writer_open(&opts, &writer) ?: gputap_writer_add_stream(writer, &stream));

	for (step_ns = now_ns(); fgets(line, sizeof(line), stdin); step_ns += STEP_NS) {
		const char *verb = strtok(line, SPACES);

		if (!strcmp(verb, "sample"))
			sample();
		else if (!strcmp(verb, "count"))
			count();
		else if (!strcmp(verb, "lose"))
			position += lost = number();
		else
			tell(verb);
	}
	return must(gputap_writer_finish(writer));
}
