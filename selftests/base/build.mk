# SPDX-License-Identifier: MIT
# The libraries do not export the containers. The test wraps their allocations, to make them fail.

$(O)/selftests/base/containers_test: $(call objects,$(addprefix lib/base/,map.c read-buffer.c vector.c))
$(O)/selftests/base/containers_test: private LINK_FLAGS += \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc $(shell pkg-config --libs libxxhash)
$(O)/selftests/base/together_test: $(call objects,lib/base/together.c)
