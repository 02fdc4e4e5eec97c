# SPDX-License-Identifier: MIT

$(O)/selftests/streamer/example: Documentation/example.c $(LIBGPUTAP)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -Wall -Wextra -Werror -Iinclude -o $@ $< \
		-L$(O)/lib -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-streamer: $(O)/selftests/streamer/example

$(O)/selftests/streamer/ze-streamer: private RUNTIME_LIBRARY := libze_loader.so.1
$(O)/selftests/streamer/ze-streamer: $(call objects,selftests/streamer/peer/level-zero.c)
	$(link_with_runtime)

selftests-streamer: $(O)/selftests/streamer/ze-streamer
