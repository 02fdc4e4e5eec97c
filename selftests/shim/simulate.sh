#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: simulate.sh [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...
# Runs PROGRAM on this machine, with Intel's runtime in its simulation of a Battlemage. The runtime
# accepts launches, but they never end, and its GPUs have no PCI address.
set -eu

libs=$("$(dirname "$0")/../intel-runtime.sh")/usr/lib/x86_64-linux-gnu
variables=()
while [[ $1 == *=* ]]; do
	variables+=("$1")
	shift
done
exec env NEOReadDebugKeys=1 SetCommandStreamReceiver=1 UseAubStream=0 ProductFamilyOverride=bmg \
	HardwareInfoOverride=2x4x8 UseExternalAllocatorForSshAndDsh=0 NEO_CACHE_PERSISTENT=0 \
	"LD_LIBRARY_PATH=$libs" "OCL_ICD_VENDORS=$libs/intel-opencl/libigdrcl.so" "${variables[@]}" \
	"$libs/ld-linux-x86-64.so.2" "$@"
