// SPDX-License-Identifier: MIT
#include <glob.h>

#include "session.h"

char session_data[TILES * (HEADER + CAPACITY * RECORD)];

void session_init(struct session *session, uint32_t mode)
{
	/* The smallest ring, which is also the quickest to make. */
	*session = (struct session){
		.opts = { .size = sizeof(session->opts), .mode = mode, .ring_bytes = 1 },
	};
}

int session_prepare(struct session *session)
{
	struct gputap_source *source;
	int err = gputap_device_open(STANDIN_ADDRESS, &session->device);

	if (!err)
		err = gputap_device_find_source(session->device, GPUTAP_STALL_SOURCE, &source);
	if (!err)
		err = gputap_device_find_group(session->device, GPUTAP_STALL_GROUP,
					       GPUTAP_SAMPLING_TIME, &session->group);
	if (!err)
		err = gputap_device_activate(session->device, 1, &session->group);
	return err;
}

int session_open(struct session *session)
{
	int err = session->device ? 0 : session_prepare(session);

	if (!err)
		err = gputap_streamer_open(session->device, session->group, &session->opts,
					   &session->s);
	if (err)
		return err;
	session->info = gputap_streamer_info(session->s);
	session->tally = (struct tally){};
	return 0;
}

int session_close(struct session *session)
{
	int err = gputap_streamer_close(session->s);

	session->s = NULL;
	return err;
}

void session_end(struct session *session)
{
	must(session_close(session));
	gputap_device_close(session->device);
	session->device = NULL;
}

/* On a busy host the driver's timer can come later than one flush waits. */
static bool flush_takes_all(struct session *session)
{
	uint64_t unread, total = 0;
	unsigned int tile;

	must(gputap_streamer_flush(session->s, NULL));
	for (tile = 0; tile < TILES; tile++) {
		must(standin_get_unread(tile, &unread));
		total += unread;
	}
	/* The module may have read the records and not yet have published them. */
	if (!total && session->info->mode == GPUTAP_MODE_RING)
		must(gputap_streamer_flush(session->s, NULL));
	return !total;
}

void session_sample(struct session *session, uint32_t on_first, uint32_t on_second)
{
	if (on_first)
		must(standin_burst(0, on_first));
	if (on_second)
		must(standin_burst(1, on_second));
	must(eventually(flush_takes_all(session)) ? 0 : -ETIMEDOUT);
}

int session_read(struct session *session, uint32_t max_reports, size_t room)
{
	int ret;

	session->bytes = room;
	ret = gputap_streamer_read_data(session->s, max_reports, &session->bytes, session_data);
	if (session->info->stream_count > 1)
		tally_chunks(&session->tally, session_data, session->bytes);
	else
		tally_records(&session->tally, session->info->streams[0]->tile, session_data,
			      session->bytes);
	return ret;
}

int session_read_all(struct session *session)
{
	return session_read(session, UINT32_MAX, sizeof(session_data));
}

int session_read_to_end(struct session *session)
{
	int ret;

	return eventually((ret = session_read_all(session)) < 0) ? ret : 0;
}

static bool has_read(struct session *session, uint64_t records)
{
	must(session_read_all(session));
	return session->tally.records >= records;
}

bool session_works(struct session *session)
{
	const struct tally before = session->tally, *after = &session->tally;

	must(standin_burst(0, 1));
	must(standin_burst(1, 2));
	return eventually(has_read(session, before.records + 3 * CORES)) &&
	       after->on_tile[0] == before.on_tile[0] + CORES &&
	       after->on_tile[1] == before.on_tile[1] + 2 * CORES && !after->bad && !after->gaps;
}

int count_fds(void)
{
	glob_t fds;
	int count;

	must(-glob("/proc/self/fd/*", 0, NULL, &fds));
	count = (int)fds.gl_pathc;
	globfree(&fds);
	return count;
}
