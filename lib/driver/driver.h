/* SPDX-License-Identifier: MIT */
/* What the rest of the library knows of GPU drivers. Every failure here leaves a message. */
#ifndef GPUTAP_DRIVER_DRIVER_H
#define GPUTAP_DRIVER_DRIVER_H

#include <gputap.h>
#include <stdbool.h>
#include <sys/types.h>

#define PCI_DEVICES "/sys/bus/pci/devices"
#define AMDGPU_DRIVER "amdgpu"
#define GPU_NAME_BYTES 64
#define STALL_MAX_PERIODS 32

/* Which driver gives a family of GPUs a stall stream. */
enum stall_support {
	STALL_NONE,
	STALL_I915_PRELIM,
	STALL_XE,
};

/* What a PCI device id tells about a GPU: a row of the table in gpu_table.c. */
struct gpu_family {
	const char *name;
	enum stall_support stall;
	uint32_t graphics_version; /* times 100; meaningful only with @metric_file */
	const char *metric_file; /* its OA metric sets are in oa-NAME.xml; NULL if there are none */
	const char *large_metric_file; /* for its models with many EUs; NULL if one file serves */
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

#define OA_MAX_UNITS (2 * GPUTAP_MAX_TILES)
/* Fixed in i915, and the default of xe. */
#define OA_BUFFER_BYTES (16 * 1024 * 1024ULL)
#define OA_MAX_REGISTERS 16384
#define OA_UUID_TEXT_BYTES 37

struct oa_unit {
	uint32_t tile;
	uint32_t handle; /* how the driver names it; no two units of a GPU have the same */
	bool media;
	bool takes_wait_count;
	/* One of its engines, whose timestamp can be read at any time. */
	uint16_t engine_class, engine_instance, engine_gt;
	uint64_t engine_hz;
};

/* A tile has at most one unit of each kind here. */
struct oa_caps {
	struct gputap_oa_device device;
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

/* An OA stream with no timer, whose reports batches ask for. */
struct oa_query {
	uint32_t queue; /* xe's exec queue, or i915's context */
	uint32_t engine_instance;
	bool trigger; /* for the whole GT, and so for no queue */
	bool collects; /* the unit's buffer takes reports */
};

/* One unit of one tile, and how it is to sample. */
struct sampler {
	enum gputap_unit unit;
	uint32_t tile;
	uint32_t handle; /* how the driver names it */
	uint32_t layout; /* as in gputap_stream_info */
	uint32_t record_bytes;
	uint64_t buffer_bytes;
	uint64_t period_cycles;
	uint64_t clock_hz;
	/* For OA. */
	const struct oa_unit *oa;
	const struct oa_config *config;
	const struct oa_query *query; /* NULL for a stream of reports by time */
};

/* An OA period is 2 << exponent ticks. */
static inline uint64_t oa_exponent(const struct sampler *sampler)
{
	return __builtin_ctzll(sampler->period_cycles) - 1;
}

/* What the hardware has dropped. */
struct sampler_loss {
	uint64_t overflows;
	uint64_t lost_buffers; /* of those */
};

/* An engine's timestamp, read within @spread_ns after @ns on CLOCK_MONOTONIC. */
struct gpu_moment {
	uint64_t ticks;
	uint64_t ns;
	uint64_t spread_ns;
};

/* These give the driver's bare errno, which their callers explain. */
struct stream_ops {
	const char *file; /* as /proc shows it */
	/*
	 * Gives a disabled stream, or -EDOM for a rate that the caller has no right to. @config is
	 * the id of an OA stream's metric set.
	 */
	int (*open)(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
		    uint32_t wait_records);
	/* Optional: read() gave EIO. Note the loss that this tells of, and return 0 to read on. */
	int (*recover)(int stream, struct sampler_loss *loss);
	/* Optional: leave bare records of what read() gave, and return their bytes. */
	ssize_t (*unwrap)(const struct sampler *sampler, void *data, size_t bytes,
			  struct sampler_loss *loss);
};

struct driver_ops {
	const char *name;
	const char *paranoid; /* the sysctl that restricts observation */

	/* These open no stream, and need no privilege. */
	int (*probe_stall)(const struct gpu *gpu, struct stall_caps *caps);
	int (*probe_oa)(const struct gpu *gpu, struct oa_caps *caps);

	const struct stream_ops *stall;
	const struct stream_ops *oa;

	/* These give the driver's bare errno too. The first returns the new id. */
	int (*add_config)(const struct gpu *gpu, const struct oa_config *config);
	int (*remove_config)(const struct gpu *gpu, uint64_t id);
	int (*switch_config)(int stream, uint64_t id);
	/* Optional: the list that a register belongs in, for a driver that tells them apart. */
	enum oa_register_kind (*register_kind)(uint32_t address);
	int (*read_timestamp)(const struct gpu *gpu, const struct oa_unit *unit,
			      struct gpu_moment *moment);
};

static inline const struct stream_ops *gpu_stream_ops(const struct gpu *gpu, enum gputap_unit unit)
{
	return unit == GPUTAP_UNIT_OA ? gpu->ops->oa : gpu->ops->stall;
}

extern const struct driver_ops xe_ops;
extern const struct driver_ops i915_ops;

/* discover.c. The caller frees @gpus, whose render nodes are not open yet. */
int gpu_discover(struct gpu **gpus);
int gpu_init(const char *name, struct gpu *gpu);
/* A copy of @gpu that uses @fd, which must be one of its nodes and stays the caller's. */
int gpu_borrow_fd(const struct gpu *gpu, int fd, struct gpu *copy);
void gpu_fini(struct gpu *gpu);

/* gpu_table.c. Never NULL: an unknown id gets a generic row. */
const struct gpu_family *gpu_family_find(uint32_t pci_id);

/* sysfs.c: files below the GPU's PCI folder, named by glob patterns. These leave no message. */
bool gpu_sysfs_exists(const struct gpu *gpu, const char *pattern);
/* 0 if the file cannot be read. */
uint64_t gpu_sysfs_number(const struct gpu *gpu, const char *pattern);
/* The same for a file anywhere. */
uint64_t read_number(const char *path);
/* The number of its DRM card, or -1. */
int gpu_sysfs_card(const struct gpu *gpu);
void gpu_sysfs_driver(struct gpu *gpu);
int gpu_sysfs_for_each(int (*fn)(const char *address, void *context), void *context);

/* sampler.c */
int gpu_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
int gpu_probe_oa(const struct gpu *gpu, struct oa_caps *caps);
/* A disabled stream, non-blocking and close-on-exec. */
int gpu_stream_open(const struct gpu *gpu, const struct sampler *sampler, uint32_t wait_records);
/* The driver's bare errno, for either driver's streams. */
int stream_enable(int stream, bool enable);
int gpu_stream_enable(const struct gpu *gpu, int stream, bool enable);
/* The bytes of one drain, which can be 0, or the bare errno that ends the stream. */
ssize_t gpu_stream_read(const struct gpu *gpu, const struct sampler *sampler, int stream,
			void *data, struct sampler_loss *loss);

/* oa_config.c. Returns @text. */
const char *format_uuid(const uint8_t uuid[16], char text[OA_UUID_TEXT_BYTES]);
/* Load a metric set unless it is loaded, and return its id; give it back later. */
int gpu_config_get(const struct gpu *gpu, const struct oa_config *config);
void gpu_config_put(const struct gpu *gpu, const struct oa_config *config, uint64_t id);
/* Have an open stream go on with another set. */
int gpu_config_switch(const struct gpu *gpu, int stream, const struct oa_config *config);
/* A made-up set of a bare list. The caller frees config->registers. */
int gpu_config_make(const struct gpu *gpu, const struct gputap_register *registers, uint32_t count,
		    struct oa_config *config);

/* diagnose.c. "stall sampler" or "OA unit". */
const char *unit_name(enum gputap_unit unit);
/* Each of these sets the message for one cause, and returns its errno. */
int gpu_fail_no_driver(const struct gpu *gpu);
int gpu_fail_node(const struct gpu *gpu);
int gpu_fail_no_unit(const struct gpu *gpu);
int gpu_fail_no_oa(const struct gpu *gpu);
int gpu_fail_other_driver(const struct gpu *gpu);
int gpu_fail_old_kernel(const struct gpu *gpu, enum gputap_unit unit);
int gpu_fail_virtual_function(const struct gpu *gpu);
int gpu_fail_paranoid(const struct gpu *gpu);
int gpu_fail_sample_rate(const struct gpu *gpu);
int gpu_fail_held(const struct gpu *gpu, enum gputap_unit unit);
int gpu_fail_call(const struct gpu *gpu, int err, const char *what);

#endif /* GPUTAP_DRIVER_DRIVER_H */
