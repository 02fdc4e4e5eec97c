// SPDX-License-Identifier: MIT
/* The vector, the map and the read buffer, beside plain arrays, while allocations fail at random. */
#include <gputap.h>
#include <sys/mman.h>

#include "base/map.h"
#include "base/read-buffer.h"
#include "base/util.h"
#include "base/vector.h"
#include "common/harness.h"

#define SEED 12
#define ITEMS 5000

static bool out_of_memory;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__wrap_realloc(void *old, size_t bytes);

static unsigned int allocations_to_allow;

/* While out_of_memory is set, allocations_to_allow more succeed, and the rest fail. */
static bool allocation_fails(void)
{
	if (!out_of_memory || !allocations_to_allow)
		return out_of_memory;
	allocations_to_allow--;
	return false;
}

void *__wrap_malloc(size_t bytes)
{
	return allocation_fails() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
	return allocation_fails() ? NULL : __real_calloc(count, bytes);
}

void *__wrap_realloc(void *old, size_t bytes)
{
	return allocation_fails() ? NULL : __real_realloc(old, bytes);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static size_t random_below(size_t limit)
{
	static unsigned short state[3] = { SEED };

	return nrand48(state) % limit;
}

static int compare_numbers(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

TEST(a_vector_equals_an_array_and_survives_failed_growth)
{
	static uint64_t expected[ITEMS + 8];
	size_t count = 0, failures = 0, i;
	struct vector vector = {};
	uint64_t *item;

	while (count < ITEMS) {
		const size_t more = random_below(8);
		int err;

		for (i = 0; i < more; i++)
			expected[count + i] = random_below(1000);
		out_of_memory = true;
		err = vector_append(&vector, expected + count, more, sizeof(*expected));
		out_of_memory = false;
		if (err) {
			failures++;
			ASSERT_EQ(-ENOMEM, err);
			ASSERT_EQ(count, vector_count(&vector));
			ASSERT_EQ(0, vector_append(&vector, expected + count, more,
						   sizeof(*expected)));
		}
		count += more;
		if (count > 4 && !random_below(4)) {
			count -= random_below(4);
			vector_truncate(&vector, count);
		}
	}
	/* It doubles, so it allocates a few times only. */
	EXPECT_GT(failures, 0);
	EXPECT_LT(failures, 14);

	i = 0;
	vector_for_each(item, &vector)
		ASSERT_EQ(expected[i++], *item);
	EXPECT_EQ(count, i);
	EXPECT_EQ(NULL, vector_at(&vector, count));

	vector_sort(&vector, compare_numbers);
	for (uint64_t limit = 0; limit <= 1000; limit++) {
		size_t below = 0;

		for (i = 0; i < count; i++)
			below += expected[i] < limit;
		ASSERT_EQ(below, vector_count_below(&vector, limit));
	}
	vector_free(&vector);
	EXPECT_EQ(0, vector_count(&vector));
}

TEST(a_vector_refuses_sizes_that_would_wrap_around)
{
	struct vector vector = {};
	const char byte = 'x';

	vector_sort(&vector, compare_numbers);
	EXPECT_EQ(0, vector_count_below(&vector, 1));
	EXPECT_EQ(-ENOMEM, vector_reserve(&vector, 16, SIZE_MAX / 8));
	EXPECT_EQ(-ENOMEM, vector_reserve(&vector, 1, SIZE_MAX / 8 + 2));
	ASSERT_EQ(0, vector_push(&vector, &byte));
	EXPECT_EQ(-ENOMEM, vector_append(&vector, &byte, SIZE_MAX, 1));
	EXPECT_EQ(-ENOMEM, vector_resize(&vector, (size_t)VECTOR_MAX_ITEMS + 1, 1));
	EXPECT_MESSAGE("out of memory");
	EXPECT_EQ(1, vector_count(&vector));
	vector_free(&vector);
}

static size_t released;

static void count_release(void *value)
{
	released += !!value;
}

/* Fails each allocation of the call in turn: the entry's, the table's, and that of its growth. */
static int add_despite_failures(struct map *map, const char *key, uint64_t **value,
				size_t *failures)
{
	const size_t count = map_count(map);
	unsigned int allowed = 0;

	for (;;) {
		int result;

		allocations_to_allow = allowed++;
		out_of_memory = true;
		result = map_add(map, key, strlen(key), sizeof(**value), value);
		out_of_memory = false;
		if (result != -ENOMEM || *value || map_count(map) != count ||
		    map_find(map, key, strlen(key)))
			return result;
		++*failures;
	}
}

TEST(a_map_equals_an_array_and_survives_failed_allocations)
{
	static uint64_t *expected[ITEMS];
	size_t count = 0, added = 0, failures = 0, seen = 0;
	uint64_t *value, last = 0;
	struct map map = {};
	char key[24];

	for (uint64_t step = 1; step <= 10UL * ITEMS; step++) {
		const size_t index = random_below(ITEMS);

		snprintf(key, sizeof(key), "%zu", index);
		ASSERT_EQ(expected[index], map_find(&map, key, strlen(key)));
		if (expected[index] && !random_below(3)) {
			map_remove(&map, expected[index]);
			expected[index] = NULL;
			count--;
			continue;
		}
		ASSERT_EQ(!expected[index], add_despite_failures(&map, key, &value, &failures));
		if (!expected[index]) {
			ASSERT_EQ(0, *value);
			*value = step;
			expected[index] = value;
			count++;
			added++;
		}
		ASSERT_EQ(expected[index], value);
		ASSERT_STREQ(key, map_key(value));
		ASSERT_EQ(count, map_count(&map));
	}
	/* One failure for each entry, two for the first table, and more as the table grew. */
	EXPECT_GT(failures, added + 2);

	map_for_each(value, &map) {
		ASSERT_GT(*value, last);
		last = *value;
		seen++;
	}
	EXPECT_EQ(count, seen);
	map_free(&map, count_release);
	EXPECT_EQ(count, released);
	EXPECT_EQ(NULL, map_first(&map));
}

TEST(a_read_buffer_gives_the_bytes_of_its_file_in_little_memory)
{
	static unsigned char file[2 << 20];
	const int fd = memfd_create("input", MFD_CLOEXEC);
	struct read_buffer buffer;
	size_t at, failures = 0;

	for (at = 0; at < sizeof(file); at++)
		file[at] = random_below(256);
	ASSERT_EQ((ssize_t)sizeof(file), pwrite(fd, file, sizeof(file), 0));

	read_buffer_init(&buffer, fd);
	for (at = 0; at < sizeof(file);) {
		const size_t wanted = 1 + random_below(100000);
		const size_t left = MIN(wanted, sizeof(file) - at);

		out_of_memory = true;
		failures += read_buffer_fill(&buffer, wanted) == -ENOMEM;
		out_of_memory = false;
		ASSERT_EQ(0, read_buffer_fill(&buffer, wanted));
		ASSERT_GE(read_buffer_available(&buffer), left);
		ASSERT_EQ(at, buffer.offset);
		ASSERT_EQ(0, memcmp(file + at, read_buffer_peek(&buffer), left));
		ASSERT_LT(vector_count(&buffer.bytes), sizeof(file) / 4);
		read_buffer_consume(&buffer, left);
		at += left;
	}
	EXPECT_GT(failures, 0);
	EXPECT_EQ(0, read_buffer_fill(&buffer, SIZE_MAX));
	EXPECT_EQ(0, read_buffer_available(&buffer));
	read_buffer_free(&buffer);
	close(fd);
}

TEST_HARNESS_MAIN
