# SPDX-License-Identifier: MIT
# What the build needs, and the extras that it can do without. Documentation/building.md names the
# packages. With ALL_EXTRAS=1, which the packages and the tests set, a missing extra is an error.

GENERATED := $(O)/generated
D3_FILE ?= /usr/share/nodejs/d3/dist/d3.min.js
# From protobuf-c 1.5.1, protoc-c warns that it will go. Before, protoc need not be installed with it.
on_path = $(wildcard $(addsuffix /$(1),$(subst :, ,$(PATH))))
PROTOC_C ?= $(if $(and $(call on_path,protoc),$(call on_path,protoc-gen-c)),protoc,protoc-c)

NEEDED_LIBRARIES := 'libdrm >= 2.4.109' 'expat >= 2.2' 'jansson >= 2.11' 'liburing >= 0.7' \
	libxxhash 'libzstd >= 1.4' 'libdw >= 0.176' 'libevent_extra >= 2.1' 'ncursesw >= 6' \
	yaml-0.1
MISSING_HEADERS = $(foreach name,libaio.h uthash.h,$(if $(filter 1,$(call has_header,$(name))),,$(name)))

# $(call has_header,HEADER) is 1 or 0.
has_header = $(shell printf '\043if __has_include(<$(1)>)\n1\n\043else\n0\n\043endif\n' | \
	$(CC) $(CPPFLAGS) -E -P - 2>/dev/null)

EXTRAS := PAGE PROTOBUF LEVEL_ZERO OPENCL

HAVE_PAGE := $(if $(wildcard $(D3_FILE)),1,0)
WITHOUT_PAGE := report --format html, which needs D3 5 (node-d3, or npm install d3@5 and \
	D3_FILE=node_modules/d3/dist/d3.min.js)

HAVE_PROTOBUF := $(if $(shell $(PROTOC_C) --version 2>/dev/null),$(call has_header,protobuf-c/protobuf-c.h),0)
WITHOUT_PROTOBUF := export --to pprof and perfetto, which need protobuf-c (protobuf-c-compiler, \
	and libprotobuf-c-dev or protobuf-c-devel)

HAVE_LEVEL_ZERO := $(call has_header,level_zero/layers/zel_tracing_register_cb.h)
WITHOUT_LEVEL_ZERO := the tracing of Level Zero, which needs its headers (libze-dev or \
	level-zero-devel)

HAVE_OPENCL := $(call has_header,CL/cl_icd.h)
WITHOUT_OPENCL := the tracing of OpenCL and the workload of validate, which need its headers from \
	2020 or later (opencl-c-headers or opencl-headers)

LEFT_OUT := $(strip $(foreach extra,$(EXTRAS),$(if $(filter 1,$(HAVE_$(extra))),,$(extra))))

# $(call sources_of,EXTRA,PATTERNS) gives the patterns if the extra is left out, for $(filter-out).
sources_of = $(if $(filter $(1),$(LEFT_OUT)),$(2))

.PHONY: find-libraries find-extras

find-libraries:
	@missing=; for library in $(NEEDED_LIBRARIES); do \
		pkg-config --exists "$$library" || missing="$$missing, $$library"; \
	done; \
	for header in $(MISSING_HEADERS); do missing="$$missing, $$header"; done; \
	test -z "$$missing" || { echo "The build needs $${missing#, }." \
		"Documentation/building.md names the packages." >&2; exit 1; }

find-extras:
ifeq ($(ALL_EXTRAS),1)
	@$(foreach extra,$(LEFT_OUT),echo 'This build must have $(WITHOUT_$(extra)).' >&2;) test -z '$(LEFT_OUT)'
else
	@$(foreach extra,$(LEFT_OUT),echo 'Leaving out $(WITHOUT_$(extra)).' >&2;) true
endif

# For each extra, HAVE_NAME is 1 or 0, and WITHOUT_NAME is what to tell a user who misses it.
EXTRAS_HEADER := $(GENERATED)/extras.h
extra_macros = '\#define HAVE_$(1) $(if $(filter $(1),$(LEFT_OUT)),0,1)' \
	'\#define WITHOUT_$(1) "this gputap was built without $(WITHOUT_$(1)); get that, and build again"'

$(EXTRAS_HEADER): find-extras
	@mkdir -p $(@D)
	@printf '%s\n' $(foreach extra,$(EXTRAS),$(call extra_macros,$(extra))) \
		'#define ALL_LEFT_OUT $(LEFT_OUT:%=WITHOUT_%,)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
