// SPDX-License-Identifier: MIT
/* The shim uses this file too, and links no library but libc. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/map.h"
#include "base/util.h"

/*
 * Keys come from untrusted files. The seed is an address, which differs from run to run, so that no
 * file can be crafted to make its keys collide.
 */
#define HASH_FUNCTION(key, bytes, hash) \
	((hash) = XXH3_64bits_withSeed(key, bytes, (uintptr_t)map_find))
/* By default, uthash exits the process when memory runs out. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* One allocation holds this header, then the value, then the key. */
struct map_entry {
	UT_hash_handle hh;
	_Alignas(max_align_t) char value[];
};

static struct map_entry *entry_of(const void *value)
{
	return container_of(value, struct map_entry, value);
}

static void *value_of(struct map_entry *entry)
{
	return entry ? entry->value : NULL;
}

void *map_find(const struct map *map, const void *key, size_t key_bytes)
{
	struct map_entry *entry;

	HASH_FIND(hh, map->entries, key, key_bytes, entry);
	return value_of(entry);
}

static void *add_entry(struct map *map, const void *key, size_t key_bytes, size_t value_bytes)
{
	const size_t key_offset = roundup(value_bytes, _Alignof(max_align_t));
	struct map_entry *entry = calloc(1, sizeof(*entry) + key_offset + key_bytes + 1);

	if (!entry)
		return NULL;
	memcpy(entry->value + key_offset, key, key_bytes);
	HASH_ADD_KEYPTR(hh, map->entries, entry->value + key_offset, key_bytes, entry);
	if (entry->hh.tbl)
		return entry->value;
	free(entry);
	return NULL;
}

int map_add(struct map *map, const void *key, size_t key_bytes, size_t value_bytes, void *value)
{
	void *found = map_find(map, key, key_bytes);
	void *result = found ?: add_entry(map, key, key_bytes, value_bytes);

	memcpy(value, &result, sizeof(result));
	if (!result)
		return gputap_fail_memory();
	return !found;
}

const void *map_key(const void *value)
{
	return entry_of(value)->hh.key;
}

size_t map_count(const struct map *map)
{
	return HASH_COUNT(map->entries);
}

void *map_first(const struct map *map)
{
	return value_of(map->entries);
}

void *map_next(const void *value)
{
	return value_of(entry_of(value)->hh.next);
}

void map_remove(struct map *map, void *value)
{
	struct map_entry *entry = entry_of(value);

	HASH_DEL(map->entries, entry);
	free(entry);
}

void map_free(struct map *map, void (*release)(void *value))
{
	void *value = map_first(map), *next;

	HASH_CLEAR(hh, map->entries);
	for (; value; value = next) {
		next = map_next(value);
		if (release)
			release(value);
		free(entry_of(value));
	}
}
