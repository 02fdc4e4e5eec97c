/* SPDX-License-Identifier: MIT */
/*
 * A hash map from bytes to values, on uthash. All zeros is an empty map. It keeps a copy of each
 * key, so a structure that serves as one must have no padding. A value never moves.
 */
#ifndef GPUTAP_BASE_MAP_H
#define GPUTAP_BASE_MAP_H

#include <stddef.h>

struct map {
	struct map_entry *entries;
};

/* Returns the value of @key, or NULL if there is none. */
void *map_find(const struct map *map, const void *key, size_t key_bytes);
/*
 * Finds the key's value, or adds one of @value_bytes zeros; @value is the address of a pointer that
 * receives it. Returns 1 if it was added, 0 if it was there, or -ENOMEM with a message.
 */
int map_add(struct map *map, const void *key, size_t key_bytes, size_t value_bytes, void *value);
/* The map's copy of the key of @value. A zero byte follows it, so it can be used as text. */
const void *map_key(const void *value);
size_t map_count(const struct map *map);

/* The values in the order in which they were added; NULL past the last. */
void *map_first(const struct map *map);
void *map_next(const void *value);
#define map_for_each(value, map) for ((value) = map_first(map); (value); (value) = map_next(value))

void map_remove(struct map *map, void *value);
/* Leaves it empty. @release, unless NULL, first frees what each value owns. */
void map_free(struct map *map, void (*release)(void *value));

#endif /* GPUTAP_BASE_MAP_H */
