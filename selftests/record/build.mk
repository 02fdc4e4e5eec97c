# SPDX-License-Identifier: MIT

selftests-record: $(O)/examples/record

# It has both ends of a log, which the shim and the library do not export.
$(O)/selftests/record/host_logs_test: $(call objects,$(addprefix tools/shim/,log.c log-part.c lock.c) \
	$(CAPTURE_SOURCES) $(COMMON_LIB_SOURCES))
$(O)/selftests/record/host_logs_test: private LINK_FLAGS += $(CAPTURE_LIBS)

$(O)/selftests/record/host_delivery_test: $(call objects,$(CAPTURE_SOURCES) $(COMMON_LIB_SOURCES))
$(O)/selftests/record/host_delivery_test: private LINK_FLAGS += $(CAPTURE_LIBS)

$(O)/selftests/record/host_busy_test: $(call objects,lib/base/map.c lib/driver/clients/usage.c \
	$(addprefix lib/record/busy/,balance.c tally.c verdict.c) lib/trace/process.c)
$(O)/selftests/record/host_busy_test: private LINK_FLAGS += $(shell pkg-config --libs libxxhash)
