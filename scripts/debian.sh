# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For scripts that fill a folder of the cache from Debian's archive. apt runs on a state of its own,
# so they need no root and change nothing else.
umask 022

fail() {
	echo "$0: $*" >&2
	exit 1
}

# Usage: require_tools PROGRAM...
require_tools() {
	local tool

	for tool in "$@"; do
		command -v "$tool" >/dev/null || fail "$tool is not installed; run 'make deps'"
	done
}

# Usage: with_private_state apt-get|apt-cache ARGUMENT...
# apt then knows no installed package, so it downloads all that a package needs.
with_private_state() {
	"$1" -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::Etc::Preferences="$work/preferences" -o Dir::Etc::PreferencesParts=/dev/null \
		-o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
		-o Dir::Cache="$work/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 \
		-o Acquire::Languages=none "${@:2}"
}

private_apt() {
	with_private_state apt-get -qq "$@"
}

# Prints the Debian mirror that the host's apt uses.
find_mirror() {
	local mirror

	# shellcheck disable=SC2016 # apt expands the format.
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		sed -n 1p)
	[[ -n $mirror ]] || fail "apt knows no Debian mirror; add one and run 'apt-get update'"
	echo "$mirror"
}

# Usage: get_index deb|deb-src SUITE...
get_index() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror suite

	mirror=$(find_mirror) || exit
	[[ -r $keyring ]] || fail "$keyring is missing; install debian-archive-keyring"
	mkdir -p "$work"/{lists,cache/archives}/partial
	# apt takes its lock beside this file, so each download needs one of its own.
	touch "$work/status"
	for suite in "${@:2}"; do
		echo "$1 [signed-by=$keyring] $mirror $suite main"
	done >"$work/sources.list"
	private_apt update --error-on=any || fail "cannot get the signed index of $mirror"
}

# Usage: unpack_deb FILE [TAR_OPTION]... Into ./out, as the caller's files and without the manuals.
unpack_deb() {
	dpkg-deb --fsys-tarfile "$1" |
		tar -x -C out --no-same-owner --no-same-permissions --keep-directory-symlink \
			--exclude=./usr/share/{doc,info,locale,man} "${@:2}"
}

# Usage: unpack_packages PACKAGE... With all that they depend on. No script of theirs is run.
unpack_packages() {
	local deb

	private_apt install --yes --download-only --no-install-recommends "$@" ||
		fail "cannot get the packages $*"
	for deb in "$work"/cache/archives/*.deb; do
		unpack_deb "$deb"
	done
}

# Usage: install_from_conda_forge FOLDER FINAL_PATH PACKAGE... [OPTION]...
# For what Debian lacks. The files are made to work once FOLDER is at FINAL_PATH.
install_from_conda_forge() {
	local names=${*:3}

	command -v micromamba >/dev/null ||
		fail "micromamba is not installed; it must get ${names%% --*} from conda-forge"
	micromamba create --yes --quiet --override-channels --channel conda-forge \
		--prefix "$work/$1" --relocate-prefix "$2" "${@:3}" ||
		fail "micromamba cannot get ${names%% --*} from conda-forge"
}

# Usage: add_host_wrapper PROGRAM
# Makes ./out/host/PROGRAM, which runs the unpacked program on the host with the unpacked libc.
add_host_wrapper() {
	mkdir -p out/host
	cat >"out/host/$1" <<-WRAPPER
		#!/bin/sh
		usr=\$(dirname "\$(realpath "\$0")")/../usr
		lib=\$usr/lib/x86_64-linux-gnu
		exec "\$lib/ld-linux-x86-64.so.2" --library-path "\$lib" "\$usr/bin/$1" "\$@"
	WRAPPER
	chmod +x "out/host/$1"
}

# Usage: cached NAME FUNCTION
# Prints the path of the cache's folder NAME. If there is none, FUNCTION first fills ./out for it.
cached() {
	local folder lock

	folder=$(realpath -m "${GPUTAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gputap}")/$1
	work=$folder.new
	if [[ ! -d $folder ]]; then
		mkdir -p "${folder%/*}"
		exec {lock}>"$folder.lock"
		if ! flock --nonblock "$lock"; then
			echo "Waiting for another process to fill $folder." >&2
			flock "$lock"
		fi
	fi
	if [[ ! -d $folder ]]; then
		trap 'rm -rf "$work"' EXIT
		rm -rf "$work"
		mkdir -p "$work/out"
		cd "$work" || exit
		"$2" >&2
		mv out "$folder"
	fi
	echo "$folder"
}
