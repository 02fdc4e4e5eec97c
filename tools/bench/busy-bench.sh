#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs in the test machine: the cost of watching who is busy, with 1,000 processes.
set -euo pipefail

[[ -e /sys/module/gputap ]] || insmod "$O/selftests/kmod-$(uname -r)/gputap.ko"
gpuctl rate 80
echo "Watching as root: $("$O/bench/busy-bench")"

# Another user keeps the GPU busy, so there is always time that no known client explains.
echo 2 >/proc/sys/kernel/perf_event_paranoid
chmod 666 "$(gpuctl node)"
cp "$O/bench/busy-bench" "$O"/lib/libgputap*.so.1 /tmp
while gpu-spin 3000; do :; done &
trap 'kill $!' EXIT
echo "With CAP_PERFMON alone: $(LD_LIBRARY_PATH=/tmp setpriv --reuid 65534 --regid 65534 \
	--clear-groups --inh-caps +perfmon --ambient-caps +perfmon /tmp/busy-bench)"
