#!/bin/bash
# SPDX-License-Identifier: MIT
# Installs the Debian packages that the make targets need. It asks for sudo only if one is missing.
set -euo pipefail

packages=(
	# To build.
	gcc make libc6-dev pkg-config libdrm-dev libexpat1-dev libjansson-dev liburing-dev
	libxxhash-dev libzstd-dev libdw-dev libelf-dev libze-dev opencl-c-headers node-d3 g++
	libevent-dev libncurses-dev
	# To make and check the packages.
	build-essential debhelper dh-dkms lintian
	# To make and run the test machine.
	bubblewrap debian-archive-keyring mmdebstrap uidmap xz-utils
	# To test. The host's kernel headers are the oldest that the module must build against.
	binutils gcc-multilib jq linux-headers-amd64 qemu-user time
	abigail-tools clang libclang-rt-dev git groff-base man-db
	# To read what the command exports.
	chromium chromium-driver python3-selenium libdevel-nytprof-perl golang-go protobuf-compiler
	# To lint.
	clang-format clang-tidy perl shellcheck sparse
)

if ! command -v apt-get >/dev/null; then
	echo "deps: this is not Debian; install what these packages hold: ${packages[*]}" >&2
	exit 1
fi

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

missing=()
for package in "${packages[@]}"; do
	status=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) || true
	grep -qx installed <<<"$status" || missing+=("$package")
done

# The test machine's root learns the mirror from apt's lists, so they are needed in any case.
if ((${#missing[@]})) || [[ -z $(apt-get indextargets 'Origin: Debian') ]]; then
	as_root apt-get update
fi
if ((${#missing[@]})); then
	echo "Installing: ${missing[*]}"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
		"${missing[@]}"
fi
