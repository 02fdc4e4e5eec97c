// SPDX-License-Identifier: MIT
/* Names samples live. A namer is a profile of one capture that never ends, and that keeps no rows. */
#include <stdlib.h>

#include "base/error.h"
#include "capture/event.h"
#include "profile/breakdown.h"

#define KNOWN_FLAGS \
	(GPUTAP_PROFILE_MANGLED | GPUTAP_PROFILE_INNERMOST | GPUTAP_PROFILE_SUM_ATTRIBUTIONS)
/* More than a sample can wait for its batch, so that the caller need not allow for that. */
#define FORGET_MARGIN_NS NSEC_PER_SEC

struct gputap_namer {
	struct gputap_profile *profile;
	struct capture *capture;
};

static int start_capture(struct gputap_namer *namer)
{
	struct programs *programs = &namer->profile->programs;
	const int result = programs_add_capture(programs, 0, &namer->capture);

	if (result < 0)
		return result;
	namer->capture->to_ns = INT64_MAX;
	namer->capture->could_watch = true;
	/* The counts of the latest launches may be yet to come, as in a capture that is cut short. */
	namer->capture->is_truncated = true;
	return capture_set_machine(programs, namer->capture, NULL, "");
}

int gputap_namer_create(uint32_t flags, struct gputap_namer **namer)
{
	struct gputap_namer *created;
	int err;

	if (!namer)
		return gputap_fail_null();
	if (flags & ~KNOWN_FLAGS)
		return gputap_fail(-EINVAL, "a namer does not take the flags %#x",
				   flags & ~KNOWN_FLAGS);
	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();
	created->profile = calloc(1, sizeof(*created->profile));
	err = created->profile ? start_capture(created) : gputap_fail_memory();
	if (err) {
		gputap_namer_destroy(created);
		return err;
	}
	created->profile->opts.flags = flags | SUM_ALL_PLACES | GPUTAP_PROFILE_NO_ROWS;
	created->profile->knows_periods = true;
	*namer = created;
	return 0;
}

void gputap_namer_destroy(struct gputap_namer *namer)
{
	if (namer)
		gputap_profile_destroy(namer->profile);
	free(namer);
}

int gputap_namer_add_binary(struct gputap_namer *namer, const uint8_t id[16], const void *data,
			    size_t bytes)
{
	if (!namer || !id || !data)
		return gputap_fail_null();
	return programs_add_binary(&namer->profile->programs, id, data, bytes);
}

int gputap_namer_add_event(struct gputap_namer *namer, const struct gputap_event *event)
{
	struct gputap_event copy;
	int err;

	if (!namer || !event)
		return gputap_fail_null();
	err = gputap_copy_sized(&copy, sizeof(copy), event, "gputap_event");
	if (err)
		return err;
	copy.text = copy.text ?: "";
	copy.device.text[sizeof(copy.device.text) - 1] = '\0';
	/* There is no other capture to share a process with. */
	memset(copy.id, 0, sizeof(copy.id));
	if (!event_is_valid(&copy) || (!copy.process && copy.kind != GPUTAP_EVENT_WATCHED))
		return gputap_fail(-EINVAL, "an event lacks its process, or is out of range");
	if (copy.kind == GPUTAP_EVENT_LAUNCHES)
		return 0;

	err = programs_add_event(&namer->profile->programs, namer->capture, &copy);
	if (!err && event_is_activity(&copy))
		err = activity_add(namer->capture, &copy);
	return err;
}

static int add_rows(struct gputap_namer *namer, const struct gputap_stream_info *info,
		    uint64_t from_ns, uint64_t to_ns, struct gputap_sums *sums)
{
	const struct gputap_capture_stream stream = { .host = "", .info = info };
	const struct slice_context context = { namer->capture, info, from_ns, to_ns };
	int err = machine_prepare(&namer->profile->programs, namer->capture->machine);

	if (err)
		return err;
	err = attribute_sums(namer->profile, &stream, &context, sums);
	return err ?: rows_finish(namer->profile);
}

int gputap_namer_resolve(struct gputap_namer *namer, const struct gputap_stream_info *stream,
			 uint64_t from_ns, uint64_t to_ns, const struct gputap_stall_row *rows,
			 size_t count, enum gputap_key key, struct gputap_breakdown **breakdown)
{
	struct gputap_sums *sums = NULL;
	struct gputap_stream_info info;
	int err;

	if (!namer || !stream || (count && !rows) || !breakdown)
		return gputap_fail_null();
	err = gputap_copy_sized(&info, sizeof(info), stream, "gputap_stream_info");
	if (err)
		return err;
	if (info.unit != GPUTAP_UNIT_STALL || from_ns > to_ns || to_ns > INT64_MAX)
		return gputap_fail(-EINVAL, "a namer takes a stall stream, and a time in range");

	if (key == GPUTAP_BY_CAUSE || key == GPUTAP_BY_CALLER)
		return gputap_fail(-EINVAL, "a namer has no breakdown by cause or caller");

	err = gputap_sums_create(info.layout, &sums);
	if (!err && count)
		err = gputap_sums_add_rows(sums, rows, count);
	if (!err)
		err = add_rows(namer, &info, from_ns, to_ns, sums);
	if (!err)
		err = gputap_breakdown_create(namer->profile, key, breakdown);
	/* The rows of the profile are freed here, so the breakdown must not go back to them. */
	if (!err)
		(*breakdown)->profile = NULL;
	gputap_sums_destroy(sums);
	rows_free(namer->profile);
	namer->profile->info = (struct gputap_profile_info){};
	return err;
}

int gputap_namer_busy(struct gputap_namer *namer, const struct gputap_address *device,
		      uint64_t from_ns, uint64_t to_ns, gputap_busy_fn fn, void *context)
{
	struct gputap_stream_info stream = {};
	const struct gputap_busy_process *busy;
	struct slice_context when;
	struct vector list = {};
	int err;

	if (!namer || !device || !fn)
		return gputap_fail_null();
	if (from_ns > to_ns || to_ns > INT64_MAX)
		return gputap_fail(-EINVAL, "a namer takes a time in range");
	memcpy(stream.device.text, device->text, sizeof(device->text) - 1);
	when = (struct slice_context){ namer->capture, &stream, from_ns, to_ns };

	err = machine_prepare(&namer->profile->programs, namer->capture->machine);
	if (!err)
		err = activity_list(&namer->profile->programs, &when, &list);
	if (!err)
		vector_for_each(busy, &list)
			fn(context, busy);
	vector_free(&list);
	return err;
}

int gputap_namer_forget(struct gputap_namer *namer, uint64_t ns)
{
	struct programs *programs;
	int err;

	if (!namer)
		return gputap_fail_null();
	programs = &namer->profile->programs;
	err = machine_prepare(programs, namer->capture->machine);
	if (err)
		return err;
	ns = MIN(ns, INT64_MAX);
	programs_forget(programs, namer->capture, ns - MIN(ns, FORGET_MARGIN_NS));
	shown_names_free(namer->profile);
	return 0;
}
