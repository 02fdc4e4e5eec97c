# SPDX-License-Identifier: MIT

# It fills in a counter, whose inside the library does not export.
$(O)/selftests/counter/host_totals_test: $(call objects,$(LIB_SOURCES))
$(O)/selftests/counter/host_totals_test: private LINK_FLAGS += $(CORE_LIBS)
