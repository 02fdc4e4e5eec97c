#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap top in tmux, on xe (GPU 0) and i915 (GPU 1).
# shellcheck source=selftests/common/service.sh
source selftests/common/service.sh

# An interval holds few enough records to count them all, and both lines about equally often.
test_shows_each_gpu_beside_a_recorder() {
	start other -D "$GPU0" -e stall,oa:RenderBasic
	start_top 80 24
	wait_for_screen 'no samples: the GPU gave none'
	gpuctl rate 4000
	wait_for_screen '^  sbid +(59|60)\.[0-9]% [| ]+ 7[45]\.[0-9]%  sbid 80% +\[unknown\] 0x2028$'
	cat shown
	expect_grep '^  sync +2[23]\.[0-9]% [| ]+ 2[45]\.[0-9]%  sync 90% +\[unknown\] 0x2046$' shown
	expect_grep "^$GPU0  Lunar Lake, xe$" shown
	expect_grep '  actual-frequency +1,950.00 MHz' shown
	expect_grep '  rcs0-busy +0.00 %' shown
	expect_grep '^RenderBasic: [0-9,]+ records/s; 0 lost' shown
	expect_grep 'more lines? below' shown

	screen send-keys Tab
	wait_for_screen '^ComputeBasic: '
	expect_eq "$(sed -n 2p shown)" "$GPU1  Tiger Lake, i915"
	screen send-keys Home a Down Down Down Down Down Down Down Down
	wait_for_screen 'AvgGpuCoreFrequency +1,9(49|50),[0-9,]+ hz'
	expect_little_memory "$(top_pid)"

	screen send-keys q
	wait_for_screen '^ended'
	expect_eq "$(<status)" 0
	expect_no_grep 'Lunar Lake' shown
	gpuctl rate 0
	stop other
	expect_totals other.data "$(gpuctl produced)"
}

# 64,000 records at once are more than it keeps. A stride of 2 or 4 would see one line only.
test_a_choice_of_records_gives_the_same_shares() {
	start_top 80 24 -D "$GPU0" -e stall -I 2s
	wait_for_screen 'the GPU gave none'
	while sleep 1; do gpuctl burst 8000; done &
	# The first screen with samples counts: to wait for a good one would be to try until it passes.
	wait_for_screen '^  sbid .* 0x20[0-9a-f]{2}$'
	expect_grep '^  sbid +60\.0% [| ]+ 7[2-7]\.[0-9]%  .* 0x2028$' shown
}

test_survives_resizes_and_a_gpu_that_goes_away() {
	gpuctl rate 4000
	start_top 80 24 -D "$GPU0"
	wait_for_screen 0x2028
	screen resize-window -x 50 -y 5
	wait_for_screen '^Too small: top needs 60 columns and 10 lines'
	screen resize-window -x 130 -y 40
	wait_for_screen '-busy .*-busy .*-busy '

	unbind "$XE" "$GPU0"
	wait_for_screen '^Stalls: not being sampled'
	wait_for_screen '^Counters: not being sampled'
	expect_grep 'unbound' shown
	expect_no_grep '0x2028|MHz' shown
	echo "$GPU0" >"$XE/bind"
	wait_for_screen 0x2028
	screen send-keys C-c
}

test_a_small_terminal_is_refused() {
	start_top 59 24
	wait_for_screen '^ended'
	expect_eq "$(<status)" 1
	screen capture-pane -p -J >shown
	expect_grep 'error: the terminal has 59 columns and 24 lines, and top needs 60 and 10' shown
}

only_in_full_run a_choice_of_records_gives_the_same_shares
run_tests
