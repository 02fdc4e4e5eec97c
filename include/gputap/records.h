/* SPDX-License-Identifier: MIT */
/* Decoding stall records and OA reports, which needs no device. */
#ifndef GPUTAP_RECORDS_H
#define GPUTAP_RECORDS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_sums;

/*
 * Stall records. Each has an instruction pointer (IP), and counts how often the GPU's execution
 * units (EUs) were seen running that instruction, or waiting at it for each reason.
 */

#define GPUTAP_STALL_RECORD_BYTES 64
#define GPUTAP_MAX_TILES 16
/* The most distinct IPs in one set of sums. */
#define GPUTAP_MAX_IPS (1u << 24)

enum gputap_layout {
	GPUTAP_LAYOUT_PVC = 1, /* Ponte Vecchio */
	GPUTAP_LAYOUT_XE2 = 2, /* Xe2 and Xe3 */
	GPUTAP_LAYOUT_XE3P = 3,
};

enum gputap_stall {
	GPUTAP_STALL_ACTIVE,
	GPUTAP_STALL_TDR, /* not on Ponte Vecchio */
	GPUTAP_STALL_OTHER,
	GPUTAP_STALL_CONTROL,
	GPUTAP_STALL_PIPE,
	GPUTAP_STALL_SEND,
	GPUTAP_STALL_DIST,
	GPUTAP_STALL_SBID,
	GPUTAP_STALL_SYNC,
	GPUTAP_STALL_INST_FETCH,
	GPUTAP_STALL_COUNTS,
};

/* The length of an array of counts, with room for later hardware. Absent counts are 0. */
#define GPUTAP_STALL_SLOTS 12

struct gputap_stall_row {
	uint64_t ip; /* the record's field: ip << 3 is a byte offset */
	uint64_t count[GPUTAP_STALL_SLOTS]; /* by enum gputap_stall */
};

/* Returns the name of @layout ("pvc", "xe2" or "xe3p"), or NULL if it is unknown. */
const char *gputap_layout_name(enum gputap_layout layout);
/* Sets @layout from such a @name, in any letter case. Returns 0, or -EINVAL for an unknown name. */
int gputap_layout_parse(const char *name, enum gputap_layout *layout);
/* Returns 1 if records of @layout hold the count @stall, else 0. */
int gputap_layout_has(enum gputap_layout layout, enum gputap_stall stall);
/* Returns the short name of @stall, such as "inst_fetch", or NULL if it is unknown. */
const char *gputap_stall_name(enum gputap_stall stall);

/*
 * Adds the counts of the records in @data to @count, which is indexed by enum gputap_stall. The IPs
 * are ignored, and nothing is allocated. Returns 0, or -EINVAL with nothing added if @layout is
 * unknown or @bytes is not a whole number of records.
 */
int gputap_stall_accumulate(enum gputap_layout layout, const void *data, size_t bytes,
			    uint64_t count[GPUTAP_STALL_SLOTS]);

/*
 * Creates empty @sums, which add up records of @layout by IP. The result does not depend on the
 * order of the records, or on how they are split between calls. Memory grows with the number of
 * distinct IPs. Returns 0, -EINVAL for an unknown layout, or -ENOMEM.
 */
int gputap_sums_create(enum gputap_layout layout, struct gputap_sums **sums);

/* Frees @sums and its rows. */
void gputap_sums_destroy(struct gputap_sums *sums);
/* Empties @sums, and keeps its memory for reuse. */
void gputap_sums_reset(struct gputap_sums *sums);
/*
 * Adds the records in @data to @sums. Returns 0, or -EINVAL with nothing added if @bytes is not a
 * whole number of records. After -E2BIG (more than GPUTAP_MAX_IPS) or -ENOMEM, only the records
 * before the failure have been added.
 */
int gputap_sums_add_records(struct gputap_sums *sums, const void *data, size_t bytes);
/* Adds @count @rows to @sums. Returns 0, -E2BIG, -ENOMEM, or -EOVERFLOW if a sum passes 64 bits. */
int gputap_sums_add_rows(struct gputap_sums *sums, const struct gputap_stall_row *rows,
			 size_t count);
/* Adds all rows of @from to @sums, without sorting them. Fails as gputap_sums_add_rows(). */
int gputap_sums_merge(struct gputap_sums *sums, const struct gputap_sums *from);
/* Returns @count rows, one for each IP in rising order. They are valid until @sums changes. */
const struct gputap_stall_row *gputap_sums_rows(struct gputap_sums *sums, size_t *count);
/* Returns how many hardware overflows the added records flag. Only Ponte Vecchio's have flags. */
uint64_t gputap_sums_overflows(const struct gputap_sums *sums);

/* Data from several tiles is a series of chunks: this header, then that tile's records. */
#define GPUTAP_CHUNK_MAGIC 0xfeedbcbau

struct gputap_chunk_header {
	uint32_t magic;
	uint32_t bytes; /* of the records that follow */
	uint32_t tile;
	uint32_t reserved;
};

/*
 * Returns 0 if @header is valid. Returns -EINVAL if its magic is wrong, its tile is not below
 * @tiles, or its length is not a multiple of @record_bytes.
 */
int gputap_chunk_check(const struct gputap_chunk_header *header, uint32_t tiles,
		       uint32_t record_bytes);

/*
 * Reports of the observation architecture (OA). A report is a snapshot of counters that are never
 * reset, so only the differences between two reports ("deltas") have a meaning.
 */

enum gputap_oa_format {
	GPUTAP_OA_A45_B8_C8 = 1,
	GPUTAP_OA_A32U40_A4U32_B8_C8 = 2,
	GPUTAP_OA_A24U40_A14U32_B8_C8 = 3,
	GPUTAP_OA_MPEC8U32_B8_C8 = 4, /* media units */
	GPUTAP_OA_PEC64U64 = 5,
};

#define GPUTAP_OA_MAX_REPORT_BYTES 640
#define GPUTAP_OA_DELTAS 96

/* Deltas, summed over pairs of consecutive reports. Begin with zeros. Two add up field by field. */
struct gputap_oa_deltas {
	uint64_t pairs; /* with none, nothing was measured */
	/*
	 * Timestamp ticks, GPU clocks (0 if the format has none), then the A, B, C or PEC counters.
	 */
	uint64_t delta[GPUTAP_OA_DELTAS];
};

/* Returns the name of @format, such as "PEC64u64", or NULL if it is unknown. */
const char *gputap_oa_format_name(enum gputap_oa_format format);
/* Returns the size of a report of @format, or 0 if it is unknown. */
uint32_t gputap_oa_report_bytes(enum gputap_oa_format format);
/*
 * Returns the timestamp of @report, in ticks. It has 32 bits in the formats of 256 bytes, else 64.
 */
uint64_t gputap_oa_timestamp(enum gputap_oa_format format, const void *report);
/*
 * Adds the deltas of each pair of consecutive reports in @data to @deltas, allowing for counters
 * that wrap around. @previous is the report just before @data, or NULL if there is none or reports
 * were lost in between. Returns 0, or -EINVAL with nothing added if @format is unknown or @bytes is
 * not a whole number of reports.
 */
int gputap_oa_accumulate(enum gputap_oa_format format, const void *previous, const void *data,
			 size_t bytes, struct gputap_oa_deltas *deltas);

#define GPUTAP_MAX_CORES 128

enum gputap_oa_driver {
	GPUTAP_OA_DRIVER_XE = 1,
	GPUTAP_OA_DRIVER_I915 = 2,
};

/* The properties of a GPU that metric equations use. */
struct gputap_oa_device {
	size_t size;
	uint64_t timestamp_hz; /* of the raw timestamps in reports */
	uint64_t media_timestamp_hz; /* the same for its media units; 0 if it has none */
	uint64_t min_hz;
	uint64_t max_hz;
	uint32_t pci_id;
	uint32_t revision;
	uint32_t driver; /* enum gputap_oa_driver */
	uint32_t compute_engines;
	uint32_t
		copy_engines; /* under xe, as equations count them: one for each pair of L3 nodes */
	uint32_t l3_banks;
	/*
	 * The EUs of each core (subslice) as a mask, 0 for an absent one. Core n of slice s is at
	 * s * cores_per_slice + n. cores_per_slice may be 0, as the members below.
	 */
	uint32_t cores_per_slice;
	uint32_t reserved;
	uint16_t core_eus[GPUTAP_MAX_CORES];
	/* gputap_source_open_oa() replaces a 0 in these by what the other members imply. */
	uint32_t graphics_version; /* times 100 */
	uint32_t eu_threads; /* the hardware threads of one EU */
	uint32_t l3_nodes;
	uint32_t sqidis; /* the queues through which requests go to memory */
	uint32_t geometry_pipes;
	uint32_t pixel_pipes; /* each is a depth pipe and a color pipe */
};

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_RECORDS_H */
