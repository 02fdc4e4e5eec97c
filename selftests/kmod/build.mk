# SPDX-License-Identifier: MIT

# Needs gcc-multilib. It is static, since the guest has no 32-bit libraries.
$(O)/selftests/kmod/client32: selftests/kmod/compat/client32.c selftests/kmod/client.c \
		$(addprefix selftests/common/,guest.c tally.c unit.c unit_standin.c unit_xe.c) \
		selftests/vm/control.c selftests/vm/standin/control.c \
		$(wildcard selftests/kmod/*.h selftests/common/*.h) \
		$(wildcard selftests/vm/*.h selftests/vm/standin/*.h) \
		include/uapi/linux/gputap.h $(SELFTEST_INCLUDE)/.stamp
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 -static -O2 $(STD_FLAGS) $(WARN_FLAGS) -Iinclude/uapi -Iselftests \
		-isystem $(SELFTEST_INCLUDE) -o $@ $(filter %.c,$^)

selftests-kmod: $(O)/selftests/kmod/client32
