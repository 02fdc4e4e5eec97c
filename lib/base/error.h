/* SPDX-License-Identifier: MIT */
/*
 * The message behind gputap_last_error(), and the copying of structures that begin with their size.
 * libgputap exports the functions to libgputap-capture, in the version node GPUTAP_PRIVATE.
 */
#ifndef GPUTAP_BASE_ERROR_H
#define GPUTAP_BASE_ERROR_H

#include <errno.h>
#include <stddef.h>

#define GPUTAP_MESSAGE_BYTES 640

/* Set this thread's message. The arguments may include gputap_last_error(), to add context. */
void gputap_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the message and evaluates to @err. That may be -errno, so it is read before formatting. */
#define gputap_fail(err, ...)                  \
	({                                     \
		int fail_err_ = (err);         \
		gputap_set_error(__VA_ARGS__); \
		fail_err_;                     \
	})

#define gputap_fail_memory() gputap_fail(-ENOMEM, "out of memory")
#define gputap_fail_null() gputap_fail(-EINVAL, "%s: a required argument is null", __func__)

/*
 * Copies the caller's structure @given, which begins with its size, into ours of @own_size bytes.
 * Fields that the caller's lacks become zero, and all do if @given is NULL. Returns 0, -EINVAL for
 * an impossible size, or -E2BIG if it sets a field that ours lacks. Messages call it @what.
 */
int gputap_copy_sized(void *own, size_t own_size, const void *given, const char *what);

#endif /* GPUTAP_BASE_ERROR_H */
