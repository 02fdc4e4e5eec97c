# SPDX-License-Identifier: MIT

RELEASE := 0.1.0
METRICS_DIR := $(PREFIX)/share/gputap/metrics

# Programs in $(O) find the libraries beside them, and so run in place.
LIBGPUTAP := $(O)/lib/libgputap.so
LIB_FOLDERS := base decode driver module metric stream counter query
# Of lib/base, only libgputap-capture needs these. Each library has a copy of the vector.
CAPTURE_ONLY_SOURCES := $(wildcard $(addprefix lib/base/,environment.c map.c read-buffer.c))
CONTAINER_SOURCES := $(CAPTURE_ONLY_SOURCES) lib/base/vector.c
LIB_SOURCES := $(filter-out $(CAPTURE_ONLY_SOURCES),$(wildcard $(LIB_FOLDERS:%=lib/%/*.c))) \
	kmod/protocol/replay.c
LIB_FLAGS = -fPIC -fno-semantic-interposition -Iinclude -Iinclude/uapi -Ilib

# $(call shared_library_flags,NAME,VERSION SCRIPT)
shared_library_flags = -shared -Wl,-soname,$(1).so.1,--version-script=$(2),-z,defs,--as-needed

CORE_FLAGS = $(LIB_FLAGS) -DGPUTAP_RELEASE='"$(RELEASE)"' -DGPUTAP_METRICS_DIR='"$(METRICS_DIR)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags libdrm)) \
	$(shell pkg-config --atleast-version=2.4.114 libdrm || echo -DWITH_OLD_LIBDRM)
# libaio is linked statically, because Debian 12 and 13 give its shared library different names.
AIO_LIBS ?= $(call static_library,aio,-laio) -Wl,--exclude-libs,libaio.a
CORE_LIBS = -pthread -ldl $(shell pkg-config --libs libdrm expat) $(AIO_LIBS)

$(call objects,$(LIB_SOURCES)): DIR_FLAGS = $(CORE_FLAGS)
$(call objects,$(LIB_SOURCES)): | find-libraries

# A thread of the library can outlive the last call, so dlclose() must not unmap it.
$(LIBGPUTAP).1: private LINK_FLAGS = $(call shared_library_flags,libgputap,lib/libgputap.map) \
	-Wl,-z,nodelete,--version-script=lib/libaio.map $(CORE_LIBS)
$(LIBGPUTAP).1: $(call objects,$(LIB_SOURCES)) lib/libgputap.map lib/libaio.map
	$(link)

# The folder is compiled in, so another PREFIX must compile its user again.
$(O)/obj/lib/metric/oa-platform.o: $(O)/obj/metrics-dir
$(O)/obj/metrics-dir: FORCE
	@mkdir -p $(@D)
	@echo '$(METRICS_DIR)' | cmp -s - $@ || echo '$(METRICS_DIR)' >$@

$(O)/lib/%.so: $(O)/lib/%.so.1
	$(Q)ln -sf $(<F) $@

all: $(LIBGPUTAP)

LIBCAPTURE := $(O)/lib/libgputap-capture.so
CAPTURE_FOLDERS := symbol symbol/code capture capture/payload convert profile profile/programs profile/timeline profile/timing \
	profile/causes profile/callers profile/compare profile/stalls trace record record/logs record/busy \
	driver/clients
CAPTURE_SOURCES := $(CONTAINER_SOURCES) $(wildcard $(CAPTURE_FOLDERS:%=lib/%/*.c))
# libsupc++ has the C++ demangler.
CAPTURE_LIBS = $(shell pkg-config --libs liburing libzstd libxxhash libdw libelf yaml-0.1) \
	$(call static_library,supc++,-lstdc++) -lm -pthread
CAPTURE_MAP := lib/libgputap-capture.map

$(call objects,$(CAPTURE_SOURCES)): DIR_FLAGS = $(LIB_FLAGS) \
	$(shell pkg-config --cflags liburing libzstd libxxhash libdw yaml-0.1)

$(LIBCAPTURE).1: private LINK_FLAGS = $(call shared_library_flags,libgputap-capture,$(CAPTURE_MAP)) \
	-Wl,-rpath,'$$ORIGIN' $(CAPTURE_LIBS)
# libgputap does not export these, so both libraries link their objects.
COMMON_LIB_SOURCES := lib/base/pci-address.c lib/base/together.c $(wildcard lib/decode/stall-*.c)
$(LIBCAPTURE).1: $(call objects,$(CAPTURE_SOURCES) $(COMMON_LIB_SOURCES)) $(LIBGPUTAP) $(CAPTURE_MAP)
	$(link)

all: $(LIBCAPTURE)
