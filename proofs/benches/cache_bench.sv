// A cache of two lines for a memory of four, with a load, a store, a prefetch of any address and a flush at any time.
// The bench follows one bit of any one line. A load gets what the last store left there, and so has memory after a flush.
module cache_bench (
  input clock, input [8:0] choices, input [1:0] load_address, store_address, prefetch_address,
  input [7:0] store_data, junk
);
  `include "common.svh"
  (* anyconst *) reg [1:0] line;
  wire load_missing, store_is_ready, prefetch_may_start, flush_waits, reader_valid, writer_valid, writer_byteenable;
  wire [1:0] reader_address, writer_address;
  wire [7:0] load_data, writer_writedata;

  // An access looks its tag up, steps on, and then waits for its line. The compiler keeps two that meet apart.
  reg load_has_tag = 0, load_waits = 0, load_is_ours = 0, store_has_tag = 0, store_waits = 0, store_is_ours = 0;
  reg flushing = 0, latest = 0;
  wire loading = load_has_tag | load_waits, storing = store_has_tag | store_waits, may_start = resetn & ~flushing;
  wire load_starts = may_start & choices[0] & ~loading, load_steps = load_has_tag & choices[1];
  wire store_starts = may_start & choices[2] & ~storing, store_steps = store_has_tag & choices[3];
  wire store_fires = store_waits & store_is_ready & choices[4], load_ends = load_waits & ~load_missing;
  wire prefetch_starts = may_start & choices[5] & prefetch_may_start;
  always @(posedge clock) begin
    {load_has_tag, load_waits} <= {load_starts | (load_has_tag & ~load_steps), load_steps | (load_waits & ~load_ends)};
    store_has_tag <= store_starts | (store_has_tag & ~store_steps);
    store_waits <= store_steps | (store_waits & ~store_fires);
    if (load_starts) load_is_ours <= load_address == line;
    if (store_starts) store_is_ours <= store_address == line;
    if (store_fires & store_is_ours) latest <= store_data[0];
    flushing <= flushing ? flush_waits : resetn & choices[6] & ~(loading | storing | load_starts | store_starts);
  end
  always @* assume(!(loading && storing && load_is_ours && store_is_ours));

  reg in_memory = 0;
  reg [1:0] unanswered = 0, words = 0;
  wire writer_ready = resetn & writer_valid & choices[7];
  wire reader_ready = resetn & reader_valid & ~choices[7] & ~unanswered[1];
  wire reader_readdatavalid = unanswered != 0 && choices[8], word = reader_address == line ? in_memory : junk[0];
  wire [7:0] reader_readdata = {junk[7:1], words[0]};
  always @(posedge clock) begin
    unanswered <= unanswered + reader_ready - reader_readdatavalid;
    words <= (words | (reader_ready & word) << unanswered) >> reader_readdatavalid;
    if (writer_ready && writer_address == line && writer_byteenable) in_memory <= writer_writedata[0];
  end
  subject subject (.*);

  always @* if (resetn) begin
    if (load_ends && load_is_ours) assert(load_data[0] == latest);
    if (flushing && !flush_waits) assert(in_memory == latest && unanswered == 0 && !writer_valid);
    witness: assert(!(load_ends && load_is_ours));
  end
endmodule
