// SPDX-License-Identifier: GPL-2.0
/* The file operations of /dev/gputap. Arguments are checked here, before anything changes. */
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "client.h"
#include "compat.h"
#include "driver.h"
#include "reader.h"
#include "registry.h"

/* A file passes through these in order, but can go back from STARTED to STOPPED, and skip some. */
enum reader_state {
	READER_NEW,
	READER_ATTACHED,
	READER_STOPPED,
	READER_STARTED,
	READER_CLIENT,
	READER_LEFT,
};

/**
 * struct gputap_reader - one open file
 * @lock: serialises the ioctls, and guards @state and @stream
 * @state: decides which ioctls are allowed
 * @stream: set from OPEN, ATTACH or JOIN until the file is released
 * @ring: the stream's ring, set by PUBLISH or JOIN; mmap() and poll() read it without @lock
 * @client: set by DRIVER_PROTOCOL, and then serves the file's calls; read without @lock
 * @member: this reader's entry in the stream's list of members
 * @waiter: this reader's entry in the ring's list of waiters
 */
struct gputap_reader {
	struct mutex lock; /* see above */
	enum reader_state state;
	struct gputap_stream *stream;
	struct gputap_ring *ring;
	struct gputap_client *client;
	struct gputap_member member;
	struct gputap_waiter waiter;
};

#define is_zeroed(field) (!memchr_inv(&(field), 0, sizeof(field)))

static struct gputap_ring *reader_ring(struct gputap_reader *reader)
{
	/* Pairs with the release in reader_enter_ring(). */
	return smp_load_acquire(&reader->ring);
}

static struct gputap_client *reader_client(struct gputap_reader *reader)
{
	/* Pairs with the release in reader_driver_protocol(). */
	return smp_load_acquire(&reader->client);
}

/* Give the reader access to its stream's ring, after PUBLISH or JOIN. */
static void reader_enter_ring(struct gputap_reader *reader)
{
	gputap_waiter_add(&reader->stream->ring, &reader->waiter);
	reader->state = READER_STOPPED;
	/* The waiter is listed before poll() can look. Pairs with the acquire in reader_ring(). */
	smp_store_release(&reader->ring, &reader->stream->ring);
}

static int reader_info(void __user *user)
{
	struct gputap_ioc_info info = {
		.version = GPUTAP_ABI_VERSION,
		.features = gputap_driver_features() | GPUTAP_FEATURE_OPEN |
			    GPUTAP_FEATURE_DRIVER_PROTOCOL,
	};

	gputap_quota_describe(&info);
	return copy_to_user(user, &info, sizeof(info)) ? -EFAULT : 0;
}

static int reader_list(void __user *user)
{
	struct gputap_ioc_list args;
	u32 pid_capacity;
	s32 *pids;
	int ret;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.pad)
		return -EINVAL;

	pids = kcalloc(GPUTAP_MAX_READERS, sizeof(*pids), GFP_KERNEL);
	if (!pids)
		return -ENOMEM;

	pid_capacity = args.pid_count;
	ret = gputap_registry_list(&args, pids);
	pid_capacity = min3(pid_capacity, args.pid_count, (u32)GPUTAP_MAX_READERS);
	if (!ret && (copy_to_user(u64_to_user_ptr(args.pids), pids, pid_capacity * sizeof(*pids)) ||
		     copy_to_user(user, &args, sizeof(args))))
		ret = -EFAULT;
	kfree(pids);
	return ret;
}

static bool attach_is_clean(const struct gputap_ioc_attach *args)
{
	return !args->flags && is_zeroed(args->reserved) && !args->desc.pad &&
	       is_zeroed(args->desc.reserved);
}

/* Finish ATTACH or OPEN, which gave @stream or an error. */
static int reader_set_attached(struct gputap_reader *reader, struct gputap_stream *stream)
{
	if (IS_ERR(stream))
		return PTR_ERR(stream);
	reader->stream = stream;
	reader->state = READER_ATTACHED;
	return 0;
}

static int reader_attach(struct gputap_reader *reader, void __user *user)
{
	struct gputap_ioc_attach args;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (!attach_is_clean(&args))
		return -EINVAL;
	return reader_set_attached(reader, gputap_registry_attach(&args, &reader->member));
}

static int reader_open_stream(struct gputap_reader *reader, void __user *user)
{
	struct gputap_ioc_open __user *user_args = user;
	struct gputap_stream *stream;
	struct gputap_ioc_open args;

	if (copy_from_user(&args, user, sizeof(args)) || put_user(0, &user_args->driver_error))
		return -EFAULT;
	if (!is_zeroed(args.reserved) || args.attach.stream_fd != -1 ||
	    !attach_is_clean(&args.attach))
		return -EINVAL;

	args.driver_error = 0;
	stream = gputap_registry_open(&args, &reader->member);
	if (args.driver_error && put_user(args.driver_error, &user_args->driver_error))
		return -EFAULT;
	return reader_set_attached(reader, stream);
}

static int reader_publish(struct gputap_reader *reader, void __user *user)
{
	int ret = user ? -EINVAL : gputap_registry_publish(reader->stream);

	if (!ret)
		reader_enter_ring(reader);
	return ret;
}

static int reader_join(struct gputap_reader *reader, void __user *user)
{
	struct gputap_stream *stream;
	struct gputap_ioc_join args;
	size_t len;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	len = strnlen(args.device, sizeof(args.device) - 1);
	if (args.flags || !is_zeroed(args.reserved) ||
	    memchr_inv(args.device + len, 0, sizeof(args.device) - len))
		return -EINVAL;

	stream = gputap_registry_join(&args, &reader->member);
	if (IS_ERR(stream))
		return PTR_ERR(stream);
	reader->stream = stream;
	reader_enter_ring(reader);
	return 0;
}

static int reader_params(struct gputap_reader *reader, void __user *user)
{
	const struct gputap_ring_params *params = &reader->ring->params;

	return copy_to_user(user, params, sizeof(*params)) ? -EFAULT : 0;
}

static int reader_notify(struct gputap_reader *reader, void __user *user)
{
	struct eventfd_ctx *eventfd = NULL;
	struct gputap_ioc_notify args;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.flags || !is_zeroed(args.reserved) ||
	    args.watermark > gputap_ring_capacity(reader->ring))
		return -EINVAL;

	if (args.eventfd != -1) {
		eventfd = eventfd_ctx_fdget(args.eventfd);
		if (IS_ERR(eventfd))
			return PTR_ERR(eventfd);
	}
	gputap_waiter_configure(reader->ring, &reader->waiter, args.watermark ?: 1, eventfd);
	return 0;
}

/*
 * Fetch and check the argument of START, FLUSH or STOP. It is written back unchanged, so that
 * read-only memory fails the call before the call has had any effect.
 */
static int cut_from_user(struct gputap_ioc_cut *args, void __user *user, u32 known_flags)
{
	if (copy_from_user(args, user, sizeof(*args)))
		return -EFAULT;
	if (args->flags & ~known_flags || args->pad || args->reserved)
		return -EINVAL;
	return copy_to_user(user, args, sizeof(*args)) ? -EFAULT : 0;
}

static int reader_start(struct gputap_reader *reader, void __user *user)
{
	u64 cursor = READ_ONCE(reader->waiter.page->cursor);
	struct gputap_ioc_cut args;
	int ret;

	ret = cut_from_user(&args, user, GPUTAP_START_HISTORY);
	if (ret)
		return ret;

	ret = gputap_drainer_start(&reader->stream->drainer, &reader->waiter,
				   args.flags & GPUTAP_START_HISTORY, &args.at);
	if (ret) {
		WRITE_ONCE(reader->waiter.page->cursor, cursor);
		return ret;
	}
	reader->state = READER_STARTED;
	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}

static int reader_flush(struct gputap_reader *reader, void __user *user)
{
	struct gputap_ioc_cut args;
	int ret;

	ret = cut_from_user(&args, user, 0);
	if (ret)
		return ret;
	ret = gputap_drainer_flush(&reader->stream->drainer);
	if (ret)
		return ret;

	args.at = gputap_ring_head(reader->ring);
	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}

static int reader_stop_now(struct gputap_reader *reader)
{
	reader->state = READER_STOPPED;
	gputap_waiter_stop(reader->ring, &reader->waiter);
	return gputap_drainer_stop(&reader->stream->drainer);
}

/* Flush first, because the driver gives no records once the unit is disabled. */
static int reader_stop(struct gputap_reader *reader, void __user *user)
{
	int ret = reader_flush(reader, user);

	if (ret)
		return ret;
	return reader_stop_now(reader);
}

/* The reader leaves even if the driver fails to disable the unit; that error is returned. */
static int reader_leave(struct gputap_reader *reader, void __user *user)
{
	int ret = 0;

	if (user)
		return -EINVAL;

	if (reader->state == READER_STARTED)
		ret = reader_stop_now(reader);
	if (reader->ring)
		gputap_waiter_remove(reader->ring, &reader->waiter);
	gputap_registry_leave(reader->stream, &reader->member);
	reader->state = READER_LEFT;
	return ret;
}

static int reader_driver_protocol(struct gputap_reader *reader, void __user *user)
{
	struct gputap_ioc_driver_protocol args;
	struct gputap_client *client;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (!is_zeroed(args.reserved))
		return -EINVAL;

	client = gputap_client_create(&args, &reader->stream->drainer, &reader->waiter);
	if (IS_ERR(client))
		return PTR_ERR(client);
	reader->state = READER_CLIENT;
	/* The client is complete before any call finds it. Pairs with reader_client(). */
	smp_store_release(&reader->client, client);
	return 0;
}

#define READER_MEMBER (BIT(READER_STOPPED) | BIT(READER_STARTED))

/* The ioctls that concern this file's stream, and the states that each is allowed in. */
static const struct reader_ioctl {
	unsigned int command;
	unsigned int states;
	int (*call)(struct gputap_reader *reader, void __user *user);
} reader_ioctls[] = {
	{ GPUTAP_IOC_OPEN, BIT(READER_NEW), reader_open_stream },
	{ GPUTAP_IOC_ATTACH, BIT(READER_NEW), reader_attach },
	{ GPUTAP_IOC_PUBLISH, BIT(READER_ATTACHED), reader_publish },
	{ GPUTAP_IOC_JOIN, BIT(READER_NEW), reader_join },
	{ GPUTAP_IOC_PARAMS, READER_MEMBER, reader_params },
	{ GPUTAP_IOC_NOTIFY, READER_MEMBER, reader_notify },
	{ GPUTAP_IOC_START, BIT(READER_STOPPED), reader_start },
	{ GPUTAP_IOC_FLUSH, BIT(READER_STARTED), reader_flush },
	{ GPUTAP_IOC_STOP, BIT(READER_STARTED), reader_stop },
	{ GPUTAP_IOC_DRIVER_PROTOCOL, BIT(READER_STOPPED), reader_driver_protocol },
	{ GPUTAP_IOC_LEAVE, BIT(READER_ATTACHED) | READER_MEMBER, reader_leave },
};

static int reader_call(struct gputap_reader *reader, const struct reader_ioctl *ioctl,
		       void __user *user)
{
	int ret;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	ret = ioctl->states & BIT(reader->state) ? ioctl->call(reader, user) : -EBADFD;
	mutex_unlock(&reader->lock);
	return ret;
}

static long reader_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct gputap_client *client = reader_client(file->private_data);
	void __user *user = (void __user *)arg;
	size_t i;

	if (client)
		return gputap_client_ioctl(client, command, user);
	if (command == GPUTAP_IOC_INFO)
		return reader_info(user);
	if (command == GPUTAP_IOC_LIST)
		return reader_list(user);

	for (i = 0; i < ARRAY_SIZE(reader_ioctls); i++)
		if (command == reader_ioctls[i].command)
			return reader_call(file->private_data, &reader_ioctls[i], user);
	return -ENOTTY;
}

#define RING_PGOFF (GPUTAP_MMAP_RING >> PAGE_SHIFT)

/* The page at an offset of the file, or NULL. */
static struct page *reader_page(struct gputap_reader *reader, pgoff_t pgoff)
{
	struct gputap_ring *ring = reader_ring(reader);

	if (pgoff == GPUTAP_MMAP_READER)
		return virt_to_page(reader->waiter.page);
	if (pgoff >= RING_PGOFF && pgoff - RING_PGOFF < ring->params.map_bytes >> PAGE_SHIFT)
		return ring->pages[pgoff - RING_PGOFF];
	return NULL;
}

/*
 * Map the pages after a faulting one, as far as its page table reaches. A fault for each page would
 * cost more than to sum its records, and a fast GPU would lap a reader that has just begun.
 */
static void reader_map_ahead(struct gputap_ring *ring, struct vm_fault *vmf)
{
	unsigned long next = vmf->address + PAGE_SIZE;
	unsigned long count = (pmd_addr_end(vmf->address, vmf->vma->vm_end) - next) >> PAGE_SHIFT;

	/* This stops at a page that is mapped already. Any that it leaves out can fault later. */
	if (count)
		vm_insert_pages(vmf->vma, next, &ring->pages[vmf->pgoff + 1 - RING_PGOFF], &count);
}

/* Pages are mapped on demand, so a reader needs page tables only for what it reads. */
static vm_fault_t reader_fault(struct vm_fault *vmf)
{
	struct gputap_reader *reader = vmf->vma->vm_file->private_data;

	vmf->page = reader_page(reader, vmf->pgoff);
	if (!vmf->page)
		return VM_FAULT_SIGBUS;
	if (vmf->pgoff >= RING_PGOFF)
		reader_map_ahead(reader_ring(reader), vmf);
	get_page(vmf->page);
	return 0;
}

static void reader_vm_open(struct vm_area_struct *vma)
{
	struct gputap_reader *reader = vma->vm_file->private_data;

	atomic_inc(&reader->member.mappings);
}

static void reader_vm_close(struct vm_area_struct *vma)
{
	struct gputap_reader *reader = vma->vm_file->private_data;

	atomic_dec(&reader->member.mappings);
}

static const struct vm_operations_struct reader_vm_ops = {
	.open = reader_vm_open,
	.close = reader_vm_close,
	.fault = reader_fault,
};

static int reader_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gputap_reader *reader = file->private_data;
	struct gputap_ring *ring = reader_ring(reader);
	vm_flags_t forbidden = VM_MAYEXEC;
	unsigned long max_pages = 1;

	if (!ring || reader_client(reader) || gputap_waiter_removed(ring, &reader->waiter))
		return -EBADFD;

	if (vma->vm_pgoff == RING_PGOFF) {
		max_pages = ring->params.map_bytes >> PAGE_SHIFT;
		forbidden |= VM_MAYWRITE;
	} else if (vma->vm_pgoff != GPUTAP_MMAP_READER) {
		return -EINVAL;
	}
	if (!(vma->vm_flags & VM_MAYSHARE) || vma_pages(vma) > max_pages)
		return -EINVAL;
	if (vma->vm_flags & VM_EXEC || (vma->vm_flags & VM_WRITE && forbidden & VM_MAYWRITE))
		return -EPERM;

	/* reader_map_ahead() needs this flag, which cannot be set during a fault. */
	if (vma->vm_pgoff == RING_PGOFF)
		vm_flags_mod(vma, VM_MIXEDMAP, 0);
	/* A child's copy of the mapping would hold the file open, and with it the unit. */
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP, forbidden);
	vma->vm_ops = &reader_vm_ops;
	reader_vm_open(vma);
	return 0;
}

static ssize_t reader_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	struct gputap_client *client = reader_client(file->private_data);

	return client ? gputap_client_read(client, to, room, file->f_flags & O_NONBLOCK) : -EINVAL;
}

static __poll_t reader_poll(struct file *file, poll_table *table)
{
	struct gputap_reader *reader = file->private_data;
	struct gputap_client *client;
	struct gputap_ring *ring;

	poll_wait(file, &reader->waiter.queue, table);
	client = reader_client(reader);
	if (client)
		return gputap_client_ready(client) ? EPOLLIN : 0;
	ring = reader_ring(reader);
	return ring ? gputap_waiter_poll(ring, &reader->waiter) : EPOLLERR;
}

static int reader_open(struct inode *inode, struct file *file)
{
	struct gputap_reader *reader = kzalloc_obj(*reader, GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;
	reader->waiter.page = (void *)get_zeroed_page(GFP_MAPPABLE(GFP_KERNEL_ACCOUNT));
	if (!reader->waiter.page) {
		kfree(reader);
		return -ENOMEM;
	}

	mutex_init(&reader->lock);
	init_waitqueue_head(&reader->waiter.queue);
	file->private_data = reader;
	return nonseekable_open(inode, file);
}

static int reader_release(struct inode *inode, struct file *file)
{
	struct gputap_reader *reader = file->private_data;

	if (reader->client)
		gputap_client_destroy(reader->client);
	if (reader->stream) {
		if (reader->state != READER_LEFT)
			reader_leave(reader, NULL);
		gputap_registry_release(reader->stream, &reader->member);
	}
	free_page((unsigned long)reader->waiter.page);
	mutex_destroy(&reader->lock);
	kfree(reader);
	return 0;
}

const struct file_operations gputap_reader_fops = {
	.owner = THIS_MODULE,
	.open = reader_open,
	.release = reader_release,
	.read = reader_read,
	.unlocked_ioctl = reader_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = reader_mmap,
	.poll = reader_poll,
};
