// SPDX-License-Identifier: MIT
/* The OA part of a profile: summed deltas for each place and metric set, and their groups. */
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "capture/reports.h"
#include "base/error.h"
#include "base/util.h"

struct definition {
	char *text;
	struct gputap_group *group;
};

struct site {
	const char *host;
	const char *device;
	uint32_t tile;
};

struct totals {
	struct gputap_profile_totals public;
	struct site key; /* without the parts that are summed over */
	struct site common; /* without those in which its streams differ */
	const struct gputap_oa_info *oa;
	struct buffer definitions; /* pointers */
	struct buffer groups;
};

static int compare_texts(const void *left, const void *right)
{
	const struct definition *a = left, *b = right;

	return strcmp(a->text, b->text);
}

static void free_definition(void *node)
{
	struct definition *definition = node;

	if (definition->group)
		gputap_group_destroy(definition->group);
	free(definition->text);
	free(definition);
}

/* The captures of a cluster all carry the same text, which is compiled once. */
static int intern(struct gputap_profile *profile, const char *text, struct definition **definition)
{
	struct definition key = { .text = (char *)text }, *made;
	struct definition **found = tfind(&key, &profile->definition_set, compare_texts);
	int err;

	if (found) {
		*definition = *found;
		return 0;
	}
	made = calloc(1, sizeof(*made));
	if (!made)
		return gputap_fail_memory();
	made->text = strdup(text);
	err = made->text ? gputap_group_restore(text, strlen(text), &made->group) :
			   gputap_fail_memory();
	if (!err && !tsearch(made, &profile->definition_set, compare_texts))
		err = gputap_fail_memory();
	if (err) {
		free_definition(made);
		return err;
	}
	*definition = made;
	return 0;
}

static int add_once(struct buffer *definitions, struct definition *definition)
{
	struct definition **all = definitions->data;
	size_t i;

	for (i = 0; i < buffer_count(definitions, struct definition *); i++)
		if (all[i] == definition)
			return 0;
	return buffer_append(definitions, &definition, sizeof(struct definition *));
}

int oa_totals_define(struct gputap_profile *profile, struct tally *tally,
		     const struct gputap_capture_stream *stream)
{
	struct definition *definition;
	int err = intern(profile, stream->definitions, &definition);

	if (err)
		return err;
	if (gputap_group_oa_info(definition->group)->format != stream->info->layout)
		return gputap_fail(-EBADMSG,
				   "a stream's definitions are for another report format");
	return add_once(&tally->definitions, definition);
}

static int compare_keys(const struct totals *a, const struct totals *b)
{
	int result = strcmp(a->key.host, b->key.host) ?: strcmp(a->key.device, b->key.device);

	return result ?: ORDER(a->key.tile, b->key.tile) ?: strcmp(a->oa->set, b->oa->set);
}

/* Deltas add up only where the same equations, with the same variables, apply to both. */
static int compare_totals(const void *left, const void *right)
{
	const struct totals *a = left, *b = right;
	int result = compare_keys(a, b) ?: ORDER(a->oa->device->pci_id, b->oa->device->pci_id);

	if (!result)
		result = memcmp(a->oa->uuid, b->oa->uuid, sizeof(a->oa->uuid));
	if (!result)
		result = ORDER(a->oa->format, b->oa->format);
	return result ?: memcmp(a->oa->device, b->oa->device, sizeof(*a->oa->device));
}

static int find_totals(struct gputap_profile *profile, const struct site *site,
		       const struct gputap_oa_info *oa, struct totals **totals)
{
	struct totals *made = calloc(1, sizeof(*made)), **node;

	if (!made)
		return gputap_fail_memory();
	made->common = *site;
	made->key.host = profile->opts.flags & GPUTAP_PROFILE_SUM_HOSTS ? "" : site->host;
	made->key.device = profile->opts.flags & GPUTAP_PROFILE_SUM_DEVICES ? "" : site->device;
	made->key.tile = profile->opts.flags & GPUTAP_PROFILE_SUM_TILES ? GPUTAP_TILE_UNKNOWN :
									  site->tile;
	made->oa = oa;

	node = tsearch(made, &profile->totals_set, compare_totals);
	if (!node) {
		free(made);
		return gputap_fail_memory();
	}
	*totals = *node;
	if (*node == made)
		return buffer_append(&profile->totals, &made, sizeof(struct totals *));
	free(made);
	return 0;
}

static void keep_common(struct site *common, const struct site *site)
{
	if (strcmp(common->host, site->host) != 0)
		common->host = "";
	if (strcmp(common->device, site->device) != 0)
		common->device = "";
	if (common->tile != site->tile)
		common->tile = GPUTAP_TILE_UNKNOWN;
}

int oa_totals_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		  const struct tally *tally)
{
	struct site site = { stream->host, stream->info->device.text, stream->info->tile };
	size_t count = buffer_count(&tally->definitions, struct definition *), i;
	struct definition **definitions = tally->definitions.data;
	struct totals *totals;
	int err;

	profile->info.oa_stream_count++;
	err = profile_add_counts(&profile->info.oa, &tally->counts);
	if (err || !count)
		return err   ?:
			       profile_count(&profile->info.undefined_records,
					     tally->counts.records);

	err = find_totals(profile, &site, gputap_group_oa_info(definitions[0]->group), &totals);
	if (err)
		return err;
	keep_common(&totals->common, &site);
	if (tally->deltas)
		deltas_add(&totals->public.deltas, tally->deltas);
	for (i = 0; i < count && !err; i++)
		err = add_once(&totals->definitions, definitions[i]);
	return err ?: profile_add_counts(&totals->public.counts, &tally->counts);
}

/* An order that does not depend on that of the captures. */
static int compare_sizes(const void *left, const void *right)
{
	const struct definition *a = *(struct definition *const *)left;
	const struct definition *b = *(struct definition *const *)right;
	uint32_t a_count = gputap_group_info(a->group)->metric_count;
	uint32_t b_count = gputap_group_info(b->group)->metric_count;

	return ORDER(b_count, a_count) ?: compare_texts(a, b);
}

static int publish(struct totals *totals, bool apart)
{
	const struct site *site = apart ? &totals->common : &totals->key;
	size_t count = buffer_count(&totals->definitions, struct definition *), i;
	struct definition **definitions = totals->definitions.data;
	int err = 0;

	buffer_sort(&totals->definitions, sizeof(struct definition *), compare_sizes);
	for (i = 0; i < count && !err; i++)
		err = buffer_append(&totals->groups, &definitions[i]->group,
				    sizeof(struct gputap_group *));
	totals->public.size = sizeof(totals->public);
	totals->public.host = site->host;
	totals->public.device = site->device;
	totals->public.tile = site->tile;
	totals->public.apart = apart;
	totals->public.set = totals->oa->set;
	totals->public.group_count = count;
	totals->public.groups = totals->groups.data;
	return err;
}

static int compare_pointers(const void *left, const void *right)
{
	return compare_totals(*(struct totals *const *)left, *(struct totals *const *)right);
}

int oa_totals_finish(struct gputap_profile *profile)
{
	size_t count = buffer_count(&profile->totals, struct totals *), i;
	struct totals **all = profile->totals.data;
	int err = 0;

	buffer_sort(&profile->totals, sizeof(struct totals *), compare_pointers);
	for (i = 0; i < count && !err; i++)
		err = publish(all[i], (i && !compare_keys(all[i - 1], all[i])) ||
					      (i + 1 < count && !compare_keys(all[i], all[i + 1])));
	profile->info.totals_count = count;
	return err;
}

static void free_totals(void *node)
{
	struct totals *totals = node;

	buffer_free(&totals->definitions);
	buffer_free(&totals->groups);
	free(totals);
}

void oa_totals_free(struct gputap_profile *profile)
{
	tdestroy(profile->totals_set, free_totals);
	tdestroy(profile->definition_set, free_definition);
	buffer_free(&profile->totals);
}

const struct gputap_profile_totals *gputap_profile_totals(const struct gputap_profile *profile,
							  size_t index)
{
	struct totals *const *all = profile->totals.data;

	return index < profile->info.totals_count ? &all[index]->public : NULL;
}
