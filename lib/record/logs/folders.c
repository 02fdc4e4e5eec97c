// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "record/logs/folders.h"
#include "trace/clean.h"
#include "trace/variables.h"

#define PARENT_CHANGES (IN_CREATE | IN_MOVED_TO)
#define FOLDER_CHANGES (IN_MOVED_TO | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_DELETE)
/* So that a flood of changes does not keep the rings from being read. */
#define MAX_READS 256

static struct poller *poller_of(const struct log_folders *folders)
{
	return folders->context->timing.sources->context->poller;
}

/* Returns the watch, or -1. */
static int add_watch(const struct log_folders *folders, int fd, uint32_t mask)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return folders->inotify_fd < 0 ? -1 : inotify_add_watch(folders->inotify_fd, path, mask);
}

static int warn_of_no_watch(struct log_folders *folders)
{
	return log_warn(
		folders->context,
		"cannot watch the programs' logs, so phases are not exact and new code is named only at the end; raise 'ulimit -n' and the limits in /proc/sys/fs/inotify");
}

/* Only a capture has slices to end, so no program waits for another consumer. */
void log_folders_want(struct log_folders *folders, struct log_folder *folder)
{
	const uint64_t now_ns = gputap_clock_ns();

	folder->is_wanted = true;
	folder->needs_scan = true;
	if (folders->context->delivery->writer && folder->watch >= 0 &&
	    log_hold_programs(folder->fd, now_ns))
		folder->held_ns = gputap_clock_ns();
}

/* A child of the caller may have a copy of the file, which would keep the lock. */
static void close_folder(void *value)
{
	const struct log_folder *folder = value;

	log_release_programs(folder->fd, UINT64_MAX);
	close(folder->fd);
}

/* A set-id recorder shows its caller only what the caller may read. */
static bool may_read(uid_t owner)
{
	return !getauxval(AT_SECURE) || !getuid() || owner == getuid();
}

/* Takes @fd over. It replaces a folder of that user that has been removed. */
static int add_folder(struct log_folders *folders, int fd, uid_t owner)
{
	struct log_folder *folder;
	const int added = map_add(&folders->folders, &owner, sizeof(owner), sizeof(*folder),
				  &folder);
	struct log_folder old;

	if (added < 0) {
		close(fd);
		return added;
	}
	old = *folder;
	*folder = (struct log_folder){ .fd = fd,
				       .owner = owner,
				       .watch = add_watch(folders, fd, FOLDER_CHANGES),
				       .needs_scan = true };
	if (old.is_wanted || folders->wants_all || owner == folders->wanted_user)
		log_folders_want(folders, folder);
	if (!added && old.watch != folder->watch)
		inotify_rm_watch(folders->inotify_fd, old.watch);
	if (!added)
		close_folder(&old);
	return folder->watch < 0 ? warn_of_no_watch(folders) : 0;
}

static int try_folder(struct log_folders *folders, const char *name)
{
	uid_t owner;
	int fd;

	if (strncmp(name, LOG_FOLDER_PREFIX, strlen(LOG_FOLDER_PREFIX)) != 0)
		return 0;
	fd = log_open_folder(folders->parent_fd, name, &owner);
	if (fd >= 0 && may_read(owner))
		return add_folder(folders, fd, owner);
	if (fd >= 0)
		close(fd);
	return 0;
}

static int scan_parent(struct log_folders *folders)
{
	struct dirent **files;
	const int count = log_list_folder(folders->parent_fd, &files);
	int i, err = 0;

	for (i = 0; !err && i < count; i++)
		err = try_folder(folders, files[i]->d_name);
	log_free_list(files, count);
	return err;
}

/* It must be there before the user's next program, so that even its first entry is waited on. */
static int make_own_folder(struct log_folders *folders)
{
	int fd;

	if (getuid() != geteuid())
		return 0;
	fd = log_open_own_folder();
	if (fd >= 0 && !faccessat(fd, ".", W_OK, AT_EACCESS)) {
		close(fd);
		return 0;
	}
	if (fd >= 0)
		close(fd);
	/* Without a command, there may be no program that needs it. */
	if (fd != -EPERM && !folders->context->delivery->options->given.shim_path)
		return 0;
	return log_warn(
		folders->context,
		"programs cannot write their logs to %s/%s, so their code gets no names: %s; set " LOGS_VARIABLE
		" to another folder",
		log_parent_path(), log_name_of_folder(geteuid()).text,
		fd == -EPERM ? "it is another user's, or others have access to it" :
		fd >= 0	     ? "it is read-only" :
			       strerror(-fd));
}

int log_folders_open(struct log_folders *folders, struct log_context *context)
{
	int err;

	folders->context = context;
	folders->inotify_fd = -1;
	folders->parent_fd = open(log_parent_path(), O_PATH | O_DIRECTORY | O_CLOEXEC);
	err = make_own_folder(folders);
	if (err || folders->parent_fd < 0)
		return err;
	folders->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	folders->parent_watch = add_watch(folders, folders->parent_fd, PARENT_CHANGES);
	if (folders->inotify_fd >= 0)
		err = poller_add(poller_of(folders), &folders->watch, folders->inotify_fd, EPOLLIN);
	return err ? err : scan_parent(folders);
}

void log_folders_close(struct log_folders *folders)
{
	if (!folders->context)
		return;
	map_free(&folders->folders, close_folder);
	poller_remove(poller_of(folders), &folders->watch);
	if (folders->inotify_fd >= 0)
		close(folders->inotify_fd);
	if (folders->parent_fd >= 0)
		close(folders->parent_fd);
	folders->context = NULL;
}

static int take_event(struct log_folders *folders, const struct inotify_event *event,
		      log_change_fn change, void *context)
{
	struct log_folder *folder;
	struct log_id id;

	if (event->mask & IN_Q_OVERFLOW)
		return scan_parent(folders);
	if (!event->len)
		return 0;
	if (event->wd == folders->parent_watch)
		return try_folder(folders, event->name);
	/* The scan that is to come finds the parts in their order. */
	map_for_each(folder, &folders->folders)
		if (folder->watch == event->wd && !folder->needs_scan &&
		    log_parse_name(event->name, &id))
			return change(context, folder, id, event->mask);
	return 0;
}

/* Returns 1 if there were any. */
static int take_events(struct log_folders *folders, log_change_fn change, void *context)
{
	char events[8192] __attribute__((aligned(__alignof__(struct inotify_event))));
	const struct inotify_event *event;
	int reads, err = 0;
	ssize_t bytes, at;

	for (reads = 0; !err && reads < MAX_READS; reads++) {
		bytes = folders->inotify_fd < 0 ? 0 :
						  read(folders->inotify_fd, events, sizeof(events));
		if (bytes <= 0)
			break;
		for (at = 0; !err && at < bytes; at += (ssize_t)sizeof(*event) + event->len) {
			event = (const struct inotify_event *)&events[at];
			err = take_event(folders, event, change, context);
		}
	}
	return err ?: reads > 0;
}

static int scan_folder(struct log_folder *folder, log_change_fn change, void *context)
{
	struct dirent **files;
	const int count = log_list_folder(folder->fd, &files);
	struct log_id id;
	int i, err = 0;

	folder->needs_scan = false;
	for (i = 0; !err && i < count; i++)
		if (log_parse_name(files[i]->d_name, &id))
			err = change(context, folder, id, IN_MOVED_TO);
	log_free_list(files, count);
	return err;
}

int log_folders_poll(struct log_folders *folders, log_change_fn change, void *context)
{
	const bool is_last = folders->context->timing.sources->context->stopping;
	const int changed = take_events(folders, change, context);
	struct log_folder *folder;
	int err = MIN(changed, 0);

	map_for_each(folder, &folders->folders) {
		folder->needs_scan |= is_last && folder->watch < 0;
		/* A scan can show that the folder is wanted, and it is then scanned again. */
		while (!err && folder->needs_scan)
			err = scan_folder(folder, change, context);
	}
	return err ?: changed;
}

void log_folders_clean(const struct log_folders *folders)
{
	const struct log_folder *folder;

	map_for_each(folder, &folders->folders)
		log_clean_folder(folder->fd, folder->owner);
}
