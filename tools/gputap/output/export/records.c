// SPDX-License-Identifier: MIT
/* Copies the records of a raw capture to a file, bare or as a recording of IGT. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/pci-address.h"
#include "output/export/records.h"
#include "util/files.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/output-file.h"

struct place {
	struct gputap_address device;
	uint32_t tile;
};

struct export_job {
	const struct record_choice *choice;
	struct gputap_reader *reader;
	struct gputap_exporter *exporter; /* NULL for bare records */
	struct output_file output;
	int write_error;
	struct map places; /* a set of struct place, for the streams of the chosen unit */
	struct map sets; /* for the UUID of each OA stream, a bool: it has the chosen set */
	bool matched; /* one of those is the chosen device and tile */
	struct gputap_stream_info first; /* the stream of the first records written */
	bool mixed; /* records of another device or tile followed those */
	uint64_t records;
	struct loss stall_loss, oa_loss;
};

static int fail_input(const struct export_job *job, const char *why)
{
	print_error("%s: %s", input_name(job->choice->input), why);
	return -EINVAL;
}

/* The output prints its own failures, which must not be blamed on the input too. */
static int write_output(void *context, const void *data, size_t bytes)
{
	struct export_job *job = context;

	job->write_error = output_file_write(&job->output, data, bytes);
	return job->write_error;
}

static void warn(void *context, const char *message)
{
	(void)context;
	print_warning("%s", message);
}

static int check_exporter(const struct export_job *job, int err)
{
	if (err && !job->write_error)
		print_error("%s: %s%s", input_name(job->choice->input), gputap_last_error(),
			    err == -EXDEV ? "; choose one with --device, --tile and --only oa:SET" :
					    "");
	return err;
}

static int write_bare(struct export_job *job, const struct gputap_stream_info *stream,
		      uint64_t records)
{
	const void *data;
	size_t bytes;

	if (!records)
		return 0;
	if (!job->records)
		job->first = *stream;
	if (stream->unit != job->first.unit)
		return fail_input(
			job,
			"it has both stall records and OA reports; choose with --only stall or --only oa");
	if (memcmp(stream->metric_set, job->first.metric_set, sizeof(stream->metric_set)) != 0 &&
	    !strcmp(stream->device.text, job->first.device.text))
		return fail_input(
			job,
			"it has several metric sets, which bare records cannot show; choose one with --only oa:SET");
	if (stream->layout != job->first.layout)
		return fail_input(
			job,
			"its GPUs have different layouts, which bare records cannot show; choose one with --device");
	job->mixed |= stream->tile != job->first.tile ||
		      strcmp(stream->device.text, job->first.device.text) != 0;

	if (gputap_reader_records(job->reader, &data, &bytes))
		return fail_input(job, gputap_last_error());
	return output_file_write(&job->output, data, bytes);
}

static int write_slice(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream->info;
	struct loss *loss = stream->unit == GPUTAP_UNIT_OA ? &job->oa_loss : &job->stall_loss;
	const struct gputap_slice *slice = item->slice;
	int err;

	if (job->exporter)
		err = check_exporter(job, gputap_exporter_add(job->exporter, job->reader, item));
	else
		err = write_bare(job, stream, slice->records);
	job->records += slice->records;
	loss->counts.lost_records += slice->lost_records;
	loss->counts.hardware_overflows += slice->overflows;
	loss->counts.lost_buffers += slice->lost_buffers;
	return err;
}

static void note_place(struct export_job *job, const struct gputap_stream_info *stream)
{
	struct place place = { .device = stream->device, .tile = stream->tile };
	void *entry;

	xalloc_check(map_add(&job->places, &place, sizeof(place), 0, &entry));
}

/* The places of the capture, for a message. To free(). */
static char *list_places(const struct export_job *job)
{
	char *list = NULL;
	size_t bytes;
	FILE *text = xalloc(open_memstream(&list, &bytes));
	const void *entry;

	map_for_each(entry, &job->places) {
		const struct place *place = map_key(entry);

		fputs(entry == map_first(&job->places) ? "" : ", ", text);
		fputs(*place->device.text ? place->device.text : "an unknown GPU", text);
		if (place->tile != GPUTAP_TILE_UNKNOWN)
			fprintf(text, " tile %u", place->tile);
	}
	if (!map_count(&job->places))
		fputs("no stream", text);
	xalloc_check(fclose(text));
	return list;
}

static bool has_device(const struct export_job *job, const char *name)
{
	const void *entry;

	map_for_each(entry, &job->places) {
		const struct place *place = map_key(entry);

		if (pci_list_has(name, place->device.text))
			return true;
	}
	return false;
}

/* Fails if -D and --tile match no stream, and otherwise warns of each GPU that has none. */
static int check_places(const struct export_job *job)
{
	const char *input = input_name(job->choice->input), *next;
	const char *names = job->choice->devices ?: "";
	char *places = list_places(job);
	size_t length;

	if (!job->matched)
		print_error("%s: it has no such device or tile; it has %s", input, places);
	while (job->matched && (next = pci_list_next(&names, &length))) {
		char *name = xalloc(strndup(next, length));

		if (!has_device(job, name))
			print_warning("%s: no GPU matches '%s'; it has %s", input, name, places);
		free(name);
	}
	free(places);
	return job->matched ? 0 : -EINVAL;
}

static bool has_chosen_set(struct export_job *job, const struct gputap_capture_stream *stream)
{
	const char *text = stream->definitions;
	struct gputap_group *group;
	bool *chosen;
	int added;

	if (!job->choice->set)
		return true;
	added = map_add(&job->sets, stream->info->uuid, sizeof(stream->info->uuid), sizeof(*chosen),
			&chosen);
	xalloc_check(added);
	if (added && text && !gputap_group_restore(text, strlen(text), &group)) {
		*chosen = !strcmp(gputap_group_oa_info(group)->set, job->choice->set);
		gputap_group_destroy(group);
	}
	return *chosen;
}

static int export_item(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream ? item->stream->info : NULL;

	if ((item->info && !(item->info->flags & GPUTAP_WRITER_RAW)) ||
	    (item->slice && !item->slice->raw))
		return fail_input(job, "it holds sums, not records; record or import with --raw");
	if (item->gap && pci_list_has(job->choice->devices, item->gap->device.text))
		warn_gap(item->gap);
	if (!stream || (job->choice->unit && job->choice->unit != stream->unit) ||
	    !has_chosen_set(job, item->stream))
		return 0;
	note_place(job, stream);
	if (!pci_list_has(job->choice->devices, stream->device.text) ||
	    (job->choice->tile != GPUTAP_TILE_UNKNOWN && job->choice->tile != stream->tile))
		return 0;

	job->matched = true;
	return item->slice ? write_slice(job, item) : 0;
}

static int finish(struct export_job *job)
{
	warn_damage(job->choice->input, gputap_reader_damage(job->reader));
	if (job->choice->set && !map_count(&job->places))
		return fail_input(
			job, "it has no stream of that metric set; 'gputap report' shows its sets");
	if (job->choice->unit && !map_count(&job->places))
		return fail_input(job, job->choice->unit == GPUTAP_UNIT_OA ?
					       "it has no OA stream; record one with -e oa:SET" :
					       "it has no stall stream; record one with -e stall");
	if ((job->choice->devices || job->choice->tile != GPUTAP_TILE_UNKNOWN) && check_places(job))
		return -EINVAL;
	warn_loss(&job->stall_loss);
	warn_loss(&job->oa_loss);
	if (job->exporter)
		return check_exporter(job, gputap_exporter_finish(job->exporter));

	if (!job->records)
		print_warning("there are no records, so the output is empty");
	if (job->mixed)
		print_notice(
			"the records of several GPUs or tiles are mixed; --device and --tile choose one");
	return 0;
}

static int export_items(struct export_job *job)
{
	struct gputap_export_opts opts = {
		.size = sizeof(opts),
		.sink = write_output,
		.warn = warn,
		.context = job,
		.format = job->choice->format,
	};
	const struct gputap_item *item;
	int result;

	if (job->choice->format && gputap_exporter_open(&opts, &job->exporter))
		return fail_input(job, gputap_last_error());
	while ((result = gputap_reader_next(job->reader, &item)) > 0) {
		result = export_item(job, item);
		if (result)
			return result;
	}
	return result ? fail_input(job, gputap_last_error()) : finish(job);
}

static int export_capture(struct export_job *job)
{
	if (open_output_of(&job->output, job->choice->path, job->choice->input))
		return EXIT_FAILURE;
	if (export_items(job)) {
		output_file_close(&job->output);
		return EXIT_FAILURE;
	}
	return output_file_finish(&job->output) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int export_records(const struct record_choice *choice)
{
	struct export_job job = { .choice = choice,
				  .stall_loss.unit = GPUTAP_UNIT_STALL,
				  .oa_loss.unit = GPUTAP_UNIT_OA };
	int status;

	if (gputap_reader_open(choice->input, &job.reader)) {
		fail_input(&job, gputap_last_error());
		return EXIT_FAILURE;
	}
	status = export_capture(&job);
	map_free(&job.places, NULL);
	map_free(&job.sets, NULL);
	gputap_exporter_close(job.exporter);
	gputap_reader_close(job.reader);
	return status;
}
