# SPDX-License-Identifier: MIT
# The command looks for the workload in ../lib/gputap, from its own folder.

ifeq ($(HAVE_OPENCL),1)
WORKLOAD := $(O)/lib/gputap/gputap-workload
WORKLOAD_SOURCES := $(wildcard tools/workload/*.c)

$(call objects,$(WORKLOAD_SOURCES)): DIR_FLAGS = -Iinclude -Ilib -Itools/gputap

$(WORKLOAD): private LINK_FLAGS = -ldl -pthread
$(WORKLOAD): $(call objects,$(WORKLOAD_SOURCES) $(addprefix lib/base/,clock.c error.c pci-address.c))
	$(link)

all: $(WORKLOAD)
endif
