#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: root-recipe.sh full|small
# Fills the empty folder ./out with a root for the test machine, and leaves its downloads beside it.
# root.sh names its cache after a hash of this file, so any edit here makes a new root.
set -euo pipefail
# shellcheck source=scripts/debian.sh
source "$(dirname "$(realpath "$0")")/../../scripts/debian.sh"

size=$1
work=$PWD
root=$work/out
suite=trixie
backports=$suite-backports

# The small root has only these.
packages=(
	qemu-system-x86 linux-libc-dev
	# To build modules.
	gcc make pahole libelf1t64 libssl3t64
	# To boot, and for scripts.
	base-files libc-bin busybox-static kmod cpio xz-utils util-linux
	bash dash coreutils diffutils findutils grep mawk sed
	# For the command, which is built on the host.
	libdrm2 libdw1t64 liburing2 libzstd1 libjansson4 libxxhash0 libexpat1 libyaml-0-2
	libevent-extra-2.1-7t64 libncursesw6
)
test_packages=(
	sparse bsdutils mount procps libcap2-bin jq strace libasan8 libubsan1
	# The peers that OA results and counters are held against.
	intel-gpu-tools linux-perf
	# The users of top and serve.
	tmux curl prometheus promtool
	# What MPICH needs.
	libhwloc15 libslurm42t64
	# What the packages are installed into.
	systemd udev dbus dkms passwd init-system-helpers apt sudo
)
# Stored uncompressed, with all that they need: an emulated CPU takes seconds over xz.
# The small root has no other module.
boot_modules=(xe i915 9p 9pnet_virtio overlay virtio_pci virtio_console)

prefer_backports() {
	printf '%s\n' 'Package: src:qemu src:seabios src:ipxe linux-libc-dev' \
		"Pin: release n=$backports" 'Pin-Priority: 500' >preferences
}

install_full_system() {
	local mirror

	mirror=$(find_mirror)
	# The pin is passed as text, since mmdebstrap's hooks may be unable to read the caller's files.
	# The files become the caller's, so set-user-ID bits must go.
	# shellcheck disable=SC2016 # For the hook's shell.
	PIN=$(<preferences) mmdebstrap --variant=essential --architectures=amd64 \
		--format=tar --include="${packages[*]} ${test_packages[*]}" \
		--aptopt="$(apt-config dump Acquire::http Acquire::https)Acquire::Retries \"3\";" \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/info/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' \
		--setup-hook='echo "$PIN" >"$1/etc/apt/preferences.d/backports"' \
		"$suite" - "deb $mirror $suite main" "deb $mirror $backports main" |
		tar -x -C "$root" --no-same-owner --no-same-permissions --exclude='./dev/*'
}

# Unpacking takes a fraction of the time of installing. The link is all that is then missing.
unpack_small_system() {
	unpack_packages "${packages[@]}"
	ln -s mawk "$root/usr/bin/awk"
}

# Usage: find_version PACKAGE/SUITE PREFIX. Prints the end of the name of its dependency PREFIX-*.
find_version() {
	with_private_state apt-cache depends "$1" | sed -n "s/^ *Depends: $2-//p" |
		grep . || fail "$1 depends on no package $2-*"
}

# Usage: download_kernel newest|stable SUITE PACKAGE_PREFIX...
# Kernels are unpacked, not installed, since installing one pulls in an initramfs generator.
download_kernel() {
	local abi prefixes=("${@:3}")

	abi=$(find_version "linux-headers-amd64/$2" linux-headers)
	ln -s "linux-headers-$abi" "$root/usr/src/kdir-$1"
	mkdir "$1"
	(cd "$1" && private_apt download "linux-headers-$abi" "linux-kbuild-${abi%-amd64}" \
		"linux-headers-${abi%-amd64}-common" "${prefixes[@]/%/-$abi}")
}

in_root() {
	bwrap --bind "$root" / --dev /dev --proc /proc --chdir / \
		--setenv PATH /usr/sbin:/usr/bin "$@"
}

# Usage: uncompress_modules ABI MODULE... With all that they need. Those built in have no file.
# It follows modinfo, since depmod would take seconds to read every compressed module.
uncompress_modules() {
	local name file needed

	for name in "${@:2}"; do
		file=$(find "$root/usr/lib/modules/$1" -name "${name//[-_]/[-_]}.ko.xz")
		[[ -n $file ]] || continue
		xz -d "$file"
		file=${file#"$root"}
		IFS=, read -ra needed < <(in_root modinfo --field depends "${file%.xz}")
		uncompress_modules "$1" "${needed[@]}"
	done
}

# Usage: unpack_kernel newest|stable
unpack_kernel() {
	local abi deb modules
	# Drivers for hardware that the guest cannot have would only slow depmod down.
	local unused=(sound drivers/{iio,infiniband,net,scsi,staging})

	for deb in "$1"/*.deb; do
		unpack_deb "$deb" "${unused[@]/#/--exclude=./usr/lib/modules/*/kernel/}"
	done
	abi=$(readlink "$root/usr/src/kdir-$1")
	abi=${abi#linux-headers-}
	modules=$root/usr/lib/modules/$abi
	[[ -e $modules/vmlinuz ]] || mv "$root/boot/vmlinuz-$abi" "$modules/vmlinuz"
	uncompress_modules "$abi" "${boot_modules[@]}"
	[[ $size == full ]] || find "$modules" -name '*.ko.xz' -delete
	in_root depmod "$abi"
}

unpack_source_tools() {
	local version

	version=$(find_version "linux-source/$backports" linux-source)
	private_apt download "linux-source-$version/$backports"
	mkdir "$root/usr/src/linux-tools"
	dpkg-deb --fsys-tarfile linux-source-*.deb |
		tar -xO --wildcards './usr/src/linux-source-*.tar.xz' | xz -d -T0 |
		tar -x -C "$root/usr/src/linux-tools" --no-same-owner --no-same-permissions \
			--strip-components=1 --wildcards --no-wildcards-match-slash \
			'*/tools/testing/selftests/'{kselftest{,.h,_harness.h},run_kselftest.sh} \
			'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}

# Installing these would pull in ROCm and InfiniBand's libraries, which only UCX's plugins use.
unpack_mpich() {
	local deb

	mkdir mpich
	(cd mpich && private_apt download mpich libmpich12 libucx0)
	for deb in mpich/*.deb; do
		unpack_deb "$deb" --exclude='./usr/lib/*/ucx'
	done
}

require_tools bwrap xz
[[ $size == small ]] || require_tools mmdebstrap
prefer_backports
get_index deb "$suite" "$backports"
if [[ $size == full ]]; then
	install_full_system
	download_kernel stable "$suite" linux-image
	unpack_kernel stable
	unpack_source_tools
	unpack_mpich
else
	unpack_small_system
fi
download_kernel newest "$backports" linux-{base,binary,modules}
unpack_kernel newest
