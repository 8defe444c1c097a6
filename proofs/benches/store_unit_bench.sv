// Whenever the unit is idle, any one byte of memory holds what the last store to it had. A flush makes it idle.
module store_unit_bench (
  input clock, req_valid, flush, mem_ready,
  input [2:0] req_address, input [8*`BYTES-1:0] req_data, input [`BYTES-1:0] req_byteenable
);
  `include "common.svh"
  (* anyconst *) reg [2:0] ours;
  wire req_ready, idle, mem_valid;
  wire [4:0] sent;
  wire [2:0] mem_address;
  wire [15:0] mem_writedata;
  wire [1:0] mem_byteenable;
  headrace_store_unit #(.ADDRESS_BITS(3), .LINE_BYTES(2), .BYTES(`BYTES), .ALIGN(1)) subject (.*);

  wire [2:0] offset = ours - req_address;
  reg latest = 0, in_memory = 0;
  always @(posedge clock) if (resetn) begin
    if (req_valid && req_ready && offset < `BYTES && req_byteenable[offset]) latest <= req_data[8 * offset];
    if (mem_valid && mem_ready && mem_address[2:1] == ours[2:1] && mem_byteenable[ours[0]])
      in_memory <= mem_writedata[8 * ours[0]];
  end

  `STANDS(assert, line, mem_valid, mem_ready, {mem_address, mem_byteenable, mem_byteenable & {mem_writedata[8], mem_writedata[0]}})
  `STREAK(flushing, flush & mem_ready & ~req_valid)
  `STREAK(left_alone, mem_ready & ~req_valid)
  always @* assume(req_address <= 8 - `BYTES);
  always @* if (resetn) begin
    if (idle) assert(in_memory == latest && !mem_valid);
    if (flushing > 5 || left_alone > 24) assert(idle);
    witness: assert(!(idle && in_memory));
  end
endmodule
