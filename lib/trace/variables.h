/* SPDX-License-Identifier: MIT */
/* What the shim finds in a program's environment. */
#ifndef GPUTAP_TRACE_VARIABLES_H
#define GPUTAP_TRACE_VARIABLES_H

#include <gputap.h>
#include <stdbool.h>
#include <stdio.h>

#define SHIM_FILE "libgputap-shim.so"

/* The absolute path of the folder that holds each user's folder of logs, or LOGS_OFF. */
#define LOGS_VARIABLE "GPUTAP_LOGS"
#define LOGS_OFF "off"

/* If this is "1", the shim measures each launch and copy on the GPU. */
#define TIMING_VARIABLE "GPUTAP_TIMING"
/* If this is "1", it takes the CPU stack of each launch. */
#define STACKS_VARIABLE "GPUTAP_STACKS"

/* A random word for each recorder whose command this process descends from. */
#define TOKENS_VARIABLE "GPUTAP_RECORDINGS"

/* The units that the recorder holds in direct mode, each as format_held_unit() writes it. */
#define HELD_UNITS_VARIABLE "GPUTAP_HELD_UNITS"
#define HELD_UNIT_BYTES (sizeof(struct gputap_address) + sizeof("[ 4294967295]"))

/* @domain is that of the groups which run on the unit. */
static inline void format_held_unit(char text[HELD_UNIT_BYTES], const char *device,
				    unsigned int domain)
{
	snprintf(text, HELD_UNIT_BYTES, "[%s %u]", device, domain);
}

#endif /* GPUTAP_TRACE_VARIABLES_H */
