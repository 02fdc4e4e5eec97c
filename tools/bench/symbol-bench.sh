#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: symbol-bench.sh BUILD_FOLDER
# Times the report by line.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"

make_binary
make_capture 1
make_capture 10
best 'report --by line, 10,000 IPs' "$gputap" report --by line capture10
best 'report --by line, 100,000 IPs' "$gputap" report --by line capture1
