# SPDX-License-Identifier: MIT
# INSTALL_PATH is as for the kernel's own selftests.

INSTALL_PATH ?= $(O)/kselftest

.PHONY: install-selftests

install-selftests: all metrics $(addprefix selftests-,decode driver metric capture symbol kmod stream)
	$(call say,INSTALL,$(INSTALL_PATH))
	$(Q)O=$(abspath $(O)) selftests/install/kselftest.sh '$(INSTALL_PATH)'
