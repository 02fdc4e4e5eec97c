#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: kernel-tree.sh newest|stable|oldest
# Prints the path of the tree that holds one of the test machine's kernels, with usr/src/kdir-NAME
# as a link to its headers. The root holds the first two. The oldest, Debian 11's, has a tree of its
# own, which is downloaded if the cache lacks it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/debian.sh
source "$here/../../scripts/debian.sh"

unpack_oldest() {
	local abi deb
	# Drivers for hardware that the guest cannot have would only slow depmod down.
	local unused=(sound drivers/{iio,infiniband,media,net,scsi,staging})

	echo "Getting Debian 11's Linux, once."
	get_index deb bullseye
	abi=$(with_private_state apt-cache depends linux-headers-amd64 |
		sed -n "s/^ *Depends: linux-headers-//p")
	private_apt download "linux-image-$abi" "linux-headers-$abi" \
		"linux-headers-${abi%-amd64}-common" "linux-kbuild-${abi%.*}"
	# As a layer, the tree must not hide the root's link from /lib to /usr/lib.
	mkdir -p out/usr/lib
	ln -s usr/lib out/lib
	for deb in *.deb; do
		unpack_deb "$deb" "${unused[@]/#/--exclude=./lib/modules/*/kernel/}"
	done
	mv "out/boot/vmlinuz-$abi" "out/usr/lib/modules/$abi/vmlinuz"
	"$here/enter.sh" depmod --basedir out --moduledir usr/lib/modules "$abi"

	# The headers are used where they lie, and with the root's compiler.
	cd out/usr/src
	ln -s "linux-headers-$abi" kdir-oldest
	sed -i "s|/usr/src/|$folder/usr/src/|" kdir-oldest/Makefile
	sed -i 's/gcc-[0-9]*/gcc/' kdir-oldest/.kernelvariables
	cd "$work"
}

case $* in
newest | stable) exec "$here/root.sh" ;;
oldest) cached kernel-bullseye unpack_oldest ;;
*) fail "usage: kernel-tree.sh newest|stable|oldest" ;;
esac
