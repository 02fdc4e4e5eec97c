#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of a tree with Intel's runtime (Level Zero, OpenCL, the compiler, iga64) and the
# libraries that it needs, after unpacking it from Debian sid if the cache lacks it.
# `vm/run.sh --runtime` lays the tree over the guest's root. host/iga64 runs on the host.
set -euo pipefail
# shellcheck source=scripts/debian.sh
source "$(dirname "$(realpath "$0")")/../scripts/debian.sh"

packages=(
	libze1 libze-dev libze-intel-gpu1
	intel-opencl-icd ocl-icd-libopencl1 opencl-c-headers
	libigc2 libigdfcl2 libigc2-tools
)

unpack() {
	echo "Getting Intel's GPU runtime from Debian sid, once."
	get_index deb sid
	unpack_packages "${packages[@]}"
	ln -s usr/{bin,lib,lib64} out
	add_host_wrapper iga64
}

hash=$(sha256sum <<<"${packages[*]}")
cached "intel-${hash:0:12}" unpack
