// SPDX-License-Identifier: MIT
/*
 * Submission without a GuC. The driver loads a list of two contexts into an engine, which runs them
 * in turn and posts each switch to a ring in its status page.
 */
#include "model.h"

/* Registers, from the engine's base. */
#define STATUS_PAGE 0x80
#define RESET_CONTROL 0xd0
#define RESET_REQUEST BIT(0)
#define RESET_READY BIT(1)
#define STATUS_POINTERS 0x3a0
#define SUBMIT_QUEUE 0x510
#define SUBMIT_CONTROL 0x550
#define SUBMIT_LOAD BIT(0)

#define PORTS 2
#define DESCRIPTOR_VALID BIT(0)
#define DESCRIPTOR_IMAGE(descriptor) ((descriptor)&0xfffff000)
#define DESCRIPTOR_ID(descriptor) ((descriptor) >> 37 & 0x7ff)

/* In the status page. */
#define SWITCH_RING 0x40
#define SWITCH_LAST 0xbc
#define SWITCH_ENTRIES 12
#define SWITCH_ID_SHIFT 15
#define SWITCH_TO_NEW_LIST BIT(0)
#define IDLE_ID 0x7ff
#define SWITCH_INTERRUPT BIT(8)

static struct list {
	uint64_t ports[PORTS]; /* the first is running, if it is valid */
	unsigned int context; /* of the first port */
	unsigned int next_entry;
	uint32_t reset_control;
} lists[MAX_ENGINES];

static uint32_t running_id(const struct list *list)
{
	return list->ports[0] & DESCRIPTOR_VALID ? DESCRIPTOR_ID(list->ports[0]) : IDLE_ID;
}

static void switch_to(unsigned int index, uint64_t first, uint64_t second, uint32_t flags)
{
	const struct engine *engine = &platform->engines[index];
	struct list *list = &lists[index];
	uint32_t page = register_read(engine->base + STATUS_PAGE), from = running_id(list);
	uint32_t entry = page + SWITCH_RING + 8 * list->next_entry;

	if (list->ports[0] & DESCRIPTOR_VALID) {
		context_stop(list->context);
		context_save(list->context);
	}
	list->ports[0] = first;
	list->ports[1] = second;
	memory_store(GGTT, entry, running_id(list) << SWITCH_ID_SHIFT | flags);
	memory_store(GGTT, entry + 4, from << SWITCH_ID_SHIFT);
	memory_store(GGTT, page + SWITCH_LAST, list->next_entry);
	list->next_entry = (list->next_entry + 1) % SWITCH_ENTRIES;
	interrupt_raise(engine, SWITCH_INTERRUPT);

	if (first & DESCRIPTOR_VALID) {
		list->context = context_find(engine, DESCRIPTOR_IMAGE(first));
		context_run(list->context);
	}
}

static void retire(unsigned int index)
{
	const struct list *list = &lists[index];

	while ((list->ports[0] & DESCRIPTOR_VALID) && !context_is_running(list->context))
		switch_to(index, list->ports[1], 0, 0);
}

static uint64_t queued_descriptor(unsigned int index, unsigned int port)
{
	uint32_t reg = platform->engines[index].base + SUBMIT_QUEUE + 8 * port;

	return (uint64_t)register_read(reg + 4) << 32 | register_read(reg);
}

static bool list_write(unsigned int index, uint32_t offset, uint32_t value)
{
	switch (offset) {
	case RESET_CONTROL:
		lists[index].reset_control = masked_write(lists[index].reset_control, value);
		return true;
	case STATUS_POINTERS:
		lists[index].next_entry = 0;
		return true;
	case SUBMIT_CONTROL:
		if (value & SUBMIT_LOAD)
			switch_to(index, queued_descriptor(index, 0), queued_descriptor(index, 1),
				  SWITCH_TO_NEW_LIST);
		retire(index);
		return true;
	default:
		return false;
	}
}

static bool execlist_write(uint32_t reg, uint32_t value)
{
	unsigned int i;

	for (i = 0; i < platform->nr_engines; i++)
		if (list_write(i, reg - platform->engines[i].base, value))
			return true;
	return false;
}

static bool execlist_read(uint32_t reg, uint32_t *value)
{
	unsigned int i;

	for (i = 0; i < platform->nr_engines; i++) {
		if (reg != platform->engines[i].base + RESET_CONTROL)
			continue;
		*value = lists[i].reset_control & RESET_REQUEST ? RESET_REQUEST | RESET_READY : 0;
		return true;
	}
	return false;
}

static bool execlist_advance(void)
{
	bool busy = false;
	unsigned int i;

	for (i = 0; i < platform->nr_engines; i++) {
		retire(i);
		busy |= lists[i].ports[0] & DESCRIPTOR_VALID;
	}
	return busy;
}

void execlist_reset_engines(uint32_t domains)
{
	unsigned int i;

	for (i = 0; i < platform->nr_engines; i++) {
		if (domains & platform->engines[i].reset_domain) {
			lists[i] = (struct list){ 0 };
			contexts_forget(&platform->engines[i]);
		}
	}
}

static void execlist_reset(enum gt gt)
{
	if (gt == MAIN_GT)
		execlist_reset_engines(UINT32_MAX);
}

const struct unit execlist_unit = {
	.read = execlist_read,
	.write = execlist_write,
	.reset = execlist_reset,
	.advance = execlist_advance,
};
