#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: enter.sh [--read=DIR]... CMD...
# Runs CMD on the host's kernel, inside the test machine's root. The checkout, the current folder
# and the build folder $O are writable at their own paths. /tmp is private, and the rest read-only.
# --read makes one more folder of the host visible.
set -euo pipefail

readable=()
while [[ ${1-} == --read=* ]]; do
	readable+=("${1#*=}")
	shift
done
if (($# == 0)); then
	echo "usage: enter.sh [--read=DIR]... CMD..." >&2
	exit 2
fi
cwd=$(pwd -P)
if [[ $cwd =~ ^/(usr|etc)?$ ]]; then
	echo "enter.sh: $cwd would hide the root's own files; run from another folder" >&2
	exit 2
fi

here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
out=$(cd "$checkout" && realpath -m "${O:-build}")
root=$("$here/root.sh")
mkdir -p "$out"

# Piece by piece, which leaves room to mount a checkout that lies in /usr/src or /usr/local.
mounts=()
for path in "$root"/{,usr/}{bin,lib,lib64,sbin} "$root"/{etc,usr/{include,libexec,share,src/*}}; do
	if [[ -L $path ]]; then
		mounts+=(--symlink "$(readlink "$path")" "${path#"$root"}")
	else
		mounts+=(--ro-bind "$path" "${path#"$root"}")
	fi
done
mounts+=(--proc /proc --dev /dev --dev-bind-try /dev/kvm /dev/kvm --tmpfs /tmp)
for path in "${readable[@]}"; do
	mounts+=(--ro-bind "$path" "$path")
done
for path in "$cwd" "$checkout" "$out"; do
	mounts+=(--bind "$path" "$path")
done

# kbuild would take the O= in an outer make's flags for its own.
unset MAKEFLAGS MAKEOVERRIDES MAKELEVEL MFLAGS TMPDIR
exec bwrap "${mounts[@]}" --ro-bind "$root" "$root" --remount-ro / --chdir "$cwd" \
	--die-with-parent --setenv PATH /usr/sbin:/usr/bin --setenv LC_ALL C.UTF-8 -- "$@"
