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
 * Stall records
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

/* Room for the counts of later hardware; slots that a layout lacks are 0. */
#define GPUTAP_STALL_SLOTS 12

struct gputap_stall_row {
	uint64_t ip; /* the record's field: ip << 3 is a byte offset */
	uint64_t count[GPUTAP_STALL_SLOTS]; /* by enum gputap_stall */
};

/* "pvc", "xe2" or "xe3p"; NULL for an unknown layout. */
const char *gputap_layout_name(enum gputap_layout layout);
/* The reverse, in any letter case. */
int gputap_layout_parse(const char *name, enum gputap_layout *layout);
/* Whether records of @layout hold the count @stall: 1 or 0. */
int gputap_layout_has(enum gputap_layout layout, enum gputap_stall stall);
/* A count's short name, such as "inst_fetch"; NULL for an unknown one. */
const char *gputap_stall_name(enum gputap_stall stall);

/*
 * Add the records to @count, by enum gputap_stall and whatever their IPs. It allocates nothing.
 * -EINVAL, with nothing added, unless @bytes is whole records.
 */
int gputap_stall_accumulate(enum gputap_layout layout, const void *data, size_t bytes,
			    uint64_t count[GPUTAP_STALL_SLOTS]);

/*
 * Sums by IP. They do not depend on the order of the records, or on how these are cut into calls.
 * Memory follows the number of distinct IPs.
 */
int gputap_sums_create(enum gputap_layout layout, struct gputap_sums **sums);
void gputap_sums_destroy(struct gputap_sums *sums);
/* Empty the sums, and keep their memory. */
void gputap_sums_reset(struct gputap_sums *sums);
/*
 * -EINVAL, with nothing added, unless @bytes is whole records. After -E2BIG (more than
 * GPUTAP_MAX_IPS) or -ENOMEM, only a leading part has been added.
 */
int gputap_sums_add_records(struct gputap_sums *sums, const void *data, size_t bytes);
/* As above, and -EOVERFLOW if a sum would pass 64 bits. */
int gputap_sums_add_rows(struct gputap_sums *sums, const struct gputap_stall_row *rows,
			 size_t count);
/* Add all rows of @from, without the cost of sorting them. */
int gputap_sums_merge(struct gputap_sums *sums, const struct gputap_sums *from);
/* One row for each IP, in rising order, valid until @sums changes. */
const struct gputap_stall_row *gputap_sums_rows(struct gputap_sums *sums, size_t *count);
/* The hardware overflows that the added records flag. Only Ponte Vecchio's can. */
uint64_t gputap_sums_overflows(const struct gputap_sums *sums);

/* Data from several tiles is a series of chunks: this header, then that tile's records. */
#define GPUTAP_CHUNK_MAGIC 0xfeedbcbau

struct gputap_chunk_header {
	uint32_t magic;
	uint32_t bytes; /* of the records that follow */
	uint32_t tile;
	uint32_t reserved;
};

/* -EINVAL for a wrong magic, a tile from @tiles on, or a length that is not whole records. */
int gputap_chunk_check(const struct gputap_chunk_header *header, uint32_t tiles,
		       uint32_t record_bytes);

/*
 * OA reports: snapshots of counters that run freely, and so mean something only as differences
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

/* Differences summed over pairs of consecutive reports. Zero it to begin; two of them add up. */
struct gputap_oa_deltas {
	uint64_t pairs; /* with none, nothing was measured */
	/* Timestamp ticks, GPU clocks (0 where the format has none), then the banks in order. */
	uint64_t delta[GPUTAP_OA_DELTAS];
};

/* Such as "PEC64u64", and the size of a report; NULL and 0 for an unknown format. */
const char *gputap_oa_format_name(enum gputap_oa_format format);
uint32_t gputap_oa_report_bytes(enum gputap_oa_format format);
/* A report's raw timestamp: 32 bits wide in the formats of 256 bytes. */
uint64_t gputap_oa_timestamp(enum gputap_oa_format format, const void *report);
/*
 * Add each pair of consecutive reports to @deltas, every counter modulo its width. @previous is the
 * report just before @data, or NULL if there is none or a loss lies between. -EINVAL, with nothing
 * added, unless @bytes is whole reports.
 */
int gputap_oa_accumulate(enum gputap_oa_format format, const void *previous, const void *data,
			 size_t bytes, struct gputap_oa_deltas *deltas);

#define GPUTAP_MAX_CORES 128

enum gputap_oa_driver {
	GPUTAP_OA_DRIVER_XE = 1,
	GPUTAP_OA_DRIVER_I915 = 2,
};

/* What metric equations need to know of a GPU. The rest follows from its PCI id. */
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
	uint32_t copy_engines;
	uint32_t l3_banks;
	/*
	 * The EUs of each core (subslice) as a mask, 0 for an absent one. Core n of slice s is at
	 * s * cores_per_slice + n. That is 0 if the driver puts all cores in one row.
	 */
	uint32_t cores_per_slice;
	uint32_t reserved;
	uint16_t core_eus[GPUTAP_MAX_CORES];
};

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_RECORDS_H */
