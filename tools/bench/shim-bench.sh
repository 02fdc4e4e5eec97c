#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: shim-bench.sh BUILD_FOLDER
# What the shim adds to a launch. Intel's runtime runs on this machine's own CPU, in its simulation
# of a Battlemage.
top=$PWD
libs=$(selftests/intel-runtime.sh)/usr/lib/x86_64-linux-gnu
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

shim=$build/lib/gputap/libgputap-shim.so

# Usage: run [VARIABLE=VALUE]...
run() {
	env NEOReadDebugKeys=1 SetCommandStreamReceiver=1 UseAubStream=0 ProductFamilyOverride=bmg \
		HardwareInfoOverride=2x4x8 UseExternalAllocatorForSshAndDsh=0 "LD_LIBRARY_PATH=$libs" \
		"OCL_ICD_VENDORS=$libs/intel-opencl/libigdrcl.so" "$@" "$libs/ld-linux-x86-64.so.2" \
		"$build/bench/shim-bench" "$top/selftests/data/zebin/pair-bmg.zebin" gather
}

for _ in 1 2 3; do
	run >>alone
	run "LD_PRELOAD=$shim" "OPENCL_LAYERS=$shim" ZE_ENABLE_TRACING_LAYER=1 "GPUTAP_LOGS=$PWD" >>traced
done

column=1
for api in 'Level Zero' OpenCL; do
	alone=$(cut -d' ' -f$column alone | sort -n | sed -n 1p)
	traced=$(cut -d' ' -f$column traced | sort -n | sed -n 1p)
	printf '%s, a launch of one of 200 kernels: %d ns alone, %d ns with the shim: %+d ns, %d%%\n' \
		"$api" "$alone" "$traced" $((traced - alone)) $((100 * traced / alone))
	column=$((column + 1))
done
