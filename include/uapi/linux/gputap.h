/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/gputap: a GPU driver's sample stream as a ring that many readers share.
 *
 * A stream is the records of one hardware unit: an EU (execution unit) stall sampler, or an OA
 * (observation architecture) counter unit. A kernel thread drains the driver's buffer at a fixed
 * interval. What one drain finds is a batch, which has a descriptor beside its records.
 *
 * Each open file is one reader of at most one stream, which it either publishes (OPEN or ATTACH,
 * then PUBLISH) or joins. Documentation/ring.md has the protocol and the errors of each call.
 *
 * The layouts are the same for 32-bit and 64-bit callers. Reserved fields and unknown flags must
 * be zero on input, and are zero on output.
 */
#ifndef _UAPI_LINUX_GPUTAP_H
#define _UAPI_LINUX_GPUTAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GPUTAP_ABI_VERSION 1

/* gputap_stream_desc.unit */
#define GPUTAP_DESC_UNIT_STALL 1
#define GPUTAP_DESC_UNIT_OA 2

/* gputap_stream_desc.layout, for a stall unit */
#define GPUTAP_DESC_LAYOUT_PVC 1
#define GPUTAP_DESC_LAYOUT_XE2 2
#define GPUTAP_DESC_LAYOUT_XE3P 3

/* gputap_stream_desc.layout, for an OA unit */
#define GPUTAP_DESC_OA_A45_B8_C8 1
#define GPUTAP_DESC_OA_A32U40_A4U32_B8_C8 2
#define GPUTAP_DESC_OA_A24U40_A14U32_B8_C8 3
#define GPUTAP_DESC_OA_MPEC8U32_B8_C8 4
#define GPUTAP_DESC_OA_PEC64U64 5

#define GPUTAP_DEVICE_NAME_BYTES 16
#define GPUTAP_MAX_READERS 1024
#define GPUTAP_MIN_BATCHES 16
#define GPUTAP_MAX_BATCHES 262144
#define GPUTAP_MIN_INTERVAL_NS 1000000
#define GPUTAP_MAX_INTERVAL_NS 100000000

/**
 * struct gputap_stream_desc - what a reader needs to decode a stream
 * @unit: GPUTAP_DESC_UNIT_*
 * @instance: which of the device's units of that kind: for stalls the tile, and for OA twice the
 *            tile, plus 1 for a media unit, plus 256 times its index among the tile's media units
 * @tile: the tile that the unit samples
 * @record_bytes: the size of a record
 * @layout: GPUTAP_DESC_LAYOUT_* for stalls, GPUTAP_DESC_OA_* for OA
 * @pad: zero
 * @period: the sampling period, in cycles of @clock_hz
 * @clock_hz: the clock of @period at its fastest, or 0 if that is unknown
 * @metric_set: the UUID of an OA metric set, else zero
 * @reserved: zero
 *
 * The module checks @unit and @record_bytes against the driver's file. The publisher supplies the
 * other fields unchecked, so a reader must validate them.
 */
struct gputap_stream_desc {
	__u32 unit;
	__u32 instance;
	__u32 tile;
	__u32 record_bytes;
	__u32 layout;
	__u32 pad;
	__aligned_u64 period;
	__aligned_u64 clock_hz;
	__u8 metric_set[16];
	__aligned_u64 reserved[9];
};

/**
 * struct gputap_ring_params - the constant properties of a stream
 * @uuid: made by the module; no two streams have the same
 * @device: the GPU's PCI address, padded with NULs
 * @map_bytes: the length of the whole mapping at GPUTAP_MMAP_RING
 * @batch_offset: where the array of struct gputap_ring_batch begins in it
 * @data_offset: where the data begins; it is mapped twice in a row
 * @data_bytes: the size of the data, a power of two
 * @read_max: the most that one drain writes; readers have @data_bytes - @read_max of history
 * @interval_ns: the time between drains; up to 5 ms, those of stalls follow the driver's wake-ups
 * @batch_count: the number of descriptors, a power of two
 * @pad: zero
 * @start_ns: CLOCK_MONOTONIC when the ring was made; no record is older
 * @reserved: zero
 * @desc: the publisher's description
 */
struct gputap_ring_params {
	__u8 uuid[16];
	char device[GPUTAP_DEVICE_NAME_BYTES];
	__aligned_u64 map_bytes;
	__aligned_u64 batch_offset;
	__aligned_u64 data_offset;
	__aligned_u64 data_bytes;
	__aligned_u64 read_max;
	__aligned_u64 interval_ns;
	__u32 batch_count;
	__u32 pad;
	__aligned_u64 start_ns;
	__aligned_u64 reserved[4];
	struct gputap_stream_desc desc;
};

/* gputap_ring_header.state. Every value but the first means that the stream has ended. */
#define GPUTAP_STATE_RUNNING 0
#define GPUTAP_STATE_CLOSED 1 /* its last member left */
#define GPUTAP_STATE_FAILED 2 /* the driver failed or OA fell silent, as after a reset */
#define GPUTAP_STATE_UNBOUND 3 /* the driver was unbound from the device */
#define GPUTAP_STATE_SUSPENDED 4 /* the system went to sleep */

/**
 * struct gputap_ring_header - the first page of the mapping
 * @params: set before any reader can map the ring, and never changed
 * @data_head: the bytes written so far
 * @batch_head: the batches written so far
 * @state: GPUTAP_STATE_*, stored after the last batch, @error and @end_ns
 * @error: the negative errno that goes with @state; 0 for RUNNING and CLOSED
 * @end_ns: once the stream has ended, CLOCK_MONOTONIC at its last drain that succeeded; 0 if the
 *	unit was never enabled
 */
struct gputap_ring_header {
	struct gputap_ring_params params;
	__aligned_u64 data_head;
	__aligned_u64 batch_head;
	__u32 state;
	__s32 error;
	__aligned_u64 end_ns;
};

/* gputap_ring_batch.flags */
#define GPUTAP_BATCH_OVERFLOW (1U << 0) /* the hardware dropped an unknown number of records */
#define GPUTAP_BATCH_BUFFER_LOST (1U << 1) /* the whole OA buffer was lost before this batch */

/**
 * struct gputap_ring_batch - what one drain gave; batch n is at index n % batch_count
 * @pos: the stream's bytes before this batch; its data is contiguous at @pos % data_bytes
 * @record: the stream's records before this batch
 * @time_ns: CLOCK_MONOTONIC when the drain ended; each of its records was sampled before then
 * @prev_time_ns: the same for the drain before, empty or not, or for the start of sampling
 * @hw_events: the hardware's overflows so far, those of this batch included
 * @len: the bytes in this batch; can be 0 if @flags is not
 * @records: the records in this batch
 * @flags: GPUTAP_BATCH_*; ignore those that you do not know
 * @pad: zero
 * @lost_buffers: how many of @hw_events lost a whole OA buffer
 */
struct gputap_ring_batch {
	__aligned_u64 pos;
	__aligned_u64 record;
	__aligned_u64 time_ns;
	__aligned_u64 prev_time_ns;
	__aligned_u64 hw_events;
	__u32 len;
	__u32 records;
	__u32 flags;
	__u32 pad;
	__aligned_u64 lost_buffers;
};

/**
 * struct gputap_reader_page - the one page that a reader can write
 * @cursor: the byte position up to which the reader has read. START sets it, and the reader
 *          advances it. It decides only when this reader is woken.
 */
struct gputap_reader_page {
	__aligned_u64 cursor;
};

/* Offsets for mmap(), which must be MAP_SHARED. */
#define GPUTAP_MMAP_READER 0 /* one page, struct gputap_reader_page */
#define GPUTAP_MMAP_RING 0x100000 /* read-only, up to gputap_ring_params.map_bytes */

/**
 * struct gputap_ring_position - a place between two batches
 * @batch: the batches before it
 * @pos: the bytes before it
 * @record: the records before it
 * @hw_events: the hardware's overflows before it
 * @lost_buffers: how many of @hw_events lost a whole OA buffer
 */
struct gputap_ring_position {
	__aligned_u64 batch;
	__aligned_u64 pos;
	__aligned_u64 record;
	__aligned_u64 hw_events;
	__aligned_u64 lost_buffers;
};

/* gputap_ioc_info.features: the stream files that ATTACH takes */
#define GPUTAP_FEATURE_XE_STALL (1U << 0)
#define GPUTAP_FEATURE_I915_STALL (1U << 1)
#define GPUTAP_FEATURE_XE_OA (1U << 2)
#define GPUTAP_FEATURE_I915_OA (1U << 3)
/* gputap_ioc_info.features: the calls that not every release has */
#define GPUTAP_FEATURE_OPEN (1U << 4)
#define GPUTAP_FEATURE_DRIVER_PROTOCOL (1U << 5)

/**
 * struct gputap_ioc_info - GPUTAP_IOC_INFO; all output
 * @version: GPUTAP_ABI_VERSION
 * @features: GPUTAP_FEATURE_*
 * @max_ring_bytes: the limit on the data of one ring
 * @max_total_bytes: the limit on the memory of all rings, descriptors included
 * @total_bytes: the memory that all rings use now
 * @reserved: zero
 */
struct gputap_ioc_info {
	__u32 version;
	__u32 features;
	__aligned_u64 max_ring_bytes;
	__aligned_u64 max_total_bytes;
	__aligned_u64 total_bytes;
	__aligned_u64 reserved[4];
};

/**
 * struct gputap_ioc_attach - GPUTAP_IOC_ATTACH; all input
 * @stream_fd: the driver's stream file
 * @drm_fd: a DRM file of the same device
 * @data_bytes: the size of the ring's data; a power of two, at least twice @read_max
 * @read_max: the bytes of one read; whole pages, enough for the driver's whole buffer
 * @interval_ns: the time between drains, from GPUTAP_MIN_INTERVAL_NS to GPUTAP_MAX_INTERVAL_NS
 * @batch_count: descriptors; a power of two from GPUTAP_MIN_BATCHES to GPUTAP_MAX_BATCHES
 * @flags: zero
 * @silence_ns: end the stream when an enabled unit gives nothing for so long; 0 means never
 * @reserved: zero
 * @desc: given to every reader
 */
struct gputap_ioc_attach {
	__s32 stream_fd;
	__s32 drm_fd;
	__aligned_u64 data_bytes;
	__aligned_u64 read_max;
	__aligned_u64 interval_ns;
	__u32 batch_count;
	__u32 flags;
	__aligned_u64 silence_ns;
	__aligned_u64 reserved[2];
	struct gputap_stream_desc desc;
};

/**
 * struct gputap_ioc_open - GPUTAP_IOC_OPEN: open a driver's stream and attach it, in one step
 * @request: in: the DRM ioctl that opens the stream
 * @driver_error: out: the negative errno of that ioctl if it failed, else 0
 * @argument: in: the address of that ioctl's argument
 * @reserved: zero
 * @attach: in: as for ATTACH, but its stream_fd must be -1
 */
struct gputap_ioc_open {
	__u32 request;
	__s32 driver_error;
	__aligned_u64 argument;
	__aligned_u64 reserved[2];
	struct gputap_ioc_attach attach;
};

/**
 * struct gputap_ioc_join - GPUTAP_IOC_JOIN; all input
 * @device: the GPU's PCI address, as sysfs spells it, padded with NULs
 * @unit: as in the stream's description
 * @instance: as in the stream's description
 * @flags: zero
 * @drm_fd: a DRM file of that GPU, which shows that the caller has access to it
 * @reserved: zero
 */
struct gputap_ioc_join {
	char device[GPUTAP_DEVICE_NAME_BYTES];
	__u32 unit;
	__u32 instance;
	__u32 flags;
	__s32 drm_fd;
	__aligned_u64 reserved[2];
};

/**
 * struct gputap_ioc_driver_protocol - GPUTAP_IOC_DRIVER_PROTOCOL; all input
 * @wait_records: poll() and a blocking read() wait for this many records; at least 1
 * @stride: hand on one of this many periodic OA reports; at least 1, and 1 for stalls
 * @buffer_bytes: the size of the OA buffer that the driver's ioctl for it is to give; 0 under
 *	mainline i915, which has none
 * @reserved: zero
 */
struct gputap_ioc_driver_protocol {
	__u32 wait_records;
	__u32 stride;
	__aligned_u64 buffer_bytes;
	__aligned_u64 reserved[2];
};

/* gputap_ioc_cut.flags, for START only: begin at the oldest intact batch */
#define GPUTAP_START_HISTORY (1U << 0)

/**
 * struct gputap_ioc_cut - GPUTAP_IOC_START, GPUTAP_IOC_FLUSH and GPUTAP_IOC_STOP
 * @flags: in: GPUTAP_START_*
 * @pad: zero
 * @reserved: zero
 * @at: out: where this reader's data begins (START), or how far it can read (FLUSH and STOP)
 */
struct gputap_ioc_cut {
	__u32 flags;
	__u32 pad;
	__aligned_u64 reserved;
	struct gputap_ring_position at;
};

/**
 * struct gputap_ioc_notify - GPUTAP_IOC_NOTIFY; all input
 * @watermark: wake this reader at this many unread bytes; 0 means 1; at most data_bytes - read_max
 * @eventfd: signal this as well, or -1
 * @flags: zero
 * @reserved: zero
 */
struct gputap_ioc_notify {
	__aligned_u64 watermark;
	__s32 eventfd;
	__u32 flags;
	__aligned_u64 reserved[2];
};

/**
 * struct gputap_ioc_list - GPUTAP_IOC_LIST: describe one running stream
 * @id: in: 0 at first, then the previous call's @id; out: the id of the stream described
 * @pids: in: the address of @pid_count __s32, for the processes that read the stream; each is 0 if
 *        it is outside the caller's PID namespace
 * @pid_count: in: the capacity of @pids; out: the number of readers, which can be more
 * @started: out: how many of them are started
 * @drm_fd: in: as for JOIN
 * @pad: zero
 * @head: out: the position after the stream's last batch
 * @params: out: the stream's constant properties
 *
 * A caller who could not join the stream gets @id, and of @params only the device and the
 * description's unit, instance and tile. All other output is zero, @pid_count included.
 */
struct gputap_ioc_list {
	__aligned_u64 id;
	__aligned_u64 pids;
	__u32 pid_count;
	__u32 started;
	__s32 drm_fd;
	__u32 pad;
	struct gputap_ring_position head;
	struct gputap_ring_params params;
};

#define GPUTAP_IOC_MAGIC 0xB9

#define GPUTAP_IOC_INFO _IOR(GPUTAP_IOC_MAGIC, 0x40, struct gputap_ioc_info)
#define GPUTAP_IOC_LIST _IOWR(GPUTAP_IOC_MAGIC, 0x41, struct gputap_ioc_list)
#define GPUTAP_IOC_ATTACH _IOW(GPUTAP_IOC_MAGIC, 0x42, struct gputap_ioc_attach)
#define GPUTAP_IOC_PUBLISH _IO(GPUTAP_IOC_MAGIC, 0x43)
#define GPUTAP_IOC_JOIN _IOW(GPUTAP_IOC_MAGIC, 0x44, struct gputap_ioc_join)
#define GPUTAP_IOC_PARAMS _IOR(GPUTAP_IOC_MAGIC, 0x45, struct gputap_ring_params)
#define GPUTAP_IOC_NOTIFY _IOW(GPUTAP_IOC_MAGIC, 0x46, struct gputap_ioc_notify)
#define GPUTAP_IOC_START _IOWR(GPUTAP_IOC_MAGIC, 0x47, struct gputap_ioc_cut)
#define GPUTAP_IOC_FLUSH _IOWR(GPUTAP_IOC_MAGIC, 0x48, struct gputap_ioc_cut)
#define GPUTAP_IOC_STOP _IOWR(GPUTAP_IOC_MAGIC, 0x49, struct gputap_ioc_cut)
#define GPUTAP_IOC_LEAVE _IO(GPUTAP_IOC_MAGIC, 0x4a)
#define GPUTAP_IOC_OPEN _IOWR(GPUTAP_IOC_MAGIC, 0x4b, struct gputap_ioc_open)
#define GPUTAP_IOC_DRIVER_PROTOCOL _IOW(GPUTAP_IOC_MAGIC, 0x4c, struct gputap_ioc_driver_protocol)

#endif /* _UAPI_LINUX_GPUTAP_H */
