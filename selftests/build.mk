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

# The harness needs pidfd_open(), which RHEL 8's headers lack.
$(call objects,$(TEST_SOURCES)): DIR_FLAGS = -Iinclude -Iinclude/uapi -Ilib -Iselftests \
	-isystem $(SELFTEST_INCLUDE) -D__NR_pidfd_open=434
$(call objects,$(TEST_SOURCES)): $(SELFTEST_INCLUDE)/.stamp

# The harness's macros take three times as long to compile with optimization.
$(call objects,$(filter %_test.c,$(TEST_SOURCES))): override CFLAGS += -O0

$(TEST_COMMON): $(call objects,$(COMMON_SOURCES))
	$(call say,AR,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

define suite_rules
$(1)_TESTS := $$(patsubst %.c,$(O)/%,$$(wildcard selftests/$(1)/*_test.c))
$(1)_TOOLS := $$(patsubst %.c,$(O)/%,$$(wildcard selftests/$(1)/*_tool.c))

$$($(1)_TESTS): $$(call objects,$$(filter-out %_test.c %_tool.c,$$(wildcard selftests/$(1)/*.c)))
$$($(1)_TESTS) $$($(1)_TOOLS): private LINK_FLAGS += -pthread -ldl -Wl,-rpath,'$$$$ORIGIN/../../lib'
$$($(1)_TESTS) $$($(1)_TOOLS): $(O)/%: $(O)/obj/%.o $(TEST_COMMON) $(LIBCAPTURE) $(LIBGPUTAP)
	$$(link)

selftests-$(1): $$($(1)_TESTS) $$($(1)_TOOLS) $(SELFTEST_INCLUDE)/.stamp
selftests: selftests-$(1)
endef

$(foreach suite,$(SUITES),$(eval $(call suite_rules,$(suite))))

# A suite can add rules of its own, such as LINK_FLAGS for a further library.
-include $(SUITES:%=selftests/%/build.mk) selftests/fuzz/build.mk

# A second build, in $(O)/sanitized, has AddressSanitizer and UBSan. `sanitized` makes the command,
# the shim and the C tests that run on the host; `sanitized-full` adds those that run in a guest.
# The module's tests use neither library.
GUEST_SUITES := stream query counter record
tests_of = $(foreach suite,$(1),$($(suite)_TESTS))
LIBRARY_TESTS := $(call tests_of,$(filter-out kmod,$(SUITES)))
HOST_TESTS := $(call tests_of,$(filter-out kmod $(GUEST_SUITES),$(SUITES))) \
	$(foreach suite,$(GUEST_SUITES),$(filter $(O)/selftests/$(suite)/host_%,$(LIBRARY_TESTS)))

.PHONY: host-tests sanitized sanitized-full programs-for-sanitized programs-for-sanitized-full

host-tests: $(HOST_TESTS)
programs-for-sanitized: $(GPUTAP) $(SHIM) $(LIBCAPTURE) host-tests
programs-for-sanitized-full: programs-for-sanitized $(LIBRARY_TESTS)

# With the sanitizers linked in, the command starts whatever LD_PRELOAD holds.
ifdef SANITIZED
$(GPUTAP): private LDFLAGS += -static-libasan -static-libubsan
endif

# Tests run the copy in $(O)/sanitized-bin. From there the command finds the plain shim, and a
# sanitized one could not be loaded into ordinary programs.
sanitized sanitized-full: $(SELFTEST_INCLUDE)/.stamp
	+$(Q)$(MAKE) --no-print-directory O=$(O)/sanitized SELFTEST_INCLUDE=$(SELFTEST_INCLUDE) \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' SANITIZED=1 \
		programs-for-$@
	$(Q)install -Dt $(O)/sanitized-bin $(O)/sanitized/bin/gputap

# The module for each of the test machine's kernels, as $(O)/selftests/kmod-RELEASE/gputap.ko.
.PHONY: vm-kmod $(GUEST_KERNELS:%=vm-kmod-%)

vm-kmod: vm-kmod-newest

$(GUEST_KERNELS:%=vm-kmod-%): vm-kmod-%:
	$(Q)$(call find_kernel,$*) && $(in_root) make -s O=$(O) kmod KDIR="$$kdir" \
		KMOD_OUT=$(O)/selftests/kmod-$$release KMOD_FLAGS='W=1 KCFLAGS=$(ERROR_FLAG)'
