<?xml version="1.0"?>
<!-- An older kind of package: the kernels are put into a system of Platform Designer. -->
<board version="18.1" name="one_bank">
  <compile project="top" revision="top" qsys_file="system.qsys" generic_kernel="0">
    <generate cmd="qsys-generate system.qsys"/>
    <synthesize cmd="quartus_sh --flow compile top"/>
  </compile>
  <device device_model="10ax115s2f45i1sg_dm.xml"/>
  <global_mem name="DDR">
    <interface name="board" port="kernel_mem0" type="slave" width="256" maxburst="16" address="0x0" size="0x40000000" latency="120"/>
  </global_mem>
  <interfaces>
    <interface name="board" port="kernel_cra" type="master" width="64"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
