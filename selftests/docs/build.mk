# SPDX-License-Identifier: MIT
# Each example of the manual, as $(O)/examples/NAME. Like a user's program, it sees only the public
# headers and the shared libraries.

EXAMPLES := $(patsubst Documentation/%.c,$(O)/%,$(wildcard Documentation/examples/*.c))

$(O)/examples/%: Documentation/examples/%.c $(LIBCAPTURE) $(LIBGPUTAP) $(SELFTEST_INCLUDE)/.stamp
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(WARN_FLAGS) $(CFLAGS) -Iinclude -isystem $(SELFTEST_INCLUDE) -o $@ $< \
		-L$(O)/lib -lgputap-capture -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-docs: $(EXAMPLES)
