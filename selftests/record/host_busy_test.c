// SPDX-License-Identifier: MIT
/* The parts of the watch on busy clients that need no GPU. The libraries do not export them. */
#include <sys/stat.h>

/* This comes first, as the harness defines ARRAY_SIZE only if that is not yet done. */
#include "record/busy/allowance.h"

#include "common/guest.h"
#include "common/harness.h"
#include "record/busy/balance.h"
#include "record/busy/verdict.h"

static const struct gputap_address gpu = { "0000:03:00.0" };

/* In the formats of xe_drm_client.c and i915_drm_client.c. */
#define HEAD "pos:\t0\nflags:\t0100002\ndrm-client-id:\t37\ndrm-pdev:\t0000:03:00.0\n"
#define XE_TIMES                                                         \
	"drm-total-gtt:\t192 KiB\n"                                      \
	"drm-cycles-rcs:\t28257900\ndrm-total-cycles-rcs:\t7655183225\n" \
	"drm-cycles-bcs:\t500\ndrm-total-cycles-bcs:\t7655183225\n"      \
	"drm-cycles-vcs:\t60\ndrm-total-cycles-vcs:\t7655183225\n"       \
	"drm-cycles-ccs:\t7\ndrm-total-cycles-ccs:\t7655183225\ndrm-engine-capacity-ccs:\t4\n"
#define I915_TIMES                                                             \
	"drm-engine-render:\t9288864723 ns\ndrm-engine-copy:\t2035071108 ns\n" \
	"drm-engine-video:\t30 ns\ndrm-engine-compute:\t4 ns\ndrm-engine-capacity-compute:\t4\n"

TEST(only_render_and_compute_engines_count)
{
	struct client_usage usage;

	ASSERT_TRUE(usage_parse_fdinfo(HEAD XE_TIMES, &gpu, &usage));
	EXPECT_EQ(37, usage.id);
	EXPECT_EQ(28257907, usage.busy_ticks);
	EXPECT_EQ(7655183225, usage.clock_ticks);
	ASSERT_TRUE(usage_parse_fdinfo(HEAD I915_TIMES, &gpu, &usage));
	EXPECT_EQ(9288864727, usage.busy_ticks);
	EXPECT_EQ(0, usage.clock_ticks);
}

TEST(other_files_are_refused_and_a_name_is_no_key)
{
	const struct gputap_address other = { "0000:03:00.1" };
	struct client_usage usage;

	EXPECT_FALSE(usage_parse_fdinfo(HEAD XE_TIMES, &other, &usage));
	EXPECT_FALSE(usage_parse_fdinfo(HEAD, &gpu, &usage));
	EXPECT_FALSE(usage_parse_fdinfo("", &gpu, &usage));
	EXPECT_FALSE(usage_parse_fdinfo("drm-pdev:\t0000:03:00.0\n" XE_TIMES, &gpu, &usage));
	EXPECT_FALSE(usage_parse_fdinfo(HEAD "drm-cycles-rcs:", &gpu, &usage));
	ASSERT_TRUE(usage_parse_fdinfo(HEAD "drm-client-name:\tdrm-cycles-rcs:1\n" XE_TIMES, &gpu,
				       &usage));
	EXPECT_EQ(28257907, usage.busy_ticks);
}

static int keep_usage(const struct client_usage *usage, void *context)
{
	struct client_usage *kept = context;

	if (kept->id)
		return -EEXIST;
	*kept = *usage;
	return 0;
}

TEST(the_out_of_tree_i915_lists_clients_in_sysfs)
{
	char folder[] = "/tmp/gputap-clients-XXXXXX", pid[16];
	char *const fill[] = {
		"sh",
		"-c",
		"cd $0 && mkdir -p 12/busy 13 && echo \"<$1>\" >12/pid && cd 12/busy && echo 20 >1 && echo 300 >4",
		folder,
		pid,
		NULL
	};
	struct client_usage named = {}, unnamed = {};

	ASSERT_NE(NULL, mkdtemp(folder));
	snprintf(pid, sizeof(pid), "%d", getpid());
	EXPECT_EQ(0, run_program(fill));
	EXPECT_EQ(0, usage_walk_sysfs(folder, true, keep_usage, &named));
	EXPECT_EQ(0, usage_walk_sysfs(folder, false, keep_usage, &unnamed));
	EXPECT_EQ(0, run_program((char *[]){ "rm", "-r", folder, NULL }));
	EXPECT_EQ(12, named.id);
	EXPECT_EQ(300, named.busy_ticks);
	EXPECT_EQ(getpid(), named.pid);
	EXPECT_EQ(300, unnamed.busy_ticks);
	EXPECT_EQ(0, unnamed.pid);
}

/* Ends an interval, and returns its unexplained time. */
static uint64_t settle(struct balance *balance, uint64_t before, uint64_t clients, uint64_t after)
{
	const struct balance_reading reading = { before, clients, after };
	const uint64_t ticks = balance_unexplained_ticks(balance, &reading);

	balance_settle(balance, &reading);
	return ticks;
}

TEST(a_lone_client_explains_all_however_late_it_is_read)
{
	struct balance balance;

	/* It keeps one engine busy, so each total is the time of its read. */
	balance_start(&balance, &(struct balance_reading){ 0, 400, 401 });
	EXPECT_EQ(0, settle(&balance, 1000, 1001, 1500));
	EXPECT_EQ(0, settle(&balance, 2000, 2900, 2900));
	EXPECT_EQ(0, settle(&balance, 3000, 3000, 3000));
	/* It stopped at 3500, which xe's first total missed. */
	EXPECT_EQ(0, settle(&balance, 3800, 3500, 3500));
}

TEST(a_stranger_shows_once_even_if_it_ran_during_a_reading)
{
	struct balance balance;

	balance_start(&balance, &(struct balance_reading){ 50, 9000, 50 });
	EXPECT_EQ(0, settle(&balance, 150, 9100, 180));
	EXPECT_EQ(30, settle(&balance, 280, 9200, 280));
	EXPECT_EQ(0, settle(&balance, 380, 9300, 380));
}

/* The recorder is held up for 400 ticks inside a reading, and the stranger ends meanwhile. */
TEST(a_stranger_that_goes_on_during_a_reading_shows_after_it_too)
{
	struct balance balance = {};

	EXPECT_EQ(100, settle(&balance, 200, 100, 600));
	EXPECT_EQ(400, settle(&balance, 700, 200, 700));
	EXPECT_EQ(0, settle(&balance, 800, 300, 800));
}

TEST(the_overhead_of_an_engine_does_not_add_up_to_a_stranger)
{
	struct balance balance = {};
	uint64_t i;

	for (i = 1; i <= 10; i++)
		EXPECT_EQ(0, settle(&balance, i * 1000, i * 997, i * 1000));
	EXPECT_EQ(10, settle(&balance, 11000, 9970 + 990, 11000));
}

static void add(struct tally *tally, uint64_t id, uint64_t ticks)
{
	must(tally_add(&(struct client_usage){ .id = id, .busy_ticks = ticks }, tally));
}

TEST(neither_a_falling_total_nor_a_late_find_hides_a_stranger)
{
	struct tally tally = {};

	add(&tally, 5, 100);
	add(&tally, 5, 90);
	add(&tally, 5, 110);
	EXPECT_EQ(110, tally.explained_ticks);
	tally_begin_interval(&tally);
	tally.unclaimed_ticks = 700;
	add(&tally, 4, 5000);
	EXPECT_EQ(110, tally.explained_ticks);
	add(&tally, 6, 1000);
	EXPECT_EQ(410, tally.explained_ticks);
	tally_free(&tally);
}

/* What the last verdict gave to each PID, and at 0 to the unnamed clients. */
static uint64_t busy_ns[4];

int process_table_add(struct process_table *table __attribute__((unused)),
		      const struct process_info *info, uint32_t *number)
{
	*number = info->pid;
	return 0;
}

int deliver_event(struct delivery *delivery __attribute__((unused)), struct gputap_event event)
{
	busy_ns[event.process] = event.number;
	return 0;
}

static void name_client(struct tally *tally, uint64_t id, const char *command)
{
	struct tallied_client *client = map_find(&tally->clients, &id, sizeof(id));

	client->process.pid = (pid_t)id;
	strcpy(client->process.command, command);
}

TEST(clients_that_closed_are_suspects_but_for_an_idle_recorder)
{
	struct tally tally = {};
	struct interval_evidence evidence = { .tally = &tally,
					      .programs = &(struct map){},
					      .knew_every_client = true,
					      .has_engines = true,
					      .engine_ticks = 70,
					      .unexplained_ticks = 70 };

	add(&tally, 1, 500);
	add(&tally, 2, 0);
	add(&tally, 3, 0);
	name_client(&tally, 1, "rank");
	name_client(&tally, 2, "stranger");
	name_client(&tally, 3, "host_busy_test");
	tally_begin_interval(&tally);
	tally_begin_round(&tally);

	ASSERT_EQ(0, deliver_verdict(&(struct process_table){}, &evidence));
	EXPECT_EQ(0, memcmp(busy_ns, (uint64_t[]){ 0, 70, 70, 0 }, sizeof(busy_ns)));
	evidence.knew_every_client = false;
	ASSERT_EQ(0, deliver_verdict(&(struct process_table){}, &evidence));
	EXPECT_EQ(0, memcmp(busy_ns, (uint64_t[]){ 70, 70, 70, 0 }, sizeof(busy_ns)));
	tally_free(&tally);
}

TEST(two_allowances_stay_under_a_hundredth_of_a_core)
{
	struct allowance allowance = {};
	uint64_t time_ns = NS_PER_S, spent_ns = 0;

	/* Work of 30 ms is wanted all the time, for an hour. */
	for (; time_ns < 3600 * NS_PER_S; spent_ns += 30 * NS_PER_MS) {
		time_ns = MAX(time_ns, allowance_due_ns(&allowance, 250 * NS_PER_MS));
		allowance_spend(&allowance, time_ns, 30 * NS_PER_MS);
	}
	EXPECT_GT(36 * NS_PER_S, 2 * spent_ns);
	EXPECT_LT(18 * NS_PER_S, 2 * spent_ns);
}

TEST_HARNESS_MAIN
