// SPDX-License-Identifier: MIT
/* Opens and closes the objects of a source, and tries a source for a diagnosis. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "record/source-handle.h"

void source_handle_init(struct source_handle *handle, const struct gputap_address *address,
			const char *metrics_dir)
{
	*handle = (struct source_handle){ .address = *address, .metrics_dir = metrics_dir };
}

void source_handle_close(struct source_handle *handle)
{
	struct open_counter *open;

	/* All that the stream had has been read, so an error of the driver changes nothing. */
	if (handle->streamer)
		gputap_streamer_close(handle->streamer);
	vector_for_each(open, &handle->counters)
		gputap_counter_destroy(open->counter);
	vector_free(&handle->counters);
	vector_free(&handle->counter_infos);
	if (handle->device)
		gputap_device_close(handle->device);
	handle->device = NULL;
	handle->source = NULL;
	handle->group = NULL;
	handle->streamer = NULL;
}

int source_handle_open_stream(struct source_handle *handle, const struct record_event *event,
			      const struct gputap_streamer_opts *opts)
{
	int err = source_handle_prepare(handle, event);

	if (err)
		return err;
	err = gputap_streamer_open(handle->device, handle->group, opts, &handle->streamer);
	if (!err && !*handle->first_set)
		snprintf(handle->first_set, sizeof(handle->first_set), "%s",
			 gputap_group_info(handle->group)->name);
	return err;
}

int source_handle_start_counters(struct source_handle *handle)
{
	struct open_counter *open;
	int err;

	vector_for_each(open, &handle->counters) {
		err = gputap_counter_start(open->counter);
		if (err)
			return err;
	}
	return 0;
}

const char *source_handle_last_error(const struct source_handle *handle)
{
	const char *message = gputap_last_error(), *colon = strstr(message, ": ");
	const size_t length = strlen(handle->address.text);

	if (!colon || !length || strncmp(message, handle->address.text, length) != 0)
		return message;
	/* A label is "ADDRESS: " or "ADDRESS (NAME): ". Else the address is part of a sentence. */
	return message[length] == ':' || message[length + 1] == '(' ? colon + 2 : message;
}

static int try_counters(struct source_handle *handle, const struct record_event *event)
{
	int err = source_handle_prepare(handle, event);

	if (err)
		return err;
	return source_handle_start_counters(handle);
}

/* Returns the stream's mode, or a negative errno. In direct mode, the message says why. */
static int try_stream(struct source_handle *handle, const struct record_event *event)
{
	const struct gputap_streamer_info *info;
	int err = source_handle_open_stream(handle, event, NULL);

	if (err)
		return err;
	err = gputap_streamer_flush(handle->streamer, NULL);
	if (err)
		return err;
	info = gputap_streamer_info(handle->streamer);
	if (info->direct_cause)
		gputap_set_error("%s", info->direct_cause);
	return (int)info->mode;
}

int gputap_recorder_try(const struct gputap_address *address,
			const struct gputap_recorder_event *given, const char *metrics_dir)
{
	char cause[GPUTAP_MESSAGE_BYTES];
	struct source_handle handle;
	struct record_event event;
	int ret;

	if (!address || !given)
		return gputap_fail_null();
	ret = record_event_init(&event, given);
	if (ret)
		return ret;

	source_handle_init(&handle, address, metrics_dir);
	if (event.kind == GPUTAP_SOURCE_COUNTERS)
		ret = try_counters(&handle, &event);
	else
		ret = try_stream(&handle, &event);
	/* Closing can replace the message. */
	snprintf(cause, sizeof(cause), "%s", source_handle_last_error(&handle));
	source_handle_close(&handle);
	gputap_set_error("%s", cause);
	return ret;
}
