/* SPDX-License-Identifier: MIT */
/*
 * libgputap: devices, their metrics, and streams of samples. Include this, not its parts.
 *
 * Errors. A function that can fail returns a negative errno, and leaves a message that names the
 * cause and any remedy for gputap_last_error(). The library never prints and never exits.
 *
 * Results. Unless its comment says otherwise, a function that returns int returns 0 on success. One
 * that creates or finds an object stores it through its last argument. The functions that close or
 * destroy an object accept NULL.
 *
 * Lists. A function that takes (count, items) stores the total when *count is 0. Otherwise it
 * fills in the first min(*count, total) items and stores that number.
 *
 * Structures. One that begins with `size` can grow at its end. When you pass one in, zero it and
 * set `size` to its sizeof; a zero field asks for the default. One that the library hands out is
 * read-only, and lives as long as the object that it describes.
 *
 * Times. CLOCK_MONOTONIC always means the machine's own, as gputap_clock_ns() reads it.
 *
 * Threads. Devices, sources, groups and metrics are safe from any thread. A streamer or a set of
 * sums belongs to one thread at a time. No object survives fork() into the child.
 */
#ifndef GPUTAP_H
#define GPUTAP_H

#include <gputap/counters.h>
#include <gputap/groups.h>
#include <gputap/queries.h>
#include <gputap/records.h>
#include <gputap/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The message of this thread's latest failure; valid until the thread's next call. */
const char *gputap_last_error(void);

/* The library's release, such as "0.1.0". */
const char *gputap_version(void);

/* CLOCK_MONOTONIC in nanoseconds, without the offset of a time namespace that the caller is in. */
uint64_t gputap_clock_ns(void);

/*
 * Begins the phase called @phase, or ends the current one if @phase is NULL. `gputap report
 * --phase` selects the samples of a phase. The call waits until the recorder has the samples so
 * far, so wait for your GPU work before it. It does nothing unless the program has gputap's shim,
 * as under `gputap record`.
 */
void gputap_mark(const char *phase);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_H */
