/* SPDX-License-Identifier: MIT */
/*
 * The reference decoder that tests compare the library with. It reads stall records one bit at a
 * time, at the positions of the xe driver's bit fields.
 */
#ifndef SELFTESTS_COMMON_ORACLE_H
#define SELFTESTS_COMMON_ORACLE_H

#include <gputap.h>
#include <stdbool.h>

#define RECORD ((size_t)64)
#define CORE_BIT (48 * 8)
#define FLAGS_BIT (50 * 8)
#define FLAG_OVERFLOW 0x100
#define MAX_WIDTH 11

struct oracle {
	const char *name;
	enum gputap_layout layout;
	unsigned int ip_bits;
	unsigned int first_bit[GPUTAP_STALL_COUNTS]; /* 0 for a count that the layout lacks */
};

extern const struct oracle oracle_pvc, oracle_xe2, oracle_xe3p;

void put_bits(unsigned char *record, unsigned int first, unsigned int width, uint64_t value);
/* Sets the fields, and leaves all other bits as they are. */
void oracle_encode(const struct oracle *oracle, const struct gputap_stall_row *row,
		   unsigned char *record);
/* Returns the number of rows, which rise by IP. @rows needs room for one of each IP. */
size_t oracle_sum(const struct oracle *oracle, const unsigned char *data, size_t records,
		  struct gputap_stall_row *rows);
/* Lays rows out in the order of the stall group's metrics. Returns the number of values. */
size_t oracle_values(const struct oracle *oracle, const struct gputap_stall_row *rows, size_t count,
		     union gputap_value *values);

/* Whether the sums, or the values that the layout's group calculates, are just these rows. */
bool sums_equal(struct gputap_sums *sums, const struct gputap_stall_row *rows, size_t count);
bool calculates(const struct oracle *oracle, const void *data, size_t records,
		const struct gputap_stall_row *rows, size_t count);

/* clang-format off */
#define LAYOUT_VARIANTS(name)						\
	FIXTURE_VARIANT(name) { const struct oracle *oracle; };		\
	FIXTURE_VARIANT_ADD(name, pvc) { &oracle_pvc };			\
	FIXTURE_VARIANT_ADD(name, xe2) { &oracle_xe2 };			\
	FIXTURE_VARIANT_ADD(name, xe3p) { &oracle_xe3p };

/* Gives each test the layout's group, and empty sums. */
#define LAYOUT_FIXTURE(name)								\
	FIXTURE(name) { struct gputap_group *group; struct gputap_sums *sums; };	\
	LAYOUT_VARIANTS(name)								\
	FIXTURE_SETUP(name) {								\
		ASSERT_EQ(0, gputap_group_from_layout(variant->oracle->layout, &self->group)); \
		ASSERT_EQ(0, gputap_sums_create(variant->oracle->layout, &self->sums));	\
	}										\
	FIXTURE_TEARDOWN(name) { gputap_sums_destroy(self->sums); }
/* clang-format on */

#endif
