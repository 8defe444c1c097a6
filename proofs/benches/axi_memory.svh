// An AXI4 subordinate that orders nothing between its channels. A write takes effect at any time up to its response,
// and a read takes each word as it answers.
`define M(role) m_axi_gmem0_``role
wire `M(awvalid), `M(wvalid), `M(arvalid), `M(wlast), `M(wstrb), `M(bready), `M(rready);
wire `M(awid), `M(arid), `M(awlock), `M(arlock), `M(bid) = 0, `M(rid) = 0;
wire [1:0] `M(awburst), `M(arburst), `M(bresp) = 0, `M(rresp) = 0;
wire [2:0] `M(awaddr), `M(araddr), `M(awsize), `M(arsize), `M(awprot), `M(arprot);
wire [3:0] `M(awcache), `M(arcache), `M(awqos), `M(arqos);
wire [7:0] `M(awlen), `M(arlen), `M(wdata);

reg has_address = 0, has_last = 0, write_more = 0;
reg [2:0] write_line = 0, read_line = 0;
reg [1:0] beats = 0, data = 0, strobes = 0, to_answer = 0;
wire `M(awready) = willing[0] & ~has_address, `M(wready) = willing[1] & ~has_last;
wire is_whole = has_address & has_last, `M(bvalid) = is_whole & willing[2];
wire `M(rvalid) = to_answer != 0 && willing[3], `M(rlast) = to_answer == 1;
wire `M(arready) = willing[4] && to_answer == `M(rvalid);
wire [7:0] `M(rdata) = {junk[7:1], read_line == line ? in_memory : junk[0]};
wire [2:0] beat = line - write_line;
assign is_idle = !(`M(awvalid) | `M(wvalid) | `M(arvalid) | has_address) && beats == 0 && to_answer == 0;

always @(posedge clock) if (resetn) begin
  if (`M(awvalid) & `M(awready)) {has_address, write_line, write_more} <= {1'b1, `M(awaddr), `M(awlen[0])};
  if (`M(wvalid) & `M(wready)) begin
    {has_last, beats} <= {`M(wlast), beats + 2'd1};
    data[beats[0]] <= `M(wdata[0]);
    strobes[beats[0]] <= `M(wstrb);
  end
  if (is_whole && (willing[5] || `M(bvalid)) && beat < beats && strobes[beat[0]]) in_memory <= data[beat[0]];
  if (`M(bvalid)) {has_address, has_last, beats} <= 0;
  if (`M(rvalid)) {to_answer, read_line} <= {to_answer - 2'd1, read_line + 3'd1};
  if (`M(arvalid) & `M(arready)) {to_answer, read_line} <= {`M(arlen[1:0]) + 2'd1, `M(araddr)};
end

`STANDS(assert, aw, `M(awvalid), `M(awready), {`M(awaddr), `M(awlen)})
`STANDS(assert, w, `M(wvalid), `M(wready), {`M(wlast), `M(wstrb), `M(wdata[0])})
`STANDS(assert, ar, `M(arvalid), `M(arready), {`M(araddr), `M(arlen)})
always @* begin
  assert(`M(bready) && `M(rready) && (resetn || !(`M(awvalid) | `M(wvalid) | `M(arvalid))));
  if (is_whole) assert(beats == write_more + 2'd1);
  // A burst keeps to its aligned block, and so to its page.
  if (`M(awvalid)) assert(`M(awaddr) % `BURST + `M(awlen) < `BURST && `M(awburst) == 1 && `M(awsize) == 0);
  if (`M(arvalid)) assert(`M(araddr) % `BURST + `M(arlen) < `BURST && `M(arburst) == 1 && `M(arsize) == 0);
end
