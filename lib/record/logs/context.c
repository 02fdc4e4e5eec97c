// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/logs/context.h"

/* So that a folder of bad logs does not flood the terminal. */
#define MAX_WARNINGS 16
#define GPU_LIST_AGE_NS NSEC_PER_SEC
/* What another user's binaries may make the recorder read: so much at once, and so much a second. */
#define STRANGER_BYTES (1ULL << 30)
#define STRANGER_BYTES_PER_SECOND (4ULL << 20)

static int deliver_warning(struct log_context *context, const char *text)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_UNNAMED_CODE,
					      .is_warning = true };
	const struct gputap_event note = { .kind = GPUTAP_EVENT_NOTE,
					   .process = UINT32_MAX,
					   .text = text };

	deliver_notice(context->delivery, &notice, "%s", text);
	return timing_add_event(&context->timing, note, gputap_clock_ns());
}

int log_warn(struct log_context *context, const char *format, ...)
{
	const size_t count = map_count(&context->warnings);
	va_list args;
	void *unused;
	char *text;
	int result;

	if (count > MAX_WARNINGS)
		return 0;
	va_start(args, format);
	result = vasprintf(&text, format, args);
	va_end(args);
	if (result < 0)
		return gputap_fail_memory();
	result = map_add(&context->warnings, text, strlen(text), 0, &unused);
	if (result > 0)
		result = deliver_warning(context, count < MAX_WARNINGS ?
							  text :
							  "programs' logs have more such problems");
	free(text);
	return result;
}

static const struct gputap_address *find_gpu(const struct log_context *context, const char *text)
{
	const struct gputap_address *address;

	vector_for_each(address, &context->gpus)
		if (!strcmp(address->text, text))
			return address;
	return NULL;
}

struct gputap_address log_known_device(struct log_context *context, const char *text)
{
	const struct gputap_address *address = find_gpu(context, text);
	struct device_choice all = { .addresses = context->gpus };

	if (!address && *text && gputap_clock_ns() - context->gpus_listed_ns > GPU_LIST_AGE_NS) {
		devices_add_all(&all);
		context->gpus = all.addresses;
		context->gpus_listed_ns = gputap_clock_ns();
		address = find_gpu(context, text);
	}
	return address ? *address : (struct gputap_address){};
}

/* Reads a binary as log_reader_binary() does. -EDQUOT if its owner has had too much read. */
static int read_within_limit(struct log_context *context, const struct log_reader *reader,
			     int folder_fd, const uint8_t *hash, void **data, size_t *bytes)
{
	const uint64_t seconds = (gputap_clock_ns() - context->looked_ns) / NSEC_PER_SEC;
	uint64_t *read_bytes;
	int err;

	err = map_add(&context->bytes_by_owner, &reader->owner, sizeof(reader->owner),
		      sizeof(*read_bytes), &read_bytes);
	if (err < 0)
		return err;
	if (reader->owner != geteuid() &&
	    *read_bytes >= STRANGER_BYTES + seconds * STRANGER_BYTES_PER_SECOND)
		return gputap_fail(-EDQUOT,
				   "the binaries of user %u are too large to take them all",
				   reader->owner);
	err = log_reader_binary(reader, folder_fd, hash, data, bytes);
	/* One that is damaged has been read all the same. */
	if (!err || err == -EBADMSG)
		*read_bytes += err ? GPUTAP_MAX_BINARY_BYTES / 2 : *bytes;
	return err;
}

int log_take_binary(struct log_context *context, const struct log_reader *reader, int folder_fd,
		    const uint8_t hash[LOG_HASH_BYTES], uint8_t id[16])
{
	/* With the owner in the key, a log cannot name a binary that only another user has. */
	struct {
		uid_t owner;
		uint8_t hash[LOG_HASH_BYTES];
	} key = { .owner = reader->owner };
	uint8_t *known;
	size_t bytes;
	void *data;
	int err;

	memcpy(key.hash, hash, sizeof(key.hash));
	known = map_find(&context->binaries, &key, sizeof(key));
	if (known) {
		memcpy(id, known, 16);
		return 0;
	}
	memset(id, 0, 16);
	err = read_within_limit(context, reader, folder_fd, hash, &data, &bytes);
	if (err == -EBADMSG || err == -EPERM)
		return LOG_IS_BAD;
	if (err)
		return log_warn(context, "some GPU code gets no names: %s", gputap_last_error());
	err = deliver_binary(context->delivery, data, bytes, id);
	free(data);
	/* A consumer that runs for days drops old binaries, so it gets each again with every load. */
	if (err || !context->delivery->writer)
		return err;
	err = map_add(&context->binaries, &key, sizeof(key), 16, &known);
	if (err < 0)
		return err;
	memcpy(known, id, 16);
	return 0;
}

void log_context_free(struct log_context *context)
{
	timing_free(&context->timing);
	map_free(&context->binaries, NULL);
	map_free(&context->bytes_by_owner, NULL);
	map_free(&context->warnings, NULL);
	vector_free(&context->gpus);
}
