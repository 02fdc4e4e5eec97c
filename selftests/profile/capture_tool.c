// SPDX-License-Identifier: MIT
/*
 * Usage: capture_tool FIRST_STEP <SCRIPT >FILE
 *
 * Writes a capture of several GPUs whose times are exact. Time comes in steps of 100 ms, and the
 * recording begins with FIRST_STEP. Captures from this tool share their streams, so they can
 * overlap. GPU is a PCI address. Each line of the script begins with its step:
 *
 *   STEP load ZEBIN
 *   STEP mark [PHASE]
 *   STEP stalls GPU POSITION LOST [IP SBID]...   a record for each IP, after LOST lost ones
 *   STEP oa GPU busy|idle                        ten reports of RenderBasic
 *   STEP count GPU VALUE                         a reading of the counter "beats"
 *   STEP stop                                    the recording ends as this step begins
 */
#include <stdlib.h>
#include <time.h>

#include "capture/report.h"
#include "symbol/file.h"

#define STEP_NS 100000000ULL
#define STEPS_SINCE_BOOT 10000
#define BOOT_SECONDS 1700000000
#define STEP_REPORTS 10
#define MAX_RECORDS 256
#define SPACES "\n "

static struct gputap_writer *writer;
static uint64_t step;

static uint64_t step_ns(void)
{
	return (STEPS_SINCE_BOOT + step) * STEP_NS;
}

/* This replaces the C library's function, from which the writer takes the start of a capture. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	time->tv_sec = step_ns() / 1000000000 + (clock == CLOCK_REALTIME ? BOOT_SECONDS : 0);
	time->tv_nsec = step_ns() % 1000000000;
	return 0;
}

static const char *next_word(void)
{
	return strtok(NULL, SPACES) ?: "";
}

static uint64_t next_number(void)
{
	return strtoull(next_word(), NULL, 0);
}

/* Gives @stream the GPU of the next word, and a UUID for that GPU and its unit. */
static void take_gpu(struct gputap_stream_info *stream)
{
	snprintf(stream->device.text, sizeof(stream->device.text), "%s", next_word());
	memcpy(stream->uuid, stream->device.text, sizeof(stream->uuid));
	stream->uuid[15] = stream->unit;
}

static struct gputap_batch batch_of_step(const struct gputap_stream_info *stream, const void *data)
{
	return (struct gputap_batch){ .stream = stream,
				      .data = data,
				      .prev_time_ns = step_ns(),
				      .time_ns = step_ns() + STEP_NS };
}

static void add_stalls(void)
{
	static uint64_t records[MAX_RECORDS][8];
	struct gputap_stream_info stream = make_stream(0);
	struct gputap_batch batch = batch_of_step(&stream, records);
	uint64_t ip;

	take_gpu(&stream);
	batch.position = next_number();
	batch.lost_records = next_number();
	/* In Xe2's layout, sbid is the seventh count after 29 bits of IP. */
	for (; batch.records < MAX_RECORDS && (ip = next_number()); batch.records++) {
		records[batch.records][0] = ip;
		records[batch.records][1] = next_number() << (29 + 6 * 8 - 64);
	}
	must(gputap_writer_add_stream(writer, &stream));
	must(add_batch(writer, &batch));
}

static void add_oa(void)
{
	static unsigned char reports[1 + STEP_REPORTS][SHORT_REPORT_BYTES];
	static struct gputap_group *group;
	static uint64_t busy_ticks;
	struct gputap_stream_info stream = make_oa_stream(0);
	struct gputap_batch batch = batch_of_step(&stream, reports[1]);
	const uint64_t report_ticks = 10 * TICKS_PER_MS;
	uint64_t busy_per_report, i;

	take_gpu(&stream);
	busy_per_report = strcmp(next_word(), "idle") != 0 ? report_ticks : 0;
	for (i = 0; i <= STEP_REPORTS; i++)
		fill_report(reports[i], stream.layout, (step * STEP_REPORTS + i) * report_ticks,
			    busy_ticks + i * busy_per_report);
	busy_ticks += STEP_REPORTS * busy_per_report;
	batch.previous = reports[0];
	batch.records = STEP_REPORTS;
	batch.position = step * STEP_REPORTS;
	batch.last_report_ns = batch.time_ns;

	if (!group)
		must(open_tiger_lake("RenderBasic", 6, &group));
	must(gputap_writer_add_oa_stream(writer, &stream, group));
	must(add_batch(writer, &batch));
}

static void add_reading(void)
{
	struct gputap_counter_info counter = {
		.name = "beats", .unit = "", .conversion = GPUTAP_CONVERT_TOTAL, .scale = 1
	};
	struct gputap_reading reading = { .enabled_ns = STEP_NS, .running_ns = STEP_NS };

	snprintf(counter.device.text, sizeof(counter.device.text), "%s", next_word());
	reading.value = next_number();
	must(gputap_writer_add_reading(writer, &counter, &reading, step_ns(), step_ns() + STEP_NS));
}

static void add_event(enum gputap_event_kind kind)
{
	static struct file zebin;
	struct gputap_event event = { .size = sizeof(event),
				      .kind = kind,
				      .process = 1,
				      .number = 1,
				      .from_ns = step_ns() - 1,
				      .to_ns = step_ns() };

	if (kind == GPUTAP_EVENT_LOAD) {
		read_file(&zebin, "", next_word());
		must(gputap_writer_add_binary(writer, zebin.data, zebin.bytes, event.binary));
	} else {
		event.text = next_word();
	}
	must(gputap_writer_add_event(writer, &event));
}

static void run_line(char *line)
{
	const char *verb;

	step = strtoull(strtok(line, SPACES) ?: "", NULL, 10);
	verb = next_word();
	if (!strcmp(verb, "load"))
		add_event(GPUTAP_EVENT_LOAD);
	else if (!strcmp(verb, "mark"))
		add_event(GPUTAP_EVENT_MARK);
	else if (!strcmp(verb, "stalls"))
		add_stalls();
	else if (!strcmp(verb, "oa"))
		add_oa();
	else if (!strcmp(verb, "count"))
		add_reading();
	else if (!strcmp(verb, "stop"))
		must(gputap_writer_tick(writer, step_ns()));
	else
		abort();
}

int main(int argc, char **argv)
{
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts), .sink = write_to_file, .context = stdout, .host = "node"
	};
	char line[16384];

	if (argc != 2)
		return 2;
	step = strtoull(argv[1], NULL, 10);
	must(gputap_writer_open(&opts, &writer));
	while (fgets(line, sizeof(line), stdin))
		run_line(line);
	return must(gputap_writer_finish(writer));
}
