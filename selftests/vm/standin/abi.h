/* SPDX-License-Identifier: MIT */
/* What the stand-in driver and the tests agree on. Both the kernel and user space include this. */
#ifndef SELFTESTS_VM_STANDIN_ABI_H
#define SELFTESTS_VM_STANDIN_ABI_H

#define STANDIN_DEBUGFS "i915-standin" /* the folder of its controls */
#define STANDIN_TILES 2
#define STANDIN_XECORES 8 /* on each tile */
#define STANDIN_MAX_MHZ 1600
#define STANDIN_DEFAULT_RATE 80000 /* records a second, from all XeCores of a tile together */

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
