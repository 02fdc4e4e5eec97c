# SPDX-License-Identifier: MIT

# The sanitizer sees only code that was compiled for it, and the guest lacks its library. It
# does not know the ring's fences, which queries never reach.
THREADS_SOURCES := selftests/query/tsan/threads.c selftests/query/bench.c $(LIB_SOURCES)

$(O)/selftests/query/threads: $(call objects,$(LIB_SOURCES)) $(THREADS_SOURCES) $(TEST_COMMON)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) -g -fsanitize=thread -Wno-tsan -static-libtsan $(CORE_FLAGS) \
		-Iselftests -o $@ $(THREADS_SOURCES) $(TEST_COMMON) $(CORE_LIBS)

selftests-query: $(O)/examples/query $(O)/selftests/query/threads
