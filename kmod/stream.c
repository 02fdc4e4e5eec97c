// SPDX-License-Identifier: GPL-2.0
/* One stream: its start, its end, and who may join it. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/device.h>
#include <linux/moduleparam.h>
#include <linux/user_namespace.h>

#include "compat.h"
#include "driver.h"
#include "stream.h"

static int group = -1;
module_param(group, int, 0644);
MODULE_PARM_DESC(group, "The id of a group whose members may join any stream (default: -1, none)");

/* Make a stream that has no file, ring or thread yet. The calling task is its publisher. */
struct gputap_stream *gputap_stream_create(const struct gputap_ioc_attach *args,
					   const struct gputap_driver *driver,
					   const struct device *gpu)
{
	struct gputap_stream *stream;
	int ret;

	if (!gputap_driver_accepts(driver, &args->desc))
		return ERR_PTR(-EINVAL);

	stream = kzalloc_obj(*stream, GPUTAP_GFP);
	if (!stream)
		return ERR_PTR(-ENOMEM);
	ret = gputap_ring_init(&stream->ring, args, gpu);
	if (ret) {
		kfree(stream);
		return ERR_PTR(ret);
	}

	gputap_drainer_init(&stream->drainer, driver, &stream->ring, args->silence_ns);
	stream->device = gpu;
	stream->publisher_euid = perfmon_capable() ? INVALID_UID : current_euid();
	mutex_init(&stream->open_lock);
	mutex_init(&stream->end_lock);
	kref_init(&stream->ref);
	INIT_LIST_HEAD(&stream->node);
	INIT_LIST_HEAD(&stream->members);
	return stream;
}

void gputap_stream_free(struct gputap_stream *stream)
{
	gputap_ring_free(&stream->ring);
	kfree(stream);
}

static int stream_open_file(struct gputap_stream *stream, struct file *drm, u64 argument,
			    int *driver_error)
{
	struct file *file;
	int ret;

	ret = gputap_drainer_end_error(&stream->drainer);
	if (ret)
		return ret;
	file = gputap_driver_open(stream->drainer.driver, drm, argument, driver_error);
	if (IS_ERR(file))
		return PTR_ERR(file);

	ret = gputap_driver_check_samples(stream->drainer.driver, file);
	if (!ret)
		ret = gputap_drainer_take_file(&stream->drainer, file);
	/* If this is the last reference, the driver must see the release before an unbind goes on. */
	__fput_sync(file);
	return ret;
}

/*
 * Have the driver open the stream file. xe crashes if it opens or closes one during an unbind or
 * after it, so an unbind either comes first and makes this fail, or waits for it.
 */
int gputap_stream_open_file(struct gputap_stream *stream, struct file *drm, u64 argument,
			    int *driver_error)
{
	int ret;

	mutex_lock(&stream->open_lock);
	ret = stream_open_file(stream, drm, argument, driver_error);
	mutex_unlock(&stream->open_lock);
	return ret;
}

/*
 * For ATTACH: check that the caller's @file gives samples. The caller can stall the driver's calls
 * on its own file, so this holds no lock that a suspend takes.
 */
int gputap_stream_check_file(struct gputap_stream *stream, struct file *file)
{
	int ret;

	mutex_lock(&stream->open_lock);
	ret = gputap_drainer_end_error(&stream->drainer);
	if (!ret)
		ret = gputap_driver_check_samples(stream->drainer.driver, file);
	mutex_unlock(&stream->open_lock);
	return ret;
}

/* Start the thread of a stream that has its file, and wait for the ring. */
int gputap_stream_set_up(struct gputap_stream *stream)
{
	int ret;

	mutex_lock(&stream->end_lock);
	ret = gputap_drainer_spawn(&stream->drainer);
	mutex_unlock(&stream->end_lock);
	if (ret)
		return ret;
	return gputap_drainer_wait_for_setup(&stream->drainer);
}

/* End the stream. Every caller, not only the first, waits until the driver has freed the unit. */
void gputap_stream_end(struct gputap_stream *stream, u32 state, int error)
{
	mutex_lock(&stream->end_lock);
	gputap_drainer_end(&stream->drainer, state, error);
	mutex_unlock(&stream->end_lock);

	/* An open reads user memory, which can take any time. So only an unbind waits for one. */
	if (state == GPUTAP_STATE_UNBOUND) {
		mutex_lock(&stream->open_lock);
		mutex_unlock(&stream->open_lock);
	}
}

/*
 * Whether the calling task may read the stream. @open_gpu is the GPU that it has shown a DRM file
 * of, or NULL: to open that, it passed the node's permissions and the device cgroup. With
 * CAP_SYS_ADMIN it could lift both. Capabilities come last, so that they are audited only if needed.
 */
bool gputap_stream_admits(const struct gputap_stream *stream, const struct device *open_gpu)
{
	kgid_t gid = make_kgid(&init_user_ns, READ_ONCE(group));

	if (open_gpu != stream->device)
		return capable(CAP_SYS_ADMIN);
	return uid_eq(stream->publisher_euid, current_euid()) ||
	       (gid_valid(gid) && in_group_p(gid)) || perfmon_capable();
}
