// SPDX-License-Identifier: MIT
/* Whether the workload's samples have the right kernel, line and stall reason. */
#include <string.h>

#include "base/util.h"
#include "output/json.h"
#include "util/attribution.h"
#include "util/quantity.h"
#include "validate/checks.h"

#define MIN_SAMPLES 1000
/* The rest allows for the code outside the loop, and for work that is too brief to be seen. */
#define MIN_PERCENT 90
/* The rest allows for the arithmetic between the loads, and for fetching the instructions. */
#define MIN_LOAD_PERCENT 50
/* How many IPs outside the kernel go into the file. */
#define MAX_STRAY_IPS 16

/* The samples of one tile. */
struct tally {
	uint64_t foreign; /* those that are, or may be, another program's */
	uint64_t own; /* all others. The rest are parts of these. */
	uint64_t in_kernel;
	uint64_t on_line;
	uint64_t loading; /* on that line, and waiting for a load */
};

static bool is_in_kernel(const struct gputap_breakdown_row *row)
{
	return row->code && !strcmp(row->code->name, WORKLOAD_KERNEL);
}

static bool is_foreign(const struct workload *workload, const struct gputap_breakdown_row *row)
{
	return is_in_doubt(row) || (row->process && row->process->pid != (uint32_t)workload->pid);
}

static struct tally tally_tile(const struct workload *workload,
			       const struct gputap_breakdown *lines, uint32_t tile)
{
	const struct gputap_breakdown_row *row;
	struct tally tally = {};
	size_t i;

	for (i = 0; (row = gputap_breakdown_row(lines, i)); i++) {
		if (row->tile != tile)
			continue;
		if (is_foreign(workload, row)) {
			tally.foreign += row->samples;
			continue;
		}
		tally.own += row->samples;
		if (!is_in_kernel(row))
			continue;
		tally.in_kernel += row->samples;
		if (!row->file || row->line != workload->status.hot_line)
			continue;
		tally.on_line += row->samples;
		/* A thread waits for the data, or for room to ask for it. */
		tally.loading += row->stalls.count[GPUTAP_STALL_SBID] +
				 row->stalls.count[GPUTAP_STALL_SEND];
	}
	return tally;
}

static bool is_good(const struct tally *tally)
{
	return tally->own >= MIN_SAMPLES &&
	       percent_of(tally->in_kernel, tally->own) >= MIN_PERCENT &&
	       percent_of(tally->on_line, tally->in_kernel) >= MIN_PERCENT &&
	       percent_of(tally->loading, tally->on_line) >= MIN_LOAD_PERCENT;
}

static json_t *tally_to_json(const struct tally *tally, uint32_t tile)
{
	return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o}", "tile", (int)tile, "foreign",
			 count_to_json(tally->foreign), "own", count_to_json(tally->own),
			 "in_kernel", count_to_json(tally->in_kernel), "on_line",
			 count_to_json(tally->on_line), "loading", count_to_json(tally->loading));
}

static json_t *instruction_to_json(const struct gputap_breakdown_row *row)
{
	json_t *object = xalloc(json_object());
	char *ip = xasprintf("%#llx", (unsigned long long)row->stalls.ip);
	unsigned int i;

	set_member(object, "tile", count_to_json(row->tile));
	set_member(object, "ip", json_string(ip));
	set_member(object, "attribution", text_or_null(gputap_attribution_name(row->attribution)));
	if (is_in_kernel(row)) {
		set_member(object, "offset", count_to_json(row->offset));
		set_member(object, "line", row->file ? count_to_json(row->line) : json_null());
	}
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		if (row->stalls.count[i])
			set_member(object, gputap_stall_name(i),
				   count_to_json(row->stalls.count[i]));
	free(ip);
	return object;
}

/*
 * The kernel's instructions show how far the hardware displaces a sample. The IPs outside it show
 * by how much an address is wrong; they are taken only from times when the workload ran alone.
 */
static void add_instructions(const struct workload *workload, const struct gputap_breakdown *ips,
			     json_t *values)
{
	json_t *instructions = xalloc(json_array()), *strays = xalloc(json_array());
	const struct gputap_breakdown_row *row;
	size_t i;

	for (i = 0; (row = gputap_breakdown_row(ips, i)); i++) {
		if (is_foreign(workload, row))
			continue;
		if (is_in_kernel(row))
			append_element(instructions, instruction_to_json(row));
		else if (row->attribution == GPUTAP_ATTRIBUTION_CERTAIN &&
			 json_array_size(strays) < MAX_STRAY_IPS)
			append_element(strays, instruction_to_json(row));
	}
	set_member(values, "stray_ips", strays);
	set_member(values, "instructions", instructions);
}

static void judge(const struct trial *trial, const struct tally *tally, const char *where,
		  struct outcome *outcome)
{
	const struct gputap_profile_info *info = trial->info;
	const bool good = is_good(tally);

	if (!trial->has_workloads_code) {
		conclude(
			outcome, VERDICT_NOT_RUN,
			"the shim has logged none of the workload's code; check GPUTAP_LOGS, and see shim.md in the manual");
	} else if (tally->foreign > tally->own) {
		conclude(outcome, VERDICT_SPOILED,
			 "%.0f%% of the samples%s may be another program's; " QUIET_ADVICE,
			 percent_of(tally->foreign, tally->foreign + tally->own), where);
	} else if (!good && info->unwatched_samples > info->samples / 2) {
		conclude(
			outcome, VERDICT_SPOILED,
			"the samples are not as expected, but gputap cannot see whether other programs ran; run it as root");
	} else {
		conclude(
			outcome, good ? VERDICT_PASSED : VERDICT_FAILED,
			"%.1f%% of %s samples%s are in the kernel, %.1f%% of those on its hot line, and %.1f%% of those wait for a load",
			percent_of(tally->in_kernel, tally->own), format_count(tally->own).text,
			where, percent_of(tally->on_line, tally->in_kernel),
			percent_of(tally->loading, tally->on_line));
	}
}

/* The first tile that does not pass decides, so that a good one cannot hide it. */
static void judge_tiles(const struct subject *subject, const struct trial *trial,
			const struct gputap_breakdown *lines, struct outcome *outcome)
{
	const uint32_t tile_count = gputap_device_info(subject->device)->tiles;
	const uint32_t mask = subject->workload->status.tile_mask ?: UINT32_MAX;
	json_t *tiles = xalloc(json_array());
	uint32_t tile;

	for (tile = 0; tile < MAX(tile_count, 1); tile++) {
		const struct tally tally = tally_tile(subject->workload, lines, tile);
		char *where;

		if (!(mask >> tile & 1))
			continue;
		append_element(tiles, tally_to_json(&tally, tile));
		if (outcome->text && outcome->verdict != VERDICT_PASSED)
			continue;
		where = tile_phrase(subject, tile);
		judge(trial, &tally, where, outcome);
		free(where);
	}
	set_member(outcome->values, "tiles", tiles);
}

static void examine(const struct subject *subject, const struct trial *trial,
		    struct outcome *outcome)
{
	struct gputap_breakdown *lines = NULL, *ips = NULL;
	int err = gputap_breakdown_create(trial->profile, GPUTAP_BY_LINE, &lines);
	const char *note;

	if (!err)
		err = gputap_breakdown_create(trial->profile, GPUTAP_BY_IP, &ips);
	if (err) {
		conclude_from_error(outcome, "name the samples", err);
	} else {
		set_member(outcome->values, "trial", trial_to_json(trial));
		judge_tiles(subject, trial, lines, outcome);
		add_instructions(subject->workload, ips, outcome->values);
		note = trial->warning ?: gputap_profile_note(trial->profile, 0);
		if (note && outcome->verdict != VERDICT_PASSED)
			outcome->detail = xstrdup(note);
	}
	gputap_breakdown_destroy(ips);
	gputap_breakdown_destroy(lines);
}

static void check_samples(const struct subject *subject, struct outcome *outcome)
{
	struct trial trial = { .events = { GPUTAP_STALL_SOURCE } };

	if (trial_run(subject, &trial, outcome))
		examine(subject, &trial, outcome);
	trial_free(&trial);
}

/* clang-format off */
const struct check samples_check = {
	.name = "samples",
	.criterion = "each tile has at least " TEXT_OF(MIN_SAMPLES) " samples, "
		     TEXT_OF(MIN_PERCENT) "% of them in the kernel, "
		     TEXT_OF(MIN_PERCENT) "% of those on its hot line, and "
		     TEXT_OF(MIN_LOAD_PERCENT) "% of those with the reason sbid or send",
	.needs_stalls = true,
	.needs_workload = true,
	.run = check_samples,
};
/* clang-format on */
