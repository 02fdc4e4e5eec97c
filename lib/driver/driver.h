/* SPDX-License-Identifier: MIT */
/*
 * The library's interface to the GPU drivers. Unless a comment says otherwise, a call returns a
 * negative errno on failure, and sets the thread's error message.
 *
 * A GPU has one or more tiles. A tile has up to two kinds of sampling unit: an EU (execution unit)
 * stall sampler, and OA (observation architecture) units, which write reports of counters. A GT is
 * the drivers' name for a tile's graphics part or its media part.
 */
#ifndef GPUTAP_DRIVER_DRIVER_H
#define GPUTAP_DRIVER_DRIVER_H

#include <gputap.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/vector.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define AMDGPU_DRIVER "amdgpu"
#define GPU_NAME_BYTES 64
#define STALL_MAX_PERIODS 32
/* Under both drivers, a stall sampler's period is 1 to 7 times this many cycles. */
#define STALL_PERIOD_STEP 251
#define STALL_PERIOD_STEPS 7

/* Which driver gives a family of GPUs a stall stream. */
enum stall_support {
	STALL_NONE,
	STALL_I915_PRELIM,
	STALL_XE,
};

/* How a family of GPUs is built, as far as the equations of its metrics assume it. */
struct gpu_parts {
	uint32_t eu_threads;
	uint32_t cores_per_slice; /* 0 if it has one slice, or its driver lists the slices */
	uint32_t banks_per_node; /* of the L3 cache */
	uint32_t sqidis; /* 0 for one at each L3 node */
	uint32_t geometry_pipes_per_slice, pixel_pipes_per_slice; /* 0 if no equation needs them */
};

/* What a PCI device id tells about a GPU: a row of the table in gpu-table.c. */
struct gpu_family {
	const char *name;
	enum stall_support stall;
	uint32_t graphics_version; /* times 100; 0 if it is unknown */
	const char *metric_file; /* its OA metric sets are in oa-NAME.xml; NULL if there are none */
	const char *large_metric_file; /* for its models with many EUs; NULL if one file serves */
	const struct gpu_parts *parts; /* NULL for the usual ones of its version */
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
	uint32_t handle; /* the driver's id for the unit */
	uint64_t buffer_bytes; /* of all its cores together */
};

/* What a GPU's stall samplers can do. */
struct stall_caps {
	enum gputap_layout layout;
	uint64_t clock_hz;
	uint32_t period_count;
	uint64_t periods[STALL_MAX_PERIODS];
	uint32_t tile_count;
	struct stall_tile tiles[GPUTAP_MAX_TILES];
};

/*
 * The OA units that a tile can have, in the order in which the drivers list them. Intel calls them
 * OAG, OAM SAG, OAM SCMI 0 and OAM SCMI 1. Before Xe2, the media GT's unit is its only one.
 */
enum oa_unit_kind {
	OA_UNIT_MAIN,
	OA_UNIT_MEDIA_GT,
	OA_UNIT_MEDIA_SLICE_0,
	OA_UNIT_MEDIA_SLICE_1,
	OA_UNIT_KINDS,
};

/* As in gputap_group_info. Each unit of a tile is a domain. */
#define STALL_DOMAIN 1
#define OA_DOMAIN(kind) (2 + (kind))

#define OA_MAX_UNITS (OA_UNIT_KINDS * GPUTAP_MAX_TILES)
/* Fixed in i915, and the default of xe. */
#define OA_BUFFER_BYTES (16 * 1024 * 1024ULL)
#define OA_MAX_REGISTERS 16384
#define OA_UUID_TEXT_BYTES 37

struct oa_unit {
	uint32_t tile;
	uint32_t handle; /* the driver's id for the unit, unique within the GPU */
	enum oa_unit_kind kind;
	bool takes_wait_count; /* the driver can delay poll() until enough reports wait */
	/* An engine of its GT, whose timestamp can be read at any time. */
	uint16_t engine_class, engine_instance, engine_gt;
	uint64_t engine_hz;
};

/* A GPU's OA units: for each tile, at most one of each kind. */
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
	bool temporary; /* it has no published UUID, so it is unloaded after use */
	enum gputap_oa_format format;
	enum oa_unit_kind unit; /* the one that its registers program */
	uint32_t counts[OA_REGISTER_KINDS];
	const struct oa_register *registers; /* sorted by enum oa_register_kind */
};

static inline uint32_t oa_config_register_count(const struct oa_config *config)
{
	return config->counts[OA_REGISTERS_MUX] + config->counts[OA_REGISTERS_BOOLEAN] +
	       config->counts[OA_REGISTERS_FLEX];
}

/* Settings of an OA stream for queries. It has no timer: GPU commands ask for each report. */
struct oa_query {
	uint32_t queue; /* xe's exec queue, or i915's context */
	uint32_t engine_instance;
	bool trigger; /* reports cover the whole GT, and @queue is not used */
	bool fills_buffer; /* reports are written to the unit's buffer */
};

/* Makes the ioctl that opens a stream, in place of this process, which then gets no fd. */
struct stream_opener {
	/* Returns 0, or a negative errno. Sets no message. */
	int (*open)(struct stream_opener *opener, unsigned long request, void *argument);
};

/* One unit of one tile, and how it is to sample. */
struct sampler {
	enum gputap_unit unit;
	uint32_t tile;
	uint32_t handle; /* the driver's id for the unit */
	uint32_t layout; /* as in gputap_stream_info */
	uint32_t record_bytes;
	uint64_t buffer_bytes;
	uint64_t period_cycles;
	uint64_t clock_hz;
	struct stream_opener *opener; /* NULL if this process is to have the stream */
	/* For OA. */
	const struct oa_unit *oa;
	const struct oa_config *config;
	const struct oa_query *query; /* NULL for periodic sampling */
};

static inline uint32_t sampler_domain(const struct sampler *sampler)
{
	return sampler->unit == GPUTAP_UNIT_OA ? OA_DOMAIN(sampler->oa->kind) : STALL_DOMAIN;
}

/* An OA period is 2 << exponent ticks. */
static inline uint64_t oa_exponent(const struct sampler *sampler)
{
	return __builtin_ctzll(sampler->period_cycles) - 1;
}

/* What the hardware has dropped. */
struct sampler_loss {
	uint64_t overflows;
	uint64_t lost_buffers; /* the overflows that lost a whole OA buffer */
};

/* An engine's timestamp, read between @ns and @ns + @uncertainty_ns on CLOCK_MONOTONIC. */
struct clock_sample {
	uint64_t ticks;
	uint64_t ns;
	uint64_t uncertainty_ns;
};

/* Operations on one kind of stream file. They return an errno, and the caller sets the message. */
struct stream_ops {
	const char *file; /* the target of its link in /proc/PID/fd */
	/*
	 * Returns the fd of a disabled stream, or -EDOM for a rate that the caller has no right to.
	 * @config is the id of an OA stream's metric set.
	 */
	int (*open)(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
		    uint32_t wait_records);
	bool replays_twice; /* after a reset, a second read() can give the same records again */
	/*
	 * Optional: read() failed with EIO. Count the loss, and return 0 if reading can continue.
	 */
	int (*handle_eio)(int stream, struct sampler_loss *loss);
	/* Optional: strip the headers from what read() gave, and return the bytes that remain. */
	ssize_t (*extract_records)(const struct sampler *sampler, void *data, size_t bytes,
				   struct sampler_loss *loss);
};

struct driver_ops {
	const char *name;
	const char *paranoid_sysctl; /* the sysctl that restricts observation */

	/* These open no stream, and need no privilege. */
	bool (*is_virtual_function)(const struct gpu *gpu); /* as a guest can tell */
	int (*probe_stall)(const struct gpu *gpu, struct stall_caps *caps);
	int (*probe_oa)(const struct gpu *gpu, struct oa_caps *caps);

	const struct stream_ops *stall;
	const struct stream_ops *oa;

	/* These set no message. add_config() returns the id of the loaded set. */
	int (*add_config)(const struct gpu *gpu, const struct oa_config *config);
	int (*remove_config)(const struct gpu *gpu, uint64_t id);
	int (*switch_config)(int stream, uint64_t id);
	/* Optional: the list that a register belongs in, for a driver that tells them apart. */
	enum oa_register_kind (*register_kind)(uint32_t address);
	int (*read_timestamp)(const struct gpu *gpu, const struct oa_unit *unit,
			      struct clock_sample *sample);
};

static inline const struct stream_ops *gpu_stream_ops(const struct gpu *gpu, enum gputap_unit unit)
{
	return unit == GPUTAP_UNIT_OA ? gpu->ops->oa : gpu->ops->stall;
}

extern const struct driver_ops xe_ops;
extern const struct driver_ops i915_ops;

/*
 * discover.c. Sets @gpus to a struct gpu for each GPU, in order of address. Their nodes are not
 * open. On success, the caller frees the vector.
 */
int gpu_discover(struct vector *gpus);
/* Find a GPU by PCI address or DRM node. A failure to open its node is stored in gpu->fd. */
int gpu_init(const char *name, struct gpu *gpu);
void gpu_fini(struct gpu *gpu);

/* gpu.c. Fill in the driver and the family of a GPU that has its address and PCI id. */
void gpu_identify(struct gpu *gpu);
/* Whether it is an SR-IOV virtual function, on the host or in a guest. */
bool gpu_is_virtual_function(const struct gpu *gpu);
/* The PCI address of the device that @fd is a DRM node of. False, and no message, if it is none. */
bool gpu_address_of_fd(int fd, struct gputap_address *address);
/* Describe the GPU of that node. The fd stays the caller's. False unless xe or i915 drives it. */
bool gpu_from_fd(int fd, struct gpu *gpu);
/* A copy of @gpu that uses @fd, which must be one of its nodes and stays the caller's. */
int gpu_borrow_fd(const struct gpu *gpu, int fd, struct gpu *copy);
/*
 * The upper half of the library's requests, which Linux ignores. It keeps a shim that is always on
 * from sharing a stream that is meant for direct mode.
 */
#define OWN_IOCTL_TAG ((unsigned long)(0x67746170ULL << 32))

/* As ioctl(), but tagged, and repeated while the driver asks for that. */
int gpu_ioctl(int fd, unsigned long request, void *argument);

/* gpu-table.c. Never NULL: an unknown id gets a generic row. */
const struct gpu_family *gpu_family_find(uint32_t pci_id);
/* A family whose metric sets are in oa-@name.xml, in either case of letters, or NULL. */
const struct gpu_family *gpu_family_of_file(const char *name);
/* The parts of a GPU of @family with this graphics @version. Never NULL. */
const struct gpu_parts *gpu_family_parts(const struct gpu_family *family, uint32_t version);

/* sysfs.c: files below the GPU's PCI folder, named by glob patterns. These leave no message. */
bool gpu_sysfs_exists(const struct gpu *gpu, const char *pattern);
/* The number in the first file that matches, or 0 if it cannot be read. */
uint64_t gpu_sysfs_number(const struct gpu *gpu, const char *pattern);
/* The number in the file at @path, or 0 if it cannot be read. */
uint64_t sysfs_read_number(const char *path);
/* The number of its DRM card, or -1. */
int gpu_sysfs_card(const struct gpu *gpu);
/* Fill in gpu->driver. */
void gpu_sysfs_driver(struct gpu *gpu);
int gpu_sysfs_for_each(int (*fn)(const char *address, void *context), void *context);

/* sampler.c */
int gpu_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
int gpu_probe_oa(const struct gpu *gpu, struct oa_caps *caps);
/* The sampler of a tile's stalls, or of an OA unit. The caller sets the period. */
struct sampler stall_sampler(const struct stall_caps *caps, const struct stall_tile *tile);
struct sampler oa_sampler(const struct oa_caps *caps, const struct oa_unit *unit,
			  const struct oa_config *config);
/* How long an OA unit may give no report before it counts as stopped. 0 (no limit) for stalls. */
uint64_t sampler_silence_ns(const struct sampler *sampler);
/* Make the ioctl that opens @sampler's stream, and return its result. Sets no message. */
int sampler_open_ioctl(const struct gpu *gpu, const struct sampler *sampler, unsigned long request,
		       void *argument);
/* Returns the fd of a disabled stream, non-blocking and close-on-exec; with an opener, 0. */
int gpu_stream_open(const struct gpu *gpu, const struct sampler *sampler, uint32_t wait_records);
/* Start or stop sampling, under either driver. The first of these sets no message. */
int stream_enable(int stream, bool enable);
int gpu_stream_enable(const struct gpu *gpu, int stream, bool enable);
/*
 * Drain the driver's buffer into @data, and add any loss to @loss. Returns the bytes of records,
 * which can be 0, or the errno that ends the stream. Sets no message.
 */
ssize_t gpu_stream_read(const struct gpu *gpu, const struct sampler *sampler, int stream,
			void *data, struct sampler_loss *loss);
/*
 * Under a driver that replays twice, read again into what the first @bytes left of @data. Returns
 * the bytes that this adds. An error is left for the next gpu_stream_read() to meet.
 */
size_t gpu_stream_reread(const struct gpu *gpu, const struct sampler *sampler, int stream,
			 void *data, size_t bytes, struct sampler_loss *loss);

/* oa-config.c. Returns @text. */
const char *format_uuid(const uint8_t uuid[16], char text[OA_UUID_TEXT_BYTES]);
/* The reverse. False, and no message, if @text is no UUID. */
bool parse_uuid(const char *text, uint8_t uuid[16]);
/* The media unit that has a register at @address, or else OA_UNIT_MAIN. */
enum oa_unit_kind oa_register_unit(uint32_t address);
/* The UUID under which the metric set @id is loaded. False, and no message, if there is none. */
bool gpu_config_uuid(const struct gpu *gpu, uint64_t id, char text[OA_UUID_TEXT_BYTES]);
/* Load a metric set unless it is loaded, and return its id. Pass that to gpu_config_put(). */
int gpu_config_get(const struct gpu *gpu, const struct oa_config *config);
void gpu_config_put(const struct gpu *gpu, const struct oa_config *config, uint64_t id);
/* Switch an open stream to another metric set. */
int gpu_config_switch(const struct gpu *gpu, int stream, const struct oa_config *config);
/* Make a temporary metric set from a list of registers. The caller frees config->registers. */
int gpu_config_from_registers(const struct gpu *gpu, const struct gputap_register *registers,
			      uint32_t count, struct oa_config *config);

/* diagnose.c. "stall sampler" or "OA unit". */
const char *unit_name(enum gputap_unit unit);
/* Each of these sets the message for one cause, and returns its errno. */
int gpu_fail_no_driver(const struct gpu *gpu);
int gpu_fail_node(const struct gpu *gpu);
int gpu_fail_no_stall(const struct gpu *gpu);
int gpu_fail_no_oa(const struct gpu *gpu);
int gpu_fail_other_driver(const struct gpu *gpu, enum gputap_unit unit);
/* The driver lacks @feature, which works from that @release of Linux on. */
int gpu_fail_old_kernel(const struct gpu *gpu, const char *feature, const char *release);
int gpu_fail_virtual_function(const struct gpu *gpu);
int gpu_fail_paranoid(const struct gpu *gpu);
int gpu_fail_sample_rate(const struct gpu *gpu);
int gpu_fail_held(const struct gpu *gpu, enum gputap_unit unit);
int gpu_fail_call(const struct gpu *gpu, int err, const char *what);

#endif /* GPUTAP_DRIVER_DRIVER_H */
