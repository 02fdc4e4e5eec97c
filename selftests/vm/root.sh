#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of the test machine's root, after making it if the cache lacks it.
set -euo pipefail

recipe=$(dirname "$(realpath "$0")")/root-recipe.sh
cache=$(realpath -m "${GPUTAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gputap}")
hash=$(sha256sum <"$recipe")
root=$cache/root-${hash:0:12}

make_root() {
	local tool

	for tool in mmdebstrap bwrap xz; do
		if ! command -v "$tool" >/dev/null; then
			echo "root.sh: $tool is not installed; run 'make deps'"
			exit 1
		fi
	done
	echo "Making the test machine's root in $root. This takes a few minutes, once."
	trap 'rm -rf "$root.new"' EXIT
	rm -rf "$root.new"
	mkdir -m 755 "$root.new"
	"$recipe" "$root.new" </dev/null
	mv "$root.new" "$root"
}

if [[ ! -d $root ]]; then
	mkdir -p "$cache"
	exec {lock}>"$cache/lock"
	if ! flock --nonblock "$lock"; then
		echo "Waiting for another process to make the test machine's root." >&2
		flock "$lock"
	fi
	[[ -d $root ]] || make_root >&2
fi
echo "$root"
