// SPDX-License-Identifier: MIT
/*
 * Reads the header records of an IGT recording (version, device and topology), and loads the metric
 * set that they name.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "convert/igt.h"
#include "base/error.h"
#include "base/util.h"

#define MAX_TIMESTAMP_HZ 4000000000ULL
/* Correlations that are nearer to each other give no reliable rate. */
#define MIN_RATE_NS (NSEC_PER_MSEC / 10)
#define RATE_TOLERANCE 0.2
/* From this version on, equations use the numbers of engines and of L3 banks. */
#define VERSION_XE2 2000

/* What the header records say, and where they come from. */
struct header {
	struct igt_input *input;
	const struct gputap_import_opts *opts;
	struct igt_device record;
	struct gputap_oa_device variables;
};

static int read_version(struct igt_input *input)
{
	const struct igt_dialect *other = input->dialect == &igt_xe ? &igt_i915 : &igt_xe;
	struct igt_version version;
	struct igt_record record;
	int result = igt_next(input, &record);

	if (result < 0)
		return result;
	if (!result && !*input->damage)
		return gputap_fail(-EINVAL, "it is empty, not an %s recording",
				   input->dialect->name);
	if (record.type == other->version_type)
		return gputap_fail(-EINVAL, "it is an %s recording, so use the format %s",
				   other->name, other->name);
	if (record.kind != IGT_VERSION)
		return gputap_fail(-EINVAL,
				   "it is not an %s recording, which begins with a version record",
				   input->dialect->name);
	if (!result)
		return gputap_fail(-EINVAL, "%s, before any sample", input->damage);

	memcpy(&version, record.payload, sizeof(version));
	if (le32toh(version.version) != IGT_FILE_VERSION)
		return gputap_fail(
			-EPROTONOSUPPORT,
			"it has version %u of the %s format, and gputap reads version %d",
			le32toh(version.version), input->dialect->name, IGT_FILE_VERSION);
	return 0;
}

static int expect_record(struct igt_input *input, enum igt_kind kind, const char *name,
			 struct igt_record *record)
{
	uint64_t offset = input->buffer.offset;
	int result = igt_next(input, record);

	if (result < 0)
		return result;
	if (!result && *input->damage)
		return gputap_fail(-EINVAL, "%s, before any sample", input->damage);
	if (!result || record->kind != kind)
		return gputap_fail(-EINVAL,
				   "it lacks the %s record at byte %" PRIu64
				   "; it is cut or damaged",
				   name, offset);
	return 0;
}

static int read_device(struct header *header)
{
	struct igt_device *device = &header->record;
	struct igt_record record;
	int err;

	err = expect_record(header->input, IGT_DEVICE, "device", &record);
	if (err)
		return err;
	memcpy(device, record.payload, sizeof(*device));
	device->set[sizeof(device->set) - 1] = '\0';
	device->uuid[sizeof(device->uuid) - 1] = '\0';
	header->variables = (struct gputap_oa_device){
		.size = sizeof(header->variables),
		.timestamp_hz = le64toh(device->timestamp_hz),
		.min_hz = le32toh(device->min_hz),
		.max_hz = le32toh(device->max_hz),
		.pci_id = le32toh(device->pci_id),
		.revision = le32toh(device->revision),
		.driver = header->input->dialect->driver,
	};
	if (!header->variables.timestamp_hz || header->variables.timestamp_hz > MAX_TIMESTAMP_HZ)
		return gputap_fail(-EINVAL,
				   "its timestamp frequency of %" PRIu64 " Hz cannot be right",
				   header->variables.timestamp_hz);

	err = expect_record(header->input, IGT_TOPOLOGY, "topology", &record);
	if (err)
		return err;
	return igt_parse_topology(record.payload, record.size - sizeof(struct igt_header),
				  &header->variables);
}

static int open_set(const struct header *header, struct gputap_oa_device variables,
		    struct igt_setup *setup)
{
	int err;

	/* A file has one frequency, that of the unit which it recorded. */
	variables.media_timestamp_hz = variables.timestamp_hz;
	gputap_source_close(setup->source);
	setup->source = NULL;
	err = gputap_source_open_oa(&variables, header->opts->metrics_dir, &setup->source);
	if (err)
		return err;
	return gputap_source_find_group(setup->source, header->record.set, GPUTAP_SAMPLING_TIME,
					&setup->group);
}

static bool is_near(double value, double wanted)
{
	return value > wanted * (1 - RATE_TOLERANCE) && value < wanted * (1 + RATE_TOLERANCE);
}

/*
 * Where reports tick at twice the command streamer's rate, a file can state either frequency: IGT's
 * recorders write that of the reports, and its readers expect the other. The rate of the
 * correlations shows which it is. Returns the factor from the stated frequency to that of the
 * reports (1 or 2), 0 if the correlations fit neither, or a negative errno.
 */
static int find_frequency_factor(struct igt_input *input, uint64_t stated_hz)
{
	struct igt_correlation last, next;
	size_t ahead = 0;
	int result = igt_find_correlation(input, &ahead, &last);

	while (result > 0 && (result = igt_find_correlation(input, &ahead, &next)) > 0) {
		uint64_t ns = next.cpu_ns - last.cpu_ns;
		double hz;

		if (ns < MIN_RATE_NS)
			continue;
		hz = (double)(next.gpu_ticks - last.gpu_ticks) * NSEC_PER_SEC / (double)ns;
		if (is_near(hz, (double)stated_hz))
			return 2;
		if (is_near(2 * hz, (double)stated_hz))
			return 1;
		last = next;
	}
	return result;
}

static int correct_frequency(struct header *header, struct igt_setup *setup)
{
	int factor = find_frequency_factor(header->input, header->variables.timestamp_hz);

	if (factor < 0 || factor == 1)
		return MIN(factor, 0);
	header->variables.timestamp_hz *= 2;
	if (!factor)
		igt_warn(
			header->opts->warn, header->opts->context,
			"its correlations do not tell the rate of its timestamps; like IGT's readers, gputap takes twice the stated one, so times may be half the true ones");
	return open_set(header, header->variables, setup);
}

/* The values of all metrics of a group. */
struct evaluation {
	uint32_t count;
	struct gputap_metric **metrics;
	union gputap_value *values;
};

/* Evaluate every metric on deltas that are all different, and not 0. */
static int evaluate_test_deltas(struct gputap_group *group, struct evaluation *evaluation)
{
	struct gputap_oa_deltas deltas = { .pairs = 1 };
	unsigned int i;
	int err;

	for (i = 0; i < GPUTAP_OA_DELTAS; i++)
		deltas.delta[i] = 1000003ULL * (i + 7);
	evaluation->count = gputap_group_info(group)->metric_count;
	evaluation->metrics = calloc(evaluation->count + 1, sizeof(struct gputap_metric *));
	evaluation->values = calloc(evaluation->count + 1, sizeof(*evaluation->values));
	if (!evaluation->metrics || !evaluation->values)
		return gputap_fail_memory();
	err = gputap_group_metrics(group, &evaluation->count, evaluation->metrics);
	if (err)
		return err;
	return gputap_group_evaluate(group, &deltas, evaluation->values);
}

static bool has_same_value(const struct evaluation *other, const char *name,
			   union gputap_value value)
{
	uint32_t i;

	for (i = 0; i < other->count; i++)
		if (!strcmp(gputap_metric_info(other->metrics[i])->name, name))
			return other->values[i].u64 == value.u64;
	return false;
}

static int keep_unchanged_metrics(const struct header *header, struct igt_setup *setup,
				  const struct evaluation *own, const struct evaluation *other)
{
	struct gputap_group *group;
	uint32_t kept = 0, i;
	int err;

	err = gputap_source_create_group(setup->source, "Imported", GPUTAP_SAMPLING_TIME, &group);
	for (i = 0; i < own->count && !err; i++) {
		const char *name = gputap_metric_info(own->metrics[i])->name;

		if (has_same_value(other, name, own->values[i])) {
			err = gputap_group_add_metric(group, own->metrics[i]);
			kept++;
			continue;
		}
		igt_warn(
			header->opts->warn, header->opts->context,
			"%s is left out: it needs the number of engines or L3 banks, which a recording does not hold",
			name);
	}
	if (err || kept == own->count)
		return err;
	setup->group = group;
	return gputap_group_close(group);
}

/*
 * A recording lacks the numbers of engines and L3 banks, so a metric that uses them would wrongly be
 * 0. To find those metrics, evaluate all with and without made-up numbers, and see which change.
 */
static int drop_unknowable_metrics(const struct header *header, struct igt_setup *setup)
{
	struct gputap_oa_device guess = header->variables;
	struct evaluation own = {}, other = {};
	struct igt_setup guessed = {};
	int err;

	guess.compute_engines = 3;
	guess.copy_engines = 5;
	guess.l3_banks = 28;
	err = open_set(header, guess, &guessed);
	if (!err)
		err = evaluate_test_deltas(guessed.group, &other);
	if (!err)
		err = evaluate_test_deltas(setup->group, &own);
	if (!err)
		err = keep_unchanged_metrics(header, setup, &own, &other);
	free(own.metrics);
	free(own.values);
	free(other.metrics);
	free(other.values);
	gputap_source_close(guessed.source);
	return err;
}

int igt_read_setup(struct igt_input *input, const struct gputap_import_opts *opts,
		   struct igt_setup *setup)
{
	struct header header = { .input = input, .opts = opts };
	const struct gputap_oa_info *oa;
	int err;

	err = read_version(input);
	if (!err)
		err = read_device(&header);
	if (!err)
		err = open_set(&header, header.variables, setup);
	if (err)
		return err;

	oa = gputap_group_oa_info(setup->group);
	input->report_bytes = gputap_oa_report_bytes(oa->format);
	if (strcasecmp(header.record.uuid, oa->uuid_text) != 0)
		igt_warn(
			opts->warn, opts->context,
			"it was recorded with %s of UUID '%s', but the XML's is %s; if their registers differ, values are wrong, so name the recorder's XML as the folder of metrics",
			oa->set, header.record.uuid, oa->uuid_text);
	if (igt_timestamp_shift(oa))
		return correct_frequency(&header, setup);
	return oa->graphics_version >= VERSION_XE2 ? drop_unknowable_metrics(&header, setup) : 0;
}
