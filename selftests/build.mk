# SPDX-License-Identifier: MIT
# In a suite's folder, NAME_test.c is a test, NAME_tool.c a program that a test runs, and any other
# C file is linked into the folder's tests. All of them take what they use from common/ and from the
# controls of the model and the stand-in.

SUITES := $(filter-out common data fuzz vm,$(patsubst selftests/%/,%,$(wildcard selftests/*/)))
TEST_SOURCES := $(wildcard $(SUITES:%=selftests/%/*.c) selftests/common/*.c)
COMMON_SOURCES := $(wildcard selftests/common/*.c) selftests/vm/control.c selftests/vm/queue.c \
	selftests/vm/standin/control.c
TEST_COMMON := $(O)/selftests/libcommon.a

.PHONY: selftests $(SUITES:%=selftests-%)

$(call objects,$(TEST_SOURCES)): DIR_FLAGS = -Iinclude -Iinclude/uapi -Ilib -Iselftests \
	-isystem $(SELFTEST_INCLUDE)
$(call objects,$(TEST_SOURCES)): $(SELFTEST_INCLUDE)/.stamp

$(TEST_COMMON): $(call objects,$(COMMON_SOURCES))
	$(call say,AR,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

define suite_rules
$(1)_TESTS := $$(patsubst %.c,$(O)/%,$$(wildcard selftests/$(1)/*_test.c))
$(1)_TOOLS := $$(patsubst %.c,$(O)/%,$$(wildcard selftests/$(1)/*_tool.c))

$$($(1)_TESTS): $$(call objects,$$(filter-out %_test.c %_tool.c,$$(wildcard selftests/$(1)/*.c)))
$$($(1)_TESTS) $$($(1)_TOOLS): private LINK_FLAGS += -pthread -Wl,-rpath,'$$$$ORIGIN/../../lib'
$$($(1)_TESTS) $$($(1)_TOOLS): $(O)/%: $(O)/obj/%.o $(TEST_COMMON) $(LIBCAPTURE) $(LIBGPUTAP)
	$$(link)

selftests-$(1): $$($(1)_TESTS) $$($(1)_TOOLS) $(SELFTEST_INCLUDE)/.stamp
selftests: selftests-$(1)
endef

$(foreach suite,$(SUITES),$(eval $(call suite_rules,$(suite))))

# A suite can add rules of its own, such as LINK_FLAGS for a further library.
-include $(SUITES:%=selftests/%/build.mk) selftests/fuzz/build.mk

# The library's C tests and the shim run from this second build, with AddressSanitizer and UBSan.
LIBRARY_SUITES := $(filter-out kmod,$(SUITES))

.PHONY: sanitized library-tests

library-tests: $(SHIM) $(foreach suite,$(LIBRARY_SUITES),$($(suite)_TESTS))

sanitized: $(SELFTEST_INCLUDE)/.stamp
	+$(Q)$(MAKE) --no-print-directory O=$(O)/sanitized SELFTEST_INCLUDE=$(SELFTEST_INCLUDE) \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' library-tests

# The module for each of the test machine's kernels, as $(O)/selftests/kmod-RELEASE/gputap.ko.
.PHONY: vm-kmod vm-kmod-newest vm-kmod-stable

vm-kmod: vm-kmod-newest

vm-kmod-newest vm-kmod-stable: vm-kmod-%:
	$(Q)root=$$(selftests/vm/root.sh) && headers=$$(readlink "$$root/usr/src/kdir-$*") && \
		O=$(O) selftests/vm/enter.sh make -s O=$(O) kmod KDIR=/usr/src/$$headers \
		KMOD_OUT=$(O)/selftests/kmod-$${headers#linux-headers-} KMOD_FLAGS='W=1 KCFLAGS=-Werror'
