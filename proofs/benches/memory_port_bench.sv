// Two loads and a store share a port, before a memory that stalls and answers whenever its bus allows.
//
// The bench follows one bit of any one line. A load gets what the last store that was accepted before it left there,
// each load gets one answer, and once the links are quiet every store reaches the memory. The bus's rules are in the
// memory's own file.
module memory_port_bench (
  input clock, single_valid, stream_valid, store_valid, store_byteenable, follow, eager,
  input [2:0] single_address, stream_address, store_address,
  input [7:0] store_writedata, choices, junk
);
  `include "common.svh"
  (* anyconst *) reg [2:0] line;
  wire single_ready, stream_ready, store_ready, single_readdatavalid, stream_readdatavalid;
  wire [7:0] single_readdata, stream_readdata;
  wire [7:0] willing = eager ? 8'hff : choices;
  reg in_memory = 0;
  wire is_idle;
`ifdef AVALON
  `include "avalon_memory.svh"
`elsif WISHBONE
  `include "wishbone_memory.svh"
`else
  `include "axi_memory.svh"
`endif
  subject subject (.*);

  reg latest = 0, single_open = 0, single_expected = 0, single_ours = 0, following = 0, expected = 0, ahead = 0;
  reg [1:0] stream_open = 0;
  wire stores = store_ready && store_address == line && store_byteenable;
  always @(posedge clock) if (resetn) begin
    if (stores) latest <= store_writedata[0];
    single_open <= single_ready | (single_open & ~single_readdatavalid);
    if (single_ready) {single_expected, single_ours} <= {latest, single_address == line};
    stream_open <= stream_open + stream_ready - stream_readdatavalid;
    if (following) {following, ahead} <= {ahead | ~stream_readdatavalid, ahead & ~stream_readdatavalid};
    else if (stream_ready && stream_address == line && follow)
      {following, expected, ahead} <= {1'b1, latest, stream_open > stream_readdatavalid};
  end
  `STREAK(quiet, eager & ~single_valid & ~stream_valid & ~store_valid)

  always @* begin
    assume(resetn || !(single_valid | stream_valid | store_valid));
    assume(!(single_valid && single_open) && !(stream_valid && stream_open == 2));
`ifdef AXI
    assume(!(following && store_valid && store_address == line));  // as docs/handshake.md allows
`endif
  end
  always @* if (resetn) begin
    assert({1'b0, single_ready} + stream_ready + store_ready <= 1);
    assert(single_ready <= single_valid && stream_ready <= stream_valid && store_ready <= store_valid);
    if (single_readdatavalid) assert(single_open && (!single_ours || single_readdata[0] == single_expected));
    if (stream_readdatavalid) assert(stream_open != 0 && (!following || ahead || stream_readdata[0] == expected));
    if (quiet == 8) assert(is_idle && !single_open && stream_open == 0 && in_memory == latest);
    witness: assert(!(following && !ahead && stream_readdatavalid && expected));
  end
endmodule
