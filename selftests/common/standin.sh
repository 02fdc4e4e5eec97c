# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the command's tests on the stand-in, a module that imitates Intel's out-of-tree i915 on Ponte
# Vecchio. The guest has gputap.ko, and may have other GPUs.
source selftests/common/guest.sh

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
	on_exit "echo 1 >$STANDIN/reset"
}

# Usage: load_standin [OPTION]...
load_standin() {
	rmmod i915
	modprobe i915 "$@"
}

# Usage: pose OPTION... Reloads the stand-in with these options, until the end of the test.
pose() {
	on_exit load_standin
	load_standin "$@"
	idle_tiles
}
