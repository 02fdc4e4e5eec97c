# SPDX-License-Identifier: MIT

$(tiles_TESTS) $(tiles_TOOLS): $(call objects,selftests/ring/guest.c selftests/vm/standin/control.c)
$(tiles_TOOLS): $(call objects,selftests/tiles/session.c selftests/tiles/pvc.c)
