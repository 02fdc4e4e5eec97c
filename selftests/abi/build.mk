# SPDX-License-Identifier: MIT
# After an addition, this makes it part of what later releases must keep.

.PHONY: abi-baseline

abi-baseline: all
	$(Q)O=$(O) selftests/abi/interface.sh selftests/data/abi
