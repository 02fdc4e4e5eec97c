#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of a folder with Mesa's metric XML, after taking that from Debian's source package
# if the cache lacks it.
set -euo pipefail
# shellcheck source=scripts/debian.sh
source "$(dirname "$(realpath "$0")")/../scripts/debian.sh"

suite=trixie

fetch() {
	echo "Getting the metric sets from Debian's source package of Mesa (50 MB), once."
	get_index deb-src "$suite"
	private_apt source --download-only --only-source mesa || fail "cannot get Mesa's source"
	tar -xf mesa_*.orig.tar.?z -C out --no-same-owner --no-same-permissions \
		--transform='s,.*/,,' --wildcards '*/src/intel/perf/oa-*.xml'
}

cached "metrics-$suite" fetch
