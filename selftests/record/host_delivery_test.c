// SPDX-License-Identifier: MIT
/* When the recorder wakes to write a slice, on a clock that the test moves. */
#include "capture/record.h"
#include "common/harness.h"
#include "record/delivery.h"

#define SLICE_NS 1000000000ULL
/* The payload of so many is compressed on a thread, if there is a second CPU. */
#define IPS 20000

static int count_writes(void *writes, const void *data __attribute__((unused)),
			size_t bytes __attribute__((unused)))
{
	++*(unsigned int *)writes;
	return 0;
}

/* The GPU's last batch passes the end of its window, and so ends its slice. */
TEST(an_idle_recorder_writes_a_large_slice_within_one_slice_length)
{
	static struct record records[IPS];
	const struct record_options options = { .given.slice_ns = SLICE_NS };
	const struct gputap_stream_info stream = make_stream(1);
	const struct gputap_batch batch = { .stream = &stream,
					    .data = records,
					    .records = IPS,
					    .prev_time_ns = SLICE_NS - 1,
					    .time_ns = SLICE_NS + 1 };
	struct delivery delivery = { .options = &options };
	unsigned int writes = 0, i;
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts), .sink = count_writes, .context = &writes, .slice_ns = SLICE_NS
	};
	uint64_t now_ns = batch.time_ns;

	for (i = 0; i < IPS; i++)
		records[i] = make_record(stream.layout, i, 1);
	ASSERT_EQ(0, gputap_writer_open(&opts, &delivery.writer));
	ASSERT_EQ(0, gputap_writer_add_stream(delivery.writer, &stream));
	writes = 0;
	ASSERT_EQ(0, deliver_stage(&delivery, NULL, &batch));
	ASSERT_EQ(0, deliver_commit(&delivery, NULL, batch.time_ns));
	while (!writes) {
		now_ns = delivery_deadline(&delivery, now_ns, NO_DEADLINE);
		ASSERT_GE(batch.time_ns + SLICE_NS, now_ns);
		ASSERT_EQ(0, delivery_complete_until(&delivery, now_ns));
	}
	delivery_close(&delivery);
}

TEST_HARNESS_MAIN
