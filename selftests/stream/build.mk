# SPDX-License-Identifier: MIT

$(O)/selftests/stream/example: Documentation/example.c $(LIBGPUTAP)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -Wall -Wextra -Werror -Iinclude -o $@ $< \
		-L$(O)/lib -lgputap -Wl,-rpath,$(abspath $(O))/lib

selftests-stream: $(O)/selftests/stream/example

$(O)/selftests/stream/ze-streamer: private RUNTIME_LIBRARY := libze_loader.so.1
$(O)/selftests/stream/ze-streamer: $(call objects,selftests/stream/peer/level-zero.c)
	$(link_with_runtime)

selftests-stream: $(O)/selftests/stream/ze-streamer

$(O)/selftests/stream/read_tool: $(call objects,selftests/stream/pvc.c)
