# SPDX-License-Identifier: MIT

# This test writes chunks of its own, with their checksums.
$(O)/selftests/capture/format_test: private LINK_FLAGS += $(CAPTURE_LIBS)

# ThreadSanitizer sees only code that was compiled for it: here, all that shares memory with the
# writer's threads.
WRITER_THREAD_SOURCES := lib/capture/slice-sums.c lib/capture/encoder.c $(COMMON_LIB_SOURCES)
LAPPING_OBJECTS := $(call objects,selftests/capture/lapping_test.c selftests/capture/scratch.c \
	$(filter-out $(WRITER_THREAD_SOURCES),$(CAPTURE_SOURCES)))

# The plain objects of those sources stand for their headers too.
$(O)/selftests/capture/lapping-tsan: $(call objects,$(WRITER_THREAD_SOURCES)) $(LAPPING_OBJECTS) \
		$(TEST_COMMON) $(LIBGPUTAP)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) -O1 -g -fsanitize=thread -static-libtsan $(LIB_FLAGS) -o $@ \
		$(WRITER_THREAD_SOURCES) $(LAPPING_OBJECTS) $(TEST_COMMON) $(LIBGPUTAP) \
		-Wl,-rpath,'$$ORIGIN/../../lib' $(shell pkg-config --cflags libzstd libxxhash) $(CAPTURE_LIBS)

selftests-capture: $(O)/selftests/capture/lapping-tsan
