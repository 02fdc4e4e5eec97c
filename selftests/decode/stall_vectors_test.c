// SPDX-License-Identifier: MIT
/* The cases of selftests/data/stall-vectors.csv. Run it from the top of the tree. */
#include "kselftest_harness.h"
#include "common/oracle.h"

#define VECTORS "selftests/data/stall-vectors.csv"
#define MAX_CASES 16
#define MAX_ROWS 16
#define NAME_BYTES 32
#define HEX_BYTES 24

enum column {
	VECTOR,
	LAYOUT,
	ROW,
	IP,
	FIRST_COUNT,
	SUBSLICE = FIRST_COUNT + GPUTAP_STALL_COUNTS,
	FLAGS,
	LOSS,
	HEX,
	COLUMNS
};

struct vector {
	char name[NAME_BYTES];
	unsigned char data[MAX_ROWS][RECORD];
	struct gputap_stall_row fields[MAX_ROWS], sums[MAX_ROWS];
	size_t records, rows;
	bool loss;
};

FIXTURE(vectors)
{
	struct vector cases[MAX_CASES];
	size_t count;
	struct gputap_sums *sums;
};

LAYOUT_VARIANTS(vectors)

static void add_line(struct __test_metadata *_metadata, struct vector *vector, char *const *cell)
{
	struct gputap_stall_row row = { .ip = strtoull(cell[IP], NULL, 10) };
	unsigned char *record;
	size_t i;

	ASSERT_GT(MAX_ROWS, vector->records + vector->rows);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		row.count[i] = strtoull(cell[FIRST_COUNT + i], NULL, 10);
	if (!strcmp(cell[ROW], "sum")) {
		vector->sums[vector->rows++] = row;
		vector->loss = !strcmp(cell[LOSS], "1");
		return;
	}

	ASSERT_STREQ("record", cell[ROW]);
	ASSERT_EQ(2 * HEX_BYTES, strlen(cell[HEX]));
	record = vector->data[vector->records];
	vector->fields[vector->records++] = row;
	for (i = 0; i < HEX_BYTES; i++)
		record[i] = strtoul((char[]){ cell[HEX][2 * i], cell[HEX][2 * i + 1], 0 }, NULL,
				    16);
	put_bits(record, CORE_BIT, 16, strtoul(cell[SUBSLICE], NULL, 10));
	put_bits(record, FLAGS_BIT, 16, strtoul(cell[FLAGS], NULL, 10));
}

FIXTURE_SETUP(vectors)
{
	char line[256], *cell[COLUMNS], *rest;
	FILE *file = fopen(VECTORS, "re");
	size_t i;

	ASSERT_NE(NULL, file);
	while (fgets(line, sizeof(line), file)) {
		if (line[0] == '#')
			continue;
		line[strcspn(line, "\r\n")] = '\0';
		for (i = 0, rest = line; i < COLUMNS; i++)
			cell[i] = strsep(&rest, ",");
		ASSERT_NE(NULL, cell[HEX]);
		if (strcmp(cell[LAYOUT], variant->oracle->name) != 0)
			continue;
		if (!self->count || strcmp(cell[VECTOR], self->cases[self->count - 1].name) != 0) {
			ASSERT_GT(MAX_CASES, self->count);
			snprintf(self->cases[self->count++].name, NAME_BYTES, "%s", cell[VECTOR]);
		}
		add_line(_metadata, &self->cases[self->count - 1], cell);
	}
	fclose(file);
	ASSERT_LE(2, self->count);
	ASSERT_EQ(0, gputap_sums_create(variant->oracle->layout, &self->sums));
}

FIXTURE_TEARDOWN(vectors)
{
	gputap_sums_destroy(self->sums);
}

TEST_F(vectors, each_case_gives_its_sums)
{
	const struct vector *v;

	for (v = self->cases; v < self->cases + self->count; v++) {
		TH_LOG("%s: %zu records, %zu rows", v->name, v->records, v->rows);
		ASSERT_LT(0, v->rows);
		EXPECT_TRUE(calculates(variant->oracle, v->data, v->records, v->sums, v->rows));
		gputap_sums_reset(self->sums);
		ASSERT_EQ(0, gputap_sums_add_records(self->sums, v->data, v->records * RECORD));
		EXPECT_TRUE(sums_equal(self->sums, v->sums, v->rows));
	}
}

/* This also checks the reference decoder (common/oracle.c) against the file. */
TEST_F(vectors, each_record_alone_gives_its_fields)
{
	struct gputap_stall_row decoded;
	const struct vector *v;
	size_t i;

	for (v = self->cases; v < self->cases + self->count; v++) {
		for (i = 0; i < v->records; i++) {
			EXPECT_TRUE(calculates(variant->oracle, v->data[i], 1, &v->fields[i], 1));
			ASSERT_EQ(1, oracle_sum(variant->oracle, v->data[i], 1, &decoded));
			EXPECT_EQ(0, memcmp(&v->fields[i], &decoded, sizeof(decoded)));
		}
	}
}

TEST_F(vectors, each_case_reports_its_loss)
{
	uint64_t overflows;
	struct gputap_calculate_opts opts = { .size = sizeof(opts), .overflows = &overflows };
	struct gputap_group *group;
	const struct vector *v;
	size_t count, lossy = 0;

	ASSERT_EQ(0, gputap_group_from_layout(variant->oracle->layout, &group));
	for (v = self->cases; v < self->cases + self->count; v++) {
		overflows = UINT64_MAX;
		count = 0;
		ASSERT_EQ(0, gputap_group_calculate(group, &opts, v->data, v->records * RECORD,
						    &count, NULL));
		EXPECT_EQ(v->loss, overflows);
		gputap_sums_reset(self->sums);
		ASSERT_EQ(0, gputap_sums_add_records(self->sums, v->data, v->records * RECORD));
		EXPECT_EQ(v->loss, gputap_sums_overflows(self->sums));
		lossy += v->loss;
	}
	EXPECT_EQ(variant->oracle == &oracle_pvc, lossy > 0);
}

TEST_HARNESS_MAIN
