<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- softmax(a * b) in OpenVINO's IR. Both matrices are inputs, so there is no file of weights. -->
<net name="product" version="11">
  <layers>
    <layer id="0" name="a" type="Parameter" version="opset1">
      <data shape="64,64" element_type="f16"/>
      <output><port id="0" precision="FP16"><dim>64</dim><dim>64</dim></port></output>
    </layer>
    <layer id="1" name="b" type="Parameter" version="opset1">
      <data shape="64,64" element_type="f16"/>
      <output><port id="0" precision="FP16"><dim>64</dim><dim>64</dim></port></output>
    </layer>
    <layer id="2" name="product" type="MatMul" version="opset1">
      <data transpose_a="false" transpose_b="false"/>
      <input>
        <port id="0"><dim>64</dim><dim>64</dim></port>
        <port id="1"><dim>64</dim><dim>64</dim></port>
      </input>
      <output><port id="2" precision="FP16"><dim>64</dim><dim>64</dim></port></output>
    </layer>
    <layer id="3" name="shares" type="SoftMax" version="opset8">
      <data axis="1"/>
      <input><port id="0"><dim>64</dim><dim>64</dim></port></input>
      <output><port id="1" precision="FP16"><dim>64</dim><dim>64</dim></port></output>
    </layer>
    <layer id="4" name="result" type="Result" version="opset1">
      <input><port id="0"><dim>64</dim><dim>64</dim></port></input>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
    <edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
    <edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
    <edge from-layer="3" from-port="1" to-layer="4" to-port="0"/>
  </edges>
</net>
