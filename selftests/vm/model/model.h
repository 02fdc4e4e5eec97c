/* SPDX-License-Identifier: MIT */
/*
 * A model of an Intel GPU, good enough for the stock drivers. A process plays one GPU on one
 * thread, so each file keeps the state of its part to itself and nothing needs a lock.
 */
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../abi.h"

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define BIT(n) (1U << (n))
#define MIB (1U << 20)
#define GPU_PAGE_BYTES 4096U
#define NS_PER_S 1000000000ULL

/* BAR 0 has the registers at its start and the global page table (GGTT) in its upper half. */
#define BAR0_BYTES (16 * MIB)
#define REGISTER_BYTES (4 * MIB)
#define GGTT_OFFSET (8 * MIB)
#define CONFIG_BYTES 256

/* Frequencies, in the hardware's unit of 50/3 MHz. */
#define MIN_FREQUENCY 24
#define MAX_FREQUENCY 117
#define MEDIA_MIN_FREQUENCY 18
#define MEDIA_MAX_FREQUENCY 72

/* A GT is a part of the GPU with its own engines, GuC, power and reset. */
enum gt {
	MAIN_GT,
	MEDIA_GT,
	GTS
};

/* The media GT has its own copy of the lowest registers, at an offset. */
#define GT_REGISTER_BYTES 0x40000
#define GT_REGISTER(gt, reg) ((gt) == MEDIA_GT ? 0x380000 + (reg) : (reg))

/* How a GT tells its version. */
#define GT_VERSION(major, minor, step) ((major) << 22 | (minor) << 14 | (step))

/* A part of the GPU. Any hook may be NULL. */
struct unit {
	/* Each returns true if it took the access. What no unit takes is plain storage. */
	bool (*read)(uint32_t reg, uint32_t *value);
	bool (*write)(uint32_t reg, uint32_t value);
	/* A reset of that GT. Power-on resets each. */
	void (*reset)(enum gt gt);
	/* Catches up with the clock. Returns true to be called again without a register access. */
	bool (*advance)(void);
};

#define MAX_ENGINES 8
#define CLASS_RENDER 0
#define CLASS_COMPUTE 5

struct engine {
	uint32_t base;
	unsigned int class, instance, irq_bit;
	unsigned int guc_class, guc_mask;
	uint32_t reset_domain; /* where the driver, and not the GuC, resets engines */
	enum gt gt;
};

/* A video engine and an enhancement engine for each of the two slices that a media GT can have. */
/* clang-format off */
#define MEDIA_ENGINES \
	{ 0x1c0000, 1, 0, 8, 1, BIT(0), 0, MEDIA_GT }, /* vcs0 */ \
	{ 0x1c8000, 2, 0, 9, 2, BIT(0), 0, MEDIA_GT }, /* vecs0 */ \
	{ 0x1d0000, 1, 2, 10, 1, BIT(1), 0, MEDIA_GT }, /* vcs2 */ \
	{ 0x1d8000, 2, 1, 11, 2, BIT(1), 0, MEDIA_GT } /* vecs1 */
/* clang-format on */

/* A register that always reads the same. */
struct constant {
	uint32_t reg, value;
};

struct oa_format {
	unsigned int select;
	bool wide, with_bc; /* counters of 64 bits; B and C counters after them */
	bool of_context; /* from MI_REPORT_PERF_COUNT */
};

/* What a report says, whatever its layout. */
struct oa_snapshot {
	uint32_t id, context;
	uint64_t timestamp, cycles, counters[MODEL_OA_COUNTERS];
};

struct oa_report {
	uint32_t words[640 / 4];
	uint32_t bytes;
};

#define MAX_PLAIN_PAGES 2

struct platform {
	uint16_t device_id;
	uint32_t class;
	uint8_t revision;
	/* The GuC's hardware table gives these to the driver. A slice is also a steering group. */
	unsigned int xecores, xecores_per_slice, threads_per_eu;
	uint32_t vram_bytes; /* a power of two, or 0 for an integrated GPU */
	bool is_xe3p; /* with wider stall records, and a context's ring registers in a page apart */
	unsigned int page_table_levels;
	uint64_t timestamp_mask;
	uint32_t gt_wake_ack, interrupt_master; /* registers that moved between generations */
	bool saves_run_times; /* in the contexts' images, for xe's fdinfo */
	bool saves_oa_control; /* there too, and with a GuC; i915 looks for it before a query */
	uint32_t media_version; /* a GT_VERSION(), or 0 if there is no media GT */
	unsigned int media_slices;
	/* Pages of registers that no unit takes. QEMU maps them, so an access costs no message. */
	uint32_t plain_pages[MAX_PLAIN_PAGES];
	size_t nr_plain_pages;
	void (*oa_encode)(struct oa_report *report, struct oa_format format,
			  const struct oa_snapshot *snapshot);
	unsigned int oa_first_b; /* the number of counter B0 */
	unsigned int oa_clock_shift; /* the OA timestamp is the engines' times 2 to this power */
	const struct constant *constants;
	size_t nr_constants;
	const struct engine *engines;
	size_t nr_engines;
	const struct unit *const *units; /* ends with NULL */
};

/* In a masked write, the high half says which bits of the low half change. */
static inline uint32_t masked_write(uint32_t old, uint32_t value)
{
	uint32_t mask = value >> 16;

	return (old & ~mask) | (value & mask);
}

static inline uint64_t address_at(const uint32_t *words)
{
	return (uint64_t)words[1] << 32 | words[0];
}

/* How many of the bytes that start at the address lie in its page. */
static inline uint64_t bytes_in_page(uint64_t address, uint64_t bytes)
{
	const uint64_t room = GPU_PAGE_BYTES - address % GPU_PAGE_BYTES;

	return bytes < room ? bytes : room;
}

/* main.c */
extern const struct platform *platform;
extern unsigned int gpu_index;

/* clock.c */
uint64_t now_ns(void);
uint64_t now_ticks(void);
uint64_t timestamp_at(uint64_t ticks);
uint64_t oa_timestamp_at(uint64_t ticks);
void timestamp_set(uint64_t timestamp);
void timestamp_init(void);

/* platform/ */
extern const struct platform lunar_lake, panther_lake, battlemage, nova_lake;
extern const struct platform tiger_lake, meteor_lake, ponte_vecchio;

/* firmware.c */
void firmware_print(void);

/* vfio_user.c */
void vfio_user_serve(const char *socket_path);

/* pci.c */
uint32_t pci_bar2_bytes(void);
void pci_reset(void);
void pci_config_read(uint32_t offset, void *data, uint32_t bytes);
void pci_config_write(uint32_t offset, const void *data, uint32_t bytes);

/* control.c */
uint32_t control_read(uint32_t number);
void control_write(uint32_t number, uint32_t value);

/* registers.c */
void registers_power_on(void);
void registers_restore_constants(void);
bool constant_find(const struct constant *constants, size_t count, uint32_t reg, uint32_t *value);
uint32_t register_stored(uint32_t reg); /* asks no unit */
uint32_t register_read(uint32_t reg);
void register_write(uint32_t reg, uint32_t value);
enum gt register_split(uint32_t *reg);
void units_reset(enum gt gt);
bool units_advance(void);

/* gt.c */
extern const struct unit gt_unit;
unsigned int steered_xecore(void);
bool steering_reaches(unsigned int xecore);

/* media_gt.c */
extern const struct unit media_gt_unit;

/* activity.c */
extern const struct unit activity_unit;
void activity_count(const struct engine *engine, int contexts);
uint64_t activity_settle(void);
uint64_t activity_share(const struct engine *engine);
void activity_set_forced_awake(enum gt gt, bool on);
void activity_publish_for_xe(enum gt gt, uint32_t metadata, uint32_t table);
void activity_publish_for_i915(enum gt gt, uint32_t table);

/* allow_list.c */
bool batch_may_access(const struct engine *engine, uint32_t reg, bool write);

/* interrupts.c */
extern const struct unit interrupt_unit;
void interrupt_set_eventfd(int fd);
void interrupt_raise(const struct engine *source, uint32_t events);

/* memory.c. An address space is named by the root of its page tables, or is the GGTT. */
#define GGTT UINT64_MAX
int memory_init(void);
int memory_init_vram(void);
int memory_map(int fd, uint64_t offset, uint64_t address, uint64_t bytes);
void memory_unmap(uint64_t address, uint64_t bytes);
uint8_t *memory_bar0(void);
uint8_t *memory_vram(void);
void memory_set_global_entry(uint32_t address, uint64_t entry);
void *memory_translate(uint64_t space, uint64_t address);
uint32_t memory_load(uint64_t space, uint64_t address);
void memory_store(uint64_t space, uint64_t address, uint32_t value);
void memory_write(uint64_t space, uint64_t address, const void *data, size_t bytes);

/* execlists.c */
extern const struct unit execlist_unit;
void execlist_reset_engines(uint32_t domains);

/* guc.c */
extern const struct unit guc_unit;

/* streamer.c. Each GuC numbers its contexts from 0. */
#define CONTEXT_ID(gt, guc_id) ((uint16_t)(guc_id)*GTS + (gt))
extern const struct unit streamer_unit;
void context_register(unsigned int id, const struct engine *engine, uint32_t image);
unsigned int context_find(const struct engine *engine, uint32_t image);
void contexts_forget(const struct engine *engine);
void context_run(unsigned int id);
void context_stop(unsigned int id);
void context_save(unsigned int id);
bool context_is_running(unsigned int id);
void contexts_save_run_times(void);

/* blitter.c */
bool is_blit(uint32_t header);
void blit(uint64_t space, const uint32_t *command);

/* kernel.c */
struct instruction {
	uint32_t code[4]; /* the second half is 0 if the instruction is compact */
	uint32_t offset; /* from the kernel's start */
	enum model_count reason;
	bool in_loop;
};

struct kernel {
	uint32_t start; /* from the instruction base */
	struct instruction *instructions; /* in order of offset */
	size_t count;
};

struct kernel kernel_read(uint64_t space, uint64_t instruction_base, uint32_t start);

/* launch.c */
struct launch {
	bool running;
	struct kernel kernel;
	uint32_t process; /* the id of its address space */
	uint64_t records, records_done; /* for each XeCore */
	uint64_t start_timestamp;
	uint64_t start_run_ticks; /* how long its context had run by then */
	uint64_t end_ticks; /* 0 unless its duration is fixed */
};

void launch_set_pace(uint32_t ns_per_record);
void launch_set_duration(uint32_t ns_per_group);
void launch_begin(struct launch *launch, struct kernel kernel, uint64_t groups, uint32_t process,
		  uint64_t run_ticks);
bool launch_advance(struct launch *launch, uint64_t run_ticks);
uint64_t launch_end_timestamp(const struct launch *launch);
void launch_end(struct launch *launch);

/* ledger.c */
uint64_t *ledger_find(const struct kernel *kernel, uint32_t process);
void ledger_reset(void);
void ledger_take_snapshot(uint32_t process_number);
uint32_t ledger_read_word(void);

/* stall.c */
struct stall_status {
	uint64_t produced, dropped;
	uint32_t rate, period_cycles, unread;
	bool enabled;
};

extern const struct unit stall_unit;
void stall_set_default_rate(uint32_t records_per_s);
void stall_set_defaults(void);
void stall_set_rate(uint32_t records_per_s);
void stall_set_table(const struct model_entry *entries, size_t count);
void stall_emit(uint64_t records_per_xecore);
unsigned int stall_emit_sample(const struct model_entry *entry);
bool stall_awaits_reader(void);
void stall_flag_overflow(void);
void stall_hide_resets(void);
void stall_omit_signatures(void);
struct stall_status stall_get_status(void);

/* oa.c. The controls act on the chosen unit. */
struct oa_status {
	uint64_t produced;
	uint32_t exponent;
	bool enabled;
};

extern const struct unit oa_unit;
void oa_count_command(void);
void oa_set_defaults(void);
void oa_choose_unit(uint32_t unit);
void oa_set_rate(uint32_t counter, uint32_t per_tick);
void oa_set_idle(bool idle);
void oa_set_paused(bool on);
void oa_lose(uint32_t reports, bool as_overflow);
struct oa_status oa_get_status(void);

/* oa_context.c */
struct oa_context {
	uint32_t control;
	uint64_t commands;
};

bool oa_context_write(struct oa_context *oa, const struct engine *engine, uint32_t reg,
		      uint32_t value);
void oa_context_count(struct oa_context *oa, const struct engine *engine);
void oa_context_report(const struct oa_context *oa, uint32_t id, uint64_t space, uint64_t address);

/* oa_report.c */
void oa_encode_gen12(struct oa_report *report, struct oa_format format,
		     const struct oa_snapshot *snapshot);
void oa_encode_xe_lpg(struct oa_report *report, struct oa_format format,
		      const struct oa_snapshot *snapshot);
void oa_encode_media(struct oa_report *report, struct oa_format format,
		     const struct oa_snapshot *snapshot);
void oa_encode_xe2(struct oa_report *report, struct oa_format format,
		   const struct oa_snapshot *snapshot);

/* oa_counters.c. A change takes effect at the given tick. */
struct oa_counters {
	uint32_t rates[MODEL_OA_COUNTERS];
	uint64_t clock_hz;
	bool idle; /* the counters and the clock stand still */
	bool unselected; /* only the counters do */
	/* The values at the last bend. */
	uint64_t bend_ticks, bend_parts, bend_values[MODEL_OA_COUNTERS];
};

uint64_t oa_counter_at(const struct oa_counters *counters, unsigned int counter, uint64_t ticks);
uint64_t oa_cycles_at(const struct oa_counters *counters, uint64_t ticks);
void oa_counters_add_command(struct oa_counters *counters);
void oa_counters_restart(struct oa_counters *counters, uint64_t ticks);
void oa_counters_set_rate(struct oa_counters *counters, uint64_t ticks, uint32_t counter,
			  uint32_t per_tick);
void oa_counters_set_idle(struct oa_counters *counters, uint64_t ticks, bool on);
void oa_counters_set_selected(struct oa_counters *counters, uint64_t ticks, bool on);

#endif
