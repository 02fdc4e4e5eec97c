#!/bin/bash
# SPDX-License-Identifier: MIT
# For a real GPU: `gputap validate`, with kselftest's exit statuses. GPUTAP_DEVICE chooses GPUs, as
# -D does.
set -u

readonly INCOMPLETE=3 KSFT_FAIL=1 KSFT_SKIP=4

folder=$(mktemp -d) || exit $KSFT_FAIL
gputap validate -D "${GPUTAP_DEVICE:-all}" -o "$folder/gputap-validate.json" 2>&1
case $? in
0) ;;
"$INCOMPLETE") exit $KSFT_SKIP ;;
*) exit $KSFT_FAIL ;;
esac
