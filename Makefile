# SPDX-License-Identifier: MIT
# Each folder describes its own targets in a build.mk. Everything built goes under $(O).

O ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

STD_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
# `make check` sets WERROR=1. A user's build must survive the new warnings of another compiler.
ERROR_FLAG := $(if $(filter 1,$(WERROR)),-Werror)
WARN_FLAGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla $(ERROR_FLAG)

ifneq ($(V),1)
Q := @
say = @printf '  %-7s %s\n' '$(1)' '$(2)'
endif

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean FORCE

all:

# $(call objects,SOURCES)
objects = $(patsubst %.c,$(O)/obj/%.o,$(1))

# A build.mk gives its objects DIR_FLAGS, and its programs and libraries LINK_FLAGS.
$(O)/obj/%.o: %.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) $(DIR_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# $(call static_library,NAME,FLAGS) links libNAME.a, or else uses FLAGS: only some distributions have it.
static_library = $(if $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1).a)),-l:lib$(1).a,$(2))

define link
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(filter %.so,$^) \
		$(LINK_FLAGS)
endef

-include packaging/dependencies.mk
-include lib/build.mk
-include metrics/build.mk
-include kmod/build.mk
-include tools/build.mk
-include tools/shim/build.mk
-include tools/workload/build.mk
-include tools/bench/build.mk
-include Documentation/man/build.mk
-include packaging/build.mk
-include selftests/vm/build.mk
-include selftests/build.mk
-include scripts/build.mk

clean:
	rm -rf $(O)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
