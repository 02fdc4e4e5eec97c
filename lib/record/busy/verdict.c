// SPDX-License-Identifier: MIT
/*
 * Time that no client's own total explains is never divided. Each process that may have run it, a
 * suspect, is said to have run all of it. So are the unnamed clients, unless there can be none.
 */
#include <string.h>

#include "base/util.h"
#include "record/busy/verdict.h"

struct process_time {
	uint32_t number;
	uint64_t ticks;
	bool is_suspect;
};

struct verdict {
	const struct interval_evidence *evidence;
	struct process_table *processes;
	struct map times; /* from a process's number to its struct process_time */
	uint64_t unnamed_ticks;
	bool has_suspect;
	bool has_unnamed_suspect;
};

static int add_time(struct verdict *verdict, uint32_t number, uint64_t ticks, bool is_suspect)
{
	struct process_time *time;
	const int ret = map_add(&verdict->times, &number, sizeof(number), sizeof(*time), &time);

	if (ret < 0)
		return ret;
	time->number = number;
	time->ticks += ticks;
	time->is_suspect |= is_suspect;
	verdict->has_suspect |= is_suspect;
	return 0;
}

/* This process, or another with its command. Each recorder has a client, which runs nothing. */
static bool is_recorder(const struct process_info *process)
{
	struct process_info self;

	return process_read_briefly(PROCESS_SELF, &self) && !strcmp(process->command, self.command);
}

static bool is_suspect_client(const struct interval_evidence *evidence,
			      const struct tallied_client *client)
{
	if (client->is_open || (evidence->has_engines && !evidence->unexplained_ticks))
		return false;
	if (!client->total_ticks && is_recorder(&client->process))
		return false;
	if (!client->closed_earlier)
		return true;
	/* The driver stops the work of a client a moment after its close. */
	return evidence->has_engines && evidence->knew_every_client && client->total_ticks;
}

static int add_client(struct verdict *verdict, const struct tallied_client *client)
{
	const struct interval_evidence *evidence = verdict->evidence;
	const struct process_info *process = &client->process;
	const bool is_suspect = is_suspect_client(evidence, client);
	uint64_t ticks = client->interval_ticks;
	uint32_t number;
	int err;

	/* A client that was found late brings the time of earlier intervals. */
	if (evidence->has_engines)
		ticks = MIN(ticks, MAX(evidence->engine_ticks, 1));
	if (!ticks && !is_suspect)
		return 0;
	if (!process->pid) {
		verdict->unnamed_ticks += ticks;
		verdict->has_unnamed_suspect |= is_suspect;
		return 0;
	}
	err = process_table_add(verdict->processes, process, &number);
	return err ? err : add_time(verdict, number, ticks, is_suspect);
}

/* A program's client may have come and gone, or be closed to the recorder. */
static int add_unseen_programs(struct verdict *verdict)
{
	const struct interval_evidence *evidence = verdict->evidence;
	const struct gpu_program *program;
	int err = 0;

	map_for_each(program, evidence->programs)
		if (!err && !tally_has_open_client(evidence->tally, &program->identity))
			err = add_time(verdict, program->number, 0, true);
	return err;
}

static int add_all(struct verdict *verdict)
{
	const struct interval_evidence *evidence = verdict->evidence;
	const struct tallied_client *client;
	int err;

	map_for_each(client, &evidence->tally->clients) {
		err = add_client(verdict, client);
		if (err)
			return err;
	}
	if (evidence->knew_every_client && verdict->has_suspect)
		return 0;
	verdict->has_unnamed_suspect |= evidence->has_engines;
	return evidence->unexplained_ticks ? add_unseen_programs(verdict) : 0;
}

static int deliver_times(const struct verdict *verdict)
{
	const struct interval_evidence *evidence = verdict->evidence;
	struct delivery *delivery = verdict->processes->delivery;
	const struct tally *tally = evidence->tally;
	const uint64_t unexplained_ns =
		evidence->has_engines ? tally_ticks_to_ns(tally, evidence->unexplained_ticks) :
					evidence->to_ns - evidence->from_ns;
	struct gputap_event event = { .kind = GPUTAP_EVENT_BUSY,
				      .device = evidence->device,
				      .from_ns = evidence->from_ns,
				      .to_ns = evidence->to_ns };
	const struct process_time *time;
	int err;

	map_for_each(time, &verdict->times) {
		event.process = time->number;
		event.number = tally_ticks_to_ns(tally, time->ticks) +
			       (time->is_suspect ? unexplained_ns : 0);
		err = deliver_event(delivery, event);
		if (err)
			return err;
	}
	if (!evidence->has_engines && !evidence->knew_every_client)
		return 0;
	event.kind = GPUTAP_EVENT_WATCHED;
	event.process = 0;
	event.number = tally_ticks_to_ns(tally, verdict->unnamed_ticks) +
		       (verdict->has_unnamed_suspect ? unexplained_ns : 0);
	return deliver_event(delivery, event);
}

int deliver_verdict(struct process_table *processes, const struct interval_evidence *evidence)
{
	struct verdict verdict = { .evidence = evidence, .processes = processes };
	int err = add_all(&verdict);

	if (!err)
		err = deliver_times(&verdict);
	map_free(&verdict.times, NULL);
	return err;
}
