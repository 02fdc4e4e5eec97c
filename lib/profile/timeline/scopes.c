// SPDX-License-Identifier: MIT
/* The scopes of a timeline's cells: each distinct host, GPU, process and phase that has samples. */
#include <stddef.h>
#include <stdlib.h>

#include "base/util.h"
#include "profile/profile.h"

/* The key of scope_set ends after its last phase. Equal texts have equal pointers. */
struct scope_key {
	const char *host, *device;
	const struct gputap_process *process;
	uint32_t has_times;
	uint32_t phase_count;
	const char *phases[MAX_CURRENT_PHASES];
};

struct scope {
	struct gputap_scope public;
	uint32_t index;
};

static const char unknown[] = "";

/* Finds or adds the *@scope that @key has once the GPUTAP_SCOPE_* in @summed are left out. */
static int add_scope(struct map *set, struct scope_key key, uint32_t summed, struct scope **scope)
{
	const struct scope_key *kept;
	int result;

	if (summed & GPUTAP_SCOPE_HOST)
		key.host = unknown;
	if (summed & GPUTAP_SCOPE_DEVICE)
		key.device = unknown;
	if (summed & GPUTAP_SCOPE_PROCESS)
		key.process = NULL;
	if (summed & GPUTAP_SCOPE_PHASE)
		key.phase_count = 0;
	result = map_add(set, &key,
			 offsetof(struct scope_key, phases) + key.phase_count * sizeof(void *),
			 sizeof(**scope), scope);
	if (result <= 0)
		return result;

	kept = map_key(*scope);
	(*scope)->index = map_count(set) - 1;
	(*scope)->public = (struct gputap_scope){ .size = sizeof(struct gputap_scope),
						  .host = key.host,
						  .device = key.device,
						  .process = key.process,
						  .phases = kept->phases,
						  .phase_count = key.phase_count,
						  .has_times = key.has_times };
	return 1;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void list_phases(struct scope_key *key, const struct programs *programs,
			const struct phase *phase)
{
	uint32_t left;

	if (!phase->is_mixed) {
		key->phases[key->phase_count++] = phase->name;
		return;
	}
	for (left = phase->members; left; left &= left - 1)
		key->phases[key->phase_count++] = programs->current_phases[__builtin_ctz(left)];
	qsort(key->phases, key->phase_count, sizeof(void *), compare_texts);
}

int scopes_find(struct gputap_profile *profile, const struct row *row, uint32_t *index)
{
	struct timeline *timeline = &profile->timeline;
	struct scope_key key = { .host = row->public.host,
				 .device = row->public.device,
				 .process = row->process ? &row->process->public : NULL,
				 .has_times = timeline->slice_ns != 0 };
	struct scope *scope;
	uint32_t i;
	int result;

	list_phases(&key, &profile->programs, &row->slice_phase);
	result = set_keep(&timeline->texts, &key.host);
	if (!result)
		result = set_keep(&timeline->texts, &key.device);
	for (i = 0; i < key.phase_count && !result; i++)
		result = set_keep(&timeline->texts, &key.phases[i]);
	if (result)
		return result;

	result = add_scope(&timeline->scope_set, key, profile->info.summed_scopes, &scope);
	if (result < 0)
		return result;
	*index = scope->index;
	return result ? vector_push(&timeline->scopes, &scope) : 0;
}

/* The scopes as they would be with more parts summed. */
struct reduction {
	uint32_t summed;
	struct map set;
	struct vector moves; /* as in scopes_reduce() */
};

static int try_reduction(const struct timeline *timeline, struct reduction *reduction)
{
	struct scope *old, *scope;
	int result = 0;

	map_for_each(old, &timeline->scope_set) {
		struct scope_key key = {};

		memcpy(&key, map_key(old),
		       offsetof(struct scope_key, phases) +
			       old->public.phase_count * sizeof(void *));
		result = add_scope(&reduction->set, key, reduction->summed, &scope);
		if (result >= 0)
			result = vector_push(&reduction->moves, &scope->index);
		if (result)
			break;
	}
	return result;
}

/* Exchanges the scopes of @profile, and the vector @moves, with those of @reduction. */
static void adopt(struct gputap_profile *profile, struct reduction *reduction, struct vector *moves)
{
	struct timeline *timeline = &profile->timeline;
	const struct reduction old = { .set = timeline->scope_set, .moves = *moves };
	struct scope **by_index = vector_items(&timeline->scopes), *scope;

	profile->info.summed_scopes = reduction->summed;
	timeline->scope_set = reduction->set;
	*moves = reduction->moves;
	*reduction = old;
	map_for_each(scope, &timeline->scope_set)
		by_index[scope->index] = scope;
	vector_truncate(&timeline->scopes, map_count(&timeline->scope_set));
}

int scopes_reduce(struct gputap_profile *profile, struct vector *moves)
{
	const uint32_t summed = profile->info.summed_scopes;
	struct reduction ways[] = {
		{ .summed = summed | GPUTAP_SCOPE_HOST | GPUTAP_SCOPE_PROCESS },
		{ .summed = summed | GPUTAP_SCOPE_PHASE },
	};
	struct reduction *best = &ways[0];
	int result = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ways) && !result; i++) {
		result = try_reduction(&profile->timeline, &ways[i]);
		if (map_count(&ways[i].set) < map_count(&best->set))
			best = &ways[i];
	}
	if (!result && map_count(&best->set) < map_count(&profile->timeline.scope_set)) {
		adopt(profile, best, moves);
		result = 1;
	}
	for (i = 0; i < ARRAY_SIZE(ways); i++) {
		map_free(&ways[i].set, NULL);
		vector_free(&ways[i].moves);
	}
	return result;
}

/* A sum over hosts is for a large job, whose processes are as many as its hosts. */
void scopes_init(struct gputap_profile *profile)
{
	if (!has_scopes(profile))
		return;
	if (profile->opts.flags & GPUTAP_PROFILE_SUM_HOSTS)
		profile->info.summed_scopes |= GPUTAP_SCOPE_HOST | GPUTAP_SCOPE_PROCESS;
	if (profile->opts.flags & GPUTAP_PROFILE_SUM_DEVICES)
		profile->info.summed_scopes |= GPUTAP_SCOPE_DEVICE;
}

const struct gputap_scope *gputap_profile_scope(const struct gputap_profile *profile, size_t index)
{
	struct scope *const *scope = vector_at(&profile->timeline.scopes, index);

	return scope ? &(*scope)->public : NULL;
}
