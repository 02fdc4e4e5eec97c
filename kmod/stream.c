// SPDX-License-Identifier: GPL-2.0
/* The list of streams: creating, joining and leaving one, and ending it on unbind or suspend. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/moduleparam.h>
#include <linux/pci.h>
#include <linux/pid.h>
#include <linux/suspend.h>
#include <linux/user_namespace.h>

#include <drm/drm_device.h>

#include "compat.h"
#include "driver.h"
#include "stream.h"

static int group = -1;
module_param(group, int, 0644);
MODULE_PARM_DESC(group, "The id of a group whose members may join any stream (default: -1, none)");

/* Guards the list, the two variables below it, and each stream's membership. */
static DEFINE_MUTEX(streams_lock);
static LIST_HEAD(streams);
static u64 last_id;
static bool suspending;

static void stream_free(struct kref *ref)
{
	struct gputap_stream *stream = container_of(ref, struct gputap_stream, ref);

	gputap_ring_free(&stream->ring);
	kfree(stream);
}

void gputap_stream_put(struct gputap_stream *stream)
{
	kref_put(&stream->ref, stream_free);
}

/* End the stream. Every caller, not only the first, waits until the driver has freed the unit. */
static void stream_end(struct gputap_stream *stream, u32 state, int error)
{
	mutex_lock(&stream->setup_lock);
	gputap_drainer_end(&stream->drainer, state, error);

	mutex_lock(&streams_lock);
	stream->joinable = false;
	list_del_init(&stream->node);
	mutex_unlock(&streams_lock);
	mutex_unlock(&stream->setup_lock);
}

static void stream_add_member(struct gputap_stream *stream, struct gputap_member *member)
{
	member->pid = get_task_pid(current, PIDTYPE_TGID);
	list_add_tail(&member->node, &stream->members);
	stream->member_count++;
}

void gputap_stream_leave(struct gputap_stream *stream, struct gputap_member *member)
{
	bool last;

	mutex_lock(&streams_lock);
	list_del(&member->node);
	last = !--stream->member_count;
	if (last)
		stream->joinable = false;
	mutex_unlock(&streams_lock);

	put_pid(member->pid);
	if (last)
		stream_end(stream, GPUTAP_STATE_CLOSED, 0);
}

/*
 * Whether @file is attached already. A second stream on it could never be published, and would let
 * a user create kernel threads that no rlimit counts.
 */
static bool streams_have_file(const struct file *file)
{
	struct gputap_stream *stream;

	list_for_each_entry(stream, &streams, node)
		if (stream->file == file && !gputap_drainer_ending(&stream->drainer))
			return true;
	return false;
}

/* Add the stream to the list. The device lock prevents an unbind after the check of @drm. */
static int stream_register(struct gputap_stream *stream, struct drm_device *drm)
{
	int ret = 0;

	if (mutex_lock_interruptible(&drm->dev->mutex))
		return -ERESTARTSYS;
	mutex_lock(&streams_lock);
	if (!drm->registered) {
		ret = -ENODEV;
	} else if (suspending) {
		ret = -ESHUTDOWN;
	} else if (streams_have_file(stream->file)) {
		ret = -EALREADY;
	} else {
		stream->id = ++last_id;
		list_add_tail(&stream->node, &streams);
	}
	mutex_unlock(&streams_lock);
	device_unlock(drm->dev);
	return ret;
}

/*
 * Allocate the ring and start the thread. This is slow, so the stream is listed beforehand: a JOIN
 * of the same unit then gets -EAGAIN, and waits for it.
 */
static int stream_set_up(struct gputap_stream *stream, struct file *file)
{
	int ret;

	mutex_lock(&stream->setup_lock);
	/* An unbind or a suspend may have ended the stream. Nothing else can set end_error yet. */
	ret = stream->drainer.end_error;
	if (!ret)
		ret = gputap_ring_alloc(&stream->ring);
	if (!ret)
		ret = gputap_drainer_spawn(&stream->drainer, file);
	mutex_unlock(&stream->setup_lock);
	return ret;
}

static struct gputap_stream *stream_create(const struct gputap_ioc_attach *args, struct file *file,
					   struct file *drm_file, struct gputap_member *member)
{
	const struct gputap_driver *driver = gputap_driver_find(file);
	struct gputap_stream *stream;
	struct drm_device *drm;
	int ret;

	drm = driver ? gputap_driver_device(file, drm_file) : NULL;
	if (!drm)
		return ERR_PTR(-EMEDIUMTYPE);
	if (!gputap_driver_accepts(driver, &args->desc))
		return ERR_PTR(-EINVAL);

	stream = kzalloc_obj(*stream, GPUTAP_GFP);
	if (!stream)
		return ERR_PTR(-ENOMEM);
	ret = gputap_ring_init(&stream->ring, args, dev_name(drm->dev));
	if (ret) {
		kfree(stream);
		return ERR_PTR(ret);
	}

	kref_init(&stream->ref);
	gputap_drainer_init(&stream->drainer, driver, &stream->ring, args->silence_ns);
	stream->device = drm->dev;
	stream->file = file;
	stream->publisher_euid = perfmon_capable() ? INVALID_UID : current_euid();
	mutex_init(&stream->setup_lock);
	INIT_LIST_HEAD(&stream->node);
	INIT_LIST_HEAD(&stream->members);
	stream_add_member(stream, member);

	ret = stream_register(stream, drm);
	if (!ret)
		ret = stream_set_up(stream, file);
	if (ret) {
		gputap_stream_leave(stream, member);
		gputap_stream_put(stream);
		return ERR_PTR(ret);
	}
	return stream;
}

/* No permission check is needed: the GPU driver made one when it opened the stream file. */
struct gputap_stream *gputap_stream_attach(const struct gputap_ioc_attach *args,
					   struct gputap_member *member)
{
	struct file *file = fget(args->stream_fd), *drm_file = fget(args->drm_fd);
	struct gputap_stream *stream = ERR_PTR(-EBADF);

	if (file && drm_file)
		stream = stream_create(args, file, drm_file, member);
	if (file)
		fput(file);
	if (drm_file)
		fput(drm_file);
	return stream;
}

static bool stream_running(struct gputap_stream *stream)
{
	lockdep_assert_held(&streams_lock);
	return stream->joinable && !gputap_drainer_ending(&stream->drainer);
}

/*
 * Find the running stream of a unit. Returns -EAGAIN if its stream is still being set up or is
 * ending, and -ENOENT if it has none.
 */
static struct gputap_stream *stream_find(const char *device, u32 unit, u32 instance)
{
	struct gputap_stream *stream;
	int ret = -ENOENT;

	list_for_each_entry(stream, &streams, node) {
		const struct gputap_ring_params *params = &stream->ring.params;

		if (strcmp(params->device, device) || params->desc.unit != unit ||
		    params->desc.instance != instance)
			continue;
		if (stream_running(stream))
			return stream;
		if (!gputap_ring_ended(&stream->ring))
			ret = -EAGAIN;
	}
	return ERR_PTR(ret);
}

int gputap_stream_publish(struct gputap_stream *stream)
{
	const struct gputap_ring_params *params = &stream->ring.params;
	int ret;

	ret = gputap_drainer_own_file(&stream->drainer);
	if (ret)
		return ret;

	mutex_lock(&streams_lock);
	if (list_empty(&stream->node))
		ret = -EPIPE;
	else if (!IS_ERR(stream_find(params->device, params->desc.unit, params->desc.instance)))
		ret = -EEXIST;
	else
		stream->joinable = true;
	mutex_unlock(&streams_lock);
	return ret;
}

/* Test the capability last, so that its use is audited only when it is needed. */
static bool caller_may_join(const struct gputap_stream *stream)
{
	kgid_t gid = make_kgid(&init_user_ns, READ_ONCE(group));

	return uid_eq(stream->publisher_euid, current_euid()) ||
	       (gid_valid(gid) && in_group_p(gid)) || perfmon_capable();
}

struct gputap_stream *gputap_stream_join(const struct gputap_ioc_join *args,
					 struct gputap_member *member)
{
	struct gputap_stream *stream;

	mutex_lock(&streams_lock);
	stream = stream_find(args->device, args->unit, args->instance);
	if (IS_ERR(stream))
		goto unlock;

	if (!caller_may_join(stream)) {
		stream = ERR_PTR(-EACCES);
	} else if (stream->member_count == GPUTAP_MAX_READERS) {
		stream = ERR_PTR(-EUSERS);
	} else {
		kref_get(&stream->ref);
		stream_add_member(stream, member);
	}
unlock:
	mutex_unlock(&streams_lock);
	return stream;
}

/* Describe the first running stream after args->id. @pids has room for GPUTAP_MAX_READERS. */
int gputap_streams_list(struct gputap_ioc_list *args, s32 *pids)
{
	struct gputap_member *member;
	struct gputap_stream *stream;
	int ret = -ENOENT;

	mutex_lock(&streams_lock);
	list_for_each_entry(stream, &streams, node) {
		if (stream->id <= args->id || !stream_running(stream))
			continue;

		args->id = stream->id;
		args->pid_count = stream->member_count;
		args->started = READ_ONCE(stream->drainer.started_readers);
		args->head = gputap_ring_head(&stream->ring);
		args->params = stream->ring.params;
		list_for_each_entry(member, &stream->members, node)
			*pids++ = pid_vnr(member->pid);
		ret = 0;
		break;
	}
	mutex_unlock(&streams_lock);
	return ret;
}

/* A reference to a listed stream of @device, or of any device if that is NULL. */
static struct gputap_stream *streams_get_any(const struct device *device)
{
	struct gputap_stream *stream, *found = NULL;

	mutex_lock(&streams_lock);
	list_for_each_entry(stream, &streams, node) {
		if (!device || stream->device == device) {
			kref_get(&stream->ref);
			found = stream;
			break;
		}
	}
	mutex_unlock(&streams_lock);
	return found;
}

static void streams_end(const struct device *device, u32 state, int error)
{
	struct gputap_stream *stream;

	while ((stream = streams_get_any(device))) {
		stream_end(stream, state, error);
		gputap_stream_put(stream);
	}
}

/* End a GPU's streams before its driver's remove(), after which xe's would use freed memory. */
static int streams_bus_notify(struct notifier_block *block, unsigned long event, void *device)
{
	if (event == BUS_NOTIFY_UNBIND_DRIVER)
		streams_end(device, GPUTAP_STATE_UNBOUND, -ENODEV);
	return NOTIFY_DONE;
}

/*
 * A unit loses its configuration in system sleep, and no driver restores it. Ending the streams
 * first keeps their last samples, and tells the readers why no more will come.
 */
static int streams_pm_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	bool prepare = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		       event == PM_RESTORE_PREPARE;

	mutex_lock(&streams_lock);
	suspending = prepare;
	mutex_unlock(&streams_lock);

	if (prepare)
		streams_end(NULL, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	return NOTIFY_DONE;
}

static struct notifier_block bus_notifier = { .notifier_call = streams_bus_notify };
static struct notifier_block pm_notifier = { .notifier_call = streams_pm_notify };

int gputap_streams_init(void)
{
	int ret;

	ret = bus_register_notifier(&pci_bus_type, &bus_notifier);
	if (ret)
		return ret;

	ret = register_pm_notifier(&pm_notifier);
	if (ret)
		bus_unregister_notifier(&pci_bus_type, &bus_notifier);
	return ret;
}

void gputap_streams_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
	bus_unregister_notifier(&pci_bus_type, &bus_notifier);
}
