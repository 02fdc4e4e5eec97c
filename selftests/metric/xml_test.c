// SPDX-License-Identifier: MIT
/* The rules of equations, and what faulty files give. */
#include "common/harness.h"
#include "sets.h"

#define GOOD SET("Good", COUNTER("One", "uint64", "1"))

/* The delta in slot n is 100 + n. */
static union gputap_value run(const struct gputap_oa_device *device, const char *type,
			      const char *equation)
{
	struct gputap_oa_deltas deltas = { .pairs = 1 };
	union gputap_value values[3];
	struct gputap_source *source;
	struct gputap_group *group;
	char *text;
	int i;

	must(asprintf(
		&text,
		METRICS(SET(
			"S",
			COUNTER("It", "%s", "%s") COUNTER(
				"Half", "float",
				"1 2 FDIV") "<counter symbol_name='Hidden' data_type='uint64' equation='7' availability='0'/>")),
		type, equation));
	source = open_text(device, text);
	for (i = 0; i < GPUTAP_OA_DELTAS; i++)
		deltas.delta[i] = 100 + i;
	must(find_set(source, "S", &group));
	must(gputap_group_evaluate(group, &deltas, values));
	gputap_source_close(source);
	free(text);
	return values[0];
}

struct example {
	const char *equation;
	uint64_t value;
};

static void expect_values(struct __test_metadata *_metadata, const struct gputap_oa_device *device,
			  const struct example *example)
{
	for (; example->equation; example++) {
		uint64_t value = run(device, "uint64", example->equation).u64;

		if (value != example->value)
			TH_LOG("%s", example->equation);
		EXPECT_EQ(example->value, value);
	}
}

TEST(operators_convert_as_c_does)
{
	static const struct example examples[] = {
		{ "0x10 010 UADD", 26 },
		{ "1 2 USUB", UINT64_MAX },
		{ "0x8000000000000001 2 UMUL", 2 },
		{ "$Half 5 UMUL", 2 },
		{ "7 $Half 5 FMUL UDIV", 3 },
		{ "7 0 UDIV", 0 },
		{ "7 0 FDIV", 0 },
		{ "3 $Half 5 FMUL UMIN", 2 },
		{ "6 3 AND 1 4 &lt;&lt; OR 1 >>", 9 },
		{ "1 64 &lt;&lt; 8 64 >> UADD", 0 },
		{ "2 2 UGT 2 2 UGTE 2 UMUL UADD 1 2 ULT 4 UMUL UADD 3 2 ULTE 8 UMUL UADD", 6 },
		{ "true 0 &amp;&amp; 3 3 == UADD", 1 },
		{ "$Half 1 FSUB", 0 },
		{ "0xffffffffffffffff 1 FDIV 4 FMUL", UINT64_MAX },
		{ "$Hidden", 7 },
		{ "GPU_TIME 0 READ GPU_CLOCK 0 READ UADD", 201 },
		{ "A 35 READ", 137 },
		{ "B 0 READ", 138 },
		{ "C 7 READ", 153 },
		{ "PERFCNT 1 READ", 0 },
		/* An hour of ticks: the product passes 64 bits. */
		{ "69120000000 1000000000 UMUL $GpuTimestampFrequency UDIV", 3600 * NS_PER_S },
		{},
	};
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);

	expect_values(_metadata, &device, examples);
	EXPECT_TRUE(run(&device, "float", "1 2 FSUB").f64 == 0x1p64);
	EXPECT_TRUE(run(&device, "float", "1 4 FDIV $Half FMAX 3 FADD").f64 == 3.5);
}

TEST(variables_describe_the_device)
{
	static const struct example alchemist[] = {
		{ "$EuCoresTotalCount", 5 * 16 },
		{ "$XeCoreTotalCount", 5 },
		{ "$SliceTotalCount", 2 },
		{ "$SliceMask", 5 },
		{ "$XeCoreMask", 0x20f },
		{ "$GtSlice1", 0 },
		{ "$GtSlice2", 1 },
		{ "$GtSlice2XeCore1", 1 },
		{ "$GtSlice2XeCore0", 0 },
		{ "$GtSlice1XeCore5", 0 },
		{ "$GtXeCore9", 1 },
		{ "$EuThreadsCount", 8 },
		{ "$ComputeEngineTotalCount", 2 },
		{ "$CopyEngineTotalCount", 3 },
		{ "$L3NodeTotalCount", 2 },
		{ "$SkuRevisionId", 4 },
		{ "$GpuMaxFrequency", 2000000000 },
		{ "$QueryMode", 0 },
		{ "B 0 READ", 140 },
		{},
	};
	static const struct example broxton[] = { { "$EuThreadsCount", 6 },
						  { "$SubsliceMask", 0x1b },
						  {} };
	struct gputap_oa_device device = make_device(0x56a0, 4);

	device.core_eus[9] = 0xffff;
	expect_values(_metadata, &device, alchemist);
	device = make_device(0x5a84, 4);
	device.cores_per_slice = 2;
	expect_values(_metadata, &device, broxton);
}

/* The values are those of Intel's Metrics Discovery library. Each GPU here has 8 L3 banks. */
TEST(variables_follow_from_the_pci_id_where_no_driver_tells_them)
{
	static const char *const names[] = {
		"$EuThreadsCount",	"$SliceTotalCount",	   "$L3NodeTotalCount",
		"$SqidiTotalCount",	"$GeometryPipeTotalCount", "$DepthPipeTotalCount",
		"$ColorPipeTotalCount",
	};
	static const struct {
		uint32_t pci_id, cores;
		uint64_t values[7];
	} gpus[] = {
		{ 0x0bd5, 56, { 8, 7, 2, 2 } }, /* Ponte Vecchio, which has no pipes */
		{ 0xe20b, 20, { 8, 5, 2, 2, 5, 10, 10 } }, /* Battlemage */
		{ 0xb080, 12, { 10, 2, 2, 2, 2, 4, 4 } }, /* Panther Lake H */
		{ 0xb090, 4, { 10, 1, 2, 2, 1, 2, 2 } }, /* and U, which always has two SQIDIs */
		{ 0xd740,
		  2,
		  { 10, 1, 4, 2, 1, 1, 1 } }, /* so has Nova Lake S, with its small nodes */
		{ 0xd750, 12, { 10, 2, 2, 2, 4, 4, 4 } }, /* Nova Lake P */
	};
	size_t i, j;

	for (i = 0; i < sizeof(gpus) / sizeof(gpus[0]); i++) {
		const struct gputap_oa_device device = make_device(gpus[i].pci_id, gpus[i].cores);

		for (j = 0; j < 7 && gpus[i].values[j]; j++)
			EXPECT_EQ(gpus[i].values[j], run(&device, "uint64", names[j]).u64);
	}
}

/* Release 0.1 saved this for a Panther Lake, and took it to have three slices and three SQIDIs. */
TEST(definitions_of_the_first_release_keep_their_values)
{
	static const char text[] = METRICS(
		"<device timestamp_hz='19200000' media_timestamp_hz='0' min_hz='0' max_hz='0' pci_id='45184' revision='4' driver='1' compute_engines='1' copy_engines='5' l3_banks='9' cores_per_slice='0' version='3000' threads='8' format='5'>"
		"<core index='0' eus='0xff'/><core index='4' eus='0xff'/><core index='11' eus='0xff'/></device>" SET(
			"S",
			COUNTER("Digits", "uint64",
				"$EuThreadsCount 10 UMUL $SliceTotalCount UADD 10 UMUL $SqidiTotalCount UADD 10 UMUL $L3NodeTotalCount UADD 10 UMUL $CopyEngineTotalCount UADD")) "<metric set='0' counter='0'/>");
	const struct gputap_oa_deltas deltas = { .pairs = 1 };
	struct gputap_group *group;
	union gputap_value value;

	ASSERT_EQ(0, gputap_group_restore(text, strlen(text), &group));
	ASSERT_EQ(0, gputap_group_evaluate(group, &deltas, &value));
	EXPECT_EQ(83325, value.u64);
	gputap_group_destroy(group);
}

/* @body is in a set that begins on line 2, between two good ones. */
static void expect_fault(struct __test_metadata *_metadata, const char *body, int err,
			 const char *message)
{
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);
	struct gputap_source *source;
	struct gputap_group *group;
	uint32_t count = 0;
	const char *fault;
	char *text;

	must(asprintf(&text, METRICS(SET("Bad", "%s") GOOD), body));
	source = open_text(&device, text);
	EXPECT_EQ(err, find_set(source, "Bad", &group));
	EXPECT_MESSAGE("/proc/self/fd/");
	EXPECT_MESSAGE(message);
	EXPECT_EQ(0, find_set(source, "Good", &group));
	EXPECT_EQ(0, gputap_source_groups(source, &count, NULL));
	EXPECT_EQ(1, count);
	ASSERT_EQ(0, gputap_source_faults(source, &count, &fault));
	EXPECT_NE(NULL, strstr(fault, message));
	gputap_source_close(source);
	free(text);
}

TEST(a_fault_disables_only_its_set_and_names_its_line)
{
	static const char *const faults[][2] = {
		{ COUNTER("X", "uint64", "1 2 UPOW"),
		  ":3: set Bad: counter X: unknown token 'UPOW'" },
		{ "\n\n" COUNTER("X", "uint64", "$Nope"),
		  ":5: set Bad: counter X: unknown name '$Nope'" },
		{ COUNTER("X", "uint64", "$X"), "cycle" },
		{ COUNTER("X", "uint64", "$Y") COUNTER("Y", "uint64", "$X"),
		  ":3: set Bad: counter X: its equation leads back" },
		{ COUNTER("X", "uint64", "A 36 READ"), "A 36 is out of range" },
		{ COUNTER("X", "uint64", "PEC 0 READ"), "PEC 0 is out of range" },
		{ COUNTER("X", "uint64", "1 UADD"), "needs two operands" },
		{ COUNTER("X", "uint64", "1 2"), "2 values remain" },
		{ COUNTER("X", "uint64", "1 2 FDIV 1 AND"), "integers only" },
		{ COUNTER("X", "uint64", "18446744073709551616"), "unknown token" },
		{ COUNTER("X", "bool", "1"), "data_type 'bool'" },
		{ COUNTER("X", "uint64", "1") COUNTER("X", "uint64", "2"),
		  ":4: set Bad: counter X: the set has another" },
		{ "<counter symbol_name='X'/>", "needs an equation" },
		{ "<counter equation='1' data_type='float'/>", "no symbol_name" },
		{ "<counter symbol_name='X' equation='1' data_type='float' availability='A 0 READ'/>",
		  "availability: " },
		{ "<register_config type='PM'/>", "'PM' is not" },
		{ "<register_config type='OA'>\n<register address='0x100000000' value='0'/></register_config>",
		  ":4: set Bad: the register address" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(faults); i++)
		expect_fault(_metadata, faults[i][0], -EINVAL, faults[i][1]);
}

static char *repeat(const char *before, const char *piece, size_t times, const char *after)
{
	char *text = malloc(strlen(before) + times * strlen(piece) + strlen(after) + 1);
	char *end = stpcpy(text, before);

	while (times--)
		end = stpcpy(end, piece);
	stpcpy(end, after);
	return text;
}

TEST(limits_are_named)
{
	const char *counter = "<counter symbol_name='X' data_type='float' equation='1 ";

	expect_fault(_metadata, repeat(counter, "1 ", 64, "'/>"), -E2BIG, "limit of 64");
	expect_fault(_metadata, repeat(counter, "1 UADD ", 512, "'/>"), -E2BIG, "limit of 1024");
	expect_fault(_metadata, repeat("", COUNTER("X", "float", "1"), 1025, ""), -E2BIG,
		     "more counters than the limit of 1024");
	expect_fault(_metadata,
		     repeat("<register_config type='NOA'>", "<register address='4' value='0'/>",
			    16385, "</register_config>"),
		     -E2BIG, "limit of 16384");
}

TEST(entities_cannot_multiply_a_file)
{
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);
	char *text = repeat("<!DOCTYPE metrics [<!ENTITY a '", "x", 1000, "'><!ENTITY b '");
	uint32_t count = 0;

	text = repeat(repeat(text, "&a;", 1000, "'>]><metrics note='"), "&b;", 1000, "'/>");
	EXPECT_EQ(-E2BIG, gputap_source_groups(open_text(&device, text), &count, NULL));
	EXPECT_MESSAGE(":1: its entities ");
}

TEST(malformed_xml_leaves_the_sets_before_it)
{
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);
	struct gputap_source *source = open_text(&device, METRICS(GOOD SET("Bad", "<counter <")));
	struct gputap_group *group;
	uint32_t count = 0;
	const char *fault;

	EXPECT_EQ(-EINVAL, find_set(source, "Bad", &group));
	EXPECT_MESSAGE(":6: malformed XML");
	EXPECT_EQ(0, find_set(source, "Good", &group));
	EXPECT_EQ(0, gputap_source_groups(source, &count, NULL));
	EXPECT_EQ(1, count);
	ASSERT_EQ(0, gputap_source_faults(source, &count, &fault));
	EXPECT_NE(NULL, strstr(fault, ":6: malformed XML"));

	count = 0;
	EXPECT_EQ(-EINVAL, gputap_source_groups(open_text(&device, ""), &count, NULL));
	EXPECT_MESSAGE(":1: malformed XML");
	EXPECT_EQ(-EINVAL, gputap_source_groups(open_text(&device, "<html/>"), &count, NULL));
	EXPECT_MESSAGE("holds no metric set");
}

TEST(a_bom_and_crlf_change_nothing)
{
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);
	static const char *const texts[] = {
		"<metrics>\n<set symbol_name='S'>\n<counter symbol_name='X' data_type='float'\nequation='1\n2 UADD'/></set></metrics>\n",
		"\xef\xbb\xbf<metrics>\r\n<set symbol_name='S'>\r\n\r\n<counter symbol_name='X' data_type='float'\r\nequation='1\r\n2 UADD'/></set></metrics>\r\n",
	};
	struct gputap_group *group;
	char *saved[2];
	int i;

	for (i = 0; i < 2; i++) {
		ASSERT_EQ(0, find_set(open_text(&device, texts[i]), "S", &group));
		ASSERT_EQ(0, gputap_group_save(group, &saved[i]));
	}
	EXPECT_STREQ(saved[0], saved[1]);
}

TEST(a_metric_that_needs_an_unreported_variable_is_not_listed)
{
	const struct gputap_oa_device device = make_device(TIGER_LAKE, 6);
	struct gputap_source *source = open_text(
		&device,
		METRICS(SET(
			"S",
			COUNTER("X", "float", "$ColorPipeTotalCount") COUNTER("Y", "float", "$X")
				COUNTER("Z", "float",
					"1")) "<set symbol_name='Media' oa_format='128B_MPEC8_NOA16'/>"));
	struct gputap_group *group;

	ASSERT_EQ(0, find_set(source, "S", &group));
	EXPECT_EQ(1, gputap_group_info(group)->metric_count);
	EXPECT_EQ(-EOPNOTSUPP, find_set(source, "Media", &group));
	EXPECT_MESSAGE("media unit");
}

TEST_HARNESS_MAIN
