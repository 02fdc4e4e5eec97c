# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For scripts that fill a folder of the cache from Debian's archive. apt runs on a state of its own,
# so they need no root and change nothing else.
umask 022

fail() {
	echo "$0: $*" >&2
	exit 1
}

# It knows no installed package, so it downloads all that a package needs.
private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$work/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Retries=3 "$@"
}

# Usage: get_index deb|deb-src SUITE, from the mirror that apt uses
get_index() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror

	# shellcheck disable=SC2016 # apt expands the format.
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		sed -n 1p)
	[[ -n $mirror ]] || fail "apt knows no Debian mirror; add one and run 'apt-get update'"
	[[ -r $keyring ]] || fail "$keyring is missing; install debian-archive-keyring"
	mkdir -p "$work"/{lists,cache/archives}/partial
	echo "$1 [signed-by=$keyring] $mirror $2 main" >"$work/sources.list"
	private_apt update --error-on=any || fail "cannot get the signed index of $mirror"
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
		flock "$lock"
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
