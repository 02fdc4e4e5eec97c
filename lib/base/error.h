/* SPDX-License-Identifier: MIT */
/* Failure messages and sized structures. libgputap-capture gets these through GPUTAP_PRIVATE. */
#ifndef GPUTAP_BASE_ERROR_H
#define GPUTAP_BASE_ERROR_H

#include <errno.h>
#include <stddef.h>

#define GPUTAP_MESSAGE_BYTES 640

/* Set this thread's message. The arguments may include gputap_last_error(), to add context. */
void gputap_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Set the message and give @err, which is read first since it may be -errno. */
#define gputap_fail(err, ...)                  \
	({                                     \
		int fail_err_ = (err);         \
		gputap_set_error(__VA_ARGS__); \
		fail_err_;                     \
	})

#define gputap_fail_memory() gputap_fail(-ENOMEM, "out of memory")
#define gputap_fail_null() gputap_fail(-EINVAL, "%s: a required argument is null", __func__)

/*
 * Copy a caller's structure, which begins with its size, into ours of @own_size bytes. What the
 * caller's lacks becomes zero, and NULL is all defaults. What ours lacks must be zero.
 */
int gputap_copy_sized(void *own, size_t own_size, const void *given, const char *what);

#endif /* GPUTAP_BASE_ERROR_H */
