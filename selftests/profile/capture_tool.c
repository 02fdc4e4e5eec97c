// SPDX-License-Identifier: MIT
/*
 * Usage: capture_tool FIRST_STEP [KEY=VALUE]... <SCRIPT >FILE
 *
 * Writes a capture of several GPUs whose times are exact. Time comes in steps of 100 ms, and the
 * recording begins with FIRST_STEP. Captures from this tool share their streams, so they can
 * overlap, unless their `run` differs. The other keys are host, boot, period and tile;
 * flags, which are those of the writer; and late, the ms into its first step at which it begins.
 * GPU is a PCI address. Each line of the script begins with its step:
 *
 *   STEP load ZEBIN                              as module 1, with no heap base
 *   STEP mark [PHASE]
 *   STEP stalls GPU POSITION LOST [IP SBID]...   a record for each IP, after LOST lost ones
 *   STEP oa GPU busy|idle|FACTOR                 ten reports of RenderBasic, with its rates times that
 *   STEP count GPU VALUE                         a reading of the counter "beats"
 *   STEP gauge GPU NAME UNIT VALUE SCALE         one of another counter, which is VALUE times SCALE
 *   STEP gap GPU STEPS                           it goes unsampled for so many steps
 *   STEP stop                                    the recording ends as this step begins
 *   STEP watch GPU US                            unnamed clients were busy for US microseconds
 *   STEP process PID [COMMAND]                   introduces it, if it is new
 *
 * A load, a mark and these lines are about the process that was named last:
 *
 *   STEP begin | end                             of its log
 *   STEP module MODULE ZEBIN [GPU [TILE_MASK]]   a load with a heap base
 *   STEP first MODULE | unload MODULE
 *   STEP busy GPU US
 *   STEP launches MODULE GPU KERNEL NUMBER TOTAL [PHASE]
 *   STEP shape ITEMS GROUP_ITEMS                 of the launches in later lines, in one dimension
 *   STEP task TASK MODULE GPU KERNEL [PHASE]     a KERNEL that begins with [ is a kind of copy
 *   STEP timed TASK QUEUE STACK [FROM NS]...     launches that begin FROM ns into the step
 *   STEP untimed GPU CAUSE
 *   STEP from STACK                              of the counted launches in later lines
 *   STEP stack STACK OUTER FUNCTION FILE LINE
 */
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#include "capture/keys.h"
#include "capture/report.h"
#include "symbol/file.h"

#define STEP_NS 100000000ULL
#define STEPS_SINCE_BOOT 10000
#define BOOT_SECONDS 1700000000
#define STEP_REPORTS 10
#define MAX_RECORDS 256
#define MAX_PROCESSES 4096
#define SPACES "\n "

static struct gputap_writer *writer;
static uint64_t step, late_ns;
static uint32_t process = 1;
static struct gputap_shape shape;
static uint32_t stack;
static uint64_t pids[MAX_PROCESSES + 1]; /* by process */

static uint64_t step_ns(void)
{
	return (STEPS_SINCE_BOOT + step) * STEP_NS;
}

/* This replaces the C library's function, from which the writer takes the start of a capture. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	const uint64_t ns = step_ns() + late_ns;

	time->tv_sec = ns / 1000000000 + (clock == CLOCK_REALTIME ? BOOT_SECONDS : 0);
	time->tv_nsec = ns % 1000000000;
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
	stream->tile = number("tile", "0");
	stream->uuid[12] = stream->tile;
	stream->uuid[13] = number("run", "0");
	stream->uuid[14] = number("run", "0") >> 8;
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
	stream.period_cycles = number("period", "1757");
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
	const char *state;

	take_gpu(&stream);
	stream.period_cycles = report_ticks;
	state = next_word();
	busy_per_report = report_ticks * (strcmp(state, "busy") ? strtoull(state, NULL, 0) : 1);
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

static void add_reading(bool is_gauge)
{
	struct gputap_counter_info counter = {
		.name = "beats", .unit = "", .conversion = GPUTAP_CONVERT_TOTAL, .scale = 1
	};
	struct gputap_reading reading = { .enabled_ns = STEP_NS, .running_ns = STEP_NS };

	snprintf(counter.device.text, sizeof(counter.device.text), "%s", next_word());
	if (is_gauge) {
		counter.name = next_word();
		counter.unit = next_word();
	}
	reading.value = next_number();
	if (is_gauge)
		counter.scale = strtod(next_word(), NULL);
	must(gputap_writer_add_reading(writer, &counter, &reading, step_ns(), step_ns() + STEP_NS));
}

/* An event for which the streams were flushed, just before the step. */
static struct gputap_event event_of(enum gputap_event_kind kind)
{
	return (struct gputap_event){ .size = sizeof(struct gputap_event),
				      .kind = kind,
				      .process = process,
				      .from_ns = step_ns() - 1,
				      .to_ns = step_ns() };
}

static void take_device(struct gputap_event *event)
{
	snprintf(event->device.text, sizeof(event->device.text), "%s", next_word());
}

static void add_gap(void)
{
	struct gputap_event place = {};

	take_device(&place);
	must(gputap_writer_add_gap(writer, &place.device, step_ns(),
				   step_ns() + next_number() * STEP_NS, "it is taken"));
}

static void add_load(bool has_heap_base)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_LOAD);
	struct gputap_binary *binary;
	static struct file zebin;

	event.number = has_heap_base ? next_number() : 1;
	read_file(&zebin, "", next_word());
	must(gputap_writer_add_binary(writer, zebin.data, zebin.bytes, event.binary));
	if (has_heap_base) {
		must(gputap_binary_open(zebin.data, zebin.bytes, &binary));
		event.heap_base = gputap_binary_kernel(binary, 0)->address >> 32 << 32;
		gputap_binary_close(binary);
	}
	take_device(&event);
	event.tile_mask = next_number();
	must(gputap_writer_add_event(writer, &event));
}

static void add_event(enum gputap_event_kind kind)
{
	struct gputap_event event = event_of(kind);

	if (kind == GPUTAP_EVENT_MARK)
		event.text = next_word();
	else
		event.number = next_number();
	must(gputap_writer_add_event(writer, &event));
}

static void choose_process(void)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_PROCESS);

	event.number = next_number();
	for (process = 1; process < MAX_PROCESSES && pids[process]; process++)
		if (pids[process] == event.number)
			return;
	pids[process] = event.number;
	event.process = process;
	event.from_ns = event.to_ns;
	event.text = next_word();
	memcpy(event.id, &event.number, sizeof(event.number));
	must(gputap_writer_add_event(writer, &event));
}

static void add_activity(enum gputap_event_kind kind)
{
	struct gputap_event event = event_of(kind);

	event.process = kind == GPUTAP_EVENT_BUSY ? process : 0;
	event.from_ns = step_ns();
	event.to_ns = step_ns() + STEP_NS;
	take_device(&event);
	event.number = next_number() * 1000;
	must(gputap_writer_add_event(writer, &event));
}

/* Folds @text into @id. That tells apart the few counters of a test. */
static void mix_into_id(uint8_t id[16], const char *text)
{
	uint64_t hash;

	memcpy(&hash, id + 8, sizeof(hash));
	while (*text)
		hash = hash * 131 + *text++;
	memcpy(id + 8, &hash, sizeof(hash));
}

static void add_launches(void)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_LAUNCHES);

	event.from_ns = event.to_ns;
	event.module = next_number();
	take_device(&event);
	event.text = next_word();
	event.number = next_number();
	event.total = next_number();
	event.phase = next_word();
	memcpy(event.id, &(uint64_t){ pids[process] << 32 | event.module }, sizeof(uint64_t));
	mix_into_id(event.id, event.device.text);
	mix_into_id(event.id, event.text);
	mix_into_id(event.id, event.phase);
	event.shape = shape;
	event.stack = stack;
	event.id[2] = stack;
	event.id[3] = shape.items[0] % 251 + shape.group_items[0];
	must(gputap_writer_add_event(writer, &event));
}

static void set_shape(void)
{
	const uint64_t items = next_number();

	shape = (struct gputap_shape){ { items, 1, 1 }, { next_number(), 1, 1 } };
}

static void add_task(void)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_KERNEL_TASK);

	event.from_ns = event.to_ns;
	event.number = next_number();
	event.module = next_number();
	take_device(&event);
	event.text = next_word();
	event.phase = next_word();
	if (*event.text == '[')
		event.kind = GPUTAP_EVENT_COPY_TASK;
	must(gputap_writer_add_event(writer, &event));
}

static void add_timed(void)
{
	struct gputap_launch launch = { .task = next_number() };
	const char *from;

	launch.queue = next_number();
	launch.stack = next_number();
	while (*(from = next_word())) {
		launch.from_ns = step_ns() + strtoull(from, NULL, 0);
		launch.to_ns = launch.from_ns + next_number();
		must(gputap_writer_add_launches(writer, &launch, 1));
	}
}

static void add_untimed(void)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_UNTIMED);

	event.from_ns = event.to_ns;
	take_device(&event);
	event.text = next_word();
	must(gputap_writer_add_event(writer, &event));
}

static void add_stack(void)
{
	struct gputap_event event = event_of(GPUTAP_EVENT_STACK);

	event.from_ns = event.to_ns;
	event.number = next_number();
	event.stack = next_number();
	event.text = next_word();
	event.file = next_word();
	event.line = next_number();
	must(gputap_writer_add_event(writer, &event));
}

/* Returns false if @verb is no event. */
static bool run_event(const char *verb)
{
	static const char *const plain_verbs[] = {
		[GPUTAP_EVENT_UNLOAD] = "unload",      [GPUTAP_EVENT_MARK] = "mark",
		[GPUTAP_EVENT_FIRST_LAUNCH] = "first", [GPUTAP_EVENT_LOG_BEGIN] = "begin",
		[GPUTAP_EVENT_LOG_END] = "end",
	};
	unsigned int kind = 0;

	while (kind <= GPUTAP_EVENT_LOG_END && strcmp(verb, plain_verbs[kind] ?: " ") != 0)
		kind++;
	if (kind <= GPUTAP_EVENT_LOG_END)
		add_event(kind);
	else if (!strcmp(verb, "load") || !strcmp(verb, "module"))
		add_load(*verb == 'm');
	else if (!strcmp(verb, "busy") || !strcmp(verb, "watch"))
		add_activity(*verb == 'b' ? GPUTAP_EVENT_BUSY : GPUTAP_EVENT_WATCHED);
	else if (!strcmp(verb, "process"))
		choose_process();
	else if (!strcmp(verb, "launches"))
		add_launches();
	else if (!strcmp(verb, "task"))
		add_task();
	else if (!strcmp(verb, "untimed"))
		add_untimed();
	else
		return false;
	return true;
}

static void run_line(char *line)
{
	const char *verb;

	step = strtoull(strtok(line, SPACES) ?: "", NULL, 10);
	verb = next_word();
	if (!strcmp(verb, "stalls"))
		add_stalls();
	else if (!strcmp(verb, "oa"))
		add_oa();
	else if (!strcmp(verb, "count") || !strcmp(verb, "gauge"))
		add_reading(*verb == 'g');
	else if (!strcmp(verb, "gap"))
		add_gap();
	else if (!strcmp(verb, "shape"))
		set_shape();
	else if (!strcmp(verb, "from"))
		stack = next_number();
	else if (!strcmp(verb, "stack"))
		add_stack();
	else if (!strcmp(verb, "timed"))
		add_timed();
	else if (!strcmp(verb, "stop"))
		must(gputap_writer_tick(writer, step_ns()));
	else if (!run_event(verb))
		abort();
}

int main(int argc, char **argv)
{
	struct gputap_writer_opts opts = { .size = sizeof(opts),
					   .sink = write_to_file,
					   .context = stdout,
					   .command_line = "capture_tool" };
	char line[16384];

	if (argc < 2)
		return 2;
	arguments = argv + 2;
	opts.flags = number("flags", "0");
	opts.host = text("host", "node");
	memcpy(opts.boot_id, &(uint64_t){ number("boot", "0") }, sizeof(uint64_t));
	step = strtoull(argv[1], NULL, 10);
	late_ns = number("late", "0") * 1000000;
	must(gputap_writer_open(&opts, &writer));
	late_ns = 0;
	while (fgets(line, sizeof(line), stdin))
		run_line(line);
	return must(gputap_writer_finish(writer));
}
