// SPDX-License-Identifier: MIT
/* Gathers the timed launches of each machine, and the tasks that say what they are of. */
#include "profile/programs/programs.h"

int tasks_add(struct programs *programs, const struct member *member,
	      const struct launched *launched, const struct gputap_event *event)
{
	const uint32_t number = event->number;
	struct task *task;
	int result = map_add(&member->capture->tasks, &number, sizeof(number), sizeof(*task),
			     &task);

	if (result <= 0)
		return result;
	*task = (struct task){
		.origin = { .member = member, .launched = launched, .device = event->device },
		.tile_mask = event->tile_mask,
		.is_copy = event->kind == GPUTAP_EVENT_COPY_TASK,
	};
	member->process->has_tasks = true;
	return programs_keep_phase(programs, event->phase, &task->origin.phase);
}

int tasks_add_launches(struct capture *capture, const struct gputap_launch *launches, size_t count)
{
	size_t i;
	int err = 0;

	for (i = 0; i < count && !err; i++) {
		const struct gputap_launch *from = &launches[i];
		const struct timed_launch launch = {
			.span = { .from_ns = from->from_ns, .to_ns = from->to_ns },
			.task = map_find(&capture->tasks, &from->task, sizeof(from->task)),
			.queue = from->queue,
			.stack = from->stack,
		};

		/* Damage may have taken its task, or even the name of its machine. */
		if (launch.task)
			err = vector_push(&capture->machine->timed_launches, &launch);
		else
			capture->has_lost_launches = true;
	}
	return err;
}

static int compare_launches(const void *left, const void *right)
{
	const struct timed_launch *a = left, *b = right;
	int order = ORDER(a->span.from_ns, b->span.from_ns);

	if (!order)
		order = ORDER(a->span.to_ns, b->span.to_ns);
	if (!order)
		order = ORDER(a->task->sum.process->serial, b->task->sum.process->serial);
	if (!order)
		order = ORDER(a->queue, b->queue);
	if (!order)
		order = strcmp(a->task->sum.name, b->task->sum.name);
	return order ?: ORDER(task_capture(a->task)->serial, task_capture(b->task)->serial);
}

/* Each recorder that followed a process has its launches, with the same times. */
static bool is_repeated(const struct timed_launch *kept, const struct timed_launch *launch)
{
	return kept->span.from_ns == launch->span.from_ns &&
	       kept->span.to_ns == launch->span.to_ns && kept->queue == launch->queue &&
	       task_capture(kept->task) != task_capture(launch->task) &&
	       kept->task->sum.process == launch->task->sum.process &&
	       !strcmp(kept->task->sum.name, launch->task->sum.name);
}

static void sort_launches(struct vector *list)
{
	struct timed_launch *launches = vector_items(list);
	size_t kept = 0, i;

	vector_sort(list, compare_launches);
	for (i = 0; i < vector_count(list); i++)
		if (!kept || !is_repeated(&launches[kept - 1], &launches[i]))
			launches[kept++] = launches[i];
	vector_truncate(list, kept);
	spans_link(list);
}

void tasks_prepare(struct programs *programs)
{
	const struct capture *capture;
	struct machine *machine;
	struct task *task;

	map_for_each(capture, &programs->captures)
		map_for_each(task, &capture->tasks) {
			task->sum = launch_sum_of(&task->origin, task->tile_mask);
			task->sum.is_copy = task->is_copy;
		}
	map_for_each(machine, &programs->machines)
		sort_launches(&machine->timed_launches);
}
