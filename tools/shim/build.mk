# SPDX-License-Identifier: MIT
# The command looks for these in ../lib/gputap, from its own folder.

SHIM := $(O)/lib/gputap/libgputap-shim.so
AUDIT := $(O)/lib/gputap/libgputap-audit.so
SHIM_SOURCES := $(filter-out %/audit.c,$(wildcard tools/shim/*.c))

$(call objects,$(SHIM_SOURCES)): DIR_FLAGS = -fPIC -fvisibility=hidden
$(SHIM): private LINK_FLAGS = -shared -pthread -Wl,-z,defs,-Bsymbolic,-e,shim_find_wrapper
$(SHIM): $(call objects,$(SHIM_SOURCES))
	$(link)

$(call objects,tools/shim/audit.c): DIR_FLAGS = -fPIC -ffreestanding
$(call objects,tools/shim/audit.c): override CFLAGS += -fno-stack-protector -fno-sanitize=all
$(AUDIT): private LINK_FLAGS = -shared -nostdlib -Wl,-z,defs
$(AUDIT): $(call objects,tools/shim/audit.c)
	$(link)

all: $(SHIM) $(AUDIT)
