// Picks BYTES bytes from a window, `position` steps of STEP bytes from its start. Both ends follow docs/handshake.md.
module headrace_picker #(
  parameter WINDOW_BYTES = 64,
  parameter BYTES = 4,
  parameter STEP = 4,
  parameter SHIFTS = 4,    // the bits of `position` that count
  parameter BUFFERED = 0,  // whether the bytes pass a queue, which keeps stalls and the window's RAM off each other's paths
  parameter LATE = 0       // how many ranks of the multiplexers come after that queue
) (
  input  wire                                 clock,
  input  wire                                 resetn,
  input  wire                                 in_valid,
  output wire                                 in_ready,
  input  wire [8*WINDOW_BYTES-1:0]            window,
  input  wire [(SHIFTS > 0 ? SHIFTS : 1)-1:0] position,
  output wire                                 out_valid,
  input  wire                                 out_ready,
  output wire [8*BYTES-1:0]                   out_data
);
  localparam POSITION_BITS = SHIFTS > 0 ? SHIFTS : 1;

  // The longest shift comes first, so that each rank of multiplexers is about half as wide as the one before.
  reg [8*WINDOW_BYTES-1:0] shifted;
  integer rank;
  always @* begin
    shifted = window;
    for (rank = SHIFTS - 1; rank >= LATE; rank = rank - 1)
      shifted = position[rank] ? shifted >> (8 * STEP << rank) : shifted;
  end

  generate
    if (BUFFERED != 0) begin : buffered
      localparam PART_BITS = 8 * (BYTES + (STEP << LATE) - STEP);
      wire [PART_BITS+POSITION_BITS-1:0] entry = {position, shifted[PART_BITS-1:0]};
      wire [PART_BITS+LATE-1:0] queued;
      wire unused_empty;
      // Two words would do, but that queue has a multiplexer on the way in.
      headrace_fifo #(.WIDTH(PART_BITS + LATE), .DEPTH(4)) u_answers (
        .clock(clock), .resetn(resetn), .empty(unused_empty),
        .in_valid(in_valid), .in_ready(in_ready), .in_data(entry[PART_BITS+LATE-1:0]),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(queued)
      );
      reg [PART_BITS-1:0] part;
      integer late;
      always @* begin
        part = queued[PART_BITS-1:0];
        for (late = LATE - 1; late >= 0; late = late - 1)
          part = queued[PART_BITS+late] ? part >> (8 * STEP << late) : part;
      end
      assign out_data = part[8*BYTES-1:0];
      wire unused_parts = &{1'b0, entry, part};
    end else begin : direct
      assign out_valid = in_valid;
      assign out_data = shifted[8*BYTES-1:0];
      assign in_ready = out_ready;
      wire unused_clocking = &{1'b0, clock, resetn};
    end
  endgenerate

  wire unused = &{1'b0, shifted, position};
endmodule
