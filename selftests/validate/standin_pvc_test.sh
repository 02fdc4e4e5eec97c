#!/bin/bash
# SPDX-License-Identifier: MIT
# On the stand-in for Ponte Vecchio, on which Intel's runtime cannot run.
# shellcheck source=selftests/validate/common.sh
source selftests/validate/common.sh

address=0000:00:14.0

# Its tiles make stall records all the time, which are no workload's. OA's timestamp has 25 MHz.
test_records_alone_pass_no_check_and_each_tile_has_its_time() {
	validate 3 --metrics "$TOP/selftests/data/pvc-sets.xml"
	expect_verdicts 'not run,not run,not run,not run,passed,not run'
	expect_check oa-time '.results[-2:] | map(.tile) == [0, 1]'
}

run_tests
