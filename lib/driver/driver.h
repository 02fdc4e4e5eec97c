/* SPDX-License-Identifier: MIT */
/* What the rest of the library knows of GPU drivers. Every failure here leaves a message. */
#ifndef GPUTAP_DRIVER_DRIVER_H
#define GPUTAP_DRIVER_DRIVER_H

#include <gputap.h>
#include <stdbool.h>
#include <sys/types.h>

#define GPU_NAME_BYTES 64
#define STALL_MAX_PERIODS 32

/* Which driver gives a family of GPUs a stall stream. */
enum stall_support {
	STALL_NONE,
	STALL_I915_PRELIM,
	STALL_XE,
};

struct gpu_family {
	const char *name;
	enum stall_support stall;
};

struct gpu {
	struct gputap_address address;
	uint32_t pci_id;
	const struct gpu_family *family;
	char driver[GPU_NAME_BYTES]; /* "" if none is bound */
	char node[GPU_NAME_BYTES]; /* the render node's path, or "" */
	const struct driver_ops *ops; /* NULL for a driver that we do not know */
	int fd; /* of the render node, or the negative errno of opening it */
};

struct stall_tile {
	uint32_t tile;
	uint32_t handle; /* how the driver names it */
	uint64_t buffer_bytes; /* of all its cores together */
};

struct stall_caps {
	enum gputap_layout layout;
	uint64_t clock_hz;
	uint32_t period_count;
	uint64_t periods[STALL_MAX_PERIODS];
	uint32_t tile_count;
	struct stall_tile tiles[GPUTAP_MAX_TILES];
};

#define OA_MAX_UNITS 32
#define OA_UUID_TEXT_BYTES 37

struct oa_unit {
	uint32_t tile;
	uint32_t handle; /* how the driver names it; no two units of a GPU have the same */
	bool media;
};

struct oa_caps {
	struct gputap_oa_device device;
	uint64_t engine_hz; /* of the command streamer's timestamp */
	uint32_t unit_count;
	struct oa_unit units[OA_MAX_UNITS];
};

enum oa_register_kind {
	OA_REGISTERS_MUX,
	OA_REGISTERS_BOOLEAN,
	OA_REGISTERS_FLEX,
	OA_REGISTER_KINDS,
};

struct oa_register {
	uint32_t address;
	uint32_t value;
};

/* A metric set, as a driver loads it. */
struct oa_config {
	char uuid[OA_UUID_TEXT_BYTES];
	bool made_up; /* the UUID is not a published one, so the set must not stay loaded */
	enum gputap_oa_format format;
	uint32_t counts[OA_REGISTER_KINDS];
	const struct oa_register *registers; /* the kinds one after another, in their order */
};

struct driver_ops {
	const char *name;
	const char *paranoid; /* the sysctl that restricts observation */
	const char *stall_file; /* a stall stream, as /proc shows it */
	bool eio_is_overflow; /* else the records themselves flag an overflow */

	/* Opens no stream, and needs no privilege. */
	int (*probe_stall)(const struct gpu *gpu, struct stall_caps *caps);
	/* Gives a disabled stream, or the driver's bare errno: gpu_open_stall() explains it. */
	int (*open_stall)(const struct gpu *gpu, const struct stall_tile *tile, uint64_t period,
			  uint32_t wait_records);
};

extern const struct driver_ops xe_ops;
extern const struct driver_ops i915_ops;

/* discover.c. The caller frees @gpus, whose render nodes are not open yet. */
int gpu_discover(struct gpu **gpus);
int gpu_init(const char *name, struct gpu *gpu);
void gpu_fini(struct gpu *gpu);

/* family.c */
const struct gpu_family *gpu_family_find(uint32_t pci_id);

/* sysfs.c: files below the GPU's PCI folder, named by glob patterns. These leave no message. */
bool gpu_sysfs_exists(const struct gpu *gpu, const char *pattern);
/* 0 if the file cannot be read. */
uint64_t gpu_sysfs_number(const struct gpu *gpu, const char *pattern);
void gpu_sysfs_driver(struct gpu *gpu);
int gpu_sysfs_for_each(int (*fn)(const char *address, void *context), void *context);

/* stall.c */
int gpu_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
/* A disabled stream, non-blocking and close-on-exec. */
int gpu_open_stall(const struct gpu *gpu, const struct stall_tile *tile, uint64_t period,
		   uint32_t wait_records);
int gpu_stream_enable(const struct gpu *gpu, int stream, bool enable);
/* The bytes of one drain, which can be 0, or the bare errno that ends the stream. */
ssize_t gpu_stream_read(const struct gpu *gpu, int stream, void *data, size_t bytes,
			uint64_t *overflows);

/* oa.c */
int gpu_probe_oa(const struct gpu *gpu, struct oa_caps *caps);

/* diagnose.c: each sets the message for one cause, and returns its errno. */
int gpu_fail_no_driver(const struct gpu *gpu);
int gpu_fail_node(const struct gpu *gpu);
int gpu_fail_no_unit(const struct gpu *gpu);
int gpu_fail_other_driver(const struct gpu *gpu);
int gpu_fail_old_kernel(const struct gpu *gpu);
int gpu_fail_virtual_function(const struct gpu *gpu);
int gpu_fail_paranoid(const struct gpu *gpu);
int gpu_fail_held(const struct gpu *gpu);
int gpu_fail_call(const struct gpu *gpu, int err, const char *what);

#endif /* GPUTAP_DRIVER_DRIVER_H */
