#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: root-recipe.sh DIR
# Fills the empty folder DIR with the test machine's root. root.sh names its cache after a hash of
# this file, so any edit here makes a new root.
set -euo pipefail
umask 022

root=$1
suite=trixie
backports=$suite-backports
packages=(
	qemu-system-x86 linux-libc-dev
	# To build modules.
	gcc make sparse pahole libelf1t64 libssl3t64
	# To boot, and for tests in the guest.
	busybox-static kmod cpio xz-utils bash coreutils util-linux bsdutils mount procps
	libcap2-bin jq strace
	# For programs built on the host.
	libdrm2 liburing2 libzstd1 libjansson4 libxxhash0 libexpat1
	libevent-extra-2.1-7t64 libncursesw6 libasan8 libubsan1
	# The peers that OA results and counters are held against.
	intel-gpu-tools linux-perf
	# The users of top and serve.
	tmux curl prometheus promtool
	# What the packages are installed into.
	systemd udev dbus dkms passwd init-system-helpers apt sudo
)
# Stored uncompressed, with all that they need: an emulated CPU takes seconds over xz.
fast_modules=(xe i915 9p 9pnet_virtio overlay virtio_pci virtio_console)

# The hooks are text, since mmdebstrap runs them as a user who may be unable to read the checkout.
pin_hook=$(
	cat <<-'HOOK'
		printf '%s\n' 'Package: src:qemu src:seabios src:ipxe linux-libc-dev' \
			"Pin: release n=$BACKPORTS" 'Pin-Priority: 500' \
			>"$1/etc/apt/preferences.d/backports"
	HOOK
)

# Kernels are unpacked, not installed, since installing one pulls in an initramfs generator.
download_hook=$(
	cat <<-'HOOK'
		set -eu
		export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"
		follow() {
			apt-cache depends "$1" | sed -n "s/^ *Depends: $2-//p"
		}
		newest=$(follow "linux-headers-amd64/$BACKPORTS" linux-headers)
		stable=$(follow "linux-headers-amd64/$SUITE" linux-headers)
		source=$(follow "linux-source/$BACKPORTS" linux-source)
		ln -s "linux-headers-$newest" "$1/usr/src/kdir-newest"
		ln -s "linux-headers-$stable" "$1/usr/src/kdir-stable"
		mkdir "$1/debs"
		cd "$1/debs"
		for abi in "$newest" "$stable"; do
			apt-get download "linux-headers-$abi" "linux-kbuild-${abi%-amd64}" \
				"linux-headers-${abi%-amd64}-common"
		done
		apt-get download "linux-base-$newest" "linux-binary-$newest" \
			"linux-modules-$newest" "linux-image-$stable" \
			"linux-source-$source/$BACKPORTS"
	HOOK
)

find_mirror() {
	# shellcheck disable=SC2016 # apt expands the format.
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

bootstrap() {
	local mirror

	mirror=$(find_mirror)
	if [[ -z $mirror ]]; then
		echo "root.sh: apt knows no Debian mirror; add one and run 'apt-get update'" >&2
		return 1
	fi
	# The files become the caller's, so set-user-ID bits must go.
	SUITE=$suite BACKPORTS=$backports mmdebstrap --variant=essential --architectures=amd64 \
		--format=tar --include="${packages[*]}" \
		--aptopt="$(apt-config dump Acquire::http Acquire::https)Acquire::Retries \"3\";" \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/info/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' \
		--setup-hook="$pin_hook" --customize-hook="$download_hook" \
		"$suite" - "deb $mirror $suite main" "deb $mirror $backports main" |
		tar -x -C "$root" --no-same-owner --no-same-permissions --exclude='./dev/*'
}

unpack_source_tools() {
	mkdir "$root/usr/src/linux-tools"
	dpkg-deb --fsys-tarfile "$root"/debs/linux-source-*.deb |
		tar -xO --wildcards './usr/src/linux-source-*.tar.xz' | xz -d -T0 |
		tar -x -C "$root/usr/src/linux-tools" --no-same-owner --no-same-permissions \
			--strip-components=1 --wildcards --no-wildcards-match-slash \
			'*/tools/testing/selftests/'{kselftest{,.h,_harness.h},run_kselftest.sh} \
			'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}

# Drivers for hardware that the guest cannot have would only slow depmod down.
unpack_kernels() {
	local deb
	local unused=(sound drivers/{iio,infiniband,net,scsi,staging})

	for deb in "$root"/debs/linux-{base,binary,modules,image,headers,kbuild}-*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$root" --no-same-owner --no-same-permissions \
				--keep-directory-symlink --exclude=./usr/share/doc \
				"${unused[@]/#/--exclude=./usr/lib/modules/*/kernel/}"
	done
}

in_root() {
	bwrap --bind "$root" / --dev /dev --proc /proc --chdir / \
		--setenv PATH /usr/sbin:/usr/bin "$@"
}

# Usage: prepare_kernel newest|stable
prepare_kernel() {
	local abi

	abi=$(readlink "$root/usr/src/kdir-$1")
	abi=${abi#linux-headers-}
	if [[ ! -e $root/usr/lib/modules/$abi/vmlinuz ]]; then
		mv "$root/boot/vmlinuz-$abi" "$root/usr/lib/modules/$abi/vmlinuz"
	fi
	in_root depmod "$abi"
	in_root modprobe --set-version "$abi" --show-depends --all "${fast_modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | in_root xargs xz -d
	in_root depmod "$abi"
}

bootstrap
echo "I: unpacking the kernels and their tools..." >&2
unpack_source_tools
unpack_kernels
rm -r "$root/debs"
prepare_kernel newest
prepare_kernel stable
