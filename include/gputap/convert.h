/* SPDX-License-Identifier: MIT */
/* Other tools' formats, in and out. Include gputap-capture.h, not this file. */
#ifndef GPUTAP_CONVERT_H
#define GPUTAP_CONVERT_H

#include <gputap/binary.h>
#include <gputap/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_exporter;

/*
 * Importing
 */

enum gputap_import_format {
	GPUTAP_IMPORT_STALL_RAW = 1, /* bare records */
	GPUTAP_IMPORT_LEVEL_ZERO = 2, /* records in chunks, each with a gputap_chunk_header */
	GPUTAP_IMPORT_XE_PERF = 3, /* OA recordings of IGT */
	GPUTAP_IMPORT_I915_PERF = 4,
};

/* Receives a warning from a conversion that continues. @message may quote the input: escape it. */
typedef void (*gputap_warn_fn)(void *context, const char *message);

struct gputap_import_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	void *context;
	uint32_t format; /* enum gputap_import_format; required */
	uint32_t layout; /* enum gputap_layout; required for stall records */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	const char *metrics_dir; /* for OA, as in gputap_device_opts */
	gputap_warn_fn warn; /* may be NULL */
	/* The code that the stall records sampled. It is stored in the capture. */
	struct gputap_binary *const *binaries;
	size_t binary_count;
};

/*
 * Reads @fd to its end, and writes it to the sink as a capture. @records, unless NULL, receives the
 * number of records. Returns 0, -EINVAL for malformed input, or the error of a read or of the sink;
 * after a failure, discard what the sink was given. An OA recording that is damaged after its
 * header does not fail: it gives a warning, and a capture of what precedes the damage, marked as
 * truncated.
 */
int gputap_import(const struct gputap_import_opts *opts, int fd, uint64_t *records);

/*
 * Exporting OA reports
 */

enum gputap_export_format {
	GPUTAP_EXPORT_XE_PERF = 1,
	GPUTAP_EXPORT_I915_PERF = 2,
};

struct gputap_export_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	gputap_warn_fn warn; /* may be NULL */
	void *context;
	uint32_t format; /* enum gputap_export_format; required */
	uint32_t reserved;
};

/*
 * Creates @exporter, which writes a recording for IGT's readers to the sink. Returns 0, or -EINVAL
 * for bad @opts. If any later call fails, discard what the sink was given.
 */
int gputap_exporter_open(const struct gputap_export_opts *opts, struct gputap_exporter **exporter);
/*
 * Writes @item, which must be the current item of @reader and a raw OA slice. Returns 0, -ENODATA
 * if the slice is not raw, -EXDEV if its GPU, tile or metric set is not that of the first slice, or
 * -EOPNOTSUPP if the format cannot hold its reports.
 */
int gputap_exporter_add(struct gputap_exporter *exporter, struct gputap_reader *reader,
			const struct gputap_item *item);
/* Writes the end. Returns 0, or -ENODATA if there was no report: IGT cannot read such a file. */
int gputap_exporter_finish(struct gputap_exporter *exporter);
/* Frees @exporter, without writing anything more. */
void gputap_exporter_close(struct gputap_exporter *exporter);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_CONVERT_H */
