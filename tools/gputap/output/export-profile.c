// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "output/export-profile.h"
#include "util/files.h"
#include "util/output-file.h"

/* Nearly two hours of slices of 100 ms. */
#define TRACE_BINS 65536

static int write_export(const struct message *message, char **paths, size_t count, const char *path)
{
	struct output_file output;
	size_t i = 0;

	/* Each input is checked against the output, which the last open leaves ready. */
	do {
		if (i)
			output_file_close(&output);
		if (open_output_of(&output, path, count ? paths[i] : DEFAULT_CAPTURE))
			return EXIT_FAILURE;
	} while (++i < count);

	if (output_file_write(&output, message->data, message->bytes)) {
		output_file_close(&output);
		return EXIT_FAILURE;
	}
	return output_file_finish(&output) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int export_profile(enum profile_export format, struct profile_request *request, char **paths,
		   size_t count, const char *output_path)
{
	struct timeline timeline = { .stacks.request = request,
				     .max_bins = TRACE_BINS,
				     .kernels_only = true };
	struct gputap_profile *profile;
	struct message message = {};
	int status = EXIT_FAILURE;

	if (format == EXPORT_PERFETTO)
		timeline_attach(&timeline, request);
	profile = profile_open(request, paths, count);
	if (profile && format == EXPORT_PERFETTO) {
		timeline_finish(&timeline);
		encode_perfetto(&message, &timeline);
	} else if (profile) {
		stacks_add_profile(&timeline.stacks, profile);
		encode_pprof(&message, &timeline.stacks, gputap_profile_info(profile));
	}
	if (profile) {
		profile_warn_stalls(profile, request);
		profile_explain_unknown(profile, request, true, format == EXPORT_PPROF);
		status = write_export(&message, paths, count, output_path);
	}
	free(message.data);
	timeline_free(&timeline);
	gputap_profile_destroy(profile);
	return status;
}
