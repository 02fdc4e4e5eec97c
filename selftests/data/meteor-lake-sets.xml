<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<metrics>
  <set symbol_name="Main" name="A set for the main OA unit">
    <counter symbol_name="GpuTime" data_type="uint64" units="ns"
      equation="GPU_TIME 0 READ 1000000000 UMUL $GpuTimestampFrequency UDIV"/>
    <counter symbol_name="Hz" data_type="uint64" units="hz"
      equation="GPU_CLOCK 0 READ 1000000000 UMUL $GpuTime UDIV"/>
    <register_config type="FLEX"><register address="0xe458" value="1"/></register_config>
  </set>
  <set symbol_name="Media" name="A set for the media OA unit" oa_format="128B_MPEC8_NOA16">
    <counter symbol_name="GpuTime" data_type="uint64" units="ns"
      equation="GPU_TIME 0 READ 1000000000 UMUL $GpuTimestampFrequency UDIV"/>
    <counter symbol_name="Hz" data_type="uint64" units="hz"
      equation="GPU_CLOCK 0 READ 1000000000 UMUL $GpuTime UDIV"/>
    <register_config type="OA"><register address="0x393200" value="1"/></register_config>
  </set>
  <set symbol_name="Unselected" name="A set that selects nothing" oa_format="128B_MPEC8_NOA16">
    <counter symbol_name="First" data_type="uint64" equation="A 0 READ"/>
    <register_config type="OA"><register address="0x393034" value="0"/></register_config>
  </set>
</metrics>
