// A pipelined Wishbone slave with up to two requests unanswered. It may answer one in the cycle in which it takes it.
`define M(role) wbm_gmem0_``role
wire `M(cyc), `M(stb), `M(we), `M(sel), `M(err) = 0;
wire [2:0] `M(adr);
wire [7:0] `M(dat_w);

reg [1:0] unanswered = 0, words = 0;
wire `M(stall) = ~willing[0] | unanswered[1];
wire taken = resetn & `M(stb) & ~`M(stall), word = `M(adr) == line ? in_memory : junk[0];
wire [1:0] with_new = words | (taken & word) << unanswered;
wire `M(ack) = (unanswered != 0 || taken) && willing[1];
wire [7:0] `M(dat_r) = {junk[7:1], with_new[0]};
assign is_idle = !`M(cyc);

always @(posedge clock) begin
  {unanswered, words} <= {unanswered + taken - `M(ack), with_new >> `M(ack)};
  if (taken && `M(we) && `M(sel) && `M(adr) == line) in_memory <= `M(dat_w[0]);
end

`STANDS(assert, request, `M(stb), ~`M(stall), {`M(we), `M(adr), `M(sel), `M(we) & `M(dat_w[0])})
always @* if (resetn) assert(`M(cyc) == (`M(stb) || unanswered != 0) && (!`M(stb) || `M(we) || `M(sel)));
