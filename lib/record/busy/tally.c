// SPDX-License-Identifier: MIT
/* Turns the clients' running totals into their time in each interval. */
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "record/busy/tally.h"

void tally_begin_round(struct tally *tally)
{
	struct tallied_client *client;

	map_for_each(client, &tally->clients)
		client->is_open = false;
}

/* fdinfo does not give the clock's frequency, so it is measured, anew when the clock wraps. */
static void measure_clock(struct tally *tally, uint64_t ticks)
{
	const uint64_t now_ns = gputap_clock_ns();

	if (tally->clock.first_ns && ticks > tally->clock.first_ticks) {
		tally->clock.ns_per_tick = (double)(now_ns - tally->clock.first_ns) /
					   (double)(ticks - tally->clock.first_ticks);
		return;
	}
	tally->clock.first_ticks = ticks;
	tally->clock.first_ns = now_ns;
}

/* How much of the time of a client that was just found is sure to lie in this interval. */
static uint64_t recent_ticks(const struct tally *tally, const struct client_usage *usage)
{
	if (usage->id <= tally->highest_id)
		return 0;
	return usage->busy_ticks - MIN(usage->busy_ticks, tally->unclaimed_ticks);
}

int tally_add(const struct client_usage *usage, void *context)
{
	struct tally *tally = context;
	struct tallied_client *client;
	struct process_info process;
	uint64_t rise;
	const int added = map_add(&tally->clients, &usage->id, sizeof(usage->id), sizeof(*client),
				  &client);

	if (added < 0)
		return added;
	if (usage->clock_ticks)
		measure_clock(tally, usage->clock_ticks);
	if (usage->pid && usage->pid != client->process.pid && process_read(usage->pid, &process))
		client->process = process;

	/* The drivers allow a total to fall back for a while. */
	rise = usage->busy_ticks - MIN(usage->busy_ticks, client->total_ticks);
	client->total_ticks += rise;
	client->interval_ticks += rise;
	client->is_open = true;
	client->closed_earlier = false;
	tally->explained_ticks += added ? recent_ticks(tally, usage) : rise;
	return 0;
}

bool tally_lost_a_client(const struct tally *tally)
{
	const struct tallied_client *client;

	map_for_each(client, &tally->clients)
		if (!client->is_open && !client->closed_earlier)
			return true;
	return false;
}

bool tally_has_open_client(const struct tally *tally, const struct process_identity *identity)
{
	const struct tallied_client *client;

	map_for_each(client, &tally->clients)
		if (client->is_open &&
		    !memcmp(&client->process.identity, identity, sizeof(*identity)))
			return true;
	return false;
}

uint64_t tally_ticks_to_ns(const struct tally *tally, uint64_t ticks)
{
	const uint64_t ns = (uint64_t)((double)ticks * (tally->clock.ns_per_tick ?: 1));

	return ticks ? MAX(ns, 1) : 0;
}

void tally_begin_interval(struct tally *tally)
{
	struct tallied_client *client, *next;

	for (client = map_first(&tally->clients); client; client = next) {
		uint64_t id;

		next = map_next(client);
		memcpy(&id, map_key(client), sizeof(id));
		tally->highest_id = MAX(tally->highest_id, id);
		client->interval_ticks = 0;
		if (client->closed_earlier)
			map_remove(&tally->clients, client);
		else
			client->closed_earlier = !client->is_open;
	}
}

void tally_free(struct tally *tally)
{
	map_free(&tally->clients, NULL);
}
