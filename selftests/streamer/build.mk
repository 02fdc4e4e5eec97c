# SPDX-License-Identifier: MIT

# The command is that of Documentation/library.md.
$(O)/selftests/streamer/example: Documentation/example.c $(LIBGPUTAP)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -Wall -Wextra -Werror -Iinclude -o $@ $< \
		-L$(O)/lib -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-streamer: $(O)/selftests/streamer/example
