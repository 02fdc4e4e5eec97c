#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: mark-bench.sh BUILD_FOLDER [guest]
# What a mark costs with no recorder; or in a guest with two GPUs, under a recorder of one and of both.
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

if (($# == 1)); then
	logs=$(mktemp -d -p /dev/shm)
	trap 'rm -rf "$folder" "$logs"' EXIT
	for _ in 1 2 3 4 5; do
		GPUTAP_LOGS=$logs LD_PRELOAD=$build/lib/gputap/libgputap-shim.so \
			"$build/bench/mark-bench" 100000
	done | sort -n | sed -n '1s/\(.*\) .*/gputap_mark() with no recorder: \1 ns/p'
	exit
fi

insmod "$build/selftests/kmod-$(uname -r)/gputap.ko"
for devices in 0000:00:02.0 all; do
	times=$("$gputap" record -D $devices -- "$build/bench/mark-bench" 40 2>log)
	echo "gputap_mark() under record -D $devices: ${times#* } ms"
done
