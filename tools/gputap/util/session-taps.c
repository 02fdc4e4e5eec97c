// SPDX-License-Identifier: MIT
/*
 * Which GPU gives which event. A GPU that is named must give all, and some GPU must give each. With
 * all_events, it is enough that one gives one, and what fails is tried again.
 */
#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/session.h"

static const struct events *events_of(const struct session *session)
{
	return &session->run.options->events;
}

static uint64_t bit_of(const struct session *session, const struct event *event)
{
	return 1ULL << (event - events_of(session)->items);
}

/* Where there is nothing but stalls, the address says it all. */
static char *tap_name(const struct session *session, const char *event, const char *address)
{
	const struct events *events = events_of(session);

	if (events->count == 1 && events->items->kind == EVENT_STALL)
		return xstrdup(address);
	return xasprintf("%s%s%s", event, *address ? " on " : "", address);
}

static struct tap *add_tap(struct session *session, const struct event *event,
			   const struct gputap_address *address)
{
	bool stream = event->kind != EVENT_COUNTER;
	struct tap *tap;

	for (tap = session->taps; tap < session->taps + session->tap_count; tap++)
		if (!stream && !tap->event && !strcmp(tap->probe.address.text, address->text))
			return tap;
	session->taps = xalloc(reallocarray(session->taps, session->tap_count + 1, sizeof(*tap)));
	tap = &session->taps[session->tap_count];
	*tap = (struct tap){
		.run = &session->run,
		.kind = event->kind,
		.index = session->tap_count++,
		.name = tap_name(session, stream ? event->name : "counters", address->text),
		.event = stream ? event : NULL,
		.probe = { .address = *address, .metrics_dir = session->run.options->metrics_dir },
	};
	return tap;
}

static void drop_unused_taps(struct session *session)
{
	unsigned int kept = 0, i;

	for (i = 0; i < session->tap_count; i++) {
		if (!session->taps[i].events) {
			tap_free(&session->taps[i]);
			continue;
		}
		session->taps[kept] = session->taps[i];
		session->taps[kept].index = kept;
		kept++;
	}
	session->tap_count = kept;
}

/* Say why @name cannot be had from @tap. Returns @err, or 0 if the rest can go on. */
static int leave_out(const struct session *session, const struct tap *tap, const char *name,
		     int err)
{
	const struct probe *probe = &tap->probe;
	bool required = session->selection.named || session->selection.count <= 1 ||
			!*probe->address.text;
	char *problem = probe->device ?
				xasprintf("%s (%s): %s", name,
					  gputap_device_info(probe->device)->name, probe->problem) :
				xasprintf("%s: %s", name, probe->problem);

	if (required)
		print_error("cannot sample %s", problem);
	else if (probe->no_unit)
		print_notice("skipping %s", problem);
	else
		print_warning("skipping %s", problem);
	free(problem);
	return required ? err : 0;
}

static int check_served(const struct session *session, const struct event *event)
{
	unsigned int i;

	if (session->run.options->all_events)
		return 0;
	for (i = 0; i < session->tap_count; i++)
		if (session->taps[i].events & bit_of(session, event))
			return 0;
	print_error("none of the %u GPUs can be sampled for '%s'", session->selection.count,
		    event->name);
	return -ENODEV;
}

static int check_one_set(const struct session *session, const struct tap *tap)
{
	uint32_t domain = gputap_group_info(tap->probe.group)->domain;
	const struct tap *other;

	for (other = session->taps; other < tap; other++)
		if (other->probe.group && gputap_group_info(other->probe.group)->domain == domain &&
		    !strcmp(other->probe.address.text, tap->probe.address.text))
			return usage_error(
				"%s and %s need the same unit of %s, which runs one set at a time; measure them one after the other",
				other->event->name, tap->event->name, tap->probe.address.text);
	return 0;
}

/* This and the next three return an exit status. */
static int plan_on(struct session *session, const struct event *event,
		   const struct gputap_address *address)
{
	struct tap *tap = add_tap(session, event, address);
	struct probe *probe = &tap->probe;
	char *name;
	int err;

	err = probe_prepare(probe, event);
	if (!err) {
		tap->events |= bit_of(session, event);
		return tap->event ? check_one_set(session, tap) : 0;
	}
	if (session->run.options->all_events) {
		tap->events |= probe->no_unit ? 0 : bit_of(session, event);
		probe_close(probe);
		return 0;
	}
	name = tap_name(session, event->name, address->text);
	err = leave_out(session, tap, name, err);
	free(name);
	return err ? EXIT_FAILURE : 0;
}

/* An event in perf's spelling says itself which GPU it is of, if any. */
static int plan_spelled(struct session *session, const struct event *event)
{
	struct gputap_address address;
	struct gputap_counter *counter;

	if (gputap_counter_create(NULL, event->name, &counter)) {
		print_error("cannot count %s: %s", event->name, gputap_last_error());
		return EXIT_FAILURE;
	}
	address = gputap_counter_info(counter)->device;
	gputap_counter_destroy(counter);
	return plan_on(session, event, &address);
}

static int plan_event(struct session *session, const struct event *event)
{
	struct selection *selection = &session->selection;
	uint32_t i;
	int status = 0;

	if (event_names_pmu(event))
		return plan_spelled(session, event);
	if (!selection->count && selection_resolve(session->run.options->devices, selection))
		return EXIT_FAILURE;
	for (i = 0; !status && i < selection->count; i++)
		status = plan_on(session, event, &selection->addresses[i]);
	if (!status && check_served(session, event))
		return EXIT_FAILURE;
	return status;
}

int session_plan_taps(struct session *session)
{
	const struct events *events = events_of(session);
	const struct event *event, *end = events->items + events->count;
	int status = 0;

	for (event = events->items; !status && event < end; event++)
		status = plan_event(session, event);
	drop_unused_taps(session);
	return status;
}

int session_open_taps(struct session *session, enum event_kind kind)
{
	const struct events *events = events_of(session);
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < session->tap_count; i++) {
		struct tap *tap = &session->taps[i];

		err = tap->kind == kind ? tap_open(tap) : 0;
		if (err && session->run.options->all_events) {
			tap_retry(tap);
			err = 0;
		} else if (err) {
			err = leave_out(session, tap, tap->name, err);
			tap->events = 0;
		}
	}
	drop_unused_taps(session);
	for (i = 0; !err && i < events->count; i++)
		err = check_served(session, &events->items[i]);
	return err;
}

int session_check_taps(const struct session *session)
{
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		if (session->taps[i].state != TAP_WAITING)
			return 0;
	print_error("nothing can be sampled; 'gputap doctor' says why");
	return -ENODEV;
}

void session_free_taps(struct session *session)
{
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		tap_free(&session->taps[i]);
	free(session->taps);
	free(session->selection.addresses);
}
