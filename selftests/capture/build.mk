# SPDX-License-Identifier: MIT

# These tests write or read chunks on their own.
$(addprefix $(O)/selftests/capture/,format_test cores_test slices_test): private LINK_FLAGS += $(CAPTURE_LIBS)
$(O)/selftests/capture/limits_tool: $(call objects,selftests/capture/scratch.c)

# ThreadSanitizer sees only code that was compiled for it: here, all that shares memory with the
# threads of a writer or a profile.
THREAD_SOURCES := $(addprefix lib/capture/,slice-sums.c encoder.c reader.c reader-slice.c \
	encoder-chunks.c payload/stall-payload.c payload/varint.c) \
	lib/profile/attribute.c $(wildcard lib/profile/stalls/*.c) lib/base/vector.c $(COMMON_LIB_SOURCES)
PLAIN_OBJECTS := $(call objects,selftests/capture/scratch.c $(filter-out $(THREAD_SOURCES),$(CAPTURE_SOURCES)))
TSAN_TESTS := $(addprefix $(O)/selftests/capture/,lapping-tsan slices-tsan cores-tsan)

# The plain objects of those sources stand for their headers too.
$(TSAN_TESTS): $(O)/%-tsan: $(O)/obj/%_test.o $(call objects,$(THREAD_SOURCES)) $(PLAIN_OBJECTS) \
		$(TEST_COMMON) $(LIBGPUTAP)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) -O1 -g -fsanitize=thread -static-libtsan $(LIB_FLAGS) -o $@ \
		$(THREAD_SOURCES) $< $(PLAIN_OBJECTS) $(TEST_COMMON) $(LIBGPUTAP) \
		-Wl,-rpath,'$$ORIGIN/../../lib' $(shell pkg-config --cflags libzstd libxxhash) $(CAPTURE_LIBS)

selftests-capture: $(TSAN_TESTS)
