// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "output/export-records.h"
#include "output/totals.h"
#include "util/files.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/output-file.h"

#define DEFAULT_DOMAIN "0000:"

struct export_job {
	const struct record_choice *choice;
	struct gputap_reader *reader;
	struct gputap_exporter *exporter; /* NULL for bare records */
	struct output_file output;
	int write_error;
	bool has_unit; /* some stream is of the unit asked for */
	bool matched; /* and of the device and tile too */
	struct gputap_stream_info first; /* of the first records written */
	bool mixed;
	uint64_t records;
	struct totals_summary stall_loss;
	struct totals_summary oa_loss;
};

static bool wants_device(const struct export_job *job, const char *address)
{
	size_t domain = strlen(DEFAULT_DOMAIN);

	return !job->choice->device || !strcasecmp(job->choice->device, address) ||
	       (!strncmp(address, DEFAULT_DOMAIN, domain) &&
		!strcasecmp(job->choice->device, address + domain));
}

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
			    err == -EXDEV ? "; choose one with --device and --tile" : "");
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
	struct totals_summary *loss = stream->unit == GPUTAP_UNIT_OA ? &job->oa_loss :
								       &job->stall_loss;
	const struct gputap_slice *slice = item->slice;
	int err;

	if (job->exporter)
		err = check_exporter(job, gputap_exporter_add(job->exporter, job->reader, item));
	else
		err = write_bare(job, stream, slice->records);
	job->records += slice->records;
	loss->lost_records += slice->lost_records;
	loss->hardware_overflows += slice->overflows;
	loss->lost_buffers += slice->lost_buffers;
	return err;
}

static int export_item(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream ? item->stream->info : NULL;

	if ((item->info && !(item->info->flags & GPUTAP_WRITER_RAW)) ||
	    (item->slice && !item->slice->raw))
		return fail_input(job, "it holds sums, not records; record or import with --raw");
	if (item->gap && wants_device(job, item->gap->device.text))
		warn_gap(item->gap);
	if (!stream || (job->choice->unit && job->choice->unit != stream->unit))
		return 0;
	job->has_unit = true;
	if (!wants_device(job, stream->device.text) ||
	    (job->choice->tile != GPUTAP_TILE_UNKNOWN && job->choice->tile != stream->tile))
		return 0;

	job->matched = true;
	return item->slice ? write_slice(job, item) : 0;
}

static int finish(struct export_job *job)
{
	warn_damage(job->choice->input, gputap_reader_damage(job->reader));
	if (job->choice->unit && !job->has_unit)
		return fail_input(job, job->choice->unit == GPUTAP_UNIT_OA ?
					       "it has no OA stream; record one with -e oa:SET" :
					       "it has no stall stream; record one with -e stall");
	if (!job->matched && (job->choice->device || job->choice->tile != GPUTAP_TILE_UNKNOWN))
		return fail_input(
			job,
			"it has no such device or tile; 'gputap report' shows those that it has");
	warn_loss(&(struct loss){
		.unit = GPUTAP_UNIT_STALL,
		.counts = { .lost_records = job->stall_loss.lost_records,
			    .hardware_overflows = job->stall_loss.hardware_overflows } });
	totals_warn_loss(&job->oa_loss);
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
	struct export_job job = { .choice = choice };
	int status;

	if (gputap_reader_open(choice->input, &job.reader)) {
		fail_input(&job, gputap_last_error());
		return EXIT_FAILURE;
	}
	status = export_capture(&job);
	gputap_exporter_close(job.exporter);
	gputap_reader_close(job.reader);
	return status;
}
