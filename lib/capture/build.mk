# SPDX-License-Identifier: MIT

LIBCAPTURE := $(O)/lib/libgputap-capture.so
CAPTURE_SOURCES := $(wildcard lib/capture/*.c lib/symbol/*.c)
# libsupc++ has the C++ demangler.
CAPTURE_LIBS = $(shell pkg-config --libs libzstd libxxhash libdw libelf) -lsupc++
CAPTURE_MAP := lib/capture/libgputap-capture.map

$(call objects,$(CAPTURE_SOURCES)): DIR_FLAGS = $(LIB_FLAGS) \
	$(shell pkg-config --cflags libzstd libxxhash libdw)

$(LIBCAPTURE).1: private LINK_FLAGS = $(call shared_library_flags,libgputap-capture,$(CAPTURE_MAP)) \
	-Wl,-rpath,'$$ORIGIN' $(CAPTURE_LIBS)
$(LIBCAPTURE).1: $(call objects,$(CAPTURE_SOURCES)) $(LIBGPUTAP) $(CAPTURE_MAP)
	$(link)

all: $(LIBCAPTURE)
