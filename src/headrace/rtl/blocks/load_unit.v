// Loads BYTES bytes from a multiple of ALIGN, through a port that reads whole lines, and answers in order.
// Every connection follows docs/handshake.md. req_ready, resp_valid and the port's outputs depend on no input.
//
// The front asks the port for each line that the load before did not end in, and queues a note of where the
// bytes will be. The back answers from the oldest line, which it keeps until a note calls for the next one.
// A load that is accepted while `invalidate` is high, or later, uses no line that an earlier load asked for.
// A PARTIAL load asks for no line in which it has no enabled byte, and its other bytes are arbitrary.
module headrace_load_unit #(
  parameter ADDRESS_BITS = 32,
  parameter LINE_BYTES = 64,
  parameter BYTES = 4,
  parameter ALIGN = 4,
  parameter REQUESTS = 8,  // loads that can wait behind the one being answered
  parameter LINES = 8,     // lines asked for and not yet done with
  parameter BUFFERED = 0,  // whether answers pass a queue, which keeps stalls and the lines' RAM off each other's paths
  parameter LATE = 0,      // how many ranks of the multiplexers that pick the bytes come after that queue
  parameter PARTIAL = 0
) (
  input  wire                    clock,
  input  wire                    resetn,
  input  wire                    req_valid,
  output wire                    req_ready,
  input  wire [ADDRESS_BITS-1:0] req_address,
  input  wire [BYTES-1:0]        req_byteenable,
  output wire                    resp_valid,
  input  wire                    resp_ready,
  output wire [8*BYTES-1:0]      resp_data,
  input  wire                    invalidate,
  output wire                    mem_valid,
  input  wire                    mem_ready,
  output reg  [ADDRESS_BITS-1:0] mem_address,
  input  wire                    mem_readdatavalid,
  input  wire [8*LINE_BYTES-1:0] mem_readdata
);
  localparam OFFSET_BITS = $clog2(LINE_BYTES);
  localparam STEP = ALIGN < LINE_BYTES ? ALIGN : LINE_BYTES;
  localparam STEP_BITS = $clog2(STEP);
  localparam SHIFTS = OFFSET_BITS - STEP_BITS;
  localparam POSITION_BITS = SHIFTS > 0 ? SHIFTS : 1;
  // The most bytes that a load can have in the first of two lines.
  localparam [31:0] TAIL = (BYTES - 1) / STEP * STEP;
  localparam [0:0] CAN_SPAN = TAIL > 0;
  localparam WINDOW_BITS = 8 * (LINE_BYTES + TAIL);
  localparam [ADDRESS_BITS-1:0] LINE_MASK = {ADDRESS_BITS{1'b1}} << OFFSET_BITS;

  // The address of the load's last step gives its last line, and its position in {that line, the tail before it}.
  wire [ADDRESS_BITS+31:0] last_step = ({32'd0, req_address} >> STEP_BITS << STEP_BITS) + {{ADDRESS_BITS{1'b0}}, TAIL};
  wire [ADDRESS_BITS-1:0] lower_line = req_address & LINE_MASK;
  wire [ADDRESS_BITS-1:0] upper_line = last_step[ADDRESS_BITS-1:0] & LINE_MASK;
  wire straddles = CAN_SPAN & (|((lower_line ^ upper_line) & ~(LINE_MASK << 1)));

  // A load that needs only its upper line lies in that one. One that needs only its lower line fetches that twice.
  wire [ADDRESS_BITS+31:0] offset = {32'd0, req_address & ~LINE_MASK};
  reg needs_lower, needs_upper;
  integer step;
  always @* begin
    {needs_lower, needs_upper} = {PARTIAL == 0 || req_byteenable[0], PARTIAL == 0};
    for (step = 0; step < (PARTIAL == 0 ? 0 : BYTES); step = step + 1)
      if (offset[31:0] < LINE_BYTES - step / STEP * STEP) needs_lower = needs_lower | req_byteenable[step];
      else needs_upper = needs_upper | req_byteenable[step];
  end
  wire [ADDRESS_BITS-1:0] first_line = needs_lower ? lower_line : upper_line;
  wire [ADDRESS_BITS-1:0] last_line = needs_upper ? upper_line : lower_line;
  wire spans = straddles & needs_lower;

  // The lines of the load before. While the port is busy, these registers also hold the lines still to ask for.
  reg [ADDRESS_BITS-1:0] previous_first, previous_last;
  reg remembered, previous_spanned, first_waits, last_waits, asking;
  wire reusable = remembered & ~invalidate;
  wire follows = reusable & first_line == previous_last;
  wire repeats = reusable & spans & needs_upper & previous_spanned & first_line == previous_first;
  wire needs_one = spans ? ~repeats : ~follows;
  wire needs_two = spans & ~repeats & ~follows;

  wire note_room, line_room;
  wire accept = req_valid & req_ready;
  wire port_free = ~asking | (line_room & mem_ready);
  assign req_ready = note_room & ~last_waits;
  assign mem_valid = asking & line_room;

  always @(posedge clock) begin
    if (accept) {previous_first, previous_last, previous_spanned} <= {first_line, last_line, spans & needs_upper};
    if (port_free) begin
      if (last_waits) mem_address <= first_waits ? previous_first : previous_last;
      else mem_address <= CAN_SPAN & follows ? last_line : first_line;
    end
  end

  always @(posedge clock or negedge resetn)
    if (!resetn) {remembered, first_waits, last_waits, asking} <= 4'd0;
    else begin
      remembered <= accept | reusable;
      first_waits <= CAN_SPAN & ~port_free & (first_waits | (accept & needs_two));
      last_waits <= port_free ? first_waits | (accept & needs_two) : last_waits | (accept & needs_one);
      asking <= ~port_free | last_waits | (accept & needs_one);
    end

  wire note_valid, note_one, note_two, line_valid;
  wire [POSITION_BITS-1:0] note_position;
  wire [8*LINE_BYTES-1:0] line;
  reg [POSITION_BITS-1:0] position;
  reg answering, crossing;  // crossing: the oldest line is only the first of the two that this load needs
  wire answer_valid = answering & ~crossing & line_valid;
  wire answer_ready;
  wire next_note = ~answering | (answer_valid & answer_ready);
  wire drop_line = line_valid & (crossing | (next_note & note_valid & note_one));

  always @(posedge clock) if (next_note) position <= note_position;

  always @(posedge clock or negedge resetn)
    if (!resetn) {answering, crossing} <= 2'd0;
    else begin
      answering <= ~next_note | note_valid;
      crossing <= CAN_SPAN & (next_note ? note_valid & note_two : crossing & ~line_valid);
    end

  wire [5:0] unused_status;
  wire oldest_valid, oldest_ready;
  wire [POSITION_BITS+1:0] oldest;
  headrace_fifo #(.WIDTH(POSITION_BITS + 2), .DEPTH(REQUESTS)) u_notes (
    .clock(clock), .resetn(resetn), .empty(unused_status[0]),
    .in_valid(accept), .in_ready(note_room), .in_data({needs_two, needs_one, last_step[STEP_BITS+:POSITION_BITS]}),
    .out_valid(oldest_valid), .out_ready(oldest_ready), .out_data(oldest)
  );
  generate
    if (REQUESTS > 16) begin : far_notes
      // A block RAM's word comes too late to steer the lines, and a load with such a wait can spare a cycle.
      wire unused_empty, next_one;
      reg begun;  // The first note has no line to drop, though its own may be there before it.
      always @(posedge clock or negedge resetn)
        if (!resetn) begun <= 1'b0;
        else if (note_valid) begun <= 1'b1;
      assign note_one = next_one & begun;
      headrace_fifo #(.WIDTH(POSITION_BITS + 2), .DEPTH(2)) u_next_notes (
        .clock(clock), .resetn(resetn), .empty(unused_empty),
        .in_valid(oldest_valid), .in_ready(oldest_ready), .in_data(oldest),
        .out_valid(note_valid), .out_ready(next_note), .out_data({note_two, next_one, note_position})
      );
    end else begin : near_notes
      assign {note_valid, note_two, note_one, note_position} = {oldest_valid, oldest};
      assign oldest_ready = next_note;
    end
  endgenerate
  // A token for each line from its request until it is dropped, so that `u_lines` always has room.
  headrace_fifo #(.WIDTH(1), .DEPTH(LINES)) u_reservations (
    .clock(clock), .resetn(resetn), .empty(unused_status[1]),
    .in_valid(asking & mem_ready), .in_ready(line_room), .in_data(1'b0),
    .out_valid(unused_status[2]), .out_ready(drop_line), .out_data(unused_status[3])
  );

  headrace_fifo #(.WIDTH(8 * LINE_BYTES), .DEPTH(LINES)) u_lines (
    .clock(clock), .resetn(resetn), .empty(unused_status[4]),
    .in_valid(mem_readdatavalid), .in_ready(unused_status[5]), .in_data(mem_readdata),
    .out_valid(line_valid), .out_ready(drop_line), .out_data(line)
  );

  wire [WINDOW_BITS-1:0] window;
  generate
    if (CAN_SPAN) begin : with_tail
      reg [8*TAIL-1:0] tail;
      always @(posedge clock) if (drop_line) tail <= line[8*LINE_BYTES-1-:8*TAIL];
      assign window = {line, tail};
    end else begin : without_tail
      assign window = line;
    end
  endgenerate

  headrace_picker #(
    .WINDOW_BYTES(LINE_BYTES + TAIL), .BYTES(BYTES), .STEP(STEP), .SHIFTS(SHIFTS), .BUFFERED(BUFFERED), .LATE(LATE)
  ) u_picker (
    .clock(clock), .resetn(resetn), .in_valid(answer_valid), .in_ready(answer_ready), .window(window),
    .position(position), .out_valid(resp_valid), .out_ready(resp_ready), .out_data(resp_data)
  );

  wire unused = &{1'b0, last_step, offset};
endmodule
