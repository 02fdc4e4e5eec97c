# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the command's tests on the stand-in. The guest has gputap.ko, and may have other GPUs.
source selftests/command/common.sh

# shellcheck disable=SC2034 # For the tests.
readonly PVC=0000:00:14.0 STANDIN=/sys/kernel/debug/i915-standin I915=/sys/bus/pci/drivers/i915

# The tiles begin idle, so that a test knows of every record.
idle_tiles() {
	local tile

	for tile in "$STANDIN"/tile*; do
		echo 0 >"$tile/rate"
	done
}

setup() {
	idle_tiles
}

# Unlike the command's own suite, this one has no model to reset.
teardown() {
	local code

	set +e
	trap - ERR
	jobs -p | xargs -r kill -KILL
	wait
	wait_for no_tile_is_open
	for code in "${undo[@]}"; do
		eval "$code" || fail "could not undo '$code'"
	done
	echo 1 >"$STANDIN/reset"
}

no_tile_is_open() {
	! grep -q 1 "$STANDIN"/tile?/open
}

# Usage: load_standin [OPTION]...
load_standin() {
	rmmod i915
	modprobe i915 "$@"
}

# Usage: pose OPTION...
pose() {
	on_exit load_standin
	load_standin "$@"
	idle_tiles
}

unbind_pvc() {
	on_exit "[[ -e $I915/$PVC ]] || echo $PVC >$I915/bind"
	echo "$PVC" >"$I915/unbind"
}

# Usage: expect_cause ADDRESS PATTERN [LAUNCHER]... Both doctor and record fail, and say that.
expect_cause() {
	expect_status 1 "${@:3}" gputap doctor -D "$1"
	expect_words "cannot be sampled cause .*$2" stdout
	expect_status 1 "${@:3}" gputap record -D "$1" -- touch ran
	expect_grep "error: .*$1.*$2" stderr
	[[ ! -e ran && ! -e gputap.data ]]
}
