# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of `gputap validate`.
source selftests/common/guest.sh

readonly FILE=gputap-validate.json
# A launch of the workload then takes some tens of milliseconds, and the emulated CPU keeps up.
readonly PACE_NS=100000

# The workload is compiled once for each model, which takes an emulated CPU long.
export NEO_CACHE_DIR=/tmp/validate-cache
install -d -m 777 $NEO_CACHE_DIR

# Usage: use_gpu MODEL. Makes it the GPU of `validate` and `model`, for the rest of the test. The
# runtime sees no other, so it starts sooner, and does not meet a model on which it would abort.
use_gpu() {
	gpu=$1
	address=$(model address)
	export ZE_ENABLE_PCI_ID_DEVICE_ORDER=1 ZE_AFFINITY_MASK
	ZE_AFFINITY_MASK=$(model index)
	on_exit "gpuctl -g $gpu reset"
	model reset
	model pace $PACE_NS
}

model() {
	gpuctl -g "$gpu" "$@"
}

# Usage: validate STATUS [ARGUMENT]...
validate() {
	local status=0

	gputap validate -D "$address" -d 50ms "${@:2}" >stdout 2>stderr || status=$?
	((status == $1)) || fail "status $status, not $1: $(cat stdout stderr)"
	expect_narrow stdout
}

# Usage: expect_verdicts 'VERDICT,...'. Those of the first GPU, in the file and on the terminal.
expect_verdicts() {
	expect_eq "$(jq -r '[.gpus[0].checks[].verdict] | join(",")' $FILE)" "$1"
	expect_eq "$(sed -En 's/^  [a-z-]+ +(not run|[a-z]+).*/\1/p' stdout | paste -sd,)" "$1"
}

# Usage: expect_check CHECK JQ_CONDITION
expect_check() {
	jq -e --arg check "$1" ".gpus[0].checks[\$check].values | $2" $FILE >/dev/null ||
		fail "not $2 for $1: $(jq -c 'del(.. | .instructions?)' $FILE)"
}

# The models make samples only in the launched kernel, and wait for a slow reader.
expect_stall_checks() {
	local mode

	# shellcheck disable=SC2016 # For jq.
	expect_check samples '.tiles == [.tiles[0]] and .tiles[0].own == .trial.samples and
		.tiles[0].in_kernel == .trial.samples and .stray_ips == []'
	for mode in ring direct; do
		expect_check $mode ".period_cycles == 251 and .records_per_second > 0 and
			(.trials | map([.mode, .period_cycles]) == [[\"$mode\", 251]])"
	done
	expect_check slowdown '.trials | map(.period_cycles) | sort ==
		[null, null, null, 251, 251, 251, 1757, 1757, 1757]'
}

plant_secrets() {
	set_for_test /proc/sys/kernel/hostname SECRET-host
	export USER=SECRET-user LOGNAME=SECRET-user
}

# Usage: expect_no_secrets WORD... No path is in the file, as it has no slash.
expect_no_secrets() {
	local word

	[[ -s $FILE ]]
	for word in SECRET / "$(</proc/sys/kernel/random/boot_id)" "$(uname -r)" "$@"; do
		! grep -F -- "$word" $FILE || fail "the file has '$word'"
	done
}

# The models' clocks run at 1,950 MHz.
expect_models_frequency() {
	expect_check oa-frequency '.results[-1].oa / 1950e6 - 1 | fabs < 0.001'
}
