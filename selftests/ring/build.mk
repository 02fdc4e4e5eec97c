# SPDX-License-Identifier: MIT

RING_SHARED := $(filter-out %_test.c %_tool.c,$(wildcard selftests/ring/*.c))

$(ring_TESTS): $(call objects,selftests/vm/standin/control.c)

# Needs gcc-multilib. It is static, since the guest has no 32-bit libraries.
$(O)/selftests/ring/client32: selftests/ring/compat/client32.c $(RING_SHARED) \
		selftests/vm/control.c selftests/vm/standin/control.c \
		$(wildcard selftests/ring/*.h selftests/vm/*.h selftests/vm/standin/*.h) \
		include/uapi/linux/gputap.h $(SELFTEST_INCLUDE)/.stamp
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 -static -O2 $(STD_FLAGS) $(WARN_FLAGS) -Iinclude/uapi -Iselftests \
		-isystem $(SELFTEST_INCLUDE) -o $@ $(filter %.c,$^)

selftests-ring: $(O)/selftests/ring/client32
