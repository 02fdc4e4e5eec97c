// SPDX-License-Identifier: MIT
/* The instructions of a profile's kernels, which are read when first needed, and what they wait for. */
#include <stdio.h>
#include <string.h>

#include "profile/causes/causes.h"
#include "symbol/code/code.h"

static int note_failure(struct gputap_profile *profile, const struct gputap_kernel *kernel)
{
	char note[GPUTAP_MESSAGE_BYTES + 256];

	snprintf(note, sizeof(note), "the instructions of %.200s are unknown: %s",
		 shown_name(profile, kernel->name), gputap_last_error());
	return programs_add_note(&profile->programs, note);
}

/* A kernel that cannot be disassembled gets empty code, so that it is not tried again. */
static int find_code(struct gputap_profile *profile, const struct gputap_kernel *kernel,
		     struct code **code)
{
	const uint64_t key[] = { kernel->identity, kernel->graphics_version };
	int result = map_add(&profile->codes, key, sizeof(key), sizeof(**code), code);

	if (result <= 0 || !kernel->code || profile->info.lacks_disassembler)
		return MIN(result, 0);
	result = code_read(*code, kernel);
	if (result == -ENOENT)
		profile->info.lacks_disassembler = 1;
	else if (result)
		return result == -ENOMEM ? result : note_failure(profile, kernel);
	return 0;
}

int gputap_profile_instruction(struct gputap_profile *profile, const struct gputap_kernel *kernel,
			       uint64_t offset, const struct gputap_instruction **instruction)
{
	const struct instruction *found;
	struct code *code;
	int err;

	if (!profile || !kernel || !instruction)
		return gputap_fail_null();
	err = find_code(profile, kernel, &code);
	if (err)
		return err;
	found = code_find(code, offset);
	*instruction = found ? &found->public : NULL;
	return 0;
}

static void free_code(void *code)
{
	code_free(code);
}

void causes_free(struct gputap_profile *profile)
{
	map_free(&profile->codes, free_code);
}

int causes_find_waiter(struct gputap_profile *profile, const struct row *row,
		       const struct gputap_instruction **waiter)
{
	int err;

	*waiter = NULL;
	if (!row->public.kernel || !sbid_samples(row))
		return 0;
	err = gputap_profile_instruction(profile, row->public.kernel, row->public.offset, waiter);
	if (*waiter && !(*waiter)->awaited_count)
		*waiter = NULL;
	return err;
}

void causes_split_row(const struct row *row, const struct gputap_instruction *waiter,
		      struct row *wait, struct row *rest)
{
	const uint64_t samples = sbid_samples(row);

	*wait = *row;
	memset(wait->public.stalls.count, 0, sizeof(wait->public.stalls.count));
	wait->public.stalls.count[GPUTAP_STALL_SBID] = samples;
	wait->public.samples = samples;
	wait->cycles = samples * row->period_cycles;
	if (waiter->awaited_count == 1)
		wait->public.offset = waiter->awaited[0]->offset;

	*rest = *row;
	rest->public.stalls.count[GPUTAP_STALL_SBID] = 0;
	rest->public.samples -= samples;
	rest->cycles -= wait->cycles;
}

int cause_tally_add(struct cause_tally *tally, struct gputap_profile *profile,
		    const struct row *row)
{
	const struct gputap_instruction *waiter;
	enum gputap_cause cause;
	int err;

	err = causes_find_waiter(profile, row, &waiter);
	if (err)
		return err;
	cause = waiter ? waiter->waits_for : GPUTAP_CAUSE_UNKNOWN;
	tally->samples[cause] += sbid_samples(row);
	/* Of two that tie, the lower wins, so that views that add rows in different orders agree. */
	if ((ORDER(tally->samples[cause], tally->samples[tally->leader]) ?:
		     ORDER(tally->leader, cause)) > 0)
		tally->leader = cause;
	return 0;
}
