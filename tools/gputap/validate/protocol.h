/* SPDX-License-Identifier: MIT */
/*
 * Between `gputap validate` and its workload, which it runs as "gputap-workload ADDRESS FD". FD is a
 * socket that keeps the bounds of messages.
 *
 * The workload sends a struct workload_status once it keeps the GPU busy, one for each byte that it
 * receives, and a last one if it fails. It ends when the socket is closed.
 */
#ifndef GPUTAP_VALIDATE_PROTOCOL_H
#define GPUTAP_VALIDATE_PROTOCOL_H

#include <stdint.h>

#define WORKLOAD_KERNEL "follow_links"

enum workload_problem {
	WORKLOAD_RUNS = 0,
	WORKLOAD_NO_LOADER = 1, /* libOpenCL.so.1 does not load, or is too old */
	WORKLOAD_NO_DEVICE = 2, /* no OpenCL driver lists the GPU */
	WORKLOAD_CALL_FAILED = 3,
};

struct workload_status {
	uint64_t launches; /* that have ended, on every tile */
	uint64_t time_ns; /* when the last of them did */
	uint64_t work_items; /* of a launch on one tile */
	uint32_t trips; /* of the kernel's loop */
	uint32_t hot_line; /* the source line that holds all of that loop */
	uint32_t tile_mask; /* the tiles that it runs on; 0 for the whole GPU */
	uint32_t problem; /* enum workload_problem */
	int32_t error; /* of the failed call, as OpenCL numbers it */
	char call[36];
	char runtime_version[64];
};

#endif /* GPUTAP_VALIDATE_PROTOCOL_H */
