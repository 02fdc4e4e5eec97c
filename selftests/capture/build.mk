# SPDX-License-Identifier: MIT

# This test writes chunks of its own, with their checksums.
$(O)/selftests/capture/format_test: private LINK_FLAGS += $(CAPTURE_LIBS)

# A library must also follow scratch.o, or the linker drops it as unneeded.
$(O)/selftests/capture/merge_test: private LINK_FLAGS += $(LIBGPUTAP)
