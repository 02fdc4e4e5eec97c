/* SPDX-License-Identifier: MIT */
/* What the stand-in driver and the tests agree on. Both the kernel and user space include this. */
#ifndef SELFTESTS_VM_STANDIN_ABI_H
#define SELFTESTS_VM_STANDIN_ABI_H

#define STANDIN_DEBUGFS "i915-standin" /* the folder of its controls */
#define STANDIN_TILES 2
#define STANDIN_XECORES 8 /* on each tile */
#define STANDIN_MAX_MHZ 1600
#define STANDIN_DEFAULT_RATE 80000 /* records a second, from all XeCores of a tile together */
#define STANDIN_COPY_ENGINES 3 /* on each tile */
#define STANDIN_COMPUTE_ENGINES 4
#define STANDIN_L3_BANKS 48

/* The tiles differ in all that they count, so that a test notices if one is taken for the other. */
#define STANDIN_MIN_MHZ 200
#define STANDIN_MHZ(tile) ((tile) ? 1200 : STANDIN_MAX_MHZ)
#define STANDIN_BUSY_PERCENT(compute_engine) (10 * ((compute_engine) + 1))
#define STANDIN_ENGINE_HZ 12500000 /* of an engine's timestamp */
#define STANDIN_OA_HZ (2 * STANDIN_ENGINE_HZ)
/* The OA timestamp when CLOCK_MONOTONIC was 0. */
#define STANDIN_OA_FIRST_TICK(tile) ((tile) ? 5000000 : 1000000)
/* How much counter n rises in a tick of the OA timestamp. A0 to A37, B and C are numbered in turn. */
#define STANDIN_OA_RATE(tile, n) (((tile) + 1) * ((n) + 1))

/* Each record has a u16 XeCore number and u16 flags, which the driver adds as it is read. */
#define STANDIN_RECORD_CORE_OFFSET 48
#define STANDIN_RECORD_FLAGS_OFFSET 50
#define STANDIN_FLAG_OVERFLOW 0x100

/* The calls that can be told to fail. One that names an engine counts for that engine's tile. */
enum standin_call {
	STANDIN_OPEN,
	STANDIN_ENABLE,
	STANDIN_DISABLE,
	STANDIN_READ,
	STANDIN_QUERY_ENGINES, /* counts for tile 0 */
	STANDIN_QUERY_DISTANCE,
	STANDIN_QUERY_CORES,
	STANDIN_GETPARAM, /* counts for tile 0 */
	STANDIN_CALLS
};

/* The name of the call's folder in each tile's. */
static inline const char *standin_call_name(enum standin_call call)
{
	static const char *const names[STANDIN_CALLS] = {
		[STANDIN_OPEN] = "open",
		[STANDIN_ENABLE] = "enable",
		[STANDIN_DISABLE] = "disable",
		[STANDIN_READ] = "read",
		[STANDIN_QUERY_ENGINES] = "query_engines",
		[STANDIN_QUERY_DISTANCE] = "query_distance",
		[STANDIN_QUERY_CORES] = "query_cores",
		[STANDIN_GETPARAM] = "getparam",
	};

	return names[call];
}

#endif
