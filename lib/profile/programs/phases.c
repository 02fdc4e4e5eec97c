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

static struct phase phase_named(const struct programs *programs, const char *name)
{
	return (struct phase){ .name = name, .is_wanted = programs_want_phase(programs, name) };
}

static int end_span(const struct member *member, struct phase_span *item, uint64_t ns,
		    uint64_t last_slice_ns)
{
	item->span.to_ns = ns;
	item->last_slice_ns = last_slice_ns;
	if (!item->phase.name || item->span.from_ns >= ns)
		return 0;
	return vector_push(&member->capture->machine->phases, item);
}

int phases_add_member(const struct programs *programs, const struct member *member)
{
	const struct capture *capture = member->capture;
	struct phase_span item = { .process = member->process };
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

struct phase phases_find(struct programs *programs, const struct machine *machine,
			 const char *device, uint64_t from_ns, uint64_t to_ns)
{
	const struct phase_span *item;
	struct phase phase = {};

	from_ns = to_ns ? MIN(from_ns, to_ns - 1) : 0;
	programs->phase_stamp = ++programs->serial;
	spans_for_each(item, &machine->phases, from_ns, to_ns)
	{
		struct process *process = item->process;

		if (item->span.to_ns < to_ns && from_ns >= item->last_slice_ns)
			continue;
		if (process->phase_stamp != programs->phase_stamp ||
		    prevails(item, process->phase, to_ns))
			process->phase = item;
		process->phase_stamp = programs->phase_stamp;
	}
	spans_for_each(item, &machine->phases, from_ns, to_ns)
	{
		const struct process *process = item->process;

		if (process->phase_stamp == programs->phase_stamp && process->phase == item &&
		    *item->phase.name && may_use(process, device))
			phase_join(&phase, item->phase);
	}
	return phase.name ? phase : phase_named(programs, "");
}

struct phase phase_of(const struct programs *programs, const struct process *process)
{
	if (process->phase_stamp != programs->phase_stamp)
		return phase_named(programs, "");
	return process->phase->phase;
}

void phase_join(struct phase *phase, struct phase other)
{
	phase->is_mixed |= phase->name && strcmp(phase->name, other.name) != 0;
	phase->name = phase->is_mixed ? GPUTAP_SEVERAL_NAME : other.name;
	phase->is_wanted |= other.is_wanted;
}

uint64_t phases_next_edge(const struct machine *machine, uint64_t ns)
{
	const struct vector *edges = &machine->phase_edges;
	const uint64_t *next_ns = vector_at(edges, vector_count_below(edges, ns + 1));

	return next_ns ? *next_ns : NEVER;
}
