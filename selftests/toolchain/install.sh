#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: install.sh oldest|newest
# Prints the path of a tree of compilers and libraries, after downloading it if the cache lacks it.
#   oldest  the lowest versions that Documentation/building.md names, with the compiler as bin/cc
#   newest  Debian sid as it is at the download, with usr/bin/newest-gcc and usr/bin/newest-clang
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/debian.sh
source "$here/../../scripts/debian.sh"

# Debian's mirrors no longer have a release with glibc 2.28. conda-forge's is RHEL 8's.
from_conda_forge=(
	gcc_impl_linux-64=8.5 gxx_impl_linux-64=8.5 sysroot_linux-64=2.28 libdrm=2.4.109 expat=2.2.5
	xxhash=0.8.0 zstd=1.4.4 elfutils=0.176 libevent=2.1.8 ncurses=6.1 yaml=0.1.7 make=4.2.1
)
# What conda-forge lacks, or has only in new versions.
from_debian=(
	{liburing{1,-dev},libaio{1,-dev},libprotobuf-c{1,-dev},libjansson{4,-dev}}/bullseye
	{uthash-dev,opencl-c-headers}/bullseye libze-dev/bookworm
)

# Programs run on the tree's glibc. A library gets no path to it, since the shim is also loaded into
# the host's programs.
write_compiler() {
	local sysroot=$folder/conda/x86_64-conda-linux-gnu/sysroot
	local libraries=$sysroot/lib64:$folder/conda/lib

	mkdir out/bin
	cat >out/cc.specs <<-SPECS
		*link:
		+ -rpath-link $libraries %{!shared:%{!static:--disable-new-dtags -rpath $libraries \
		-dynamic-linker $sysroot/lib64/ld-linux-x86-64.so.2}}

	SPECS
	cat >out/bin/cc <<-COMPILER
		#!/bin/sh
		exec "$folder/conda/bin/x86_64-conda-linux-gnu-gcc" -specs="$folder/cc.specs" "\$@" \\
		-isystem "$folder/conda/include" -L"$folder/conda/lib"
	COMPILER
	chmod +x out/bin/cc
}

install_oldest() {
	local deb

	echo "Getting the oldest compiler and libraries from conda-forge and Debian, once."
	install_from_conda_forge out/conda "$folder/conda" "${from_conda_forge[@]}"
	get_index deb bullseye bookworm
	private_apt download "${from_debian[@]}"
	for deb in *.deb; do
		unpack_deb "$deb"
	done
	sed -i "s|=/usr|=$folder/conda|; s|/x86_64-linux-gnu||" out/usr/lib/*/pkgconfig/*
	cp -a out/usr/include/. out/conda/include
	cp -a out/usr/lib/x86_64-linux-gnu/. out/conda/lib
	rm -r out/usr
	# Fedora, RHEL and SUSE install no static libraries with the headers.
	find out -name libaio.a -delete -o -name libprotobuf-c.a -delete -o -name libsupc++.a -delete
	write_compiler
}

newest_of() {
	with_private_state apt-cache pkgnames "$1-" | grep -Ex "$1-[0-9]+" | sort -V | tail -n 1
}

install_newest() {
	local gcc clang

	echo "Getting Debian sid's compilers and libraries, once."
	get_index deb sid
	gcc=$(newest_of gcc)
	clang=$(newest_of clang)
	unpack_packages "${packages[@]}" "$gcc" "libstdc++-${gcc#gcc-}-dev" "$clang"
	ln -s "$gcc" out/usr/bin/newest-gcc
	ln -s "$clang" out/usr/bin/newest-clang
	ln -s mawk out/usr/bin/awk
}

case $* in
oldest)
	packages=("${from_conda_forge[@]}" "${from_debian[@]}")
	;;
newest)
	mapfile -t packages < <("$here/../../scripts/deps.sh" --list build | grep -Evx 'gcc|g\+\+|node-d3')
	packages+=(protobuf-compiler base-files bash dash coreutils diffutils findutils grep mawk sed)
	;;
*)
	fail "usage: install.sh oldest|newest"
	;;
esac

hash=$(sha256sum <<<"${packages[*]}")
cached "toolchain-$1-${hash:0:12}" "install_$1"
