// SPDX-License-Identifier: MIT
/* Kernels, lines and inlined calls of real zebins, whole and damaged. */
#include <gputap-capture.h>

#include "common/harness.h"
#include "file.h"

enum {
	BINARY,
	ADDRESS,
	IP,
	KERNEL,
	OFFSET,
	OPCODE,
	SOURCE,
	LINE,
	CALLER,
	COLUMNS
};

static const struct gputap_kernel *find_kernel(const struct gputap_binary *binary, const char *name)
{
	const struct gputap_kernel *kernel;
	size_t i = 0;

	while ((kernel = gputap_binary_kernel(binary, i++)) && strcmp(kernel->name, name) != 0)
		;
	return kernel;
}

static void expect_row(struct __test_metadata *_metadata, const struct gputap_binary *binary,
		       char **cells)
{
	const struct gputap_kernel *kernel = find_kernel(binary, cells[KERNEL]);
	const uint64_t offset = strtoull(cells[OFFSET], NULL, 16);
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	size_t count;

	ASSERT_NE(NULL, kernel);
	EXPECT_EQ(!!*cells[ADDRESS], kernel->loaded);
	if (kernel->loaded)
		EXPECT_EQ(strtoull(cells[ADDRESS], NULL, 16), kernel->address + offset);
	count = gputap_kernel_locate(kernel, offset, frames);
	ASSERT_EQ(!!*cells[LINE], !!count);
	if (!count)
		return;
	EXPECT_EQ(0, strncmp(frames[0].file, "/src/", 5));
	EXPECT_STREQ(cells[SOURCE], frames[0].file + 5);
	EXPECT_EQ(strtoul(cells[LINE], NULL, 10), frames[0].line);
	EXPECT_STREQ(cells[KERNEL], frames[count - 1].function);
	EXPECT_EQ(strtoul(cells[CALLER], NULL, 10), count > 1 ? frames[count - 1].line : 0);
	if (*cells[CALLER])
		EXPECT_STREQ("mix_step", frames[0].function);
}

TEST(all_589_rows_resolve)
{
	static struct file table, zebin;
	char *rest = (char *)table.data, *line, *cells[COLUMNS];
	struct gputap_binary *binary;
	int rows = 0, i;

	read_file(&table, ZEBINS, "expected.csv");
	strsep(&rest, "\n");
	for (; (line = strsep(&rest, "\n")) && *line; rows++) {
		for (i = 0; i < COLUMNS; i++)
			cells[i] = strsep(&line, ",\r");
		read_file(&zebin, ZEBINS, cells[BINARY]);
		ASSERT_EQ(0, gputap_binary_open(zebin.data, zebin.bytes, &binary));
		expect_row(_metadata, binary, cells);
		EXPECT_EQ(NULL, gputap_binary_problem(binary));
		gputap_binary_close(binary);
	}
	EXPECT_EQ(589, rows);
}

/* Returns how many instructions have a line, or -1 if the binary is refused. */
static int count_located(const struct file *file, size_t bytes, bool *complained)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	const struct gputap_kernel *kernel;
	struct gputap_binary *binary;
	size_t i, offset;
	int count = 0;

	*complained = true;
	if (gputap_binary_open(file->data, bytes, &binary))
		return -1;
	for (i = 0; (kernel = gputap_binary_kernel(binary, i)); i++)
		for (offset = 0; offset < kernel->bytes; offset += 64)
			count += !!gputap_kernel_locate(kernel, offset, frames);
	*complained = gputap_binary_problem(binary);
	gputap_binary_close(binary);
	return count;
}

TEST(truncation_is_always_reported_and_random_damage_is_survived)
{
	static const char *const names[] = { "pair-pvc.zebin", "calls-bmg-loaded.zebin" };
	static struct file whole, damaged;
	int degraded = 0, lines, round, i;
	bool complained;
	size_t name, cut;

	srandom(6);
	for (name = 0; name < ARRAY_SIZE(names); name++) {
		read_file(&whole, ZEBINS, names[name]);
		lines = count_located(&whole, whole.bytes, &complained);
		for (cut = 0; cut < whole.bytes; cut += 37)
			EXPECT_TRUE(count_located(&whole, cut, &complained) == lines || complained);
		for (round = 0; round < 2000; round++) {
			damaged = whole;
			for (i = 0; i < 20; i++)
				damaged.data[random() % whole.bytes] = random();
			degraded += count_located(&damaged, whole.bytes, &complained) >= 0 &&
				    complained;
		}
	}
	EXPECT_GT(degraded, 100);
}

TEST_HARNESS_MAIN
