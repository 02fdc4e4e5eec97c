#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: fetch.sh OUT [SOURCE]...
# Copies the metric sets, the files oa-*.xml, into the folder OUT. A SOURCE is a folder or a tarball
# that has them at any depth, such as the source of Mesa or of IGT. With no SOURCE, they come from
# Debian's newest source packages of those two, through the cache. Of several files with one name,
# the first is taken.
set -euo pipefail
# shellcheck source=scripts/debian.sh
source "$(dirname "$(realpath "$0")")/../scripts/debian.sh"

stable=trixie
newer_suites=(sid testing "$stable-backports")
igt_url=https://gitlab.freedesktop.org/drm/igt-gpu-tools

# Usage: copy_sets SOURCE FOLDER. Leaves the files that FOLDER has already.
copy_sets() {
	local from=$1 unpacked='' file files=()

	[[ -e $1 ]] || fail "there is no folder or tarball '$1'"
	if [[ ! -d $1 ]]; then
		unpacked=$(mktemp -d "$2/unpacked.XXXXXX") || exit
		from=$unpacked
		tar -xf "$1" --force-local -C "$from" --no-same-owner --no-same-permissions \
			--wildcards --no-anchored --no-wildcards-match-slash 'oa-*.xml' ||
			fail "'$1' is not a whole tarball with metric sets (oa-*.xml) in it"
	fi
	mapfile -d '' files < <(find -H "$(realpath -- "$from")" -name 'oa-*.xml' -type f -print0 |
		LC_ALL=C sort -z)
	((${#files[@]})) || fail "'$1' has no metric sets (oa-*.xml)"
	for file in "${files[@]}"; do
		[[ -e $2/${file##*/} ]] || install -m 644 "$file" "$2" || exit
	done
	rm -rf "$unpacked"
}

# Prints the versions of $package in the index, the newest first. sort -V orders them as dpkg does.
list_versions() {
	with_private_state apt-cache showsrc --only-source "$package" |
		sed -n 's/^Version: //p' | sort -urV
}

# A mirror's index can name a version whose files it lacks, so an older one may have to do.
download() {
	local version

	echo "Getting the metric sets from Debian's source package $package, once."
	# Some mirrors carry only the stable release.
	(get_index deb-src "${newer_suites[@]}" "$stable") || get_index deb-src "$stable"
	for version in $(list_versions); do
		rm -f ./*.orig.tar.*
		if private_apt source --download-only --only-source "$package=$version" 2>errors; then
			copy_sets ./*.orig.tar.?z out
			echo "Took them from version $version."
			return
		fi
	done
	fail "the mirror has no version of the source package $package: $(head -n 1 errors)"
}

# Usage: from_debian PACKAGE. Prints the path of a folder with its sets.
from_debian() {
	package=$1
	command -v apt-get >/dev/null || fail "this system has no apt"
	cached "metrics-$package" download
}

(($#)) || fail "usage: fetch.sh OUT [SOURCE]..."
out=$1
sources=("${@:2}")
if ((${#sources[@]} == 0)); then
	sources[0]=$(from_debian mesa) ||
		fail "get the source of Mesa (https://archive.mesa3d.org) or of IGT ($igt_url), and" \
			"run 'make metrics METRICS_FROM=FOLDER-OR-TARBALL'"
	if igt=$(from_debian intel-gpu-tools); then
		sources+=("$igt")
	else
		echo "Going on without IGT's sets, which Ponte Vecchio needs. To add them, get" \
			"$igt_url and run 'make metrics METRICS_FROM=FOLDER-OR-TARBALL'." >&2
	fi
fi

# OUT changes only once every source has been read.
mkdir -p "$out"
gathered=$(mktemp -d "$out/gathered.XXXXXX")
trap 'rm -rf "$gathered"' EXIT
for source in "${sources[@]}"; do
	copy_sets "$source" "$gathered"
done
mv -f "$gathered"/oa-*.xml "$out"
