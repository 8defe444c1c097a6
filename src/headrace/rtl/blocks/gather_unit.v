// A load unit for aligned words at scattered addresses, which fetches no line that is still in its buffer. BYTES is a
// power of two below LINE_BYTES. Its ports are as those of load_unit.v.
//
// Lines go round a ring in the order of their requests, and a table by address says where each was put. A line counts
// only while it is too young to be overwritten before the load is answered, so a miss never waits for a slot.
module headrace_gather_unit #(
  parameter ADDRESS_BITS = 32,
  parameter LINE_BYTES = 64,
  parameter BYTES = 4,
  parameter REQUESTS = 8,     // loads that can wait behind the one being answered
  parameter LINES = 32,       // a power of two, at least REQUESTS + 8
  parameter LATE = 0,         // as for picker.v
  parameter NUMBER_BITS = 20  // of the count of lines; the table is cleared each time that it wraps
) (
  input  wire                    clock,
  input  wire                    resetn,
  input  wire                    req_valid,
  output wire                    req_ready,
  input  wire [ADDRESS_BITS-1:0] req_address,
  output wire                    resp_valid,
  input  wire                    resp_ready,
  output wire [8*BYTES-1:0]      resp_data,
  input  wire                    invalidate,
  output wire                    mem_valid,
  input  wire                    mem_ready,
  output wire [ADDRESS_BITS-1:0] mem_address,
  input  wire                    mem_readdatavalid,
  input  wire [8*LINE_BYTES-1:0] mem_readdata
);
  localparam OFFSET_BITS = $clog2(LINE_BYTES);
  localparam STEP_BITS = $clog2(BYTES);
  localparam SHIFTS = OFFSET_BITS - STEP_BITS;
  localparam LINE_BITS = ADDRESS_BITS - OFFSET_BITS;
  localparam SLOT_BITS = $clog2(LINES);
  localparam [31:0] OLDEST = LINES - REQUESTS - 6;
  localparam [SLOT_BITS-1:0] ONE = 1;

  // These three describe the table, and like it they outlast a reset.
  reg [NUMBER_BITS-1:0] count;
  reg [SLOT_BITS-1:0] cleared;
  reg clearing;
  initial {count, cleared, clearing} = {NUMBER_BITS + SLOT_BITS + 1{1'b0}};

  wire note_room, may_ask;
  wire moves = note_room & may_ask & ~clearing;
  assign req_ready = moves;

  // Stage 1 has the table's entry, stage 2 decides, and stage 3 is the load before that.
  wire [LINE_BITS-1:0] line0 = req_address[ADDRESS_BITS-1:OFFSET_BITS];
  wire [LINE_BITS+2*SLOT_BITS-1:0] folded = {{2 * SLOT_BITS{1'b0}}, line0};
  wire [SLOT_BITS-1:0] slot0 = folded[0+:SLOT_BITS] ^ folded[SLOT_BITS+:SLOT_BITS];
  reg valid1, valid2, valid3, forgets0, forgets1, forgets2, is_listed2;
  reg [LINE_BITS-1:0] line1, line2, line3;
  reg [SLOT_BITS-1:0] slot1, slot2, slot3, live;
  reg [SHIFTS-1:0] position1, position2;
  reg [NUMBER_BITS-1:0] number2, number3;
  (* no_rw_check *) reg [LINE_BITS+NUMBER_BITS:0] entries [0:LINES-1] /* synthesis ramstyle = "no_rw_check" */;
  reg [LINE_BITS+NUMBER_BITS:0] entry;
  integer slot;
  initial for (slot = 0; slot < LINES; slot = slot + 1) entries[slot] = {LINE_BITS + NUMBER_BITS + 1{1'b0}};

  wire [NUMBER_BITS-1:0] age = count - number2;
  wire is_young = age[NUMBER_BITS-1:SLOT_BITS] == 0 && age[SLOT_BITS-1:0] <= live;
  wire is_new = ~(is_listed2 & is_young) | forgets2;
  wire [NUMBER_BITS-1:0] number = is_new ? count : number2;
  wire fetches = moves & valid2 & is_new;
  wire is_like2 = valid2 & line1 == line2, is_like3 = valid3 & line1 == line3;
  wire is_readable = ~(valid3 & slot1 == slot3);

  always @(posedge clock) begin
    if (fetches | clearing) entries[clearing ? cleared : slot2] <= {~clearing, line2, count};
    if (moves) begin
      entry <= entries[slot0];
      {line1, slot1, position1, forgets1} <= {line0, slot0, req_address[STEP_BITS+:SHIFTS], forgets0 | invalidate};
      {line2, slot2, position2, forgets2} <= {line1, slot1, position1, forgets1};
      is_listed2 <= is_like2 | is_like3 | (is_readable & entry[NUMBER_BITS+:LINE_BITS+1] == {1'b1, line1});
      number2 <= is_like2 ? number : is_like3 ? number3 : entry[NUMBER_BITS-1:0];
      {line3, slot3, number3} <= {line2, slot2, number};
    end
    if (fetches) count <= count + {{NUMBER_BITS - 1{1'b0}}, 1'b1};
    if (clearing) cleared <= cleared + ONE;
    if (clearing ? &cleared : fetches & (&count)) clearing <= ~clearing;
  end

  always @(posedge clock or negedge resetn)
    if (!resetn) {valid1, valid2, valid3, forgets0, live} <= {4'd0, {SLOT_BITS{1'b0}}};
    else begin
      if (moves) {valid1, valid2, valid3} <= {req_valid, valid1, valid2};
      forgets0 <= (forgets0 | invalidate) & ~(moves & req_valid);
      if (fetches) live <= forgets2 ? ONE : live + {{SLOT_BITS - 1{1'b0}}, live != OLDEST[SLOT_BITS-1:0]};
    end

  wire [2:0] unused_empty;
  assign mem_address[OFFSET_BITS-1:0] = {OFFSET_BITS{1'b0}};
  headrace_fifo #(.WIDTH(LINE_BITS), .DEPTH(2)) u_asking (
    .clock(clock), .resetn(resetn), .empty(unused_empty[0]),
    .in_valid(fetches), .in_ready(may_ask), .in_data(line2),
    .out_valid(mem_valid), .out_ready(mem_ready), .out_data(mem_address[ADDRESS_BITS-1:OFFSET_BITS])
  );

  localparam NOTE_BITS = 1 + SLOT_BITS + SHIFTS;
  wire oldest_valid, oldest_ready, note_valid, note_is_new, reads, picker_ready;
  wire [NOTE_BITS-1:0] oldest;
  wire [SLOT_BITS-1:0] note_place;
  wire [SHIFTS-1:0] note_position;
  headrace_fifo #(.WIDTH(NOTE_BITS), .DEPTH(REQUESTS)) u_notes (
    .clock(clock), .resetn(resetn), .empty(unused_empty[1]),
    .in_valid(moves & valid2), .in_ready(note_room), .in_data({is_new, number[SLOT_BITS-1:0], position2}),
    .out_valid(oldest_valid), .out_ready(oldest_ready), .out_data(oldest)
  );
  headrace_fifo #(.WIDTH(NOTE_BITS), .DEPTH(2)) u_next_notes (
    .clock(clock), .resetn(resetn), .empty(unused_empty[2]),
    .in_valid(oldest_valid), .in_ready(oldest_ready), .in_data(oldest),
    .out_valid(note_valid), .out_ready(reads), .out_data({note_is_new, note_place, note_position})
  );

  // A new line is there once the ring's end has passed its place. Any other came for an earlier load.
  (* no_rw_check *) reg [8*LINE_BYTES-1:0] ring [0:LINES-1] /* synthesis ramstyle = "no_rw_check" */;
  reg [8*LINE_BYTES-1:0] line;
  reg [SLOT_BITS-1:0] ring_end;
  reg [SHIFTS-1:0] position;
  reg waking, answering;
  assign reads = note_valid & ~(note_is_new & note_place == ring_end) & (~answering | picker_ready);

  always @(posedge clock) begin
    if (mem_readdatavalid) ring[ring_end] <= mem_readdata;
    if (waking | mem_readdatavalid) ring_end <= waking ? count[SLOT_BITS-1:0] : ring_end + ONE;
    if (reads) begin
      line <= ring[note_place];
      position <= note_position;
    end
  end

  always @(posedge clock or negedge resetn)
    if (!resetn) {waking, answering} <= 2'b10;
    else {waking, answering} <= {1'b0, reads | (answering & ~picker_ready)};

  headrace_picker #(
    .WINDOW_BYTES(LINE_BYTES), .BYTES(BYTES), .STEP(BYTES), .SHIFTS(SHIFTS), .BUFFERED(1), .LATE(LATE)
  ) u_picker (
    .clock(clock), .resetn(resetn), .in_valid(answering), .in_ready(picker_ready), .window(line),
    .position(position), .out_valid(resp_valid), .out_ready(resp_ready), .out_data(resp_data)
  );

  wire unused = &{1'b0, req_address, folded};
endmodule
