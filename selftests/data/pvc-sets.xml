<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<metrics>
  <set symbol_name="ComputeBasic" name="Some metrics of each kind" hw_config_guid="70766300-0000-4000-8000-000000000001">
    <counter symbol_name="GpuTime" units="ns" data_type="uint64" equation="GPU_TIME 0 READ 1000000000 UMUL $GpuTimestampFrequency UDIV"/>
    <counter symbol_name="GpuCoreClocks" units="cycles" data_type="uint64" equation="GPU_CLOCK 0 READ"/>
    <counter symbol_name="AvgGpuCoreFrequency" units="hz" data_type="uint64" equation="1000000000 $GpuCoreClocks UMUL $GpuTime UDIV"/>
    <counter symbol_name="GpuBusy" units="percent" data_type="float" equation="100 A 0 READ FMUL $GpuCoreClocks FDIV"/>
    <counter symbol_name="EU_ACTIVE_CYCLES" units="percent" data_type="float" equation="100 A 7 READ FMUL $EuCoresTotalCount FDIV $GpuCoreClocks FDIV"/>
    <counter symbol_name="GtiWriteThroughput" units="bytes" data_type="uint64" equation="A 37 READ 128 UMUL"/>
    <counter symbol_name="WriteRate" units="GB/s" data_type="float" equation="$GtiWriteThroughput $GpuTime FDIV"/>
    <register_config type="NOA"><register address="0x9888" value="0"/></register_config>
    <register_config type="OA"><register address="0xd900" value="0"/></register_config>
    <register_config type="FLEX"><register address="0xe458" value="0"/></register_config>
  </set>
  <set symbol_name="Video" name="For a media unit" oa_format="128B_MPEC8_NOA16">
    <counter symbol_name="GpuCoreClocks" units="cycles" data_type="uint64" equation="GPU_CLOCK 0 READ"/>
    <register_config type="NOA"><register address="0x393200" value="0"/></register_config>
  </set>
</metrics>
