<?xml version="1.0"?>
<!-- A newer kind: its own Verilog names kernel_system, and its banks acknowledge writes. -->
<board version="24.1" name="four_banks">
  <compile name="flat" project="top" revision="top" qsys_file="none" generic_kernel="1">
    <synthesize cmd="quartus_sh -t flow.tcl"/>
  </compile>
  <device device_model="agfb014r24a2e2v_dm.xml"/>
  <global_mem name="DDR" interleaved_bytes="4096" config_addr="0x018">
    <interface name="board" port="kernel_ddr0" type="agent" width="512" maxburst="16" address="0x000000000" size="0x100000000" latency="240" waitrequest_allowance="6" bsp_avmm_write_ack="1"/>
    <interface name="board" port="kernel_ddr1" type="agent" width="512" maxburst="16" address="0x100000000" size="0x100000000" latency="240" waitrequest_allowance="6" bsp_avmm_write_ack="1"/>
    <interface name="board" port="kernel_ddr2" type="agent" width="512" maxburst="16" address="0x200000000" size="0x100000000" latency="240" waitrequest_allowance="6" bsp_avmm_write_ack="1"/>
    <interface name="board" port="kernel_ddr3" type="agent" width="512" maxburst="16" address="0x300000000" size="0x100000000" latency="240" waitrequest_allowance="6" bsp_avmm_write_ack="1"/>
  </global_mem>
  <channels>
    <interface name="board" port="udp_out" type="streamsink" width="64" chan_id="network_out"/>
  </channels>
  <interfaces>
    <interface name="board" port="kernel_cra" type="host" width="64" waitrequest_allowance="5"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
