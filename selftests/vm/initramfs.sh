#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: initramfs.sh TREE ABI DIR
# Runs inside the root. Adds to DIR what the kernel ABI in TREE needs to mount the root, and prints
# DIR as a cpio archive.
set -euo pipefail

here=$(dirname "$0")
cd "$3"
mkdir modules
cp /usr/bin/busybox .
cp "$here/guest-boot.sh" init

# Numbered, so that a glob gives the order in which to load them.
number=100 base=$1
[[ ! -d lib/modules/$2 ]] || base=$PWD
modprobe --dirname "$base" --set-version "$2" --show-depends --all \
	virtio_pci virtio_console 9pnet_virtio 9p overlay |
	awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
	while read -r module; do
		cp "$module" "modules/$((number++)).ko"
	done
find . | cpio --create --format=newc --owner=0:0 --quiet
