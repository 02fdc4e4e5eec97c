/* SPDX-License-Identifier: MIT */
/* Times, sizes, counts and sampling periods, read from options and formatted for people. */
#ifndef GPUTAP_QUANTITY_H
#define GPUTAP_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* At most one of the two is not 0. */
struct period {
	uint64_t ns;
	uint64_t cycles;
};

static inline bool period_is_set(const struct period *period)
{
	return period->ns || period->cycles;
}

/* Each returns 0, or EXIT_USAGE after a message that names @option. */
int parse_time(const char *option, const char *text, bool zero_ok, uint64_t *ns);
int parse_size(const char *option, const char *text, uint64_t *bytes);
int parse_period(const char *option, const char *text, struct period *period);
/* As 5, 2.5% or 10 %. */
int parse_percent(const char *option, const char *text, double *percent);
/* The value of --tile. */
int parse_tile(const char *text, uint32_t *tile);
int parse_pid(const char *option, const char *text, pid_t *pid);
/* Refuses "", which an unset shell variable gives and which must not pass for the default. */
int parse_folder(const char *option, const char *text, const char **folder);

struct quantity {
	char text[32];
};

/* Such as "1.5 s", "64 MiB" and "1,757". Use them in an argument, as format_time(ns).text. */
struct quantity format_time(uint64_t ns);
struct quantity format_size(uint64_t bytes);
struct quantity format_count(uint64_t count);

#endif /* GPUTAP_QUANTITY_H */
