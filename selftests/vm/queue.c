// SPDX-License-Identifier: MIT
#include <drm/i915_drm.h>
#include <drm/xe_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "queue.h"

#define XE_SYSTEM_MEMORY 1 /* as a mask of regions */
#define XE_PAT_COHERENT 2
#define MI_SEMAPHORE_POLL_UNTIL_EQUAL (0x1cU << 23 | 1 << 15 | 4 << 12 | 2)

static int call(const struct queue *queue, unsigned long request, void *argument)
{
	int ret;

	do
		ret = ioctl(queue->fd, request, argument);
	while (ret && errno == EINTR);
	return ret ? -errno : 0;
}

static int map(struct queue *queue, uint64_t offset)
{
	void *memory = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, queue->fd,
			    (off_t)offset);

	if (memory == MAP_FAILED)
		return -errno;
	queue->memory = memory;
	return 0;
}

static struct drm_xe_sync xe_signal(const struct queue *queue)
{
	return (struct drm_xe_sync){
		.type = DRM_XE_SYNC_TYPE_SYNCOBJ,
		.flags = DRM_XE_SYNC_FLAG_SIGNAL,
		.handle = queue->fence,
	};
}

static int xe_add_memory(struct queue *queue, uint32_t vm)
{
	struct drm_xe_gem_create create = {
		.size = QUEUE_BYTES,
		.placement = XE_SYSTEM_MEMORY,
		.cpu_caching = DRM_XE_GEM_CPU_CACHING_WB,
	};
	struct drm_xe_sync sync = xe_signal(queue);
	struct drm_xe_vm_bind bind = {
		.vm_id = vm,
		.num_binds = 1,
		.bind = { .range = QUEUE_BYTES,
			  .addr = QUEUE_ADDRESS,
			  .pat_index = XE_PAT_COHERENT },
		.num_syncs = 1,
		.syncs = (uintptr_t)&sync,
	};
	int ret = call(queue, DRM_IOCTL_XE_GEM_CREATE, &create);
	struct drm_xe_gem_mmap_offset offset = { .handle = create.handle };

	bind.bind.obj = create.handle;
	ret = ret ?: call(queue, DRM_IOCTL_XE_VM_BIND, &bind);
	ret = ret ?: queue_wait(queue);
	ret = ret ?: call(queue, DRM_IOCTL_XE_GEM_MMAP_OFFSET, &offset);
	return ret ?: map(queue, offset.offset);
}

static int xe_open(struct queue *queue)
{
	static const struct drm_xe_engine_class_instance engines[] = {
		[QUEUE_RENDER] = { .engine_class = DRM_XE_ENGINE_CLASS_RENDER },
		[QUEUE_COMPUTE] = { .engine_class = DRM_XE_ENGINE_CLASS_COMPUTE },
		[QUEUE_VIDEO] = { .engine_class = DRM_XE_ENGINE_CLASS_VIDEO_DECODE, .gt_id = 1 },
	};
	struct drm_xe_vm_create vm = { 0 };
	int ret = call(queue, DRM_IOCTL_XE_VM_CREATE, &vm);
	struct drm_xe_exec_queue_create create = {
		.width = 1,
		.num_placements = 1,
		.vm_id = vm.vm_id,
		.instances = (uintptr_t)&engines[queue->engine],
	};

	ret = ret ?: call(queue, DRM_IOCTL_XE_EXEC_QUEUE_CREATE, &create);
	queue->id = create.exec_queue_id;
	return ret ?: xe_add_memory(queue, vm.vm_id);
}

static int i915_open(struct queue *queue)
{
	struct drm_i915_gem_context_create context = { 0 };
	struct drm_i915_gem_create create = { .size = QUEUE_BYTES };
	int ret = call(queue, DRM_IOCTL_I915_GEM_CREATE, &create);
	struct drm_i915_gem_mmap_offset offset = {
		.handle = create.handle,
		.flags = I915_MMAP_OFFSET_WB,
	};

	ret = ret ?: call(queue, DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context);
	ret = ret ?: call(queue, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &offset);
	queue->id = context.ctx_id;
	queue->buffer = create.handle;
	return ret ?: map(queue, offset.offset);
}

int queue_open(struct queue *queue, unsigned int gpu, enum queue_engine engine)
{
	struct drm_syncobj_create fence = { 0 };
	char node[MODEL_NAME_BYTES];
	int ret;

	*queue = (struct queue){ .fd = -1, .engine = engine };
	ret = model_get_kind(gpu, &queue->kind) ?: model_get_render_node(gpu, node);
	if (ret)
		return ret;
	queue->fd = open(node, O_RDWR | O_CLOEXEC);
	if (queue->fd < 0)
		return -errno;
	ret = call(queue, DRM_IOCTL_SYNCOBJ_CREATE, &fence);
	queue->fence = fence.handle;
	if (!ret)
		ret = model_kind_has_i915(queue->kind) ? i915_open(queue) : xe_open(queue);
	if (ret)
		queue_close(queue);
	return ret;
}

void queue_close(struct queue *queue)
{
	if (queue->memory)
		munmap(queue->memory, QUEUE_BYTES);
	if (queue->fd >= 0)
		close(queue->fd);
	*queue = (struct queue){ .fd = -1 };
}

static int xe_submit(struct queue *queue, uint32_t offset)
{
	struct drm_xe_sync sync = xe_signal(queue);
	struct drm_xe_exec exec = {
		.exec_queue_id = queue->id,
		.num_syncs = 1,
		.syncs = (uintptr_t)&sync,
		.address = QUEUE_ADDRESS + offset,
		.num_batch_buffer = 1,
	};

	return call(queue, DRM_IOCTL_XE_EXEC, &exec);
}

static int i915_submit(struct queue *queue, uint32_t offset)
{
	struct drm_i915_gem_exec_object2 object = {
		.handle = queue->buffer,
		.offset = QUEUE_ADDRESS,
		.flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS,
	};
	struct drm_i915_gem_exec_fence fence = { queue->fence, I915_EXEC_FENCE_SIGNAL };
	uint64_t engine = queue->engine == QUEUE_VIDEO ? I915_EXEC_BSD | I915_EXEC_BSD_RING1 :
							 I915_EXEC_RENDER;
	struct drm_i915_gem_execbuffer2 exec = {
		.buffers_ptr = (uintptr_t)&object,
		.buffer_count = 1,
		.batch_start_offset = offset,
		.num_cliprects = 1,
		.cliprects_ptr = (uintptr_t)&fence,
		.flags = engine | I915_EXEC_NO_RELOC | I915_EXEC_FENCE_ARRAY,
		.rsvd1 = queue->id,
	};

	return call(queue, DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec);
}

int queue_submit(struct queue *queue, uint32_t offset)
{
	return model_kind_has_i915(queue->kind) ? i915_submit(queue, offset) :
						  xe_submit(queue, offset);
}

int queue_wait(const struct queue *queue)
{
	struct drm_syncobj_wait wait = {
		.handles = (uintptr_t)&queue->fence,
		.count_handles = 1,
		.timeout_nsec = INT64_MAX,
	};

	return call(queue, DRM_IOCTL_SYNCOBJ_WAIT, &wait);
}

uint32_t *queue_emit_wait(uint32_t *batch, uint32_t offset)
{
	*batch++ = MI_SEMAPHORE_POLL_UNTIL_EQUAL;
	*batch++ = 1;
	*batch++ = (uint32_t)(QUEUE_ADDRESS + offset);
	*batch++ = (QUEUE_ADDRESS + offset) >> 32;
	return batch;
}
