// An Avalon-MM agent that takes a new read only while it answers the last word of the one before.
wire mem_read, mem_write, mem_byteenable;
wire [2:0] mem_address;
wire [7:0] mem_writedata;
wire [$clog2(`BURST):0] mem_burstcount;

reg [1:0] to_answer = 0, to_write = 0;
reg [2:0] read_line = 0, write_line = 0;
reg sampled = 0;
wire mem_readdatavalid = to_answer != 0 && willing[1];
wire mem_waitrequest = ~willing[0] | (mem_read && to_answer > mem_readdatavalid);
wire [7:0] mem_readdata = {junk[7:1], read_line == line ? sampled : junk[0]};
wire [2:0] written = to_write != 0 ? write_line : mem_address;
assign is_idle = !mem_read && !mem_write && to_answer == 0 && to_write == 0;

always @(posedge clock) if (resetn) begin
  if (mem_readdatavalid) {to_answer, read_line} <= {to_answer - 2'd1, read_line + 3'd1};
  if (mem_read & ~mem_waitrequest) {to_answer, read_line, sampled} <= {2'(mem_burstcount), mem_address, in_memory};
  if (mem_write & ~mem_waitrequest) begin
    {to_write, write_line} <= {(to_write != 0 ? to_write : 2'(mem_burstcount)) - 2'd1, written + 3'd1};
    if (written == line && mem_byteenable) in_memory <= mem_writedata[0];
  end
end

`STANDS(assert, request, mem_read | mem_write, ~mem_waitrequest,
        {mem_write, mem_address, mem_burstcount, mem_byteenable, mem_write & mem_writedata[0]})
always @* if (resetn) begin
  assert(!(mem_read && (mem_write || to_write != 0 || !mem_byteenable)));
  if (mem_read | mem_write) assert(mem_burstcount >= 1 && mem_burstcount <= `BURST);
end
