# SPDX-License-Identifier: MIT

selftests-stream: $(O)/examples/stream

$(O)/selftests/stream/ze-streamer: private RUNTIME_LIBRARY := libze_loader.so.1
$(O)/selftests/stream/ze-streamer: $(call objects,selftests/stream/peer/level-zero.c)
	$(link_with_runtime)

selftests-stream: $(O)/selftests/stream/ze-streamer

$(O)/selftests/stream/read_tool: $(call objects,selftests/stream/pvc.c)

$(O)/selftests/stream/host_replay_test: $(call objects,kmod/protocol/replay.c)
