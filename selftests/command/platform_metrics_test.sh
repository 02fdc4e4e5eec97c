#!/bin/bash
# SPDX-License-Identifier: MIT
# The variables that equations get on each model, sets on a GPU that they are not for, and the media
# units. In each tick of the timestamp, a model's main clock has 101.5625 cycles and its media clock
# 62.5. Counter N rises by N + 1, plus 100, 200 or 300 on the three media units.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly PTL=0000:00:02.0 BMG=0000:00:03.0 NVL=0000:00:04.0 MTL=0000:00:05.0
readonly VARIABLES=(VectorEngineThreadsCount VectorEngineTotalCount XeCoreTotalCount SliceTotalCount
	L3BankTotalCount L3NodeTotalCount SqidiTotalCount CopyEngineTotalCount)

# Writes variables.xml, whose set Variables has a metric for each variable.
write_variables() {
	local name

	{
		echo '<metrics><set symbol_name="Variables">'
		for name in "${VARIABLES[@]}"; do
			echo "<counter symbol_name='$name.' data_type='uint64' equation='\$$name'/>"
		done
		echo '<register_config type="FLEX"><register address="0xe458" value="1"/>'
		echo '</register_config></set></metrics>'
	} >variables.xml
}

# Usage: variables_of ADDRESS. Prints their values, from a capture.
variables_of() {
	gputap record -D "$1" --metrics variables.xml -e oa:Variables --direct -d 100ms
	gputap report --format csv | tail -n +2 | cut -d, -f2 | xargs
}

# Usage: pose_as ADDRESS PCI_ID. Only programs see the new id, not the driver.
pose_as() {
	echo "$2" >"id-$2"
	mount --bind "id-$2" "/sys/bus/pci/devices/$1/device"
	on_exit "umount /sys/bus/pci/devices/$1/device"
}

# 96 EUs of 10 threads are half full if PEC14 rises by 480 in a cycle. There are two slices, with
# one geometry pipe and two color pipes in each, and two L3 nodes, with one SQIDI each.
test_panther_lake_gives_the_values_of_the_model() {
	on_exit 'gpuctl -g 0 reset'
	gpuctl -g 0 oa-rate 14 48750
	gpuctl -g 0 oa-rate 54 65
	gputap stat -D $PTL -e oa:RenderBasic -d 150ms --format csv -o totals
	expect_values totals XVE_THREADS_OCCUPANCY_ALL=50 GPU_MEMORY_REQUEST_QUEUE_FULL=32 \
		AvgGpuCoreFrequency=1.95e9 GPU_MEMORY_BYTE_READ_RATE=1.1136
	expect_grep '^GPU_MEMORY_BYTE_READ_RATE,[0-9.]*,GB/s$' totals

	gputap record -D $PTL -e oa:RenderPipeProfile --direct -d 150ms
	gputap report --format csv >totals
	expect_values totals RASTERIZER_INPUT_AVAILABLE=25.6 CLIPPER_INPUT_AVAILABLE=17.7231 \
		COLOR_PIPE_CACHE_LATENCY1_STALL=10.8308 RENDER_CACHE_INPUT_AVAILABLE=11.8154
}

# It has five slices and one copy engine for programs, but equations count by the six L3 nodes.
test_battlemage_counts_by_its_l3_nodes() {
	write_variables
	expect_eq "$(variables_of $BMG)" '8 160 20 5 24 6 6 3'
}

# Lunar Lake's id alone would mean 8 threads, and 4 cores in a slice.
test_threads_and_slices_come_from_the_hardware_table() {
	write_variables
	pose_as $PTL 0x64a0
	expect_eq "$(variables_of $PTL | cut -d' ' -f1-4)" '10 96 12 2'
}

test_an_unknown_gpu_works_with_the_file_that_doctor_asks_for() {
	on_exit 'gpuctl -g 2 reset'
	pose_as $NVL 0x1234
	expect_status 1 gputap doctor -D $NVL -e oa
	expect_words 'no metric sets for the GPU with PCI id 0x1234; .* --metrics FILE' stdout
	expect_status 1 gputap doctor -D $NVL -e oa --metrics "$GPUTAP_METRICS/oa-tglgt2.xml"
	expect_words 'it is for the chipset TGLGT2, not for this GPU' stdout

	gpuctl -g 2 oa-rate 14 48750
	gputap stat -D $NVL --metrics "$GPUTAP_METRICS/oa-ptl.xml" -e oa:RenderBasic --direct -d 100ms \
		--format csv -o totals
	expect_values totals XVE_THREADS_OCCUPANCY_ALL=50
}

# MediaSet1 programs the media GT's own unit, and MediaSet2 that of its slice.
expect_three_units_of_panther_lake() {
	expect_values "$1" RenderBasic:GPU_MEMORY_BYTE_READ/tick=58 \
		MediaSet1:COMMAND_PARSER_GRAPHICS_SECURITY_CONTROLLER_BUSY=161.6 \
		MediaSet1:AvgGpuCoreFrequency=1.2e9 MediaSet2:VIDEO_ENHANCEMENT_BOX0_READ_REQUEST/tick=202
}

test_a_media_set_opens_the_unit_that_it_programs() {
	gputap stat -D $PTL -e oa:MediaSet1 --direct -d 100ms --format csv -o totals
	expect_values totals COMMAND_PARSER_GRAPHICS_SECURITY_CONTROLLER_BUSY=161.6
}

test_a_render_set_and_two_media_sets_run_together_under_xe() {
	local sets=oa:RenderBasic,oa:MediaSet1,oa:MediaSet2

	gputap stat -D $PTL -e $sets --direct -d 100ms --format csv -o totals
	expect_three_units_of_panther_lake totals

	gputap record -D $PTL -e $sets --ring-size 32M --raw -- \
		sh -c "gputap list -D $PTL --json stall >streams"
	expect_eq "$(jq -r '[.devices[].streams[].set] | sort | join(" ")' streams)" \
		'MediaSet1 MediaSet2 RenderBasic'
	gputap report --format csv >totals
	expect_three_units_of_panther_lake totals

	expect_status 1 gputap export --to raw -o reports
	expect_grep 'several metric sets.* --only oa:SET' stderr
	gputap export --to xe-perf --only oa:MediaSet2 -o exported
	gputap import --from xe-perf -o imported exported
	gputap report --format csv imported >totals
	expect_values totals VIDEO_ENHANCEMENT_BOX0_READ_REQUEST/tick=202
}

test_idle_video_engines_do_not_pass_for_an_idle_gpu() {
	on_exit 'gpuctl -g 0 reset'
	gpuctl -g 0 oa-unit scmi0
	gpuctl -g 0 oa-idle
	gputap record -D $PTL -e oa:RenderBasic,oa:MediaSet2 --direct -d 150ms
	expect_status 0 gputap report
	expect_grep 'MediaSet2 .*: the video engines were idle' stderr
	gputap report --format html >page
	grep -Eq '"idle": ?\[\]' page || fail 'the page marks the GPU as idle'
	grep -q "$PTL, MediaSet2" page || fail 'the page does not tell the media metrics apart'
}

test_a_plain_oa_takes_a_running_media_set_only_for_the_past() {
	start media -D $PTL -e oa:MediaSet2 --ring-size 32M
	wait_for has_records_of_media
	gputap record -D $PTL --last 1s -e oa -o past
	stop media
	expect_eq "$(query '[.rows[].set] | unique[]' past)" MediaSet2
}

has_records_of_media() {
	(($(gputap list -D $PTL --json stall | jq '.devices[].streams[].records') > 1))
}

# Usage: write_media_set NAME ADDRESS. Prints a set with that one register.
write_media_set() {
	cat <<-SET
		<set symbol_name="$1" oa_format="128B_MPEC8_NOA16">
		<counter symbol_name="GpuTime" data_type="uint64"
		  equation="GPU_TIME 0 READ 1000000000 UMUL \$GpuTimestampFrequency UDIV"/>
		<counter symbol_name="First" data_type="uint64" equation="A 0 READ"/>
		<register_config type="OA"><register address="$2" value="1"/></register_config></set>
	SET
}

test_only_a_card_has_a_unit_for_a_second_slice() {
	echo "<metrics>$(write_media_set Slice1 0x394a00 && write_media_set Slice0 0x394200 &&
		write_media_set Same 0x394208)</metrics>" >media.xml
	gputap stat -D $BMG --metrics media.xml -e oa:Slice0,oa:Slice1 --direct -d 100ms --format csv -o totals
	expect_values totals Slice0:First/tick=201 Slice1:First/tick=301

	expect_status 1 gputap stat -D $PTL --metrics media.xml -e oa:Slice1 -d 1ms
	expect_grep 'media unit of video slice 1, which this GPU lacks' stderr
	expect_status 2 gputap stat -D $BMG --metrics media.xml -e oa:Slice0,oa:Same -d 1ms
	expect_grep 'need the same unit' stderr
}

# Mesa has no media set for Meteor Lake.
test_a_render_set_and_a_media_set_run_together_under_i915() {
	local command=(-D "$MTL" --metrics both.xml -e "oa:RenderBasic,oa:Media" -d 100ms)
	local wanted=(Media:First/tick=101 RenderBasic:AvgGpuCoreFrequency=1.95e9)

	{
		sed '/<\/set>/q' "$GPUTAP_METRICS/oa-mtlgt3.xml"
		write_media_set Media 0x393200
		echo '</metrics>'
	} >both.xml
	gputap stat "${command[@]}" --direct --format csv -o totals
	expect_values totals "${wanted[@]}"
	gputap record "${command[@]}" --ring-size 32M
	gputap report --format csv >totals
	expect_values totals "${wanted[@]}"
}

only_in_full_run a_plain_oa_takes_a_running_media_set_only_for_the_past \
	idle_video_engines_do_not_pass_for_an_idle_gpu
run_tests
