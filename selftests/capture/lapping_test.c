// SPDX-License-Identifier: MIT
/*
 * A writer reads batches from rings that another process fills, as the module does, and that laps it
 * at seeded times: before a batch is staged, or while it is. Some batches are large enough for the
 * writer's threads, so threads_test.sh runs this under ThreadSanitizer too.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#include "common/harness.h"
#include "common/oracle.h"
#include "scratch.h"

#define TILES 2
#define ROUNDS 32
/* A ring holds so many batches. */
#define PLACES 2
#define LARGE_RECORDS 270000
#define SMALL_RECORDS 3000
/* Each record is one of so many samples. A batch draws on a tenth, so that batches differ. */
#define SAMPLES 5000
#define DRAIN_NS (5 * MS)

struct tile {
	struct gputap_stream_info stream;
	unsigned char (*ring)[LARGE_RECORDS][RECORD];
	uint64_t filled; /* the batches so far */
	uint64_t next; /* the batch to read */
	uint64_t position; /* of that batch */
	uint64_t unreported; /* the records that were lost since the last commit */
	uint64_t kept, lost; /* records */
	uint64_t times[SAMPLES]; /* how often each sample is among those that were kept */
};

/* What the other process is to do: fill the batches from @first up to @end. */
struct order {
	uint64_t tile, first, end;
};

static struct gputap_stall_row samples[SAMPLES];
static unsigned char sample_records[SAMPLES][RECORD];
static struct tile tiles[TILES];

static void make_samples(const struct oracle *oracle)
{
	size_t i, count;

	for (i = 0; i < SAMPLES; i++) {
		samples[i].ip = (((1ULL << oracle->ip_bits) - 1) / SAMPLES) * i;
		for (count = 0; count < GPUTAP_STALL_COUNTS; count++)
			samples[i].count[count] = oracle->first_bit[count] ? random() % 256 : 0;
		memset(sample_records[i], 0xff, RECORD);
		oracle_encode(oracle, &samples[i], sample_records[i]);
	}
}

/* Both processes derive a batch from its number. */
static uint64_t records_of(uint64_t tile, uint64_t batch)
{
	return (batch + tile) % 5 < 2 ? LARGE_RECORDS - batch : batch * 7919 % SMALL_RECORDS + 1;
}

static size_t sample_of(uint64_t tile, uint64_t batch, uint64_t record)
{
	return (tile * 1000 + batch * 331 + record * record % (SAMPLES / 10 - 1)) % SAMPLES;
}

static void fill_on_order(int socket)
{
	struct order order;
	uint64_t batch, records, i;

	while (read(socket, &order, sizeof(order)) == sizeof(order)) {
		for (batch = order.first; batch < order.end; batch++) {
			records = records_of(order.tile, batch);
			for (i = 0; i < records; i++)
				memcpy(tiles[order.tile].ring[batch % PLACES][i],
				       sample_records[sample_of(order.tile, batch, i)], RECORD);
		}
		if (write(socket, "", 1) != 1)
			break;
	}
	_exit(0);
}

static void begin_filling(int socket, uint64_t tile, uint64_t batches)
{
	const struct order order = { tile, tiles[tile].filled, tiles[tile].filled + batches };

	must(write(socket, &order, sizeof(order)) != sizeof(order));
	tiles[tile].filled = order.end;
}

static void await_filling(int socket)
{
	char done;

	must(read(socket, &done, 1) != 1);
}

static bool is_overwritten(const struct tile *tile)
{
	return tile->filled - tile->next > PLACES;
}

static void pass_batch(struct tile *tile, bool is_kept)
{
	const uint64_t records = records_of(tile - tiles, tile->next);
	uint64_t i;

	for (i = 0; is_kept && i < records; i++)
		tile->times[sample_of(tile - tiles, tile->next, i)]++;
	if (is_kept) {
		tile->kept += records;
		tile->lost += tile->unreported;
	}
	tile->unreported = is_kept ? 0 : tile->unreported + records;
	tile->position += records;
	tile->next++;
}

/* Stages the oldest batch while the ring gets @batches more. Returns whether it stayed intact. */
static bool read_batch(struct gputap_writer *writer, int socket, struct tile *tile,
		       uint64_t batches)
{
	const struct gputap_batch batch = {
		.size = sizeof(batch),
		.stream = &tile->stream,
		.data = tile->ring[tile->next % PLACES],
		.records = records_of(tile - tiles, tile->next),
		.position = tile->position,
		.lost_records = tile->unreported,
		.prev_time_ns = tile->next * DRAIN_NS,
		.time_ns = (tile->next + 1) * DRAIN_NS,
	};
	bool is_intact;

	begin_filling(socket, tile - tiles, batches);
	must(gputap_writer_stage(writer, &batch));
	await_filling(socket);
	/* A slice may end between the two steps. */
	if (random() % 8 == 0)
		must(gputap_writer_end_slices(writer));
	is_intact = !is_overwritten(tile);
	if (is_intact)
		must(gputap_writer_commit(writer));
	pass_batch(tile, is_intact);
	return is_intact;
}

/* Returns how many batches were overwritten while they were staged. */
static size_t record_rounds(struct gputap_writer *writer, int socket)
{
	size_t torn = 0, round;

	for (round = 0; round < ROUNDS; round++) {
		struct tile *tile = &tiles[random() % TILES];
		const uint64_t ahead = random() % 8 ? tile->filled == tile->next : PLACES + 1;

		begin_filling(socket, tile - tiles, ahead);
		await_filling(socket);
		while (is_overwritten(tile))
			pass_batch(tile, false);
		torn += !read_batch(writer, socket, tile, random() % 5 ? 0 : PLACES);
	}
	return torn;
}

static void expect_tile(struct __test_metadata *_metadata, const char *path,
			const struct tile *tile)
{
	static struct gputap_stall_row rows[SAMPLES];
	uint64_t kept = 0, lost = 0;
	const struct gputap_item *item;
	struct gputap_reader *reader;
	struct gputap_sums *sums;
	size_t count = 0, i, column;

	ASSERT_EQ(0, gputap_sums_create(tile->stream.layout, &sums));
	ASSERT_EQ(0, gputap_reader_open(path, &reader));
	while (gputap_reader_next(reader, &item) > 0) {
		if (!item->slice || item->stream->info->tile != tile->stream.tile)
			continue;
		ASSERT_EQ(0, gputap_reader_sum(reader, sums));
		lost += item->slice->lost_records;
		EXPECT_EQ(kept + lost, item->slice->position);
		kept += item->slice->records;
	}
	EXPECT_EQ(NULL, gputap_reader_damage(reader));
	EXPECT_EQ(tile->kept, kept);
	EXPECT_EQ(tile->lost, lost);

	for (i = 0; i < SAMPLES; i++) {
		rows[count] = samples[i];
		for (column = 0; column < GPUTAP_STALL_COUNTS; column++)
			rows[count].count[column] *= tile->times[i];
		count += tile->times[i] > 0;
	}
	EXPECT_TRUE(sums_equal(sums, rows, count));
	gputap_reader_close(reader);
	gputap_sums_destroy(sums);
}

static int64_t other_threads_ns(void)
{
	struct timespec all, own;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
	return (all.tv_sec - own.tv_sec) * 1000000000 + all.tv_nsec - own.tv_nsec;
}

static void record_and_check(struct __test_metadata *_metadata, const struct oracle *oracle)
{
	struct gputap_writer *writer;
	struct scratch scratch;
	int sockets[2];
	uint32_t i;
	pid_t filler;

	srandom(oracle->layout);
	make_samples(oracle);
	for (i = 0; i < TILES; i++) {
		tiles[i].stream = make_stream(i);
		tiles[i].stream.tile = i;
		tiles[i].stream.layout = oracle->layout;
		tiles[i].ring = mmap(NULL, PLACES * sizeof(*tiles[i].ring), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		ASSERT_NE(MAP_FAILED, tiles[i].ring);
	}
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	filler = fork();
	ASSERT_LE(0, filler);
	close(sockets[!filler]);
	if (!filler)
		fill_on_order(sockets[0]);

	writer = scratch_writer(&scratch, &tiles[0].stream, 0, 4 * DRAIN_NS);
	ASSERT_EQ(0, gputap_writer_add_stream(writer, &tiles[1].stream));
	EXPECT_LT(1, record_rounds(writer, sockets[1]));
	ASSERT_EQ(0, gputap_writer_finish(writer));
	gputap_writer_close(writer);
	close(sockets[1]);
	ASSERT_EQ(filler, waitpid(filler, NULL, 0));

	for (i = 0; i < TILES; i++) {
		EXPECT_LT(LARGE_RECORDS, tiles[i].kept);
		EXPECT_LT(0, tiles[i].lost);
		expect_tile(_metadata, scratch.path, &tiles[i]);
	}
	fclose(scratch.file);
}

LAYOUT_FIXTURE(lapped)

TEST_F_TIMEOUT(lapped, a_capture_has_just_the_intact_batches_and_counts_the_rest, 120)
{
	cpu_set_t allowed;

	record_and_check(_metadata, variant->oracle);
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(allowed), &allowed));
	EXPECT_TRUE(CPU_COUNT(&allowed) == 1 || other_threads_ns() > (int64_t)MS);
}

/* No stack of this size can be mapped. */
TEST_F_TIMEOUT(lapped, the_capture_is_the_same_if_no_thread_can_be_made, 120)
{
	pthread_attr_t attributes;

	ASSERT_EQ(0, pthread_attr_init(&attributes));
	ASSERT_EQ(0, pthread_attr_setstacksize(&attributes, SIZE_MAX / 4));
	ASSERT_EQ(0, pthread_setattr_default_np(&attributes));
	record_and_check(_metadata, variant->oracle);
	EXPECT_GE((int64_t)MS, other_threads_ns());
}

TEST_HARNESS_MAIN
