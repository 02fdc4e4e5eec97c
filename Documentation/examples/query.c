// SPDX-License-Identifier: MIT
/*
 * Measures one batch on xe's render engine, and prints the metrics of a set.
 * Usage: query RENDER_NODE METRIC_SET, for example: query /dev/dri/renderD128 ComputeBasic
 */
#include <drm/xe_drm.h>
#include <err.h>
#include <fcntl.h>
#include <gputap.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* One buffer: the batch in its first half, and the query's memory in the second. */
#define BUFFER_BYTES (128 * 1024)
#define BUFFER_ADDRESS 0x100000
#define HALF (BUFFER_BYTES / 2)

#define SYSTEM_MEMORY 1
#define PAT_COHERENT 2 /* on Xe2 and Xe3 */
#define MI_NOOP 0
#define MI_BATCH_BUFFER_END 0x05000000
#define WORK_COMMANDS 1000

static int fd;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void call(unsigned long request, void *argument)
{
	if (ioctl(fd, request, argument))
		err(1, "ioctl %#lx", request);
}

static struct drm_xe_sync new_fence(void)
{
	struct drm_syncobj_create create = { 0 };

	call(DRM_IOCTL_SYNCOBJ_CREATE, &create);
	return (struct drm_xe_sync){ .flags = DRM_XE_SYNC_FLAG_SIGNAL, .handle = create.handle };
}

static void wait_for(struct drm_xe_sync *fence)
{
	struct drm_syncobj_wait wait = {
		.handles = (uintptr_t)&fence->handle,
		.count_handles = 1,
		.timeout_nsec = INT64_MAX,
	};

	call(DRM_IOCTL_SYNCOBJ_WAIT, &wait);
}

static char *make_buffer(uint32_t vm)
{
	struct drm_xe_gem_create create = {
		.size = BUFFER_BYTES,
		.placement = SYSTEM_MEMORY,
		.cpu_caching = DRM_XE_GEM_CPU_CACHING_WB,
	};
	struct drm_xe_sync fence = new_fence();
	struct drm_xe_vm_bind bind = {
		.vm_id = vm,
		.num_binds = 1,
		.bind = { .range = BUFFER_BYTES,
			  .addr = BUFFER_ADDRESS,
			  .pat_index = PAT_COHERENT },
		.num_syncs = 1,
		.syncs = (uintptr_t)&fence,
	};
	struct drm_xe_gem_mmap_offset map = { 0 };
	char *memory;

	call(DRM_IOCTL_XE_GEM_CREATE, &create);
	bind.bind.obj = create.handle;
	call(DRM_IOCTL_XE_VM_BIND, &bind);
	wait_for(&fence);
	map.handle = create.handle;
	call(DRM_IOCTL_XE_GEM_MMAP_OFFSET, &map);
	memory = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		      (off_t)map.offset);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static uint32_t make_queue(uint32_t vm)
{
	struct drm_xe_engine_class_instance engine = { .engine_class = DRM_XE_ENGINE_CLASS_RENDER };
	struct drm_xe_exec_queue_create create = {
		.width = 1,
		.num_placements = 1,
		.vm_id = vm,
		.instances = (uintptr_t)&engine,
	};

	call(DRM_IOCTL_XE_EXEC_QUEUE_CREATE, &create);
	return create.exec_queue_id;
}

static uint32_t *add_edge(struct gputap_query *query, enum gputap_query_edge edge, uint32_t *at)
{
	size_t size = 0;

	check(gputap_query_commands(query, edge, &size, NULL));
	check(gputap_query_commands(query, edge, &size, at));
	return at + size / sizeof(*at);
}

static void run_batch(uint32_t queue, struct gputap_query *query, uint32_t *batch)
{
	struct drm_xe_sync fence = new_fence();
	struct drm_xe_exec exec = {
		.exec_queue_id = queue,
		.num_syncs = 1,
		.syncs = (uintptr_t)&fence,
		.address = BUFFER_ADDRESS,
		.num_batch_buffer = 1,
	};
	int i;

	batch = add_edge(query, GPUTAP_QUERY_BEGIN, batch);
	/* A runtime would launch its kernel here. */
	for (i = 0; i < WORK_COMMANDS; i++)
		*batch++ = MI_NOOP;
	batch = add_edge(query, GPUTAP_QUERY_END, batch);
	*batch = MI_BATCH_BUFFER_END;
	call(DRM_IOCTL_XE_EXEC, &exec);
	wait_for(&fence);
}

static void print_metrics(struct gputap_query *query, struct gputap_group *group)
{
	uint32_t count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = calloc(count, sizeof(struct gputap_metric *));
	union gputap_value *values = calloc(count, sizeof(*values));

	if (!metrics || !values)
		err(1, "calloc");
	check(gputap_group_metrics(group, &count, metrics));
	check(gputap_query_metrics(query, group, values));
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		if (info->value_type == GPUTAP_VALUE_DOUBLE)
			printf("%16.2f", values[i].f64);
		else
			printf("%16" PRIu64, values[i].u64);
		printf(" %-8s %s\n", info->unit, info->name);
	}
	free(values);
	free(metrics);
}

int main(int argc, char **argv)
{
	struct gputap_queries_opts opts = { .size = sizeof(opts) };
	struct drm_xe_vm_create vm = { 0 };
	struct gputap_query_pool *pool;
	struct gputap_queries *queries;
	struct gputap_device *device;
	char *memory;

	if (argc != 3)
		errx(2, "usage: query RENDER_NODE METRIC_SET");
	fd = open(argv[1], O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", argv[1]);
	call(DRM_IOCTL_XE_VM_CREATE, &vm);
	memory = make_buffer(vm.vm_id);

	check(gputap_device_open(argv[1], &device));
	check(gputap_device_find_group(device, argv[2], GPUTAP_SAMPLING_EVENT, &opts.group));
	opts.drm_fd = fd;
	opts.queue = make_queue(vm.vm_id);
	check(gputap_queries_create(device, &opts, &queries));
	check(gputap_queries_enable(queries, GPUTAP_ENGINE_RENDER));
	check(gputap_query_pool_create(queries, memory + HALF, BUFFER_ADDRESS + HALF, HALF, &pool));

	run_batch(opts.queue, gputap_query_pool_get(pool, 0), (uint32_t *)memory);
	print_metrics(gputap_query_pool_get(pool, 0), opts.group);

	gputap_query_pool_destroy(pool);
	gputap_queries_destroy(queries);
	gputap_device_close(device);
	return 0;
}
