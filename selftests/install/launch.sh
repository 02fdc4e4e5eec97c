#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the installed test that it is named after, as selftests/run.sh would in the tree.
set -euo pipefail

readonly KSFT_SKIP=4
name=$(basename "$0")
name=${name/-//}

# These write to the PCI configuration of what they take for the model.
if [[ $(realpath "$(dirname "$0")") == */model && ! -d /run/job ]]; then
	echo '1..0 # SKIP this test needs the GPU model of the test machine'
	exit $KSFT_SKIP
fi

cd "$(dirname "$(realpath "$0")")/tree"
export O=$PWD/build
export PATH=$O/bin:$PATH GPUTAP_METRICS=$O/metrics
[[ $name != *.sh ]] || exec bash "selftests/$name"
exec "$O/selftests/$name"
