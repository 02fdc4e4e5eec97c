#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: deps.sh [--list] build|demo|deb|rpm|check
# Installs the Debian packages that `make`, `make demo`, `make deb`, `make rpm` or `make check`
# needs, or only lists them. It asks for sudo only if one is missing.
set -euo pipefail

to_build=(
	gcc g++ make libc6-dev pkg-config libdrm-dev libexpat1-dev libjansson-dev liburing-dev
	libxxhash-dev libzstd-dev libdw-dev libelf-dev libevent-dev libncurses-dev libyaml-dev
	libze-dev opencl-c-headers node-d3 uthash-dev libaio-dev libprotobuf-c-dev protobuf-c-compiler
)
# From Debian's archive into the cache: the metric sets, Intel's runtime and the guest's root.
to_download=(debian-archive-keyring xz-utils)
to_boot=(bubblewrap)
to_package=(build-essential debhelper dh-dkms)
to_test=(
	# To make the test machine's full root.
	mmdebstrap uidmap
	# The module must also build against the host's kernel headers.
	binutils gcc-multilib jq libunwind8 linux-headers-amd64 python3 qemu-user time
	abigail-tools clang libclang-rt-dev git groff-base man-db
	# To read what the command exports.
	chromium chromium-driver python3-selenium libdevel-nytprof-perl golang-go protobuf-compiler
	# To lint.
	clang-format clang-tidy eslint lintian perl shellcheck sparse
)

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

is_installed() {
	dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed
} >/dev/null

only_list=
if [[ ${1-} == --list ]]; then
	only_list=yes
	shift
fi
packages=("${to_build[@]}")
case $* in
build) ;;
demo) packages+=("${to_download[@]}" "${to_boot[@]}") ;;
deb) packages+=("${to_download[@]}" "${to_package[@]}") ;;
rpm) packages+=("${to_download[@]}" "${to_boot[@]}" cpio rpm) ;;
check) packages+=("${to_download[@]}" "${to_boot[@]}" "${to_package[@]}" "${to_test[@]}") ;;
*)
	echo "usage: deps.sh [--list] build|demo|deb|rpm|check" >&2
	exit 2
	;;
esac

if [[ -n $only_list ]]; then
	printf '%s\n' "${packages[@]}"
	exit
fi
if ! command -v apt-get >/dev/null; then
	echo "deps: this is not Debian; Documentation/building.md names the packages of other systems," \
		"and Debian's are: ${packages[*]}" >&2
	exit 1
fi

missing=()
for package in "${packages[@]}"; do
	is_installed "$package" || missing+=("$package")
done

# Downloads into the cache learn the mirror from apt's lists, so they need these in any case.
if ((${#missing[@]})) || [[ $1 != build && -z $(apt-get indextargets 'Origin: Debian') ]]; then
	as_root apt-get update
fi
if ((${#missing[@]})); then
	echo "Installing: ${missing[*]}"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
		"${missing[@]}"
fi
