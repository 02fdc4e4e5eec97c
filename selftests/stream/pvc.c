// SPDX-License-Identifier: MIT
#include "pvc.h"

static unsigned int tiles_where(int (*get)(unsigned int tile, bool *flag))
{
	unsigned int tile, mask = 0;
	bool flag;

	for (tile = 0; tile < TILES; tile++) {
		must(get(tile, &flag));
		mask |= (unsigned int)flag << tile;
	}
	return mask;
}

unsigned int pvc_open_tiles(void)
{
	return tiles_where(standin_get_open);
}

unsigned int pvc_enabled_tiles(void)
{
	return tiles_where(standin_get_enabled);
}

uint64_t pvc_calls(unsigned int tile, enum standin_call call)
{
	uint64_t calls;

	must(standin_get_calls(tile, call, &calls));
	return calls;
}

void pvc_sample(struct reader *reader, uint32_t on_first, uint32_t on_second)
{
	if (on_first)
		must(standin_burst(0, on_first));
	if (on_second)
		must(standin_burst(1, on_second));
	reader_settle(reader);
}
