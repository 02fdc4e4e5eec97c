# SPDX-License-Identifier: MIT
# The command looks for the shim in ../lib/gputap, from its own folder.

SHIM := $(O)/lib/gputap/libgputap-shim.so
SHIM_SOURCES := $(wildcard tools/shim/*.c tools/shim/*/*.c)
# The linker takes from this only what the shim uses, which needs no library but libc.
SHIM_ARCHIVE := $(O)/obj/tools/shim/libgputap.a

$(call objects,$(SHIM_SOURCES)): DIR_FLAGS = $(CORE_FLAGS) -fvisibility=hidden

$(SHIM_ARCHIVE): $(call objects,$(LIB_SOURCES) lib/base/map.c lib/base/vector.c \
		$(filter-out %/reader.c,$(wildcard lib/trace/*.c)))
	$(call say,AR,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(SHIM): private LINK_FLAGS = -shared -pthread -Wl,-z,defs,-z,nodelete,-Bsymbolic,--exclude-libs,ALL
$(SHIM): $(call objects,$(SHIM_SOURCES)) $(SHIM_ARCHIVE)
	$(link)

all: $(SHIM)
