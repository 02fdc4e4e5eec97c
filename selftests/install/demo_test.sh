#!/bin/bash
# SPDX-License-Identifier: MIT
# The demo's small root, and the lists of packages. runtime_demo_test.sh has the demo itself.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

test_the_small_root_boots_and_runs_the_command() {
	GPUTAP_ROOT=small expect_status 0 "$TOP/selftests/vm/run.sh" --runtime -- gputap list stall
	expect_grep EuStallSampling stdout
	expect_no_grep 'warning' stderr
}

# `make deb` must not stop at dpkg-buildpackage's own check.
test_the_list_for_the_packages_has_their_build_dependencies() {
	sed -n '/^Build-Depends:/,/^[^ B]/p' "$TOP/packaging/debian/control" | sed '$d; s/.*: //' |
		tr -d ' \n' | tr , '\n' | sed 's/^debhelper-compat.*/debhelper/; s/^dh-sequence-/dh-/' >needed
	"$TOP/scripts/deps.sh" --list deb >listed
	expect_grep '^libdrm-dev$' needed
	expect_eq "$(grep -vxFf listed needed || true)" ""
}

only_in_full_run the_small_root_boots_and_runs_the_command
run_tests
