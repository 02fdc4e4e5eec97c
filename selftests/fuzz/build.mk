# SPDX-License-Identifier: MIT
# NAME_fuzz.c is a libFuzzer target. The libraries are compiled again for them, with clang.

FUZZ_OUT := $(O)/selftests/fuzz
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard selftests/fuzz/*_fuzz.c))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600

.PHONY: fuzzers fuzz

fuzz_objects = $(patsubst %.c,$(O)/obj/fuzz/%.o,$(1))

$(O)/obj/fuzz/%.o: %.c
	$(call say,CLANG,$<)
	@mkdir -p $(@D)
	$(Q)clang $(STD_FLAGS) $(FUZZ_CFLAGS) $(CORE_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZERS): $(O)/%: $(call fuzz_objects,%.c selftests/fuzz/fuzz.c $(LIB_SOURCES) $(CAPTURE_SOURCES))
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)clang -fsanitize=fuzzer,address,undefined -o $@ $^ $(CORE_LIBS) $(CAPTURE_LIBS)

fuzzers: $(FUZZERS) selftests-capture metrics

# FUZZ is a pattern that picks some.
fuzz: deps
	$(call build_then,fuzzers)
	$(Q)O=$(O) selftests/fuzz/run.sh '$(FUZZ)' -max_total_time=$(FUZZ_SECONDS)
