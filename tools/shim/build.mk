# SPDX-License-Identifier: MIT
# The command looks for the shim in ../lib/gputap, from its own folder.

SHIM := $(O)/lib/gputap/libgputap-shim.so
SHIM_FOLDERS := tools/shim $(patsubst %/,%,$(sort $(dir $(wildcard tools/shim/*/*.c))))
# A file that needs the headers of an API has a name that begins with the API's.
SHIM_SOURCES := $(filter-out $(call sources_of,LEVEL_ZERO,$(SHIM_FOLDERS:=/level-zero%)) \
	$(call sources_of,OPENCL,$(SHIM_FOLDERS:=/opencl%)),$(wildcard $(SHIM_FOLDERS:=/*.c)))
# The linker takes from this only what the shim uses, which needs no library but libc.
SHIM_ARCHIVE := $(O)/obj/tools/shim/libgputap.a

$(call objects,$(SHIM_SOURCES)): DIR_FLAGS = $(CORE_FLAGS) -fvisibility=hidden -isystem $(GENERATED)
$(call objects,tools/shim/modules.c tools/shim/variables.c): $(EXTRAS_HEADER)

$(SHIM_ARCHIVE): $(call objects,$(LIB_SOURCES) lib/base/map.c lib/base/vector.c \
		$(filter-out %/reader.c,$(wildcard lib/trace/*.c)))
	$(call say,AR,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# Each segment costs every program a mapping and page faults, hence noseparate-code.
$(SHIM): private LINK_FLAGS = -shared -pthread -Wl,-z,defs,-z,nodelete,-Bsymbolic,--exclude-libs,ALL \
	-Wl,-z,noseparate-code,--gc-sections -ldl
$(SHIM): $(call objects,$(SHIM_SOURCES)) $(SHIM_ARCHIVE)
	$(link)

# /etc/ld.so.preload holds for 32-bit programs too, which complain of a 64-bit library. So its line
# names a folder by the dynamic linker's $PLATFORM, and the 32-bit one has a library that does nothing.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
SHIM_LINKS := $(patsubst %,$(O)/lib/gputap/%/libgputap-shim.so,x86_64 haswell xeon_phi)
SHIM_32 := $(O)/lib/gputap/i686/libgputap-shim.so
endif

$(SHIM_32): tools/shim/sanitizer.c
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 -O2 -fPIC -shared -nostdlib -o $@ $<

$(SHIM_LINKS): | $(SHIM)
	@mkdir -p $(@D)
	$(Q)ln -sf ../$(@F) $@

all: $(SHIM) $(SHIM_LINKS) $(SHIM_32)
