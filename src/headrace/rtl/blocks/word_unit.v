// A load unit for aligned words that each lie in a line of their own. It asks for a line for every load, and keeps only
// the word. BYTES is a power of two below LINE_BYTES. Its ports are as those of load_unit.v.
module headrace_word_unit #(
  parameter ADDRESS_BITS = 32,
  parameter LINE_BYTES = 64,
  parameter BYTES = 4,
  parameter REQUESTS = 8  // loads that are taken and not yet answered
) (
  input  wire                    clock,
  input  wire                    resetn,
  input  wire                    req_valid,
  output wire                    req_ready,
  input  wire [ADDRESS_BITS-1:0] req_address,
  output wire                    resp_valid,
  input  wire                    resp_ready,
  output wire [8*BYTES-1:0]      resp_data,
  output wire                    mem_valid,
  input  wire                    mem_ready,
  output wire [ADDRESS_BITS-1:0] mem_address,
  input  wire                    mem_readdatavalid,
  input  wire [8*LINE_BYTES-1:0] mem_readdata
);
  localparam OFFSET_BITS = $clog2(LINE_BYTES);
  localparam STEP_BITS = $clog2(BYTES);
  localparam SHIFTS = OFFSET_BITS - STEP_BITS;

  wire has_room, may_ask, word_valid;
  wire accept = req_valid & req_ready;
  assign req_ready = has_room & may_ask;

  wire [9:0] unused_status;
  headrace_fifo #(.WIDTH(1), .DEPTH(REQUESTS)) u_reservations (
    .clock(clock), .resetn(resetn), .empty(unused_status[0]),
    .in_valid(accept), .in_ready(has_room), .in_data(1'b0),
    .out_valid(unused_status[1]), .out_ready(resp_valid & resp_ready), .out_data(unused_status[2])
  );

  assign mem_address[OFFSET_BITS-1:0] = {OFFSET_BITS{1'b0}};
  headrace_fifo #(.WIDTH(ADDRESS_BITS - OFFSET_BITS), .DEPTH(2)) u_asking (
    .clock(clock), .resetn(resetn), .empty(unused_status[3]),
    .in_valid(accept), .in_ready(may_ask), .in_data(req_address[ADDRESS_BITS-1:OFFSET_BITS]),
    .out_valid(mem_valid), .out_ready(mem_ready), .out_data(mem_address[ADDRESS_BITS-1:OFFSET_BITS])
  );

  wire [SHIFTS-1:0] next_position;
  headrace_fifo #(.WIDTH(SHIFTS), .DEPTH(REQUESTS)) u_positions (
    .clock(clock), .resetn(resetn), .empty(unused_status[4]),
    .in_valid(accept), .in_ready(unused_status[5]), .in_data(req_address[STEP_BITS+:SHIFTS]),
    .out_valid(unused_status[6]), .out_ready(mem_readdatavalid), .out_data(next_position)
  );

  reg arrived;
  reg [SHIFTS-1:0] position;
  reg [8*LINE_BYTES-1:0] line;
  always @(posedge clock) {position, line} <= {next_position, mem_readdata};
  always @(posedge clock or negedge resetn)
    if (!resetn) arrived <= 1'b0;
    else arrived <= mem_readdatavalid;

  wire [8*BYTES-1:0] word;
  headrace_picker #(.WINDOW_BYTES(LINE_BYTES), .BYTES(BYTES), .STEP(BYTES), .SHIFTS(SHIFTS)) u_picker (
    .clock(clock), .resetn(resetn), .in_valid(arrived), .in_ready(unused_status[7]), .window(line),
    .position(position), .out_valid(word_valid), .out_ready(1'b1), .out_data(word)
  );

  // The second queue keeps the word of a block RAM off the pipeline's paths.
  wire oldest_valid, oldest_ready, unused_empty;
  wire [8*BYTES-1:0] oldest;
  headrace_fifo #(.WIDTH(8 * BYTES), .DEPTH(REQUESTS)) u_words (
    .clock(clock), .resetn(resetn), .empty(unused_status[8]),
    .in_valid(word_valid), .in_ready(unused_status[9]), .in_data(word),
    .out_valid(oldest_valid), .out_ready(oldest_ready), .out_data(oldest)
  );
  headrace_fifo #(.WIDTH(8 * BYTES), .DEPTH(2)) u_answers (
    .clock(clock), .resetn(resetn), .empty(unused_empty),
    .in_valid(oldest_valid), .in_ready(oldest_ready), .in_data(oldest),
    .out_valid(resp_valid), .out_ready(resp_ready), .out_data(resp_data)
  );

  wire unused = &{1'b0, req_address};
endmodule
