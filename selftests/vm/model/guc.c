// SPDX-License-Identifier: MIT
/* A GT's GuC: the microcontroller that the driver asks, by mailbox and by ring, to run its work. */
#include <err.h>
#include <string.h>

#include "model.h"

#define STATUS 0xc000
#define STATUS_IN_RESET 1
#define STATUS_RUNNING 0x8000f0ec
#define WOPCM_SIZE 0xc050
#define WOPCM_OFFSET 0xc340
#define WOPCM_LOCKED BIT(0)
#define DMA_CONTROL 0xc314
#define DMA_START BIT(0)
#define MAILBOX_WORDS 4

/* The first word of a message. */
#define FROM_GUC BIT(31)
#define MESSAGE_TYPE(word) ((word) >> 28 & 7)
#define MESSAGE_ACTION(word) ((word) % 0x10000)
#define TYPE_REQUEST 0
#define EVENT 0x90000000
#define SUCCESS 0xf0000000
#define MAX_MESSAGE_WORDS 0xff
#define MESSAGE_INTERRUPT BIT(15)

enum action {
	SELF_CONFIG = 0x0508,
	SET_POLICIES = 0x0509,
	SCHEDULE = 0x1000,
	SCHEDULE_MODE = 0x1001,
	SCHEDULE_MODE_DONE = 0x1002,
	POWER_REQUEST = 0x3003,
	GET_HARDWARE_TABLE = 0x4100,
	REGISTER_CONTEXT = 0x4502,
	DEREGISTER_CONTEXT = 0x4503,
	CONTROL_RINGS = 0x4509,
	DEREGISTER_CONTEXT_DONE = 0x4600,
	SET_USAGE_BUFFER = 0x550a,
	SET_ACTIVITY_BUFFERS = 0x550c,
	INVALIDATE_TLB = 0x7000,
	INVALIDATE_TLB_DONE = 0x7001,
	INVALIDATE_ALL_TLBS = 0x7002,
	RECLAIM_PAGES = 0x7003,
	RECLAIM_PAGES_DONE = 0x7004,
};

/* From this key on, SELF_CONFIG sets these fields: for the inbound ring, then the outbound. */
#define FIRST_RING_KEY 0x902
enum {
	RING_BUFFER,
	RING_DESCRIPTOR,
	RING_BYTES,
	RING_FIELDS
};
enum {
	INBOUND,
	OUTBOUND,
	RINGS
};
enum {
	DESCRIPTOR_HEAD = 0,
	DESCRIPTOR_TAIL = 4
};

/* Power requests, their parameters, and offsets in the page that they share with the driver. */
enum {
	POWER_RESET = 0,
	POWER_QUERY = 5,
	POWER_SET = 6
};
enum {
	PARAMETER_MIN_MHZ = 6,
	PARAMETER_MAX_MHZ = 7
};
enum {
	SHARED_STATE = 4,
	SHARED_FREQUENCIES = 132
};
#define POWER_RUNNING 3

static struct guc {
	const enum gt gt;
	const uint32_t doorbell, mailbox;
	const struct engine interrupt_source;
	bool running, rings_on;
	uint32_t rings[RINGS][RING_FIELDS];
	uint8_t min_frequency, max_frequency;
} gucs[GTS] = {
	{
		.gt = MAIN_GT,
		.doorbell = 0x1901f0,
		.mailbox = 0x190240,
		.interrupt_source = { .class = 4, .irq_bit = 25 },
	},
	{
		.gt = MEDIA_GT,
		.doorbell = 0x190304,
		.mailbox = 0x190310,
		.interrupt_source = { .class = 4, .instance = 16, .irq_bit = 24, .gt = MEDIA_GT },
	},
};

/* Returns the GGTT address of a word, and steps past it. */
static uint32_t ring_step(const uint32_t *ring, uint32_t *position)
{
	uint32_t address = ring[RING_BUFFER] + *position * 4;

	*position = (*position + 1) % (ring[RING_BYTES] / 4);
	return address;
}

/* The driver reserves room for every answer that it expects, so the ring never fills. */
static void send_message(const struct guc *guc, uint32_t fence, const uint32_t *words,
			 uint32_t count)
{
	const uint32_t *ring = guc->rings[OUTBOUND];
	uint32_t tail = memory_load(GGTT, ring[RING_DESCRIPTOR] + DESCRIPTOR_TAIL), i;

	memory_store(GGTT, ring_step(ring, &tail), fence << 16 | count);
	for (i = 0; i < count; i++)
		memory_store(GGTT, ring_step(ring, &tail), words[i]);
	memory_store(GGTT, ring[RING_DESCRIPTOR] + DESCRIPTOR_TAIL, tail);
	interrupt_raise(&guc->interrupt_source, MESSAGE_INTERRUPT);
}

static void send_event(const struct guc *guc, enum action action, uint32_t argument)
{
	send_message(guc, 0, (uint32_t[]){ EVENT | action, argument }, 2);
}

static uint32_t self_config(struct guc *guc, uint32_t key, uint32_t value)
{
	uint32_t field = key - FIRST_RING_KEY;

	if (field < RINGS * RING_FIELDS)
		guc->rings[field / RING_FIELDS][field % RING_FIELDS] = value;
	return 1; /* the key is known */
}

/* Returns the table's size. The driver asks for that first, with no room. */
static uint32_t store_hardware_table(uint32_t address, uint32_t room)
{
	/* Key, length and value. */
	const uint32_t table[][3] = {
		{ 1, 1, platform->xecores / platform->xecores_per_slice }, /* slices */
		{ 15, 1, platform->threads_per_eu },
		{ 70, 1, platform->xecores },
		{ 71, 1, 8 }, /* EUs in an XeCore */
	};

	if (room >= sizeof(table))
		memory_write(GGTT, address, table, sizeof(table));
	return sizeof(table);
}

static void power_request(struct guc *guc, uint32_t request, uint32_t first, uint32_t second)
{
	uint8_t frequency = (second * 3 + 25) / 50;

	if (request == POWER_RESET || request == POWER_QUERY) {
		memory_store(GGTT, first + SHARED_FREQUENCIES,
			     guc->min_frequency << 8 | guc->max_frequency);
		memory_store(GGTT, first + SHARED_STATE, POWER_RUNNING);
	} else if (request == POWER_SET && first == PARAMETER_MIN_MHZ) {
		guc->min_frequency = frequency;
	} else if (request == POWER_SET && first == PARAMETER_MAX_MHZ) {
		guc->max_frequency = frequency;
	}
}

static const struct engine *find_engine(enum gt gt, uint32_t class, uint32_t mask)
{
	size_t i;

	for (i = 0; i < platform->nr_engines; i++)
		if (platform->engines[i].gt == gt && platform->engines[i].guc_class == class &&
		    (platform->engines[i].guc_mask & mask))
			return &platform->engines[i];
	errx(1, "the driver asked for an engine of class %u in mask %#x, and there is none", class,
	     mask);
}

static void run_context(const struct guc *guc, uint32_t id)
{
	context_run(CONTEXT_ID(guc->gt, id));
	if (platform->saves_oa_control)
		context_save(CONTEXT_ID(guc->gt, id));
}

static void set_schedule_mode(const struct guc *guc, uint32_t id, uint32_t enable)
{
	send_message(guc, 0, (uint32_t[]){ EVENT | SCHEDULE_MODE_DONE, id, enable }, 3);
	if (enable)
		run_context(guc, id);
	else
		context_stop(CONTEXT_ID(guc->gt, id));
}

/* Returns the data of the reply. An action that is not listed succeeds and does nothing. */
static uint32_t act(struct guc *guc, const uint32_t *message)
{
	switch (MESSAGE_ACTION(message[0])) {
	case SELF_CONFIG:
		return self_config(guc, message[1] >> 16, message[2]);
	case SET_POLICIES:
		return 1; /* how many were taken; i915 sets one */
	case GET_HARDWARE_TABLE:
		return store_hardware_table(message[1], message[3]);
	case CONTROL_RINGS:
		guc->rings_on = message[1];
		break;
	case POWER_REQUEST:
		power_request(guc, message[1] >> 8, message[2], message[3]);
		break;
	case REGISTER_CONTEXT:
		context_register(CONTEXT_ID(guc->gt, message[2]),
				 find_engine(guc->gt, message[3], message[4]),
				 message[10] & ~(GPU_PAGE_BYTES - 1));
		break;
	case SCHEDULE_MODE:
		set_schedule_mode(guc, message[1], message[2]);
		break;
	case SCHEDULE:
		run_context(guc, message[1]);
		break;
	case DEREGISTER_CONTEXT:
		context_stop(CONTEXT_ID(guc->gt, message[1]));
		send_event(guc, DEREGISTER_CONTEXT_DONE, message[1]);
		break;
	case SET_USAGE_BUFFER:
		activity_publish_for_i915(guc->gt, message[1]);
		break;
	case SET_ACTIVITY_BUFFERS:
		activity_publish_for_xe(guc->gt, message[1], message[3]);
		break;
	case INVALIDATE_TLB:
	case INVALIDATE_ALL_TLBS:
		send_event(guc, INVALIDATE_TLB_DONE, message[1]);
		break;
	case RECLAIM_PAGES:
		send_event(guc, RECLAIM_PAGES_DONE, message[1]);
		break;
	default:
		break;
	}
	return 0;
}

/* Returns false if the ring is empty. */
static bool serve_ring(struct guc *guc)
{
	const uint32_t *ring = guc->rings[INBOUND];
	uint32_t head = memory_load(GGTT, ring[RING_DESCRIPTOR] + DESCRIPTOR_HEAD);
	uint32_t message[MAX_MESSAGE_WORDS] = { 0 }, header, count, reply, i;

	if (head == memory_load(GGTT, ring[RING_DESCRIPTOR] + DESCRIPTOR_TAIL))
		return false;
	header = memory_load(GGTT, ring_step(ring, &head));
	count = header & MAX_MESSAGE_WORDS;
	for (i = 0; i < count; i++)
		message[i] = memory_load(GGTT, ring_step(ring, &head));
	memory_store(GGTT, ring[RING_DESCRIPTOR] + DESCRIPTOR_HEAD, head);
	if (!count) /* padding */
		return true;
	reply = SUCCESS | act(guc, message);
	if (MESSAGE_TYPE(message[0]) == TYPE_REQUEST)
		send_message(guc, header >> 16, &reply, 1);
	return true;
}

static void ring_doorbell(struct guc *guc)
{
	uint32_t message[MAX_MESSAGE_WORDS] = { 0 }, i;

	for (i = 0; i < MAILBOX_WORDS; i++)
		message[i] = register_read(guc->mailbox + i * 4);
	if (message[0] && !(message[0] & FROM_GUC))
		register_write(guc->mailbox, SUCCESS | act(guc, message));
	while (guc->rings_on && serve_ring(guc))
		;
}

/* As if the BIOS had laid out the GuC's memory (WOPCM). With two GTs, i915 insists on that. */
static bool guc_read(uint32_t reg, uint32_t *value)
{
	const struct guc *guc = &gucs[register_split(&reg)];

	switch (reg) {
	case STATUS:
		*value = guc->running ? STATUS_RUNNING : STATUS_IN_RESET;
		return true;
	case WOPCM_SIZE:
		*value = MIB | WOPCM_LOCKED;
		return true;
	case WOPCM_OFFSET:
		*value = MIB / 4 | WOPCM_LOCKED;
		return true;
	default:
		return false;
	}
}

static bool guc_write(uint32_t reg, uint32_t value)
{
	struct guc *guc;

	for (guc = gucs; guc < gucs + GTS; guc++) {
		if (reg == GT_REGISTER(guc->gt, DMA_CONTROL)) {
			guc->running |= value & DMA_START;
			return true;
		}
		if (reg == guc->doorbell) {
			ring_doorbell(guc);
			return true;
		}
	}
	return false;
}

static void guc_reset(enum gt gt)
{
	struct guc *guc = &gucs[gt];

	guc->running = false;
	guc->rings_on = false;
	activity_publish_for_xe(gt, 0, 0);
	activity_publish_for_i915(gt, 0);
	memset(guc->rings, 0, sizeof(guc->rings));
	guc->min_frequency = gt == MEDIA_GT ? MEDIA_MIN_FREQUENCY : MIN_FREQUENCY;
	guc->max_frequency = gt == MEDIA_GT ? MEDIA_MAX_FREQUENCY : MAX_FREQUENCY;
}

const struct unit guc_unit = { .read = guc_read, .write = guc_write, .reset = guc_reset };
