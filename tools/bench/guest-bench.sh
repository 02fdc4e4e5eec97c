#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: guest-bench.sh [RATE]...
# Runs in the test machine: records the model through the ring and in direct mode, at rising rates,
# until both lose records. Then compares the read() of a shared stream with the driver's.
set -euo pipefail

readonly RUN_SECONDS=2 TRIES=3
(($#)) || set -- 80000 320000 1280000 2560000 3200000 3840000 4480000 5120000 6400000 7680000

# Prints the time that all CPUs have run tasks, and the records that the model has made and dropped.
counters() {
	echo "$(awk '/^cpu/ { ns += $8 } END { printf "%.0f", ns }' /proc/schedstat)" \
		"$(gpuctl produced) $(gpuctl dropped)"
}

# Usage: try RATE [OPTION]... Prints the records that were lost, the CPU time of a record in ns, and
# the CPU time of the recorder's start in ms. The GPU is idle until the recorder has started.
try() {
	local idle before after recorder lost

	gpuctl rate 0
	read -ra idle < <(counters)
	: >log
	gputap record "${@:2}" 2>log &
	recorder=$!
	until grep -q ' mode, every ' log; do
		kill -0 $recorder || { cat log >&2 && exit 1; }
		sleep 0.5
	done
	read -ra before < <(counters)
	gpuctl rate "$1"
	sleep $RUN_SECONDS
	gpuctl rate 0
	read -ra after < <(counters)
	kill -TERM $recorder
	wait $recorder || { cat log >&2 && exit 1; }
	lost=$(gputap report --format json 2>/dev/null | jq .lost_records)
	echo $((lost + after[2])) $(((after[0] - before[0]) / (after[1] - after[2]))) \
		$(((before[0] - idle[0]) / 1000000))
}

# Usage: compare_modes RATE... Each mode shows the best of its tries: the least loss, and then the least time.
compare_modes() {
	local rate ring direct i

	echo "In emulation, the best of $TRIES recordings of $RUN_SECONDS s; CPU time is the whole guest's"
	echo '          -------- ring --------- ------- direct --------'
	echo 'records/s     lost ns each  start     lost ns each  start ring/direct'
	for rate in "$@"; do
		for ((i = 0; i < TRIES; i++)); do
			try "$rate" >>"ring-$rate"
			try "$rate" --direct >>"direct-$rate"
		done
		read -ra ring < <(sort -n -k1,1 -k2,2 "ring-$rate")
		read -ra direct < <(sort -n -k1,1 -k2,2 "direct-$rate")
		printf '%9d %8d %7d %4dms %8d %7d %4dms %10d%%\n' "$rate" "${ring[@]}" "${direct[@]}" \
			$((100 * ring[1] / direct[1]))
		((!ring[0] || !direct[0])) || break
	done
}

# Usage: compare_reads RECORDS_PER_CORE
compare_reads() {
	local alone shared

	alone=$("$O/bench/read-bench" "$1")
	shared=$(gputap share "$O/bench/read-bench" "$1")
	printf 'read() of %d records: %d ns each from the driver, %d ns shared: %d%%\n' \
		$(($1 * 8)) "$alone" "$shared" $((100 * shared / alone))
}

insmod "$O/selftests/kmod-$(uname -r)/gputap.ko"
cd "$(mktemp -d)"
compare_modes "$@"
compare_reads 100
compare_reads 8000
