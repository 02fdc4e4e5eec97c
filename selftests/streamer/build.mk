# SPDX-License-Identifier: MIT

$(O)/selftests/streamer/example: Documentation/example.c $(LIBGPUTAP)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -Wall -Wextra -Werror -Iinclude -o $@ $< \
		-L$(O)/lib -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-streamer: $(O)/selftests/streamer/example
