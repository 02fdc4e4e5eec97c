# SPDX-License-Identifier: MIT

$(streamer_TESTS): $(call objects,selftests/vm/standin/control.c \
	$(addprefix selftests/ring/,guest.c tally.c unit.c unit_standin.c unit_xe.c))

# The command is that of Documentation/library.md.
$(O)/selftests/streamer/example: Documentation/example.c include/gputap.h $(LIBGPUTAP)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -Wall -Wextra -Werror -Iinclude -o $@ $< \
		-L$(O)/lib -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-streamer: $(O)/selftests/streamer/example
