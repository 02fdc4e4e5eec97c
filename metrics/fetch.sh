#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of a folder with Mesa's metric XML, after taking that from Debian's source package
# if the cache lacks it. apt runs on a state of its own, so this needs no root and changes nothing.
set -euo pipefail
umask 022

suite=trixie
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
cache=$(realpath -m "${GPUTAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gputap}")
sets=$cache/metrics-$suite
work=$sets.new

fail() {
	echo "make metrics: $*" >&2
	exit 1
}

private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "$@"
}

fetch() {
	local mirror

	# shellcheck disable=SC2016 # apt expands the format.
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		sed -n 1p)
	[[ -n $mirror ]] || fail "apt knows no Debian mirror; add one and run 'apt-get update'"
	[[ -r $keyring ]] || fail "$keyring is missing; install debian-archive-keyring"

	echo "Getting the metric sets from Debian's source package of Mesa (50 MB), once."
	trap 'rm -rf "$work"' EXIT
	rm -rf "$work"
	mkdir -p "$work"/{lists/partial,cache,xml}
	echo "deb-src [signed-by=$keyring] $mirror $suite main" >"$work/sources.list"
	cd "$work"
	private_apt update --error-on=any || fail "cannot get the signed index of $mirror"
	private_apt source --download-only --only-source mesa || fail "cannot get Mesa's source"
	tar -xf mesa_*.orig.tar.?z -C xml --no-same-owner --no-same-permissions \
		--transform='s,.*/,,' --wildcards '*/src/intel/perf/oa-*.xml'
	mv xml "$sets"
}

if [[ ! -d $sets ]]; then
	mkdir -p "$cache"
	exec {lock}>"$sets.lock"
	flock "$lock"
	[[ -d $sets ]] || fetch >&2
fi
echo "$sets"
