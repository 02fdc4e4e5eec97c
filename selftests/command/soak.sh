#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make soak` runs: serve and top, for SOAK_MINUTES, under scrapes, joins, resets and unbinds.
# shellcheck source=selftests/common/service.sh
source selftests/common/service.sh

readonly MINUTES=${SOAK_MINUTES:-30}
# The allocator and the pages of the libraries settle within so many rounds, and so much.
readonly WARM_ROUNDS=4 SLACK_KIB=512

all_are_up() {
	scrape
	(($(grep -c '^gputap_source_up.* 1$' page) == 5)) && screen capture-pane -p >shown &&
		grep -q 0x2028 shown && ! grep -q 'not being sampled$\|^[A-Za-z]*: not being' shown
}

# Usage: footprint PID. Its KiB and its open files, a connection that is just closing aside.
footprint() {
	echo "$(resident_kib "$1") $(find "/proc/$1/fd" -type l -not -lname 'socket:*' | wc -l)"
}

has_no_client() {
	(($(find "/proc/$service/fd" -lname 'socket:*' | wc -l) == 1))
}

one_round() {
	local i

	for ((i = 0; i < 10; i++)); do
		scrape
		sleep 0.5
	done
	gputap record -e stall,oa:ComputeBasic -d 1s 2>record.log
	gputap record -D "$GPU0" --last 2s 2>record.log
	screen resize-window -x $((80 + $1 % 2 * 40)) -y 60
	if (($1 % 4 == 2)); then
		echo "$GPU0" >"$XE/unbind"
		echo "$GPU0" >"$XE/bind"
	else
		reset_gpu0
	fi
	sleep 4
	wait_for all_are_up
	wait_for has_no_client
}

test_memory_and_files_stay_flat() {
	local round=0 end=$((SECONDS + 60 * MINUTES)) watcher

	gpuctl rate 80000
	serve --all -I 1s
	start_top 80 60
	wait_for all_are_up
	watcher=$(top_pid)
	while ((SECONDS < end || round < 2 * WARM_ROUNDS)); do
		one_round $((++round))
		echo "$round $(footprint "$service") $(footprint "$watcher")" >>rounds
		echo "# round, then KiB and files of serve and of top: $(tail -n 1 rounds)" >&"$progress"
	done
	awk -v warm=$WARM_ROUNDS -v slack=$SLACK_KIB '
		NR == warm { split($0, first) }
		NR > warm && ($2 > first[2] + slack || $4 > first[4] + slack || $2 > 30000 ||
			      $4 > 30000 || $3 != first[3] || $5 != first[5]) { print "grew: " $0; bad = 1 }
		END { exit bad }' rounds
}

exec {progress}>&1
run_tests
