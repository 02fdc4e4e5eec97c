# SPDX-License-Identifier: MIT
# NAME-bench.c is a benchmark, and any other C file is linked into each of them.

BENCH_SOURCES := $(wildcard tools/bench/*.c tools/bench/*/*.c)
BENCHES := $(patsubst tools/%.c,$(O)/%,$(filter %-bench.c,$(BENCH_SOURCES)))

.PHONY: bench

$(call objects,$(BENCH_SOURCES)): DIR_FLAGS = -Iinclude

$(BENCHES): private LINK_FLAGS = -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../../lib'
$(BENCHES): $(O)/%: $(O)/obj/tools/%.o $(call objects,$(filter-out %-bench.c,$(BENCH_SOURCES))) \
		$(LIBCAPTURE) $(LIBGPUTAP)
	$(link)

# IGT's library is in the test machine's root.
bench: deps
	$(call build_then,all $(BENCHES) vm-tools $(O)/selftests/vm/gpu-spin vm-kmod)
	$(Q)$(O)/bench/stall-bench
	$(Q)$(O)/bench/recorder-bench
	$(Q)O=$(O) selftests/vm/enter.sh $(O)/bench/oa-bench
	$(Q)tools/bench/command-bench.sh $(O)
	$(Q)tools/bench/shim-bench.sh $(O)
	$(Q)tools/bench/timing-bench.sh $(O)
	$(Q)tools/bench/stacks-bench.sh $(O)
	$(Q)LD_PRELOAD=$(abspath $(SHIM)) $(O)/bench/ioctl-bench
	$(Q)tools/bench/mark-bench.sh $(O)
	$(Q)tools/bench/symbol-bench.sh $(O)
	$(Q)tools/bench/page/page-bench.sh $(O)
	$(Q)tools/bench/scale/scale-bench.sh $(O)
	$(Q)O=$(O) selftests/vm/run.sh --runtime -- env ZET_ENABLE_METRICS=1 $(O)/bench/peer-bench
	$(Q)O=$(O) selftests/vm/run.sh -- tools/bench/guest-bench.sh
	$(Q)O=$(O) selftests/vm/run.sh -- tools/bench/busy-bench.sh
	$(Q)O=$(O) selftests/vm/run.sh --gpus 2 -- tools/bench/mark-bench.sh $(O) guest
