# SPDX-License-Identifier: MIT
# NAME_bench.c is a benchmark, and any other C file is linked into each of them.

BENCH_SOURCES := $(wildcard tools/bench/*.c)
BENCHES := $(patsubst tools/%.c,$(O)/%,$(filter %_bench.c,$(BENCH_SOURCES)))

.PHONY: bench

$(call objects,$(BENCH_SOURCES)): DIR_FLAGS = -Iinclude

$(BENCHES): private LINK_FLAGS = -Wl,-rpath,'$$ORIGIN/../lib'
$(BENCHES): $(O)/%: $(O)/obj/tools/%.o $(call objects,$(filter-out %_bench.c,$(BENCH_SOURCES))) \
		$(LIBGPUTAP)
	$(link)

bench: all $(BENCHES)
	$(Q)for bench in $(BENCHES); do $$bench || exit; done
	$(Q)tools/bench/symbol_bench.sh $(GPUTAP)
