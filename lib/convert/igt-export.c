// SPDX-License-Identifier: MIT
/* Writes raw OA slices as a recording that IGT's readers open. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "convert/igt.h"
#include "capture/reports.h"
#include "base/error.h"
#include "base/util.h"

#define FLUSH_BYTES (256UL << 10)
#define MAX_LOSSES (1u << 24)
#define ENGINE_CLASS_VIDEO 2

struct gputap_exporter {
	struct gputap_export_opts opts;
	const struct igt_dialect *dialect;
	struct vector out; /* bytes that wait for the sink */
	bool started; /* the header is written */
	struct gputap_stream_info stream; /* of the latest slice */
	unsigned int shift; /* see igt_timestamp_shift() */
	uint64_t position; /* after that slice */
	bool after_loss; /* a lost buffer follows the latest report */
	uint64_t lost_buffers;
	uint64_t reports;
	/* Of the latest report: its raw timestamp, the same without wraps, and its time. */
	uint64_t timestamp;
	uint64_t ticks;
	uint64_t ns;
	struct igt_correlation correlation; /* the latest, in the host's byte order */
};

int gputap_exporter_open(const struct gputap_export_opts *opts, struct gputap_exporter **exporter)
{
	struct gputap_export_opts own;
	int err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_export_opts");

	if (err)
		return err;
	if (!exporter || !own.sink)
		return gputap_fail_null();
	if (own.reserved ||
	    (own.format != GPUTAP_EXPORT_XE_PERF && own.format != GPUTAP_EXPORT_I915_PERF))
		return gputap_fail(-EINVAL, "gputap_export_opts sets an unknown format or field");
	*exporter = calloc(1, sizeof(**exporter));
	if (!*exporter)
		return gputap_fail_memory();
	(*exporter)->opts = own;
	(*exporter)->dialect = own.format == GPUTAP_EXPORT_XE_PERF ? &igt_xe : &igt_i915;
	return 0;
}

void gputap_exporter_close(struct gputap_exporter *exporter)
{
	if (!exporter)
		return;
	vector_free(&exporter->out);
	free(exporter);
}

static int flush(struct gputap_exporter *exporter)
{
	int err = exporter->opts.sink(exporter->opts.context, vector_items(&exporter->out),
				      vector_count(&exporter->out));

	vector_truncate(&exporter->out, 0);
	return err ? gputap_fail(err, "cannot write the recording: %s", strerror(-err)) : 0;
}

static int put_record(struct gputap_exporter *exporter, enum igt_kind kind, const void *payload,
		      size_t bytes)
{
	uint32_t type = kind < IGT_VERSION ? kind :
					     exporter->dialect->version_type + kind - IGT_VERSION;
	struct igt_header header = { .type = htole32(type),
				     .size = htole16(sizeof(header) + bytes) };
	int err = vector_count(&exporter->out) >= FLUSH_BYTES ? flush(exporter) : 0;

	if (!err)
		err = vector_append(&exporter->out, &header, sizeof(header), 1);
	if (err)
		return err;
	return vector_append(&exporter->out, payload, bytes, 1);
}

/* IGT's readers have their metric sets built in, and choose one by the PCI id and the set's name. */
static void warn_of_reader_limits(const struct gputap_exporter *exporter,
				  const struct gputap_oa_info *oa)
{
	const struct gputap_export_opts *opts = &exporter->opts;
	bool basic = !strcmp(oa->set, "RenderBasic") || !strcmp(oa->set, "TestOa");
	uint32_t version = oa->graphics_version;

	if (exporter->dialect != &igt_xe) {
		if (version == 1260)
			igt_warn(opts->warn, opts->context,
				 "i915-perf-reader does not know this GPU; use the format xe-perf");
	} else if (version < 1200 || version / 10 == 127) {
		igt_warn(
			opts->warn, opts->context,
			"xe-perf-reader of IGT 2.0 does not know this GPU; use the format i915-perf");
	} else if (version < 2000 && !basic) {
		igt_warn(
			opts->warn, opts->context,
			"xe-perf-reader of IGT 2.0 knows only RenderBasic and TestOa on this GPU, and crashes on %s; use the format i915-perf",
			oa->set);
	}
}

static int put_header(struct gputap_exporter *exporter, const struct gputap_oa_info *oa)
{
	struct igt_version version = { .version = htole32(IGT_FILE_VERSION) };
	uint32_t format = oa->format < ARRAY_SIZE(igt_xe.formats) ?
				  exporter->dialect->formats[oa->format] :
				  0;
	struct igt_device device = {
		.timestamp_hz = htole64(oa->timestamp_hz >> igt_timestamp_shift(oa)),
		.pci_id = htole32(oa->device->pci_id),
		.revision = htole32(oa->device->revision),
		.min_hz = htole32(MIN(oa->device->min_hz, UINT32_MAX)),
		.max_hz = htole32(MIN(oa->device->max_hz, UINT32_MAX)),
		.engine_class =
			htole32(oa->format == GPUTAP_OA_MPEC8U32_B8_C8 ? ENGINE_CLASS_VIDEO : 0),
		.format = htole32(format),
	};
	struct vector topology = {};
	int err;

	if (!format)
		return gputap_fail(-EOPNOTSUPP,
				   "%s has no number for the report format %s; use the format %s",
				   exporter->dialect->name, gputap_oa_format_name(oa->format),
				   (exporter->dialect == &igt_xe ? &igt_i915 : &igt_xe)->name);
	if (strlen(oa->set) >= sizeof(device.set))
		return gputap_fail(-EOPNOTSUPP, "%s has no room for a set's name of %zu bytes",
				   exporter->dialect->name, strlen(oa->set));
	snprintf(device.set, sizeof(device.set), "%s", oa->set);
	snprintf(device.uuid, sizeof(device.uuid), "%s", oa->uuid_text);
	exporter->shift = igt_timestamp_shift(oa);
	warn_of_reader_limits(exporter, oa);

	err = put_record(exporter, IGT_VERSION, &version, sizeof(version));
	if (!err)
		err = put_record(exporter, IGT_DEVICE, &device, sizeof(device));
	if (!err)
		err = igt_make_topology(oa->device, &topology);
	if (!err)
		err = put_record(exporter, IGT_TOPOLOGY, vector_items(&topology),
				 vector_count(&topology));
	vector_free(&topology);
	return err;
}

static int start(struct gputap_exporter *exporter, const struct gputap_capture_stream *stream)
{
	struct gputap_group *group;
	int err;

	err = gputap_group_restore(stream->definitions, strlen(stream->definitions), &group);
	if (err)
		return err;
	err = put_header(exporter, gputap_group_oa_info(group));
	gputap_group_destroy(group);
	exporter->started = !err;
	exporter->stream = *stream->info;
	return err;
}

static int put_correlation(struct gputap_exporter *exporter, uint64_t gpu_ticks, uint64_t cpu_ns)
{
	struct igt_correlation stored = { htole64(cpu_ns), htole64(gpu_ticks) };

	exporter->correlation = (struct igt_correlation){ cpu_ns, gpu_ticks };
	return put_record(exporter, IGT_CORRELATION, &stored, sizeof(stored));
}

/* Write a correlation one tick of the command streamer before or after the latest report. */
static int correlate_latest_report(struct gputap_exporter *exporter, bool after)
{
	uint64_t hz = exporter->stream.clock_hz >> exporter->shift;
	uint64_t ticks = exporter->ticks >> exporter->shift, ns = exporter->ns;
	uint64_t before_wrap = exporter->correlation.gpu_ticks | UINT32_MAX >> exporter->shift;
	int err = 0;

	if (after) {
		ticks++;
		ns += ticks_to_ns(1, hz);
	} else if (ticks) {
		ticks--;
		ns -= MIN(ns, ticks_to_ns(1, hz));
	}
	/*
	 * IGT's readers abort on a report if the 32-bit timestamp wraps between the correlations
	 * around it. So add a correlation just before the wrap.
	 */
	if (exporter->reports && exporter->correlation.gpu_ticks < before_wrap &&
	    before_wrap < ticks)
		err = put_correlation(
			exporter, before_wrap,
			exporter->correlation.cpu_ns +
				ticks_to_ns(before_wrap - exporter->correlation.gpu_ticks, hz));
	if (err)
		return err;
	return put_correlation(exporter, ticks, ns);
}

static int put_losses(struct gputap_exporter *exporter, enum igt_kind kind, uint64_t count)
{
	int err = 0;

	if (count > MAX_LOSSES)
		return gputap_fail(-E2BIG, "a slice has more than %u losses", MAX_LOSSES);
	if (kind == IGT_BUFFER_LOST && count) {
		exporter->after_loss = true;
		exporter->lost_buffers += count;
	}
	while (count-- && !err)
		err = put_record(exporter, kind, NULL, 0);
	return err;
}

static void advance_clock(struct gputap_exporter *exporter, const void *report)
{
	uint64_t timestamp = gputap_oa_timestamp(exporter->stream.layout, report);

	exporter->ticks += ticks_between(exporter->stream.layout, exporter->timestamp, timestamp);
	exporter->timestamp = timestamp;
}

static int put_reports(struct gputap_exporter *exporter, const struct gputap_slice *slice,
		       const char *report)
{
	const struct gputap_stream_info *stream = &exporter->stream;
	uint64_t first_ticks, first_ns = slice->first_report_ns, i;
	int err = 0;

	advance_clock(exporter, report - leading_reports(slice) * stream->record_bytes);
	first_ticks = exporter->ticks;
	/* If the capture has no CPU times, use the GPU's clock for them. */
	if (!slice->last_report_ns)
		first_ns = ticks_to_ns(first_ticks, stream->clock_hz);

	for (i = 0; i < slice->records && !err; i++, report += stream->record_bytes) {
		advance_clock(exporter, report);
		exporter->ns = first_ns +
			       ticks_to_ns(exporter->ticks - first_ticks, stream->clock_hz);
		if (!exporter->reports || exporter->after_loss ||
		    exporter->ns >= exporter->correlation.cpu_ns + NSEC_PER_SEC)
			err = correlate_latest_report(exporter, false);
		if (!err)
			err = put_record(exporter, IGT_SAMPLE, report, stream->record_bytes);
		exporter->after_loss = false;
		exporter->reports++;
	}
	return err;
}

static bool same_source(const struct gputap_stream_info *a, const struct gputap_stream_info *b)
{
	return !strcmp(a->device.text, b->device.text) && a->tile == b->tile &&
	       a->layout == b->layout && a->clock_hz == b->clock_hz &&
	       !memcmp(a->metric_set, b->metric_set, sizeof(a->metric_set));
}

/* Whether @item directly follows the last slice: it is of the same stream, and nothing is missing. */
static bool continues_previous_slice(const struct gputap_exporter *exporter,
				     const struct gputap_item *item)
{
	return !memcmp(exporter->stream.uuid, item->stream->info->uuid,
		       sizeof(exporter->stream.uuid)) &&
	       item->slice->position == exporter->position &&
	       (!item->slice->records || leading_reports(item->slice));
}

static int put_slice(struct gputap_exporter *exporter, const struct gputap_item *item,
		     const void *reports)
{
	const struct gputap_slice *slice = item->slice;
	uint64_t buffers = slice->lost_buffers;
	int err;

	if (!buffers && !exporter->after_loss)
		buffers = slice->lost_records ||
			  (exporter->reports && !continues_previous_slice(exporter, item));
	exporter->stream = *item->stream->info;
	exporter->position = slice->position + slice->records;
	err = put_losses(exporter, IGT_REPORT_LOST, slice->overflows - slice->lost_buffers);
	if (err)
		return err;
	err = put_losses(exporter, IGT_BUFFER_LOST, buffers);
	if (err || !slice->records)
		return err;
	return put_reports(exporter, slice, reports);
}

int gputap_exporter_add(struct gputap_exporter *exporter, struct gputap_reader *reader,
			const struct gputap_item *item)
{
	const void *reports;
	size_t bytes;
	int err;

	if (!exporter || !reader || !item)
		return gputap_fail_null();
	if (!item->slice || item->stream->info->unit != GPUTAP_UNIT_OA)
		return gputap_fail(-EINVAL, "%s takes only slices of OA reports",
				   exporter->dialect->name);
	if (!item->stream->definitions)
		return gputap_fail(
			-EBADMSG,
			"the description of its OA stream is damaged, so its GPU and set are unknown");
	err = gputap_reader_records(reader, &reports, &bytes);
	if (!err && !exporter->started)
		err = start(exporter, item->stream);
	if (err)
		return err;
	if (!same_source(&exporter->stream, item->stream->info))
		return gputap_fail(
			-EXDEV, "an %s recording holds one set of one tile, and this has several",
			exporter->dialect->name);
	return put_slice(exporter, item, reports);
}

int gputap_exporter_finish(struct gputap_exporter *exporter)
{
	int err;

	if (!exporter)
		return gputap_fail_null();
	if (!exporter->reports)
		return gputap_fail(-ENODATA, "it has no OA reports, and an %s recording needs one",
				   exporter->dialect->name);
	if (exporter->lost_buffers)
		igt_warn(
			exporter->opts.warn, exporter->opts.context,
			"each break in the reports is marked as a lost buffer, but IGT's readers compute across such marks");
	err = correlate_latest_report(exporter, true);
	if (err)
		return err;
	return flush(exporter);
}
