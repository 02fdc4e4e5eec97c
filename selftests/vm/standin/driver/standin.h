/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stand-in for Intel's out-of-tree i915 on Ponte Vecchio: the calls that find the tiles, the EU
 * stall stream, the OA stream and the PMU. It touches no hardware.
 */
#ifndef STANDIN_H
#define STANDIN_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/types.h>

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <uapi/drm/i915_drm.h>

#include "abi.h"

#define RECORD_BYTES 64
#define OA_REPORT_BYTES 256

/* Positions count bytes from the stream's start. */
struct xecore {
	u8 *buffer;
	u64 written; /* by the hardware */
	u64 seen; /* what the driver's timer last saw of that */
	u64 read;
	bool overflow; /* the hardware's flag */
	bool overflow_seen;
};

/* A tile's sampling hardware, as one stream has set it up. */
struct unit {
	struct xecore xecores[STANDIN_XECORES];
	u32 xecore_bytes;
	bool enabled;
	u64 last_ns;
	u64 carry; /* of nanoseconds times the rate, short of one more record each */
};

struct fault {
	u32 error;
	u32 nth;
	u64 count;
};

/* Tiles belong to the module, so that their settings outlive an unbind. */
struct tile {
	struct mutex lock; /* guards the tile, and all streams that were opened on it */
	u32 index;
	struct unit *unit; /* NULL without a stream, and after an unbind */
	u32 rate;
	u32 blocking;
	u32 period_cycles;
	u64 next_seq; /* the XeCores keep in step */
	u64 dropped;
	struct fault faults[STANDIN_CALLS];
	struct oa_stream *oa; /* the last that was opened, or NULL once that is closed */
	u32 oa_overflow; /* the next read is to find the OA buffer lost */
};

/* main.c */
extern struct tile standin_tiles[STANDIN_TILES];
extern unsigned int standin_tile_count;
extern bool standin_prelim, standin_has_unit, standin_pf, standin_vf;
extern int standin_paranoid, standin_max_rate;

static inline bool standin_has_oa(void)
{
	return standin_prelim && !standin_vf;
}

/* query.c */
struct tile *standin_engine_tile(u16 class, u16 instance);
int standin_query_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int standin_getparam_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int standin_reg_read_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* oa_config.c */
int standin_configs_init(struct kobject *card);
void standin_configs_exit(void);
bool standin_has_config(u64 id);
int standin_add_config_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int standin_remove_config_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* oa_stream.c */
int standin_oa_open(struct drm_device *drm, const struct drm_i915_perf_open_param *param);
void standin_oa_add_controls(struct tile *tile, struct dentry *folder);

/* oa_unit.c. The OA timestamp at @ns of CLOCK_MONOTONIC, and the report of such a timestamp. */
u64 standin_oa_ticks(const struct tile *tile, u64 ns);
void standin_oa_report(const struct tile *tile, u64 ticks, u32 report[OA_REPORT_BYTES / 4]);

/* pmu.c */
int standin_pmu_init(const struct device *card);
void standin_pmu_exit(void);

/* stream.c. The flags of a stream's file, from those of the ioctl that opens it. */
int standin_file_flags(u32 open_flags);
int standin_open_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* unit.c. Whoever passes a tile, or its unit, holds its lock. */
int unit_init(struct unit *unit, u32 xecore_bytes);
void unit_free(struct unit *unit);
void unit_emit(struct tile *tile, u64 records_per_xecore);
void unit_reset_engine(struct unit *unit);
void unit_advance(struct tile *tile);

/* debugfs.c */
void standin_controls_init(void);
void standin_controls_exit(void);
int standin_fault(struct tile *tile, enum standin_call call);

#endif
