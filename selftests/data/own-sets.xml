<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<metrics>
  <set symbol_name="Unpublished" name="A set with no UUID">
    <counter symbol_name="Ticks" data_type="uint64" units="ticks" equation="GPU_TIME 0 READ"/>
    <register_config type="FLEX"><register address="0xe458" value="0x11"/></register_config>
  </set>
  <set symbol_name="Forbidden" name="A register that no driver allows">
    <counter symbol_name="Ticks" data_type="uint64" equation="GPU_TIME 0 READ"/>
    <register_config type="NOA"><register address="0x2030" value="0"/></register_config>
  </set>
  <set symbol_name="Faulty">
    <counter symbol_name="Ticks" data_type="uint64" equation="GPU_TIME 0 REED"/>
  </set>
</metrics>
