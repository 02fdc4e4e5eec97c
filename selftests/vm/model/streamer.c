// SPDX-License-Identifier: MIT
/*
 * The command streamers. They follow a context's ring and batches, and carry out the commands that
 * store to memory, reach registers, wait, launch a kernel, report counters or interrupt. All others
 * are skipped.
 */
#include "model.h"

/* Where a context's image keeps its registers. */
#define IMAGE_REGISTER(n) (GPU_PAGE_BYTES + (n)*4)
enum {
	RUN_TICKS = 0x23,
	RUN_TICKS_HIGH = 0x25,
	RING_PAGE = 0x27,
	SPACE_ID = 0x2f,
	ROOT_HIGH = 0x31,
	ROOT_LOW = 0x33
};

/* The registers of its ring are in the image too, or from Xe3p in the page at RING_PAGE. */
enum ring_register {
	RING_HEAD,
	RING_TAIL,
	RING_START,
	RING_CONTROL
};
#define RING_PAGES_MASK 0x1ff000

#define OPCODE(header) ((header) >> 23)
enum opcode {
	MI_USER_INTERRUPT = 0x02,
	MI_BATCH_BUFFER_END = 0x0a,
	FIRST_WITH_LENGTH = 0x10,
	MI_SEMAPHORE_WAIT = 0x1c,
	MI_STORE_DATA_IMM = 0x20,
	MI_LOAD_REGISTER_IMM = 0x22,
	MI_UPDATE_GTT = 0x23,
	MI_STORE_REGISTER_MEM = 0x24,
	MI_FLUSH_DW = 0x26,
	MI_REPORT_PERF_COUNT = 0x28,
	MI_BATCH_BUFFER_START = 0x31,
};

#define IS_PIPE_CONTROL(header) ((header) >> 16 == 0x7a00)
#define IS_SINGLE_3D(header) ((header) >> 27 == 0xd)
#define STORE_IN_GGTT BIT(22)
#define FLUSH_IN_GGTT BIT(2)
#define PIPE_CONTROL_IN_GGTT BIT(24)
#define STORE_IN_IMAGE BIT(21)
#define STORES_IMMEDIATE(word) (((word) >> 14 & 3) == 1)
#define BATCH_PER_PROCESS BIT(8)
#define BATCH_PREDICATED BIT(15)
#define BATCH_CALL BIT(22)
#define USER_INTERRUPT BIT(0)
#define REGISTER_OFFSET 0x7ffffc
#define REGISTER_OF_ENGINE BIT(19)
#define REPORT_IN_GGTT BIT(0)

/* A semaphore waits until the value in memory compares so to the value in the command. */
#define COMPARISON(header) ((header) >> 12 & 7)
enum comparison {
	GREATER,
	GREATER_OR_EQUAL,
	LESS,
	LESS_OR_EQUAL,
	EQUAL,
	NOT_EQUAL,
};

/* Whole headers, since their lengths fix the layouts of Xe2. */
#define STATE_BASE_ADDRESS 0x61010014
#define COMPUTE_WALKER 0x72080026

/* The words of these commands. */
#define INSTRUCTION_BASE 10
#define BASE_IS_SET BIT(0)
enum {
	WALKER_GROUPS = 7, /* in X, Y and Z */
	WALKER_KERNEL_START = 19,
	WALKER_POST_SYNC = 27,
	WALKER_POST_SYNC_ADDRESS = 28,
	WALKER_POST_SYNC_DATA = 30,
};

#define POST_SYNC_OPERATION(word) ((word)&3)
#define POST_SYNC_STORE 1
#define POST_SYNC_TIMESTAMPS 3

#define MAX_COMMAND_WORDS (0x3ff + 2)
#define OA_CONTROL 0x360
#define SAVED_OA_CONTROL 0x143

#define MAX_DEPTH 3
/* A batch that loops must not keep the model from its socket. */
#define COMMANDS_PER_TURN 4096

struct position {
	uint64_t space, address;
};

static struct context {
	const struct engine *engine;
	uint32_t image;
	bool running;
	uint64_t run_ticks, share_seen; /* its time on the engine, up to that activity_share() */
	unsigned int depth; /* 0 in the ring */
	struct position batches[MAX_DEPTH];
	struct oa_context oa;
	uint64_t instruction_base;
	struct launch launch;
} contexts[(UINT16_MAX + 1) * GTS];

static unsigned int nr_contexts; /* one above the highest id in use */
static bool busy;

static uint32_t image_register(const struct context *context, uint32_t n)
{
	return memory_load(GGTT, context->image + IMAGE_REGISTER(n));
}

static uint32_t ring_register_address(const struct context *context, enum ring_register n)
{
	static const uint32_t in_image[] = { 5, 7, 9, 11 }, in_page[] = { 3, 5, 7, 11 };

	if (platform->is_xe3p && context->engine->gt == MAIN_GT)
		return image_register(context, RING_PAGE) + in_page[n] * 4;
	return context->image + IMAGE_REGISTER(in_image[n]);
}

static uint32_t ring_register(const struct context *context, enum ring_register n)
{
	return memory_load(GGTT, ring_register_address(context, n));
}

static uint64_t pick_space(const struct context *context, bool global)
{
	if (global)
		return GGTT;
	return (uint64_t)image_register(context, ROOT_HIGH) << 32 |
	       image_register(context, ROOT_LOW);
}

static uint32_t fetch(struct context *context)
{
	uint32_t bytes, head, word;
	struct position *batch;

	if (context->depth) {
		batch = &context->batches[context->depth - 1];
		batch->address += 4;
		return memory_load(batch->space, batch->address - 4);
	}
	bytes = (ring_register(context, RING_CONTROL) & RING_PAGES_MASK) + GPU_PAGE_BYTES;
	head = ring_register(context, RING_HEAD);
	word = memory_load(GGTT, ring_register(context, RING_START) + head);
	memory_store(GGTT, ring_register_address(context, RING_HEAD), (head + 4) % bytes);
	return word;
}

static uint32_t command_words(uint32_t header)
{
	if (OPCODE(header) < FIRST_WITH_LENGTH || IS_SINGLE_3D(header))
		return 1;
	if (OPCODE(header) == MI_STORE_DATA_IMM || OPCODE(header) == MI_UPDATE_GTT)
		return (header & 0x3ff) + 2;
	if (OPCODE(header) == MI_FLUSH_DW)
		return (header & 0x3f) + 2;
	return (header & 0xff) + 2;
}

static void store(struct position to, const uint32_t *data, const uint32_t *end)
{
	for (; data < end; data++, to.address += 4)
		memory_store(to.space, to.address, *data);
}

/* Where a flush of either kind stores its data. */
static struct position flush_target(const struct context *context, uint64_t address, bool global,
				    bool in_image)
{
	if (in_image)
		return (struct position){ GGTT, context->image + address };
	return (struct position){ pick_space(context, global), address };
}

static void flush(const struct context *context, const uint32_t *command, const uint32_t *end)
{
	if (STORES_IMMEDIATE(command[0]))
		store(flush_target(context, address_at(command + 1) & ~7ULL,
				   command[1] & FLUSH_IN_GGTT, command[0] & STORE_IN_IMAGE),
		      command + 3, end);
}

static void pipe_control(const struct context *context, const uint32_t *command,
			 const uint32_t *end)
{
	if (STORES_IMMEDIATE(command[1]))
		store(flush_target(context, address_at(command + 2),
				   command[1] & PIPE_CONTROL_IN_GGTT, command[1] & STORE_IN_IMAGE),
		      command + 4, end);
}

/* From the ring this is a call. In a batch it is a jump, unless it asks to be a call. */
static void start_batch(struct context *context, const uint32_t *command)
{
	if (command[0] & BATCH_PREDICATED)
		return;
	if (!context->depth || ((command[0] & BATCH_CALL) && context->depth < MAX_DEPTH))
		context->depth++;
	context->batches[context->depth - 1] = (struct position){
		.space = pick_space(context, !(command[0] & BATCH_PER_PROCESS)),
		.address = address_at(command + 1),
	};
}

static bool in_user_batch(const struct context *context)
{
	return context->depth && context->batches[context->depth - 1].space != GGTT;
}

static uint32_t pick_register(const struct context *context, uint32_t header, uint32_t word)
{
	return (word & REGISTER_OFFSET) + (header & REGISTER_OF_ENGINE ? context->engine->base : 0);
}

static void load_registers(struct context *context, const uint32_t *command, const uint32_t *end)
{
	const uint32_t *pair;
	uint32_t reg;

	for (pair = command + 1; pair + 1 < end; pair += 2) {
		reg = pick_register(context, command[0], pair[0]);
		if (in_user_batch(context) && !batch_may_access(context->engine, reg, true))
			continue;
		if (!oa_context_write(&context->oa, context->engine, reg, pair[1]))
			register_write(reg, pair[1]);
	}
}

static void store_register(const struct context *context, const uint32_t *command)
{
	uint32_t reg = pick_register(context, command[0], command[1]);

	if (!in_user_batch(context) || batch_may_access(context->engine, reg, false))
		memory_store(pick_space(context, command[0] & STORE_IN_GGTT),
			     address_at(command + 2), register_read(reg));
}

static void update_global_table(const uint32_t *command, const uint32_t *end)
{
	uint32_t address = command[1];
	const uint32_t *entry;

	for (entry = command + 2; entry + 1 < end; entry += 2, address += GPU_PAGE_BYTES)
		memory_set_global_entry(address, address_at(entry));
}

static bool semaphore_is_open(const struct context *context, const uint32_t *command)
{
	uint32_t value = memory_load(pick_space(context, false), address_at(command + 2));

	switch (COMPARISON(command[0])) {
	case GREATER:
		return value > command[1];
	case GREATER_OR_EQUAL:
		return value >= command[1];
	case LESS:
		return value < command[1];
	case LESS_OR_EQUAL:
		return value <= command[1];
	case EQUAL:
		return value == command[1];
	case NOT_EQUAL:
		return value != command[1];
	default:
		return true;
	}
}

/* What a launch writes when it is done. */
static void post_sync(const struct context *context, const uint32_t *command)
{
	uint64_t address = address_at(command + WALKER_POST_SYNC_ADDRESS);
	uint64_t start = context->launch.start_timestamp,
		 end = launch_end_timestamp(&context->launch);
	uint64_t space = pick_space(context, false);

	switch (POST_SYNC_OPERATION(command[WALKER_POST_SYNC])) {
	case POST_SYNC_STORE:
		memory_write(space, address, command + WALKER_POST_SYNC_DATA, sizeof(uint64_t));
		break;
	case POST_SYNC_TIMESTAMPS:
		/*
		 * The context's start, the global start, the context's end and the global end.
		 * The runtime waits for the third, so that is written last.
		 */
		memory_write(space, address, &start, sizeof(start));
		memory_write(space, address + 8, &start, sizeof(start));
		memory_write(space, address + 24, &end, sizeof(end));
		__atomic_thread_fence(__ATOMIC_RELEASE);
		memory_write(space, address + 16, &end, sizeof(end));
		break;
	default:
		break;
	}
}

/* Begins the launch, or goes on with it. Returns true when it is done. */
static bool run_walker(struct context *context, const uint32_t *command)
{
	const uint32_t *groups = command + WALKER_GROUPS;

	if (!context->launch.running)
		launch_begin(&context->launch,
			     kernel_read(pick_space(context, false), context->instruction_base,
					 command[WALKER_KERNEL_START] & ~63U),
			     (uint64_t)groups[0] * groups[1] * groups[2],
			     image_register(context, SPACE_ID), context->run_ticks);
	if (!launch_advance(&context->launch, context->run_ticks))
		return false;
	post_sync(context, command);
	launch_end(&context->launch);
	return true;
}

/*
 * Runs the commands that take time, and returns false if this one must be fetched again. Only a
 * user's batch is held up. The drivers' own waits pass at once.
 */
static bool try_to_finish(struct context *context, const uint32_t *command)
{
	if (!in_user_batch(context))
		return true;
	if (OPCODE(command[0]) == MI_SEMAPHORE_WAIT)
		return semaphore_is_open(context, command);
	if (command[0] == COMPUTE_WALKER)
		return run_walker(context, command);
	return true;
}

static void set_base_addresses(struct context *context, const uint32_t *command)
{
	if (command[INSTRUCTION_BASE] & BASE_IS_SET)
		context->instruction_base = address_at(command + INSTRUCTION_BASE) &
					    ~(GPU_PAGE_BYTES - 1ULL);
}

static void execute(struct context *context, const uint32_t *command, const uint32_t *end)
{
	struct position to;

	switch (OPCODE(command[0])) {
	case MI_USER_INTERRUPT:
		interrupt_raise(context->engine, USER_INTERRUPT);
		break;
	case MI_BATCH_BUFFER_START:
		start_batch(context, command);
		break;
	case MI_BATCH_BUFFER_END:
		if (context->depth)
			context->depth--;
		break;
	case MI_STORE_DATA_IMM:
		to.space = pick_space(context, command[0] & STORE_IN_GGTT);
		to.address = address_at(command + 1);
		store(to, command + 3, end);
		break;
	case MI_LOAD_REGISTER_IMM:
		load_registers(context, command, end);
		break;
	case MI_UPDATE_GTT:
		update_global_table(command, end);
		break;
	case MI_STORE_REGISTER_MEM:
		store_register(context, command);
		break;
	case MI_REPORT_PERF_COUNT:
		oa_context_report(&context->oa, command[3],
				  pick_space(context, command[1] & REPORT_IN_GGTT),
				  address_at(command + 1) & ~63ULL);
		break;
	case MI_FLUSH_DW:
		flush(context, command, end);
		break;
	default:
		if (IS_PIPE_CONTROL(command[0]))
			pipe_control(context, command, end);
		else if (command[0] == STATE_BASE_ADDRESS)
			set_base_addresses(context, command);
		else if (is_blit(command[0]) && platform->vram_bytes)
			blit(pick_space(context, false), command);
	}
}

/* Returns true if work is left. */
static bool take_turn(struct context *context)
{
	uint32_t command[MAX_COMMAND_WORDS] = { 0 }, words, done, i;
	bool counts;

	for (done = 0; done < COMMANDS_PER_TURN; done++) {
		if (!context->depth &&
		    ring_register(context, RING_HEAD) == ring_register(context, RING_TAIL))
			return false;
		command[0] = fetch(context);
		words = command_words(command[0]);
		for (i = 1; i < words; i++)
			command[i] = fetch(context);
		if (!try_to_finish(context, command)) {
			context->batches[context->depth - 1].address -= 4ULL * words;
			break;
		}
		counts = in_user_batch(context);
		execute(context, command, command + words);
		if (counts)
			oa_context_count(&context->oa, context->engine);
	}
	return true;
}

static void set_running(struct context *context, bool running)
{
	if (context->running != running) {
		activity_count(context->engine, running ? 1 : -1);
		context->share_seen = activity_share(context->engine);
	}
	context->running = running;
	busy |= running;
}

void context_register(unsigned int id, const struct engine *engine, uint32_t image)
{
	context_stop(id);
	launch_end(&contexts[id].launch);
	contexts[id] = (struct context){ .engine = engine, .image = image };
	if (id >= nr_contexts)
		nr_contexts = id + 1;
}

/* Without a GuC, only its image names a context. It goes on where it was preempted. */
unsigned int context_find(const struct engine *engine, uint32_t image)
{
	unsigned int id;

	for (id = 0; id < nr_contexts; id++)
		if (contexts[id].engine == engine && contexts[id].image == image)
			return id;
	context_register(id, engine, image);
	return id;
}

void contexts_forget(const struct engine *engine)
{
	unsigned int id;

	for (id = 0; id < nr_contexts; id++)
		if (contexts[id].engine == engine)
			context_register(id, engine, contexts[id].image);
}

void context_run(unsigned int id)
{
	struct context *context = &contexts[id];

	if (!context->engine)
		return;
	set_running(context, true);
	set_running(context, take_turn(context));
}

void context_stop(unsigned int id)
{
	set_running(&contexts[id], false);
}

/* Of all that the hardware saves, i915 looks for one thing: where the OA control of a context is. */
void context_save(unsigned int id)
{
	const struct context *context = &contexts[id];
	uint32_t load[2] = { MI_LOAD_REGISTER_IMM << 23 | 1 };

	if (!context->engine || context->engine->class != CLASS_RENDER)
		return;
	load[1] = context->engine->base + OA_CONTROL;
	store((struct position){ GGTT, context->image + IMAGE_REGISTER(SAVED_OA_CONTROL) }, load,
	      load + 2);
}

bool context_is_running(unsigned int id)
{
	return contexts[id].running;
}

/*
 * The hardware saves a context's time only when it stops, and until then has xe read a register.
 * Here the image is always up to date. xe can register a context again, so the time is added.
 */
static void save_run_time(struct context *context)
{
	uint64_t ticks = activity_share(context->engine) - context->share_seen;
	uint64_t saved = (uint64_t)image_register(context, RUN_TICKS_HIGH) << 32 |
			 image_register(context, RUN_TICKS);

	context->share_seen += ticks;
	context->run_ticks += ticks;
	saved += ticks;
	memory_store(GGTT, context->image + IMAGE_REGISTER(RUN_TICKS), saved);
	memory_store(GGTT, context->image + IMAGE_REGISTER(RUN_TICKS_HIGH), saved >> 32);
}

void contexts_save_run_times(void)
{
	unsigned int id;

	for (id = 0; platform->saves_run_times && id < nr_contexts; id++)
		if (contexts[id].running)
			save_run_time(&contexts[id]);
}

static bool streamer_advance(void)
{
	unsigned int id;

	if (!busy)
		return false;
	busy = false;
	activity_settle();
	for (id = 0; id < nr_contexts; id++)
		if (contexts[id].running)
			context_run(id);
	return busy;
}

static void streamer_reset(enum gt gt)
{
	unsigned int id;

	for (id = 0; id < nr_contexts; id++)
		if (contexts[id].engine && contexts[id].engine->gt == gt)
			context_register(id, NULL, 0);
	while (nr_contexts && !contexts[nr_contexts - 1].engine)
		nr_contexts--;
}

const struct unit streamer_unit = { .reset = streamer_reset, .advance = streamer_advance };
