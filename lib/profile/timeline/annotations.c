// SPDX-License-Identifier: MIT
/* What a timeline marks beside its samples and values: loss, gaps, idle times and phases. */
#include "base/util.h"
#include "profile/profile.h"

/* Each kind has its own limit, so that a program's many marks cannot hide a loss. */
#define MAX_ANNOTATIONS_OF_KIND 10000

static void add_to_rest(struct gputap_annotation *rest, const struct gputap_annotation *annotation)
{
	rest->kind = GPUTAP_ANNOTATION_MORE;
	rest->more_kind = annotation->kind;
	rest->host = "";
	rest->device = "";
	rest->from_ns = MIN(rest->from_ns, annotation->from_ns);
	rest->to_ns = MAX(rest->to_ns, annotation->to_ns);
	rest->lost_records += annotation->lost_records;
	rest->hardware_overflows += annotation->hardware_overflows;
}

int annotations_add(struct gputap_profile *profile, const struct gputap_annotation *annotation)
{
	struct timeline *timeline = &profile->timeline;
	size_t *count = &timeline->annotation_counts[annotation->kind];
	size_t *last = &timeline->last_annotations[annotation->kind];
	struct gputap_annotation copy = *annotation;
	const char **texts[] = { &copy.text, &copy.host, &copy.device };
	size_t i;
	int err = 0;

	if (*count > MAX_ANNOTATIONS_OF_KIND) {
		add_to_rest(vector_at(&timeline->annotations, *last), annotation);
		return 0;
	}
	copy.size = sizeof(copy);
	for (i = 0; i < ARRAY_SIZE(texts) && !err; i++) {
		if (!*texts[i])
			*texts[i] = "";
		err = set_keep(&timeline->texts, texts[i]);
	}
	*last = vector_count(&timeline->annotations);
	++*count;
	return err ?: vector_push(&timeline->annotations, &copy);
}

static int add_phase_span(struct gputap_profile *profile, const struct phase_span *item)
{
	const struct process *process = item->process;
	const struct capture *capture = item->capture;
	const struct gputap_phase_span span = {
		.size = sizeof(span),
		.name = item->phase.name,
		.host = capture->machine->name,
		.process = process->is_introduced ? &process->public : NULL,
		.from_ns = time_since_start(capture->clock_offset_ns, item->span.from_ns),
		.to_ns = time_since_start(capture->clock_offset_ns, item->span.to_ns),
	};

	return vector_push(&profile->timeline.phase_spans, &span);
}

int annotations_list_phases(struct gputap_profile *profile)
{
	const struct machine *machine;
	const struct phase_span *item;
	int err = 0;

	map_for_each(machine, &profile->programs.machines)
		vector_for_each(item, &machine->wanted_phases)
			if (!err && filter_passes_process(profile, item->process))
				err = add_phase_span(profile, item);
	return err;
}

const struct gputap_annotation *gputap_profile_annotation(const struct gputap_profile *profile,
							  size_t index)
{
	return vector_at(&profile->timeline.annotations, index);
}

const struct gputap_phase_span *gputap_profile_phase_span(const struct gputap_profile *profile,
							  size_t index)
{
	return vector_at(&profile->timeline.phase_spans, index);
}
