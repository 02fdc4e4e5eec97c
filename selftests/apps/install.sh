#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: install.sh debian|guide|igt|sycl|openvino
# Prints the path of a tree of other people's programs, after installing it if the cache lacks it.
# Each tree is a layer for `vm/run.sh --runtime --layer`.
#   debian    clpeak and pyopencl from Debian sid, and host/ocloc, which runs on the host
#   guide     what the guide needs from Debian sid: a C compiler, OpenCL's headers and pandas
#   igt       IGT's tests from Debian sid
#   sycl      Intel's SYCL compiler and runtime from conda-forge, in opt/sycl
#   openvino  OpenVINO from conda-forge, in opt/openvino
set -euo pipefail
# shellcheck source=scripts/debian.sh
source "$(dirname "$(realpath "$0")")/../../scripts/debian.sh"

unpack_from_debian() {
	echo "Getting ${packages[*]} from Debian sid, once."
	get_index deb sid
	unpack_packages "${packages[@]}"
	ln -s usr/{bin,lib,lib64} out
}

unpack_programs() {
	unpack_from_debian
	# The links that update-alternatives would make.
	(cd out/usr/bin && ln -s ocloc-* ocloc)
	(cd out/usr/lib/x86_64-linux-gnu && ln -s blas/libblas.so.3 lapack/liblapack.so.3 .)
	add_host_wrapper ocloc
}

unpack_guide_tools() {
	unpack_from_debian
	ln -s gcc out/usr/bin/cc
}

install_into_opt() {
	echo "Getting ${packages[*]} from conda-forge, once."
	install_from_conda_forge "out/opt/$tree" "/opt/$tree" "${packages[@]}"
}

tree=$*
case $tree in
debian)
	# Both of Intel's drivers too, so that they are of the same day as the compiler in this tree.
	packages=(clpeak python3-pyopencl intel-ocloc intel-opencl-icd libze-intel-gpu1)
	fill=unpack_programs
	;;
guide)
	packages=(gcc libc6-dev ocl-icd-opencl-dev python3-pandas)
	fill=unpack_guide_tools
	;;
igt)
	packages=(igt-gpu-tools-tests)
	fill=unpack_from_debian
	;;
sycl)
	packages=(dpcpp_impl_linux-64 dpcpp-cpp-rt)
	fill=install_into_opt
	;;
openvino)
	packages=(libopenvino-intel-gpu-plugin libopenvino-ir-frontend)
	fill=install_into_opt
	;;
*)
	echo "usage: install.sh debian|guide|igt|sycl|openvino" >&2
	exit 2
	;;
esac

hash=$(sha256sum <<<"${packages[*]}")
cached "apps-$tree-${hash:0:12}" $fill
