/* SPDX-License-Identifier: MIT */
/* Allocation for the command, which exits with a message when memory runs out. */
#ifndef GPUTAP_ALLOC_H
#define GPUTAP_ALLOC_H

#include <stdlib.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

_Noreturn void exit_out_of_memory(void);
/* Returns @allocated, the result of malloc() or the like, or exits if it is NULL. */
void *xalloc(void *allocated) __attribute__((returns_nonnull));
/* For vector_push(), map_add() and the like: returns @result, or exits if it is negative. */
int xalloc_check(int result);
/* strdup() and asprintf() that cannot fail. */
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

#endif /* GPUTAP_ALLOC_H */
