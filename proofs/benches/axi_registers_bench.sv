// Under any legal AXI4-Lite manager: each access gets one response, which stands, and a read sees the last write.
module axi_registers_bench (
  input clock, input [31:0] junk, s_axi_control_wdata, input [3:0] s_axi_control_wstrb,
  input [11:0] s_axi_control_awaddr, s_axi_control_araddr,
  input s_axi_control_awvalid, s_axi_control_wvalid, s_axi_control_bready, s_axi_control_arvalid, s_axi_control_rready
);
  `include "common.svh"
  `define S(role) s_axi_control_``role
  wire `S(awready), `S(wready), `S(bvalid), `S(arready), `S(rvalid);
  wire [1:0] `S(bresp), `S(rresp);
  wire [31:0] `S(rdata);
  subject subject (.*);

  `STANDS(assume, aw, `S(awvalid), `S(awready), `S(awaddr[3:2]))
  `STANDS(assume, w, `S(wvalid), `S(wready), {`S(wstrb[0]), `S(wdata[0])})
  `STANDS(assume, ar, `S(arvalid), `S(arready), `S(araddr[3:2]))
  `STANDS(assert, b, `S(bvalid), `S(bready), `S(bresp))
  `STANDS(assert, r, `S(rvalid), `S(rready), {`S(rresp), `S(rdata[0])})
  `STREAK(write_waits, `S(awvalid) & `S(wvalid) & ~`S(awready) & `S(bready))
  `STREAK(read_waits, `S(arvalid) & ~`S(arready) & `S(rready))

  wire writes = `S(awvalid) & `S(awready), reads = `S(arvalid) & `S(arready);
  reg [1:0] open_writes = 0, open_reads = 0;
  reg kept = 0, expected = 0, has_read = 0;
  always @(posedge clock) if (resetn) begin
    open_writes <= open_writes + writes - (`S(bvalid) & `S(bready));
    open_reads <= open_reads + reads - (`S(rvalid) & `S(rready));
    has_read <= reads;
    if (writes && `S(awaddr[3:2]) == 1 && `S(wstrb[0])) kept <= `S(wdata[0]);
    if (reads) expected <= kept && `S(araddr[3:2]) == 1;
  end

  always @* if (!resetn) assume(!`S(awvalid) && !`S(wvalid) && !`S(arvalid));
  always @* if (resetn) begin
    assert(writes == (`S(wvalid) & `S(wready)));
    assert(open_writes == `S(bvalid) && open_reads <= 1 && (has_read || open_reads == `S(rvalid)));
    if (`S(rvalid)) assert(open_reads == 1 && `S(rdata[0]) == expected && `S(rresp) == 0);
    assert(write_waits < 4 && read_waits < 6);
    witness: assert(!(`S(rvalid) && `S(rdata[0]) && `S(bvalid)));
  end
endmodule
