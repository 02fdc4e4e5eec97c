#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make demo` runs in the guest.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

setup() {
	gpuctl reset
}

# Line 7 of rows.cl is the body of its loop, which loads a float and adds it.
test_the_demo_ends_at_the_line_that_waits() {
	expect_status 0 "$TOP/scripts/demo.sh" "$O/guide/rows"
	grep -m 1 'rows\.cl:[0-9]' stdout >first_row
	expect_grep 'rows\.cl:7 .*row_sums .*sbid' first_row
	expect_grep 'rows\.cl:7: +sum \+= row\[i\];' stdout
	expect_grep '% +sbid .* add ' stdout
	expect_grep 'waits for .* send' stdout
}

test_the_demo_fails_if_its_samples_have_no_line() {
	printf '#!/bin/sh\nexec ze-launch "%s" fill 1 1\n' \
		"$TOP/selftests/data/zebin/pair-lnl.zebin" >fill
	chmod +x fill
	expect_status 1 "$TOP/scripts/demo.sh" fill
	expect_grep 'demo: the report shows no line of rows.cl' stderr
}

only_in_full_run the_demo_fails_if_its_samples_have_no_line
run_tests
