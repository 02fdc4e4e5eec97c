# SPDX-License-Identifier: MIT
# The command looks for the shim in ../lib/gputap, from its own folder.

SHIM := $(O)/lib/gputap/libgputap-shim.so
SHIM_SOURCES := $(wildcard tools/shim/*.c)

$(call objects,$(SHIM_SOURCES)): DIR_FLAGS = -Ilib -fPIC -fvisibility=hidden
$(SHIM): private LINK_FLAGS = -shared -pthread -Wl,-z,defs,-z,nodelete,-Bsymbolic
$(SHIM): $(call objects,$(SHIM_SOURCES))
	$(link)

all: $(SHIM)
