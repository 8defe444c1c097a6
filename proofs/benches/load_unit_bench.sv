// Any one load gets its own bytes, in its turn, and none that are older than the last `invalidate` before it.
// The bench follows one bit of any one byte, which may change at any time.
module load_unit_bench (
  input clock, req_valid, resp_ready, invalidate, takes, answers, follow, changes,
  input [2:0] req_address, input [15:0] junk
);
  `include "common.svh"
  (* anyconst *) reg [2:0] ours;
  wire req_ready, resp_valid, mem_valid;
  wire [2:0] mem_address;
  wire [8*`BYTES-1:0] resp_data;
  wire [`BYTES-1:0] req_byteenable = -1;

  reg in_memory = 0, must_be_new = 0, following = 0, expected = 0;
  reg [1:0] unanswered = 0, words = 0, place = 0;
  reg [3:0] open = 0, ahead = 0;
  wire mem_ready = takes & ~unanswered[1], mem_readdatavalid = answers && unanswered != 0;
  wire asks = resetn & mem_valid & mem_ready, word = mem_address[2:1] == ours[2:1] ? in_memory : junk[ours[0] * 8];
  wire [15:0] mem_readdata = {junk[15:9], ours[0] ? words[0] : junk[8], junk[7:1], ours[0] ? junk[0] : words[0]};
`ifdef WORD_UNIT
  headrace_word_unit #(.ADDRESS_BITS(3), .LINE_BYTES(2), .BYTES(1), .REQUESTS(3)) subject (.*);
`elsif GATHER_UNIT
  headrace_gather_unit #(
    .ADDRESS_BITS(3), .LINE_BYTES(2), .BYTES(1), .REQUESTS(2), .LINES(16), .NUMBER_BITS(6)
  ) subject (.*);
`else
  headrace_load_unit #(
    .ADDRESS_BITS(3), .LINE_BYTES(2), .BYTES(`BYTES), .ALIGN(1), .REQUESTS(2), .LINES(2), .BUFFERED(`BUFFERED)
  ) subject (.*);
`endif

  wire accepts = resetn & req_valid & req_ready, leaves = resetn & resp_valid & resp_ready;
  wire [2:0] offset = ours - req_address;
  wire is_new = must_be_new | (in_memory & invalidate);
  always @(posedge clock) begin
    in_memory <= in_memory | changes;
    must_be_new <= resetn & is_new;
    unanswered <= unanswered + asks - mem_readdatavalid;
    words <= (words | (asks & word) << unanswered) >> mem_readdatavalid;
    open <= open + accepts - leaves;
    if (following) {following, ahead} <= {~(leaves && ahead == 0), ahead - (leaves && ahead != 0)};
    else if (accepts && follow && offset < `BYTES)
      {following, expected, place, ahead} <= {1'b1, is_new, offset[1:0], open - leaves};
  end

  wire got = resp_data[8 * place];
  `STANDS(assert, answer, resp_valid, resp_ready, 1)
  `STREAK(starved, open != 0 && !resp_valid && takes && answers)
  always @* assume(req_address <= 8 - `BYTES);
  always @* if (resetn) begin
    if (resp_valid) assert(open != 0 && (!following || ahead != 0 || (expected <= got && got <= in_memory)));
    if (mem_valid) assert(mem_address[0] == 0);
`ifndef GATHER_UNIT
    assert(starved < 8);
`endif
    witness: assert(!(leaves && following && ahead == 0 && expected && open > 1));
  end
endmodule
