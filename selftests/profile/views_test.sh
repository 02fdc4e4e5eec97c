#!/bin/bash
# SPDX-License-Identifier: MIT
# Every view of a profile shows the same samples. $SEED and $CASES choose other random cases.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

test_every_view_of_random_captures_and_filters_has_the_same_totals() {
	/usr/bin/python3 "$TOP/selftests/profile/views.py" "$TOP" "$O/selftests/profile/capture_tool" \
		"${SEED:-1}" "${CASES:-30}"
}

run_tests
