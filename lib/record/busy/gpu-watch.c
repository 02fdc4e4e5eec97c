// SPDX-License-Identifier: MIT
/* Reads one GPU's clients and engines, and decides when to search for further clients. */
#include <unistd.h>

#include "record/busy/gpu-watch.h"

/* So much CPU time may be owed for walks of /proc that are known to be needed. */
#define WALK_CREDIT_NS (250 * NSEC_PER_MSEC)

struct measurement {
	uint64_t time_ns;
	bool has_engines;
	struct balance_reading totals;
};

static int measure(struct gpu_watch *watch, struct measurement *result)
{
	int err;

	/* The time comes first, so that any record up to it is of work that the totals include. */
	result->time_ns = gputap_clock_ns();
	engines_read(&watch->engines, &result->totals.engines_before);
	tally_begin_round(&watch->tally);
	err = gpu_clients_read(&watch->clients, tally_add, &watch->tally);
	result->totals.clients = watch->tally.explained_ticks;
	result->has_engines = engines_read(&watch->engines, &result->totals.engines_after);
	return err;
}

static uint64_t unexplained_ticks(const struct gpu_watch *watch, const struct measurement *measured)
{
	return measured->has_engines ?
		       balance_unexplained_ticks(&watch->balance, &measured->totals) :
		       0;
}

/* Returns 1, or 0 if the allowance forbids a walk. One that is only a guess gets no credit. */
static int walk_if_allowed(struct watch_context *context, bool is_needed)
{
	const uint64_t now_ns = gputap_clock_ns();
	uint64_t cpu_ns;
	int err;

	if (context->walk_is_fresh)
		return 1;
	if (now_ns < allowance_due_ns(&context->walks, is_needed ? WALK_CREDIT_NS : 0))
		return 0;
	cpu_ns = thread_cpu_ns();
	err = file_finder_walk(&context->finder);
	cpu_ns = thread_cpu_ns() - cpu_ns;
	allowance_spend(&context->walks, now_ns, cpu_ns);
	context->walk_cpu_ns += cpu_ns;
	context->walk_is_fresh = true;
	return err ? err : 1;
}

/* Returns 1 if it searched, or 0 if that has to wait. */
static int search(struct gpu_watch *watch)
{
	struct watch_context *context = watch->context;
	int ret = gpu_clients_search_listed(&watch->clients);

	if (ret) {
		watch->knows_every_client = true;
		watch->needs_search = false;
		return ret;
	}
	ret = walk_if_allowed(context, watch->needs_search);
	if (ret <= 0)
		return ret;
	watch->knows_every_client = context->finder.walk_was_complete;
	watch->needs_search = false;
	return gpu_clients_take_walk(&watch->clients, &context->finder) ?: 1;
}

static uint64_t count_opens(const struct gpu_watch *watch)
{
	return gpu_clients_count_opens(&watch->clients, &watch->context->finder);
}

/* Programs with logs are cheap to look into, so they never wait for a search. */
static int note_opens(struct gpu_watch *watch)
{
	const uint64_t open_count = count_opens(watch);
	const struct gpu_program *program;
	int err = 0;

	if (open_count == watch->open_count)
		return 0;
	watch->open_count = open_count;
	watch->needs_search = true;
	watch->knows_every_client = false;
	map_for_each(program, &watch->programs)
		if (!err && !program->has_ended)
			err = gpu_clients_search_process(&watch->clients, program->pid);
	return err;
}

/* Measures, searches if there is cause, and measures again. Returns 1 if it searched. */
static int measure_with_search(struct gpu_watch *watch, struct measurement *result)
{
	int searched, err = measure(watch, result);

	if (err)
		return err;
	/* A child may have kept the client, and go on using it. */
	watch->needs_search |= tally_lost_a_client(&watch->tally);
	if (!watch->needs_search && result->has_engines && !unexplained_ticks(watch, result))
		return 0;
	searched = search(watch);
	if (searched < 0)
		return searched;
	/* Even with no search: what was only a race with the driver does not show twice. */
	if (searched || unexplained_ticks(watch, result))
		err = measure(watch, result);
	return err ? err : searched;
}

static void begin_interval(struct gpu_watch *watch, uint64_t start_ns)
{
	struct gpu_program *program, *next;

	watch->interval_start_ns = start_ns;
	watch->knows_every_client &= !watch->needs_search;
	tally_begin_interval(&watch->tally);
	for (program = map_first(&watch->programs); program; program = next) {
		next = map_next(program);
		if (program->has_ended)
			map_remove(&watch->programs, program);
	}
}

int gpu_watch_read(struct gpu_watch *watch)
{
	struct interval_evidence evidence = { .device = watch->clients.address,
					      .from_ns = watch->interval_start_ns,
					      .tally = &watch->tally,
					      .programs = &watch->programs };
	struct measurement measured;
	int searched, err = note_opens(watch);

	if (err)
		return err;
	evidence.knew_every_client = watch->knows_every_client;
	searched = measure_with_search(watch, &measured);
	if (searched < 0)
		return searched;

	evidence.to_ns = measured.time_ns;
	evidence.knew_every_client &= watch->knows_every_client;
	evidence.has_engines = measured.has_engines;
	evidence.engine_ticks = balance_engine_ticks(&watch->balance, &measured.totals);
	evidence.unexplained_ticks = unexplained_ticks(watch, &measured);
	err = deliver_verdict(watch->context->processes, &evidence);

	if (searched)
		watch->tally.unclaimed_ticks = 0;
	else
		watch->tally.unclaimed_ticks += evidence.unexplained_ticks;
	balance_settle(&watch->balance, &measured.totals);
	begin_interval(watch, measured.time_ns);
	return err;
}

int gpu_watch_open(struct gpu_watch *watch, struct watch_context *context,
		   struct gputap_device *device)
{
	struct measurement measured;
	int ret;

	*watch = (struct gpu_watch){ .context = context, .needs_search = true };
	ret = gpu_clients_open(&watch->clients, &gputap_device_info(device)->address);
	/* The recorder is a client itself, which shows whether the driver tells of any. */
	if (!ret)
		ret = gpu_clients_search_process(&watch->clients, getpid());
	if (!ret)
		ret = measure(watch, &measured);
	if (ret || !map_count(&watch->tally.clients))
		return ret;

	file_finder_open(&context->finder);
	watch->open_count = count_opens(watch);
	engines_open(&watch->engines, device);
	ret = search(watch);
	if (ret >= 0)
		ret = measure(watch, &measured);
	if (ret)
		return ret;
	balance_start(&watch->balance, &measured.totals);
	begin_interval(watch, measured.time_ns);
	return 1;
}

void gpu_watch_close(struct gpu_watch *watch)
{
	engines_close(&watch->engines);
	gpu_clients_close(&watch->clients);
	tally_free(&watch->tally);
	map_free(&watch->programs, NULL);
}

int gpu_watch_add_program(struct gpu_watch *watch, const struct gpu_program *program)
{
	struct gpu_program *kept;
	const int added = map_add(&watch->programs, &program->number, sizeof(program->number),
				  sizeof(*kept), &kept);

	if (added < 0)
		return added;
	*kept = *program;
	if (!added)
		return 0;
	return gpu_clients_search_process(&watch->clients, program->pid) ?: 1;
}

void gpu_watch_end_program(struct gpu_watch *watch, uint32_t number, uint64_t end_ns)
{
	struct gpu_program *program = map_find(&watch->programs, &number, sizeof(number));

	if (program && end_ns < watch->interval_start_ns)
		map_remove(&watch->programs, program);
	else if (program)
		program->has_ended = true;
}
