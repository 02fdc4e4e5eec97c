// SPDX-License-Identifier: MIT
/*
 * The phase of each process over time. Each recorder that flushed for a mark has its own time for
 * it, and the program went on only after the last. So where captures disagree about a process, the
 * one that is still in the earlier phase is right.
 */
#include "profile/programs/programs.h"

/* The most by which two captures' times for one mark differ. A program waits for less. */
#define MAX_MARK_SKEW_NS NSEC_PER_SEC

bool programs_want_phase(const struct programs *programs, const char *name)
{
	return !map_count(&programs->wanted_phases) || set_has(&programs->wanted_phases, name);
}

bool mark_is_repeated(const struct member *member, uint64_t ns)
{
	const struct member *const *earlier;

	vector_for_each(earlier, &member->process->markers) {
		const struct capture *capture = (*earlier)->capture;

		if (*earlier == member)
			break;
		/* A recorder that joins a running process also tells the mark before its start. */
		if (ns >= MIN(capture->from_ns, (*earlier)->first_mark_ns) && ns <= capture->to_ns)
			return true;
	}
	return false;
}

static struct phase phase_named(const struct programs *programs, const char *name)
{
	return (struct phase){ .name = name, .is_wanted = programs_want_phase(programs, name) };
}

static int end_span(const struct member *member, struct phase_span *item, uint64_t ns,
		    uint64_t last_slice_ns)
{
	struct machine *machine = member->capture->machine;
	const uint64_t edges[] = { item->span.from_ns, ns };
	int err;

	item->span.to_ns = ns;
	item->last_slice_ns = last_slice_ns;
	if (!item->phase.name || item->span.from_ns >= ns)
		return 0;

	member->process->has_sorted_phases = false;
	err = vector_push(&member->process->phases, item);
	if (!err && *item->phase.name)
		err = vector_push(&machine->phases, item);
	if (!err && *item->phase.name && item->phase.is_wanted)
		err = vector_push(&machine->wanted_phases, item);
	if (!err && last_slice_ns)
		err = vector_push(&machine->changes_by_start, &last_slice_ns);
	if (err)
		return err;
	return vector_append(&machine->phase_edges, edges, ARRAY_SIZE(edges), sizeof(*edges));
}

int phases_add_member(const struct programs *programs, const struct member *member)
{
	const struct capture *capture = member->capture;
	struct phase_span item = { .capture = capture, .process = member->process };
	const struct change *change;
	int err;

	vector_for_each(change, &member->changes) {
		const bool is_mark = change->kind == GPUTAP_EVENT_MARK;

		if (change->kind == GPUTAP_EVENT_LOG_BEGIN ||
		    (is_mark && item.phase.name && !strcmp(item.phase.name, change->phase)))
			continue;
		/* The first mark needs a phase before it, to prevail over another capture's time. */
		if (is_mark && !item.phase.name) {
			item.phase = phase_named(programs, "");
			item.span.from_ns = MAX(change->ns - MIN(change->ns, MAX_MARK_SKEW_NS),
						MAX(item.span.to_ns, capture->from_ns));
		}
		err = end_span(member, &item, change->ns, is_mark ? 0 : change->flush_ns);
		if (err)
			return err;
		item.span.from_ns = change->ns;
		item.phase = is_mark ? phase_named(programs, change->phase) : (struct phase){};
	}
	return end_span(member, &item, capture->to_ns, capture->to_ns);
}

/* Whether @a says more than @b about the phase of their process at @ns. */
static bool prevails(const struct phase_span *a, const struct phase_span *b, uint64_t ns)
{
	const bool a_has_ended = a->span.to_ns < ns, b_has_ended = b->span.to_ns < ns;

	if (a_has_ended || b_has_ended)
		return a->span.to_ns > b->span.to_ns;
	return (ORDER(a->span.from_ns, b->span.from_ns) ?: ORDER(a->span.to_ns, b->span.to_ns)) < 0;
}

static bool may_use(const struct process *process, const char *device)
{
	return !*device || !map_count(&process->devices) || set_has(&process->devices, "") ||
	       set_has(&process->devices, device);
}

void phases_set_time(struct programs *programs, uint64_t from_ns, uint64_t to_ns)
{
	programs->phase_from_ns = to_ns ? MIN(from_ns, to_ns - 1) : 0;
	programs->phase_to_ns = to_ns;
	programs->phase_stamp = ++programs->serial;
	programs->current_phase_count = 0;
}

static const struct phase_span *find_span(struct process *process, uint64_t from_ns, uint64_t to_ns)
{
	const struct phase_span *item, *found = NULL;

	if (!process->has_sorted_phases)
		spans_sort(&process->phases);
	process->has_sorted_phases = true;

	spans_for_each(item, &process->phases, from_ns, to_ns) {
		if (item->span.to_ns < to_ns && from_ns >= item->last_slice_ns)
			continue;
		if (!found || prevails(item, found, to_ns))
			found = item;
	}
	return found;
}

/* The bit of @name in `members` of a struct phase; 0 if all are taken. */
static uint32_t member_bit(struct programs *programs, const char *name)
{
	unsigned int i = 0;

	while (i < programs->current_phase_count && strcmp(programs->current_phases[i], name) != 0)
		i++;
	if (i == MAX_CURRENT_PHASES)
		return 0;
	if (i == programs->current_phase_count)
		programs->current_phases[programs->current_phase_count++] = name;
	return 1u << i;
}

struct phase phase_of(struct programs *programs, struct process *process)
{
	struct phase phase;

	if (process->phase_stamp != programs->phase_stamp)
		process->phase = find_span(process, programs->phase_from_ns, programs->phase_to_ns);
	process->phase_stamp = programs->phase_stamp;
	phase = process->phase ? process->phase->phase : phase_named(programs, "");
	if (programs->lists_phases)
		phase.members = member_bit(programs, phase.name);
	return phase;
}

struct phase phase_of_device(struct programs *programs, const struct machine *machine,
			     const char *device)
{
	const struct phase_span *item;
	struct phase joined = {};

	spans_for_each(item, &machine->phases, programs->phase_from_ns, programs->phase_to_ns) {
		const struct phase phase = phase_of(programs, item->process);

		if (*phase.name && may_use(item->process, device))
			phase_join(&joined, phase);
	}
	return joined.name ? joined : phase_named(programs, "");
}

/* Whether a process of @spans uses @device and is in a phase, which may have to be a wanted one. */
static bool any_in_phase(struct programs *programs, const struct vector *spans, const char *device,
			 bool only_wanted)
{
	const struct phase_span *item;

	spans_for_each(item, spans, programs->phase_from_ns, programs->phase_to_ns) {
		const struct phase phase = phase_of(programs, item->process);

		if (*phase.name && (phase.is_wanted || !only_wanted) &&
		    may_use(item->process, device))
			return true;
	}
	return false;
}

bool device_phase_is_wanted(struct programs *programs, const struct machine *machine,
			    const char *device)
{
	if (any_in_phase(programs, &machine->wanted_phases, device, true))
		return true;
	return programs_want_phase(programs, "") &&
	       !any_in_phase(programs, &machine->phases, device, false);
}

void phase_join(struct phase *phase, struct phase other)
{
	phase->is_mixed |= phase->name && strcmp(phase->name, other.name) != 0;
	phase->name = phase->is_mixed ? GPUTAP_SEVERAL_NAME : other.name;
	phase->is_wanted |= other.is_wanted;
	phase->members |= other.members;
}

uint64_t phases_next_edge(const struct machine *machine, uint64_t ns)
{
	const struct vector *edges = &machine->phase_edges;
	const uint64_t *next_ns = vector_at(edges, vector_count_below(edges, ns + 1));

	return next_ns ? *next_ns : NEVER;
}
