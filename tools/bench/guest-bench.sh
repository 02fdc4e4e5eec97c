#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs in the test machine: records the model at rising rates, until records are lost. Then compares
# the read() of a shared stream with the driver's.
set -euo pipefail

readonly RUN_SECONDS=2

busy_ticks() {
	awk '$1 == "cpu" { print $2 + $3 + $4 + $7 + $8 }' /proc/stat
}

# Usage: try MODE RATE [OPTION]... Fails if the run had loss. CPU time is that of the whole guest.
# Perl asks getrusage() how often its child gave up the CPU, as the guest has no GNU time.
try() {
	local ticks records lost

	gpuctl rate "$2"
	ticks=$(busy_ticks)
	perl -e 'system @ARGV and exit 1; my $usage = "\0" x 144; syscall 98, -1, $usage;
		print((unpack "q18", $usage)[16], "\n")' \
		gputap record -d "${RUN_SECONDS}s" "${@:3}" >wakeups 2>log || { cat log >&2 && exit 1; }
	ticks=$(($(busy_ticks) - ticks))
	read -r records lost < <(gputap report --format json 2>/dev/null | jq -r '"\(.records) \(.lost_records)"')
	lost=$((lost + $(gpuctl dropped)))
	printf '%-6s %9d %9d %9d %12d %10d\n' "$1" "$2" "$records" $lost \
		$((ticks * 1000000000 / $(getconf CLK_TCK) / records)) $(($(<wakeups) / RUN_SECONDS))
	((lost == 0))
}

# Usage: raise_rate_until_loss MODE [OPTION]...
raise_rate_until_loss() {
	local rate

	for rate in 80000 320000 1280000 2560000 5120000; do
		try "$1" $rate "${@:2}" || break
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
echo "In emulation, $RUN_SECONDS s each; the wake-ups are the recorder's"
echo 'mode   records/s   records      lost  ns a record wake-ups/s'
raise_rate_until_loss ring
raise_rate_until_loss direct --direct
gpuctl rate 0
compare_reads 100
compare_reads 8000
