// SPDX-License-Identifier: MIT
/* Makes the source readers for the events and GPUs, and leaves out those that cannot work. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/together.h"
#include "base/util.h"
#include "record/source-list.h"

/* While its driver is still probing, a GPU seems to lack units that it has. */
#define LONGEST_PROBE_NS (60 * NSEC_PER_SEC)

static bool is_best_effort(const struct source_list *list)
{
	return list->context->options->given.flags & GPUTAP_RECORDER_BEST_EFFORT;
}

static bool is_service(const struct source_list *list)
{
	return list->context->options->given.flags & GPUTAP_RECORDER_SERVICE;
}

static bool takes_new_gpus(const struct source_list *list)
{
	return is_service(list) && !list->devices.named;
}

/* Whether the recording goes on without a source that failed with @err, and retries it. */
static bool tolerates(const struct source_list *list, int err)
{
	/* -ENODEV can mean that the GPU's driver is yet to be loaded. */
	return is_best_effort(list) || list->is_open || (takes_new_gpus(list) && err == -ENODEV);
}

static uint64_t event_bit(const struct source_list *list, const struct record_event *event)
{
	return 1ULL << (event - list->context->options->events);
}

/* The name for messages, to free(), or NULL. With stalls alone, the address says it all. */
static char *source_name(const struct source_list *list, const char *event, const char *address)
{
	const struct record_options *options = list->context->options;
	char *name;

	if (options->event_count == 1 && options->events[0].kind == GPUTAP_SOURCE_STALL)
		return strdup(address);
	if (asprintf(&name, "%s%s%s", event, *address ? " on " : "", address) < 0)
		return NULL;
	return name;
}

static void free_reader(struct source_reader *reader)
{
	source_reader_close(reader);
	free((char *)reader->info.name);
	free(reader);
}

/* NULL if memory runs out. */
static struct source_reader *add_reader(struct source_list *list, const struct record_event *event,
					const struct gputap_address *address)
{
	const bool is_stream = event->kind != GPUTAP_SOURCE_COUNTERS;
	struct source_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->context = list->context;
	reader->ops = is_stream ? &stream_reader_ops : &counter_reader_ops;
	reader->event = is_stream ? event : NULL;
	reader->info = (struct gputap_recorder_source){
		.size = sizeof(reader->info),
		.name = source_name(list, is_stream ? event->given.name : GPUTAP_RECORDER_OVERVIEW,
				    address->text),
		.event = is_stream ? &event->given : NULL,
		.address = *address,
		.kind = event->kind,
	};
	source_handle_init(&reader->handle, address, list->context->options->given.metrics_dir);
	reader->handle.joins_only = list->context->options->given.history_ns;
	if (!reader->info.name || vector_append(&list->readers, &reader, 1, sizeof(void *))) {
		free_reader(reader);
		return NULL;
	}
	return reader;
}

/* All the counters of a GPU share one reader. */
static struct source_reader *find_or_add_reader(struct source_list *list,
						const struct record_event *event,
						const struct gputap_address *address)
{
	struct source_reader *reader;

	source_list_for_each(reader, list)
		if (event->kind == GPUTAP_SOURCE_COUNTERS && reader->info.kind == event->kind &&
		    !strcmp(reader->info.address.text, address->text))
			return reader;
	return add_reader(list, event, address);
}

static void drop_unused_readers(struct source_list *list)
{
	struct source_reader **readers = vector_items(&list->readers), *reader;
	size_t kept = 0;

	source_list_for_each(reader, list) {
		if (reader->event_mask)
			readers[kept++] = reader;
		else
			free_reader(reader);
	}
	vector_truncate(&list->readers, kept);
}

/*
 * @reader has just failed with @err to give what @name names. Returns @err if the recording needs
 * that, and else 0 after a notice.
 */
static int skip_or_fail(const struct source_list *list, const struct source_reader *reader,
			const char *name, int err)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_SKIPPED,
					      .is_warning = err != -EOPNOTSUPP };
	const struct source_handle *handle = &reader->handle;
	const char *cause = source_handle_last_error(handle);
	char family[128] = "";

	if (handle->device)
		snprintf(family, sizeof(family), " (%s)", gputap_device_info(handle->device)->name);
	if (list->devices.named || vector_count(&list->devices.addresses) <= 1 ||
	    !*handle->address.text)
		return gputap_fail(err, "cannot sample %s%s: %s", name, family, cause);
	deliver_notice(list->context->delivery, &notice, "skipping %s%s: %s", name, family, cause);
	return 0;
}

static int check_some_gpu_gives(const struct source_list *list, const struct record_event *event)
{
	const struct source_reader *reader;

	if (is_best_effort(list) ||
	    (takes_new_gpus(list) && !vector_count(&list->devices.addresses)))
		return 0;
	source_list_for_each(reader, list)
		if (reader->event_mask & event_bit(list, event))
			return 0;
	return gputap_fail(-ENODEV, "none of the %zu GPUs can be sampled for '%s'",
			   vector_count(&list->devices.addresses), event->given.name);
}

static int check_unit_is_free(const struct source_list *list, const struct source_reader *reader)
{
	const uint32_t domain = gputap_group_info(reader->handle.group)->domain;
	const struct source_reader *other;

	source_list_for_each(other, list)
		if (other != reader && other->handle.group &&
		    gputap_group_info(other->handle.group)->domain == domain &&
		    !strcmp(other->info.address.text, reader->info.address.text))
			return gputap_fail(
				-ENOTUNIQ,
				"%s and %s need the same unit of %s, which runs one set at a time; measure them one after the other",
				other->event->given.name, reader->event->given.name,
				reader->info.address.text);
	return 0;
}

/* The prepared @reader's GPU must have each tile that was asked for. */
static int check_tiles(const struct source_list *list, const struct source_reader *reader)
{
	const uint32_t mask = list->context->options->given.tile_mask;
	const uint32_t tiles = gputap_device_info(reader->handle.device)->tiles;
	const uint32_t highest = mask ? 31 - __builtin_clz(mask) : 0;

	if (!mask || highest < tiles)
		return 0;
	if (tiles == 1)
		return gputap_fail(-ECHRNG, "it has no tile %u, only tile 0", highest);
	return gputap_fail(-ECHRNG, "it has no tile %u, only tiles 0 to %u", highest, tiles - 1);
}

/*
 * Counters alone must not pass for the tile that was asked for, even with best effort. If a GPU was
 * found to lack the tile, nor must a stream that is only waited for.
 */
static int check_some_gpu_has_tiles(const struct source_list *list)
{
	const struct source_reader *reader;

	if (!list->context->options->given.tile_mask || takes_new_gpus(list))
		return 0;
	source_list_for_each(reader, list)
		if (reader->event && (reader->handle.group || !list->lacks_tile))
			return 0;
	return gputap_fail(-ENODEV, "no GPU has stalls or OA on the tiles that were asked for");
}

static int plan_event_on(struct source_list *list, const struct record_event *event,
			 const struct gputap_address *address)
{
	struct source_reader *reader = find_or_add_reader(list, event, address);
	char *name;
	int err;

	if (!reader)
		return gputap_fail_memory();
	err = source_handle_prepare(&reader->handle, event);
	if (!err && reader->event)
		err = check_tiles(list, reader);
	if (!err) {
		reader->event_mask |= event_bit(list, event);
		return reader->event ? check_unit_is_free(list, reader) : 0;
	}
	list->lacks_tile |= err == -ECHRNG;
	/* A missing tile will not come by trying again. */
	if (err == -ECHRNG ? list->is_open : tolerates(list, err)) {
		if (err != -EOPNOTSUPP && err != -ECHRNG)
			reader->event_mask |= event_bit(list, event);
		source_handle_close(&reader->handle);
		return 0;
	}
	name = source_name(list, event->given.name, address->text);
	err = name ? skip_or_fail(list, reader, name, err) : gputap_fail_memory();
	free(name);
	return err;
}

/* An event in perf's spelling says itself which GPU it is of, if any. */
static int plan_pmu_event(struct source_list *list, const struct record_event *event)
{
	struct gputap_address address;
	struct gputap_counter *counter;
	int err = gputap_counter_create(NULL, event->given.name, &counter);

	if (err)
		return gputap_fail(err, "cannot count %s: %s", event->given.name,
				   gputap_last_error());
	address = gputap_counter_info(counter)->device;
	gputap_counter_destroy(counter);
	if (*address.text && list->devices.named && !devices_have(&list->devices, &address))
		return gputap_fail(-EINVAL,
				   "%s is of %s, which is not among the GPUs that were named",
				   event->given.name, address.text);
	return plan_event_on(list, event, &address);
}

static int plan_event(struct source_list *list, const struct record_event *event)
{
	const char *names = list->context->options->given.devices;
	const struct gputap_address *address;
	int err;

	/* An event in perf's spelling needs no GPU, but any that are named must be there. */
	if (!vector_count(&list->devices.addresses) && (names || !record_event_names_pmu(event))) {
		err = devices_choose(names, is_service(list), &list->devices);
		if (err)
			return err;
	}
	if (record_event_names_pmu(event))
		return plan_pmu_event(list, event);
	vector_for_each(address, &list->devices.addresses) {
		err = plan_event_on(list, event, address);
		if (err)
			return err;
	}
	return check_some_gpu_gives(list, event);
}

int source_list_plan(struct source_list *list, struct reader_context *context)
{
	unsigned int i;
	int err;

	*list = (struct source_list){ .context = context };
	for (i = 0; i < context->options->event_count; i++) {
		err = plan_event(list, &context->options->events[i]);
		if (err)
			return err;
	}
	drop_unused_readers(list);
	return check_some_gpu_has_tiles(list);
}

/*
 * Without rings only one rank of a job can have a unit, and the job hangs unless the others run
 * their commands too.
 */
static bool may_await_unit(const struct source_list *list)
{
	const struct gputap_recorder_opts *opts = &list->context->options->given;
	struct gputap_module_info module = { .size = sizeof(module) };

	return opts->shim_path &&
	       (opts->flags & GPUTAP_RECORDER_DIRECT || gputap_module_query(&module));
}

static int open_reader(struct source_list *list, struct source_reader *reader)
{
	const bool may_await = may_await_unit(list);
	int err = source_reader_open(reader);

	if (!err)
		return 0;
	if (tolerates(list, err)) {
		list->lacks_rights |= err == -EACCES || err == -EPERM;
		source_reader_retry(reader);
		return 0;
	}
	if (err == -EBUSY && may_await) {
		reader->awaits_unit = true;
		source_reader_retry(reader);
		return 0;
	}
	reader->event_mask = 0;
	return skip_or_fail(list, reader, reader->info.name, err);
}

int source_list_open(struct source_list *list, enum gputap_source_kind kind)
{
	const struct record_options *options = list->context->options;
	struct source_reader *reader;
	unsigned int i;
	int err = 0;

	source_list_for_each(reader, list) {
		if (reader->info.kind == kind)
			err = open_reader(list, reader);
		if (err)
			return err;
	}
	drop_unused_readers(list);
	for (i = 0; !err && i < options->event_count; i++)
		err = check_some_gpu_gives(list, &options->events[i]);
	return err;
}

static bool awaits_a_unit(const struct source_list *list)
{
	const struct source_reader *reader;

	source_list_for_each(reader, list)
		if (reader->awaits_unit)
			return true;
	return false;
}

int source_list_finish_opening(struct source_list *list)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_SKIPPED, .is_warning = true };
	const struct source_reader *reader;

	list->is_open = true;
	source_list_for_each(reader, list)
		if (reader->state != READER_WAITING)
			return 0;
	if (awaits_a_unit(list)) {
		deliver_notice(
			list->context->delivery, &notice,
			"recording only the command's code while the GPU is taken; to name its samples, report this capture together with that of the recorder that has the GPU");
		return 0;
	}
	if (!takes_new_gpus(list) || list->lacks_rights)
		return gputap_fail(-ENODEV, "nothing can be sampled; 'gputap doctor' says why");
	deliver_notice(list->context->delivery, &notice,
		       "nothing can be sampled yet; 'gputap doctor' says why");
	return 0;
}

static void flush_reader(void *list, size_t index)
{
	const struct source_reader *reader = source_list_at(list, index);

	if (reader->state == READER_RUNNING && reader->handle.streamer)
		gputap_streamer_flush(reader->handle.streamer, NULL);
}

int source_list_catch_up(const struct source_list *list)
{
	struct source_reader *reader;
	int err = 0;

	run_together(flush_reader, (void *)list, vector_count(&list->readers));
	source_list_for_each(reader, list)
		if (!err)
			err = source_reader_catch_up(reader);
	return err;
}

static bool has_reader(const struct source_list *list, const struct record_event *event,
		       const struct gputap_address *address)
{
	const struct source_reader *reader;

	source_list_for_each(reader, list)
		if (reader->info.kind == event->kind &&
		    (!reader->event || reader->event == event) &&
		    !strcmp(reader->info.address.text, address->text))
			return true;
	return false;
}

/* Adds the readers that the GPU at @address lacks. They open at the next service. */
static int plan_missing_readers(struct source_list *list, const struct gputap_address *address)
{
	const struct record_options *options = list->context->options;
	struct source_reader *reader;
	uint64_t missing = 0;
	unsigned int i;
	int err = 0;

	for (i = 0; i < options->event_count; i++)
		if (!record_event_names_pmu(&options->events[i]) &&
		    !has_reader(list, &options->events[i], address))
			missing |= 1ULL << i;
	for (i = 0; !err && i < options->event_count; i++)
		if (missing & 1ULL << i)
			err = plan_event_on(list, &options->events[i], address);
	drop_unused_readers(list);
	source_list_for_each(reader, list)
		if (reader->state == READER_CLOSED)
			source_reader_postpone(reader, 0);
	return err;
}

int source_list_maintain(struct source_list *list, uint64_t now_ns)
{
	const size_t known = vector_count(&list->devices.addresses);
	const struct gputap_address *address;
	struct source_reader *reader;
	int err = 0;

	source_list_for_each(reader, list)
		if (reader->event)
			stream_reader_restore_settings(reader);
	if (!takes_new_gpus(list))
		return 0;

	/* A search can fail while a GPU comes or goes. The next one makes up for that. */
	devices_add_all(&list->devices);
	if (!list->probed_by_ns || vector_count(&list->devices.addresses) > known)
		list->probed_by_ns = now_ns + LONGEST_PROBE_NS;
	vector_for_each(address, &list->devices.addresses)
		if (!err && now_ns < list->probed_by_ns)
			err = plan_missing_readers(list, address);
	return err;
}

void source_list_free(struct source_list *list)
{
	struct source_reader *reader;

	source_list_for_each(reader, list)
		free_reader(reader);
	vector_free(&list->readers);
	vector_free(&list->devices.addresses);
}
