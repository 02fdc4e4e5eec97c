# SPDX-License-Identifier: MIT

$(tiles_TOOLS): $(call objects,selftests/tiles/pvc.c)
