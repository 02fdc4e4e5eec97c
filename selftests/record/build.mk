# SPDX-License-Identifier: MIT

selftests-record: $(O)/examples/record

$(O)/selftests/record/host_logs_test: $(call objects,$(addprefix tools/shim/,log.c log-part.c lock.c) \
	$(addprefix lib/trace/,clean.c folder.c log.c process.c) lib/base/vector.c)

$(O)/selftests/record/host_busy_test: $(call objects,lib/base/map.c lib/driver/clients/usage.c \
	lib/record/busy/balance.c lib/record/busy/tally.c lib/trace/process.c)
$(O)/selftests/record/host_busy_test: private LINK_FLAGS += $(shell pkg-config --libs libxxhash)
