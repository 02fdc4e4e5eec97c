// SPDX-License-Identifier: MIT
/*
 * Where an instruction heap begins. A sampled IP is an offset from there, and no call tells it.
 *
 * Intel's runtime cuts heaps of 4 GiB from the start of one range of addresses, and the first two
 * hold instructions. With 4-level paging that range begins at 2^47, where the CPU has no addresses.
 * With 5-level paging each runtime in the process reserves its range from the CPU: 1 TiB for each
 * GPU and 64 KiB more, from 2^47 up. So the second runtime's heaps are 64 KiB off their alignment.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

#define TIB (1ULL << 40)
#define FIRST_RANGE (1ULL << 47)
#define RESERVATION_EXTRA (64ULL << 10)
#define INSTRUCTION_HEAPS 2
/* The runtime does not settle for a smaller reservation. */
#define MIN_RESERVATION_BYTES (32ULL << 30)

/* Leaves @area empty if no reservation holds @address. False if the maps cannot be read. */
static bool find_reserved_area(uint64_t address, struct range *area)
{
	FILE *maps = fopen("/proc/self/maps", "rce");
	size_t capacity = 0;
	char *line = NULL, *rest;
	bool failed;

	if (!maps)
		return false;
	while (getline(&line, &capacity, maps) > 0) {
		const uint64_t start = strtoull(line, &rest, 16);
		const uint64_t end = strtoull(rest + 1, &rest, 16);

		if (start <= address && address < end && end - start >= MIN_RESERVATION_BYTES &&
		    !strncmp(rest, " ---p", strlen(" ---p")))
			*area = (struct range){ start, end };
	}
	failed = !feof(maps);
	free(line);
	fclose(maps);
	return !failed;
}

/*
 * The kernel shows neighbouring reservations as one area. Each adds 64 KiB to it, which tells their
 * number. False if the area is not a row of equal reservations.
 */
static bool find_reservation(struct range area, uint64_t address, uint64_t *start)
{
	const uint64_t bytes = area.end - area.start;
	const uint64_t count = bytes % TIB / RESERVATION_EXTRA;

	if (bytes % RESERVATION_EXTRA || !count || bytes < TIB || bytes / TIB % count)
		return false;
	*start = address - (address - area.start) % (bytes / count);
	*start = (*start + RESERVATION_EXTRA - 1) & ~(RESERVATION_EXTRA - 1);
	return true;
}

enum heap_kind heap_find(uint64_t address, uint64_t *base)
{
	const int error = errno;
	struct range area = {};
	const bool readable = find_reserved_area(address, &area);
	/* A GPU with fewer than 47 bits of address has its heaps from 0. */
	uint64_t start = address < FIRST_RANGE ? 0 : FIRST_RANGE;

	errno = error;
	if (!readable || (area.end && !find_reservation(area, address, &start)))
		return HEAP_UNKNOWN;
	if (address - start >= INSTRUCTION_HEAPS * HEAP_BYTES)
		return HEAP_OTHER;
	*base = address - (address - start) % HEAP_BYTES;
	return HEAP_INSTRUCTION;
}

/* The one further heap allows for the 64 KiB of each earlier reservation. */
bool heap_may_hold_code(uint64_t address)
{
	return address >= FIRST_RANGE && address <= GPU_ADDRESS_MASK &&
	       address % TIB < (INSTRUCTION_HEAPS + 1) * HEAP_BYTES;
}
