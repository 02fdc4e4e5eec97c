// SPDX-License-Identifier: MIT
/* Verdicts, and the values that go with them. */
#include <ctype.h>
#include <gputap.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "validate/outcome.h"

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[VERDICTS] = {
		[VERDICT_NOT_RUN] = "not run", [VERDICT_PASSED] = "passed",
		[VERDICT_FAILED] = "failed",   [VERDICT_MEASURED] = "measured",
		[VERDICT_SPOILED] = "spoiled", [VERDICT_ABSENT] = "absent",
	};

	return names[verdict];
}

bool conclude(struct outcome *outcome, enum verdict verdict, const char *format, ...)
{
	va_list args;

	outcome->verdict = verdict;
	free(outcome->text);
	va_start(args, format);
	xalloc_check(vasprintf(&outcome->text, format, args));
	va_end(args);
	return false;
}

bool conclude_from_error(struct outcome *outcome, const char *step, int err)
{
	free(outcome->detail);
	outcome->detail = xstrdup(gputap_last_error());
	return conclude(outcome, VERDICT_NOT_RUN, "cannot %s (errno %d)", step, -err);
}

void outcome_free(struct outcome *outcome)
{
	free(outcome->text);
	free(outcome->detail);
	json_decref(outcome->values);
}

json_t *number_to_json(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *version_to_json(const char *version)
{
	size_t length = strspn(version, "0123456789.-");

	while (length && !isdigit((unsigned char)version[length - 1]))
		length--;
	return length ? json_stringn(version, length) : json_null();
}
