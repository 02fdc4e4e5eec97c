# SPDX-License-Identifier: MIT

# This test writes chunks of its own, with their checksums.
$(O)/selftests/capture/format_test: private LINK_FLAGS += $(CAPTURE_LIBS)
