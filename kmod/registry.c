// SPDX-License-Identifier: GPL-2.0
/* The list of streams: adding, joining and leaving one, and ending it on unbind or suspend. */
#include <linux/cred.h>
#include <linux/debugfs.h>
#include <linux/file.h>
#include <linux/pci.h>
#include <linux/pid.h>
#include <linux/seq_file.h>
#include <linux/suspend.h>

#include <drm/drm_device.h>

#include "driver.h"
#include "registry.h"

/* Guards the list, the two variables below it, and each stream's membership. */
static DEFINE_MUTEX(registry_lock);
/* A stream is listed from before it has its file until its memory is freed. */
static LIST_HEAD(streams);
static u64 last_id;
static bool suspending;

static struct dentry *debugfs_folder;

/* Called with registry_lock held, and unlocks it. */
static void stream_unlist_and_free(struct kref *ref)
{
	struct gputap_stream *stream = container_of(ref, struct gputap_stream, ref);

	list_del(&stream->node);
	mutex_unlock(&registry_lock);
	gputap_stream_free(stream);
}

static void stream_put(struct gputap_stream *stream)
{
	kref_put_mutex(&stream->ref, stream_unlist_and_free, &registry_lock);
}

static void stream_add_member(struct gputap_stream *stream, struct gputap_member *member)
{
	member->pid = get_task_pid(current, PIDTYPE_TGID);
	member->left = false;
	list_add_tail(&member->node, &stream->members);
	stream->member_count++;
}

void gputap_registry_leave(struct gputap_stream *stream, struct gputap_member *member)
{
	bool last;

	mutex_lock(&registry_lock);
	member->left = true;
	last = !--stream->member_count;
	if (last)
		stream->joinable = false;
	mutex_unlock(&registry_lock);

	if (last)
		gputap_stream_end(stream, GPUTAP_STATE_CLOSED, 0);
}

void gputap_registry_release(struct gputap_stream *stream, struct gputap_member *member)
{
	mutex_lock(&registry_lock);
	list_del(&member->node);
	mutex_unlock(&registry_lock);

	put_pid(member->pid);
	stream_put(stream);
}

/* Add the stream to the list. The device lock prevents an unbind after the check of @drm. */
static int stream_list(struct gputap_stream *stream, struct drm_device *drm)
{
	int ret = 0;

	if (mutex_lock_interruptible(&drm->dev->mutex))
		return -ERESTARTSYS;
	mutex_lock(&registry_lock);
	if (!drm->registered) {
		ret = -ENODEV;
	} else if (suspending) {
		ret = -ESHUTDOWN;
	} else {
		stream->id = ++last_id;
		list_add_tail(&stream->node, &streams);
	}
	mutex_unlock(&registry_lock);
	device_unlock(drm->dev);
	return ret;
}

/* The first step of OPEN and ATTACH: list a stream that has no file yet. @driver may be NULL. */
static struct gputap_stream *stream_begin(const struct gputap_ioc_attach *args,
					  const struct gputap_driver *driver, struct file *drm_file,
					  struct gputap_member *member)
{
	struct drm_device *drm = driver ? gputap_driver_device(driver, drm_file) : NULL;
	struct gputap_stream *stream;
	int ret;

	if (!drm)
		return ERR_PTR(-EMEDIUMTYPE);
	stream = gputap_stream_create(args, driver, drm->dev);
	if (IS_ERR(stream))
		return stream;

	stream_add_member(stream, member);
	ret = stream_list(stream, drm);
	if (ret) {
		gputap_registry_release(stream, member);
		return ERR_PTR(ret);
	}
	return stream;
}

/* The last step: @ret says whether the stream got its file. Set it up, or else undo it all. */
static struct gputap_stream *stream_complete(struct gputap_stream *stream,
					     struct gputap_member *member, int ret)
{
	if (!ret)
		ret = gputap_stream_set_up(stream);
	if (!ret)
		return stream;

	gputap_registry_leave(stream, member);
	gputap_registry_release(stream, member);
	return ERR_PTR(ret);
}

/* No permission check is needed here: the GPU driver makes one when it opens the stream file. */
struct gputap_stream *gputap_registry_open(struct gputap_ioc_open *args,
					   struct gputap_member *member)
{
	struct file *drm = fget(args->attach.drm_fd);
	const struct gputap_driver *driver;
	struct gputap_stream *stream;
	int ret;

	if (!drm)
		return ERR_PTR(-EBADF);

	driver = gputap_driver_for_open(drm, args->request, args->attach.desc.unit);
	stream = stream_begin(&args->attach, driver, drm, member);
	if (!IS_ERR(stream)) {
		ret = gputap_stream_open_file(stream, drm, args->argument, &args->driver_error);
		stream = stream_complete(stream, member, ret);
	}
	fput(drm);
	return stream;
}

/*
 * Give @file to the stream, unless it is attached already. A second stream on it could never be
 * published, and would let a user create kernel threads that no rlimit counts.
 */
static int stream_take_file(struct gputap_stream *stream, struct file *file)
{
	struct gputap_stream *other;
	int ret;

	ret = gputap_stream_check_file(stream, file);
	if (ret)
		return ret;

	mutex_lock(&registry_lock);
	list_for_each_entry(other, &streams, node)
		if (gputap_drainer_file(&other->drainer) == file &&
		    !gputap_drainer_ending(&other->drainer))
			ret = -EALREADY;
	if (!ret)
		ret = gputap_drainer_take_file(&stream->drainer, file);
	mutex_unlock(&registry_lock);
	return ret;
}

/* No permission check is needed here either: the GPU driver has made one. */
struct gputap_stream *gputap_registry_attach(const struct gputap_ioc_attach *args,
					     struct gputap_member *member)
{
	struct file *file = fget(args->stream_fd), *drm = fget(args->drm_fd);
	struct gputap_stream *stream = ERR_PTR(-EBADF);

	if (file && drm)
		stream = stream_begin(args, gputap_driver_find(file), drm, member);
	if (!IS_ERR(stream))
		stream = stream_complete(stream, member, stream_take_file(stream, file));
	if (file)
		fput(file);
	if (drm)
		fput(drm);
	return stream;
}

static bool stream_running(struct gputap_stream *stream)
{
	lockdep_assert_held(&registry_lock);
	return stream->joinable && !gputap_drainer_ending(&stream->drainer);
}

/*
 * Find the running stream of a unit. Returns -EAGAIN if a stream holds the unit but is still being
 * set up or is ending, and -ENOENT if none holds it.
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
		if (gputap_drainer_file(&stream->drainer))
			ret = -EAGAIN;
	}
	return ERR_PTR(ret);
}

int gputap_registry_publish(struct gputap_stream *stream)
{
	const struct gputap_ring_params *params = &stream->ring.params;
	int ret;

	ret = gputap_drainer_own_file(&stream->drainer);
	if (ret)
		return ret;

	mutex_lock(&registry_lock);
	if (gputap_drainer_ending(&stream->drainer))
		ret = -EPIPE;
	else if (!IS_ERR(stream_find(params->device, params->desc.unit, params->desc.instance)))
		ret = -EEXIST;
	else
		stream->joinable = true;
	mutex_unlock(&registry_lock);
	return ret;
}

struct gputap_stream *gputap_registry_join(const struct gputap_ioc_join *args,
					   struct gputap_member *member)
{
	const struct device *open_gpu = gputap_driver_gpu(args->drm_fd);
	struct gputap_stream *stream;

	mutex_lock(&registry_lock);
	stream = stream_find(args->device, args->unit, args->instance);
	if (IS_ERR(stream))
		goto unlock;

	if (!gputap_stream_admits(stream, open_gpu)) {
		stream = ERR_PTR(-EACCES);
	} else if (stream->member_count == GPUTAP_MAX_READERS) {
		stream = ERR_PTR(-EUSERS);
	} else {
		kref_get(&stream->ref);
		stream_add_member(stream, member);
	}
unlock:
	mutex_unlock(&registry_lock);
	return stream;
}

/* What anyone may know of a stream: which unit it holds. */
static void stream_describe_unit(struct gputap_stream *stream, struct gputap_ioc_list *args)
{
	const struct gputap_ring_params *params = &stream->ring.params;

	*args = (struct gputap_ioc_list){
		.id = stream->id,
		.pids = args->pids,
		.drm_fd = args->drm_fd,
		.params.desc.unit = params->desc.unit,
		.params.desc.instance = params->desc.instance,
		.params.desc.tile = params->desc.tile,
	};
	memcpy(args->params.device, params->device, sizeof(params->device));
}

/* The rest. A member that has left is still a reader for as long as it keeps a mapping. */
static void stream_describe_use(struct gputap_stream *stream, struct gputap_ioc_list *args,
				s32 *pids)
{
	struct gputap_member *member;

	args->started = READ_ONCE(stream->drainer.started_readers);
	args->head = gputap_ring_head(&stream->ring);
	args->params = stream->ring.params;
	list_for_each_entry(member, &stream->members, node) {
		if (member->left && !atomic_read(&member->mappings))
			continue;
		if (args->pid_count < GPUTAP_MAX_READERS)
			pids[args->pid_count] = pid_vnr(member->pid);
		args->pid_count++;
	}
}

/* Describe the first running stream after args->id. @pids has room for GPUTAP_MAX_READERS. */
int gputap_registry_list(struct gputap_ioc_list *args, s32 *pids)
{
	const struct device *open_gpu = gputap_driver_gpu(args->drm_fd);
	struct gputap_stream *stream;
	int ret = -ENOENT;

	mutex_lock(&registry_lock);
	list_for_each_entry(stream, &streams, node) {
		if (stream->id <= args->id || !stream_running(stream))
			continue;

		stream_describe_unit(stream, args);
		if (gputap_stream_admits(stream, open_gpu))
			stream_describe_use(stream, args, pids);
		ret = 0;
		break;
	}
	mutex_unlock(&registry_lock);
	return ret;
}

/* For root: every ring that takes memory, whose it is, and which processes keep it. */
static int rings_show(struct seq_file *out, void *unused)
{
	struct gputap_member *member;
	struct gputap_stream *stream;

	seq_puts(out, "device unit instance running bytes uid pids\n");
	mutex_lock(&registry_lock);
	list_for_each_entry(stream, &streams, node) {
		const struct gputap_ring *ring = &stream->ring;

		seq_printf(out, "%s %s %u %d %llu %u", ring->params.device,
			   ring->params.desc.unit == GPUTAP_DESC_UNIT_OA ? "oa" : "stall",
			   ring->params.desc.instance, stream_running(stream),
			   READ_ONCE(ring->quota.bytes),
			   from_kuid_munged(seq_user_ns(out), ring->quota.cred->uid));
		list_for_each_entry(member, &stream->members, node)
			seq_printf(out, " %d", pid_vnr(member->pid));
		seq_putc(out, '\n');
	}
	mutex_unlock(&registry_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(rings);

/* A reference to the first stream after @id that is of @device, or of any if that is NULL. */
static struct gputap_stream *stream_get_next(const struct device *device, u64 id)
{
	struct gputap_stream *stream, *found = NULL;

	mutex_lock(&registry_lock);
	list_for_each_entry(stream, &streams, node) {
		if (stream->id > id && (!device || stream->device == device)) {
			kref_get(&stream->ref);
			found = stream;
			break;
		}
	}
	mutex_unlock(&registry_lock);
	return found;
}

static void streams_end(const struct device *device, u32 state, int error)
{
	struct gputap_stream *stream;
	u64 id = 0;

	while ((stream = stream_get_next(device, id))) {
		id = stream->id;
		gputap_stream_end(stream, state, error);
		stream_put(stream);
	}
}

/* End a GPU's streams before its driver's remove(), after which xe's would use freed memory. */
static int registry_bus_notify(struct notifier_block *block, unsigned long event, void *device)
{
	if (event == BUS_NOTIFY_UNBIND_DRIVER)
		streams_end(device, GPUTAP_STATE_UNBOUND, -ENODEV);
	return NOTIFY_DONE;
}

/*
 * A unit loses its configuration in system sleep, and no driver restores it. Ending the streams
 * first keeps their last samples, and tells the readers why no more will come.
 */
static int registry_pm_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	bool prepare = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		       event == PM_RESTORE_PREPARE;

	mutex_lock(&registry_lock);
	suspending = prepare;
	mutex_unlock(&registry_lock);

	if (prepare)
		streams_end(NULL, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	return NOTIFY_DONE;
}

static struct notifier_block bus_notifier = { .notifier_call = registry_bus_notify };
static struct notifier_block pm_notifier = { .notifier_call = registry_pm_notify };

int gputap_registry_init(void)
{
	int ret;

	ret = bus_register_notifier(&pci_bus_type, &bus_notifier);
	if (ret)
		return ret;

	ret = register_pm_notifier(&pm_notifier);
	if (ret) {
		bus_unregister_notifier(&pci_bus_type, &bus_notifier);
		return ret;
	}

	debugfs_folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("rings", 0400, debugfs_folder, NULL, &rings_fops);
	return 0;
}

void gputap_registry_exit(void)
{
	debugfs_remove(debugfs_folder);
	unregister_pm_notifier(&pm_notifier);
	bus_unregister_notifier(&pci_bus_type, &bus_notifier);
}
