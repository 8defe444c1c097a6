// Follows any one word through the queue. It leaves in its turn and unchanged, so none is lost, doubled or overtaken.
module fifo_bench (input clock, in_valid, in_data, out_ready, follow);
  `include "common.svh"
  wire in_ready, out_valid, out_data, empty;
  headrace_fifo #(.WIDTH(1), .DEPTH(`DEPTH)) subject (.*);

  wire push = resetn & in_valid & in_ready, pop = resetn & out_valid & out_ready;
  reg [$clog2(`DEPTH + 1):0] held = 0, ahead = 0;
  reg following = 0, followed = 0, pushed = 0;
  always @(posedge clock) begin
    held <= held + push - pop;
    pushed <= push;
    if (following) {following, ahead} <= {~(pop && ahead == 0), ahead - (pop && ahead != 0)};
    else if (push & follow) {following, followed, ahead} <= {1'b1, in_data, held - pop};
  end

  `STANDS(assert, out, out_valid, out_ready, out_data)
  always @* if (resetn) begin
    if (following && ahead == 0 && out_valid) assert(out_data == followed);
    assert(in_ready == (held < `DEPTH));
    assert(empty == (held == 0));
    assert(out_valid == (held > (`IN_RAM && pushed)));
    witness: assert(!(held == `DEPTH && following && pop));
  end
endmodule
