#!/bin/bash
# SPDX-License-Identifier: MIT
# Each fuzzer takes its seeds, what it has found before, and a few changes of those.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

replay() {
	local folder=$PWD

	cd "$TOP" || exit
	CORPORA=$folder selftests/fuzz/run.sh "^$1\$" -seed=1 -runs=500
	expect_grep '^Done [0-9]+ runs' "$folder/$1.log"
}

for source in selftests/fuzz/*_fuzz.c; do
	name=$(basename "$source" _fuzz.c)
	eval "test_$name() { replay $name; }"
done

run_tests
