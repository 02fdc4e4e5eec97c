/* SPDX-License-Identifier: MIT */
/*
 * The guest's two stall units: two GPUs under xe, or two tiles under the stand-in for i915. Both
 * give the model's numbered records. Calls return 0 or a descriptor, or else a negative errno.
 */
#ifndef SELFTESTS_COMMON_UNIT_H
#define SELFTESTS_COMMON_UNIT_H

#include <linux/gputap.h>

#include "vm/control.h"

/* The ioctls of a stream file, under both drivers. */
#define STREAM_ENABLE _IO('i', 0)
#define STREAM_DISABLE _IO('i', 1)

#define UNITS 2
#define CORES ((size_t)MODEL_XECORES)
#define RECORD ((size_t)MODEL_RECORD_BYTES)
/* The records of the driver's buffer, and of the smallest ring. */
#define CAPACITY (CORES * MODEL_XECORE_RECORDS)

/* A driver's ioctl that opens a stall stream. `argument` points into the structure itself. */
struct open_ioctl {
	unsigned int request;
	uint64_t argument[4];
	uint64_t properties[8];
};

struct unit_driver {
	const char *name;
	const char *paranoid; /* the sysctl that lets anyone open a stream when it is 0 */
	const char *addresses[UNITS];
	bool tiles; /* the units belong to one device */
	bool keeps_unread; /* records from before a disable come first after the next enable */
	uint32_t layout;

	void (*prepare_open)(unsigned int unit, struct open_ioctl *call);
	int (*get_node)(unsigned int unit, char path[MODEL_NAME_BYTES]);

	/* As in vm/control.h, but the first resets both units. */
	int (*reset)(void);
	int (*set_rate)(unsigned int unit, uint32_t records_per_s);
	int (*burst)(unsigned int unit, uint32_t records_per_core);
	int (*force_overflow)(unsigned int unit);
	int (*get_produced)(unsigned int unit, uint64_t *records);
	int (*get_dropped)(unsigned int unit, uint64_t *records);
	int (*get_enabled)(unsigned int unit, bool *enabled);
	int (*get_period)(unsigned int unit, uint32_t *cycles);
};

extern const struct unit_driver unit_xe, unit_standin;

/* The driver of this guest, chosen before main(). */
extern const struct unit_driver *driver;

/* Resets both units and makes them idle, so that a test knows of every record. */
void units_idle(void);
/* Undoes whatever a test did to them, once its streams have gone. */
void units_restore(void);

int unit_open_device(unsigned int unit);
/* The stream is disabled, blocks, and is closed on exec. */
int unit_open_stream_on(unsigned int unit, int drm_fd);
int unit_open_stream(unsigned int unit);
int unit_enable(int stream_fd);

bool unit_enabled(unsigned int unit);
bool unit_free(unsigned int unit);
uint64_t unit_produced(unsigned int unit);
uint64_t unit_dropped(unsigned int unit);
uint32_t unit_period(unsigned int unit);

/* Whether any user may open the render node. The guest has no udev to give it to a group. */
void unit_share_node(unsigned int unit, bool share);
/* Only xe can. */
void unit_reset_gt(unsigned int unit);

int unit_unbind(unsigned int unit);
/* Does nothing if the driver is bound. */
int unit_bind(unsigned int unit);

#endif
