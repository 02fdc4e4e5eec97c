// SPDX-License-Identifier: MIT
/*
 * Decides when each GPU is read: once in a slice while records come, and when a program's log tells
 * of a new client or of its exit. A client must be read before it ends, as its totals end with it.
 */
#include <string.h>

#include "record/busy/watch.h"

/* So much CPU time may be owed for readings. */
#define READING_CREDIT_NS (100 * NSEC_PER_MSEC)
/* Whatever they cost: a longer interval would leave hardly any sample certain. */
#define LONGEST_INTERVAL_NS (2 * NSEC_PER_SEC)

struct watched_gpu {
	const struct source_reader *reader;
	bool can_be_watched;
	struct gpu_watch watch;
	uint64_t records; /* the reader's, at the last reading */
	bool is_urgent; /* a program has begun, loaded its first code, or is exiting */
};

static bool has_new_records(const struct watched_gpu *gpu)
{
	return gpu->can_be_watched && gpu->reader->info.records != gpu->records;
}

static int read_gpu(struct watched_gpu *gpu)
{
	gpu->records = gpu->reader->info.records;
	gpu->is_urgent = false;
	return gpu_watch_read(&gpu->watch);
}

static void close_gpu(void *value)
{
	gpu_watch_close(&((struct watched_gpu *)value)->watch);
}

static int add_gpu(struct busy_watch *watch, const struct source_reader *reader)
{
	const char *address = reader->info.address.text;
	struct watched_gpu *gpu;
	int ret = map_add(&watch->gpus, address, strlen(address), sizeof(*gpu), &gpu);

	if (ret <= 0)
		return ret;
	gpu->reader = reader;
	gpu->records = reader->closed_counts.records;
	ret = gpu_watch_open(&gpu->watch, &watch->context, reader->handle.device);
	gpu->can_be_watched = ret > 0;
	return MIN(ret, 0);
}

/* The list frees a reader whose stream does not open. */
static bool is_listed(const struct source_list *sources, const struct source_reader *wanted)
{
	const struct source_reader *reader;

	source_list_for_each(reader, sources)
		if (reader == wanted)
			return true;
	return false;
}

static int remove_gpu_if_closed(struct busy_watch *watch, struct watched_gpu *gpu)
{
	const bool has_reader = is_listed(watch->sources, gpu->reader);
	int err = 0;

	if (has_reader && gpu->reader->handle.device)
		return 0;
	if (has_reader && has_new_records(gpu))
		err = read_gpu(gpu);
	close_gpu(gpu);
	map_remove(&watch->gpus, gpu);
	return err;
}

/* A GPU is watched while its reader has it open. So the watch never holds it awake by itself. */
static int follow_readers(struct busy_watch *watch)
{
	struct watched_gpu *gpu, *next;
	struct source_reader *reader;
	int err = 0;

	for (gpu = map_first(&watch->gpus); gpu && !err; gpu = next) {
		next = map_next(gpu);
		err = remove_gpu_if_closed(watch, gpu);
	}
	source_list_for_each(reader, watch->sources)
		if (!err && reader->info.kind == GPUTAP_SOURCE_STALL && reader->handle.device)
			err = add_gpu(watch, reader);
	return err;
}

static uint64_t due_ns(const struct busy_watch *watch, const struct watched_gpu *gpu)
{
	const uint64_t slice_ns = watch->sources->context->options->given.slice_ns;
	const uint64_t start_ns = gpu->watch.interval_start_ns;

	if (gpu->is_urgent)
		return 0;
	if (!has_new_records(gpu))
		return NO_DEADLINE;
	return MAX(start_ns + MAX(slice_ns, GPUTAP_RECORDER_MIN_INTERVAL_NS),
		   MIN(allowance_due_ns(&watch->readings, READING_CREDIT_NS),
		       start_ns + LONGEST_INTERVAL_NS));
}

uint64_t busy_watch_deadline(const struct busy_watch *watch)
{
	uint64_t deadline_ns = NO_DEADLINE;
	const struct watched_gpu *gpu;

	map_for_each(gpu, &watch->gpus)
		deadline_ns = MIN(deadline_ns, due_ns(watch, gpu));
	return deadline_ns;
}

/* The thread's CPU time, without that of walks, which have an allowance of their own. */
static uint64_t cpu_ns_without_walks(const struct busy_watch *watch)
{
	return thread_cpu_ns() - watch->context.walk_cpu_ns;
}

static int read_due_gpus(struct busy_watch *watch)
{
	const uint64_t now_ns = gputap_clock_ns();
	struct watched_gpu *gpu;
	uint64_t cpu_ns;
	int err = 0;

	if (now_ns < busy_watch_deadline(watch))
		return 0;
	watch->context.walk_is_fresh = false;
	cpu_ns = cpu_ns_without_walks(watch);
	map_for_each(gpu, &watch->gpus)
		if (!err && now_ns >= due_ns(watch, gpu))
			err = read_gpu(gpu);
	allowance_spend(&watch->readings, now_ns, cpu_ns_without_walks(watch) - cpu_ns);
	return err;
}

int busy_watch_service(struct busy_watch *watch)
{
	int err;

	if (!watch->sources)
		return 0;
	watch->context.walk_is_fresh = false;
	err = follow_readers(watch);
	return err ? err : read_due_gpus(watch);
}

int busy_watch_catch_up(struct busy_watch *watch)
{
	struct watched_gpu *gpu;
	int err = 0;

	watch->context.walk_is_fresh = false;
	map_for_each(gpu, &watch->gpus)
		if (!err && has_new_records(gpu))
			err = read_gpu(gpu);
	return err;
}

static int note_process(struct busy_watch *watch, const struct gputap_event *event)
{
	struct gpu_program *program;
	const int ret = map_add(&watch->processes, &event->process, sizeof(event->process),
				sizeof(*program), &program);

	if (ret < 0)
		return ret;
	program->number = event->process;
	program->pid = (pid_t)event->number;
	memcpy(&program->identity, event->id, sizeof(program->identity));
	return 0;
}

static int note_load(struct busy_watch *watch, struct watched_gpu *gpu,
		     const struct gputap_event *event)
{
	const struct gpu_program *program = map_find(&watch->processes, &event->process,
						     sizeof(event->process));
	const char *device = event->device.text;
	int ret;

	if (!program || (*device && strcmp(device, gpu->reader->info.address.text) != 0))
		return 0;
	ret = gpu_watch_add_program(&gpu->watch, program);
	gpu->is_urgent |= ret > 0;
	return MIN(ret, 0);
}

/* Sees each event that the recorder delivers. */
static int observe_event(void *context, const struct gputap_event *event)
{
	struct busy_watch *watch = context;
	struct watched_gpu *gpu;
	int err = 0;

	if (event->kind == GPUTAP_EVENT_PROCESS)
		return note_process(watch, event);
	if (event->kind == GPUTAP_EVENT_BUSY || event->kind == GPUTAP_EVENT_WATCHED)
		return 0;
	map_for_each(gpu, &watch->gpus) {
		if (err || !gpu->can_be_watched)
			continue;
		/* This keeps what others ran long ago out of the interval of the first launch. */
		if (event->kind == GPUTAP_EVENT_LOG_BEGIN)
			gpu->is_urgent = true;
		else if (event->kind == GPUTAP_EVENT_LOAD)
			err = note_load(watch, gpu, event);
		else if (event->kind == GPUTAP_EVENT_LOG_END)
			gpu_watch_end_program(&gpu->watch, event->process, event->to_ns);
	}
	/* A program waits at an event that ends the slices, and at its first launch. */
	if (!err && event->from_ns != event->to_ns)
		err = busy_watch_catch_up(watch);
	if (!err && event->kind == GPUTAP_EVENT_FIRST_LAUNCH)
		err = read_due_gpus(watch);
	return err;
}

/* The process does not wait, but its runtime takes a while to close its clients. */
static int observe_exit(void *context, uint32_t process)
{
	struct busy_watch *watch = context;
	struct watched_gpu *gpu;

	map_for_each(gpu, &watch->gpus)
		if (map_find(&gpu->watch.programs, &process, sizeof(process)))
			gpu->is_urgent = true;
	return read_due_gpus(watch);
}

int busy_watch_start(struct busy_watch *watch, const struct source_list *sources,
		     struct process_table *processes)
{
	struct delivery *delivery = processes->delivery;

	if (!delivery->writer && !delivery->options->consumer.event)
		return 0;
	watch->sources = sources;
	watch->context.processes = processes;
	delivery->observer = (struct program_observer){ watch, observe_event, observe_exit };
	return follow_readers(watch);
}

void busy_watch_close(struct busy_watch *watch)
{
	if (watch->sources)
		watch->context.processes->delivery->observer = (struct program_observer){};
	map_free(&watch->gpus, close_gpu);
	map_free(&watch->processes, NULL);
	file_finder_close(&watch->context.finder);
	watch->sources = NULL;
}
