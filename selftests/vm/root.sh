#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of the test machine's root, after making it if the cache lacks it.
# GPUTAP_ROOT=small picks a root that is quick to make, but only builds modules and boots.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/debian.sh
source "$here/../../scripts/debian.sh"

size=${GPUTAP_ROOT:-full}
[[ $size =~ ^(full|small)$ ]] || fail "GPUTAP_ROOT must be full or small, not '$size'"

make_root() {
	echo "Making the test machine's $size root, once."
	"$here/root-recipe.sh" "$size" </dev/null
}

hash=$(sha256sum <"$here/root-recipe.sh")
cached "root-$size-${hash:0:12}" make_root
