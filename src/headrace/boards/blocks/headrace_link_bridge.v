// Carries out the host's requests on a Wishbone bus. docs/boards.md defines the frames.
//
// A request takes effect only once it has arrived whole, and only once: a repeat gets the same reply again.
// Words that arrive while a request is being served are lost, and the rest of their frame then fails its check.
module headrace_link_bridge (
  input  wire        clock,
  input  wire        reset,
  output wire        listening,
  input  wire        in_valid,
  input  wire [31:0] in_data,
  input  wire        in_end,      // with a frame's last word, or after it
  output wire        out_valid,
  input  wire        out_ready,
  output wire [31:0] out_data,
  output wire        out_last,
  output wire [9:0]  out_words,
  output wire        bus_stb,
  output wire        bus_we,
  output reg  [29:0] bus_adr,
  output reg  [3:0]  bus_sel,
  output reg  [31:0] bus_dat_w,
  input  wire        bus_ack,
  input  wire [31:0] bus_dat_r
);
  localparam [2:0] RECEIVE = 0, CHECK = 1, COMMAND = 2, ADDRESS = 3, OPERAND = 4, ACCESS = 5, SEND = 6, REST = 7;
  localparam [1:0] READ = 0, WRITE = 1;  // 2 fills with one word
  localparam [31:0] POLYNOMIAL = 32'hEDB88320, RESIDUE = 32'hDEBB20E3;

  function [31:0] crc_after(input [31:0] before_it, input [31:0] word);
    integer step;
    begin
      crc_after = before_it ^ word;
      for (step = 0; step < 32; step = step + 1) crc_after = (crc_after >> 1) ^ ({32{crc_after[0]}} & POLYNOMIAL);
    end
  endfunction

  reg [31:0] request[0:511], reply[0:511];
  reg [31:0] request_word, reply_word, crc, number, served;
  reg [15:0] count;
  reg [9:0] length, at;
  reg [8:0] reply_length;
  reg [2:0] state;
  reg [1:0] operation;
  reg greeted, has_word;  // the second: whether the word at `at` has been read

  wire takes_word = state == RECEIVE && in_valid && !length[9];
  wire is_whole = crc == RESIDUE && length >= 2 && !length[9];
  wire is_greeting = length == 2;
  wire is_new = is_whole && (is_greeting || (greeted && number == served + 32'd1));
  wire answers = state == ACCESS && bus_ack && operation == READ;
  wire sends = out_valid && out_ready;

  assign listening = state == RECEIVE;
  assign bus_stb = state == ACCESS;
  assign bus_we = operation != READ;
  assign out_valid = state == SEND && has_word;
  assign out_last = at[8:0] == reply_length;
  assign out_data = out_last ? ~crc : at == 0 ? ~served : reply_word;
  assign out_words = {1'b0, reply_length} + 10'd1;

  always @(posedge clock) begin
    if (takes_word) request[length[8:0]] <= in_data;
    if (answers) reply[reply_length] <= bus_dat_r;
    request_word <= request[at[8:0]];
    reply_word <= reply[at[8:0]];
    if (state == CHECK || state == REST) crc <= ~32'd0;
    else if (takes_word || sends) crc <= crc_after(crc, listening ? in_data : out_data);
    if (takes_word && length == 0) number <= in_data;
  end

  task advance(input [9:0] to, input [2:0] next);
    begin
      at <= to;
      has_word <= 0;
      state <= next;
    end
  endtask

  always @(posedge clock) begin
    has_word <= 1;
    case (state)
      RECEIVE: begin
        if (takes_word) length <= length + 10'd1;
        if (in_end) state <= CHECK;
      end
      CHECK:
        if (is_new) begin
          {greeted, served, reply_length} <= {1'b1, number, 9'd1};
          advance(1, COMMAND);
        end else advance(0, is_whole && greeted && number == served ? SEND : REST);
      COMMAND:
        if (at + 10'd1 >= length) advance(0, SEND);
        else if (has_word) begin
          {count, bus_sel, operation} <= {request_word[31:16], request_word[7:4], request_word[1:0]};
          advance(at + 10'd1, ADDRESS);
        end
      ADDRESS:
        if (has_word) begin
          bus_adr <= request_word[31:2];
          advance(at + 10'd1, operation == READ ? ACCESS : OPERAND);
        end
      OPERAND:
        if (has_word) begin
          bus_dat_w <= request_word;
          advance(at + 10'd1, ACCESS);
        end
      ACCESS:
        if (bus_ack) begin
          bus_adr <= bus_adr + 30'd1;
          count <= count - 16'd1;
          if (answers) reply_length <= reply_length + 9'd1;
          if (count == 1) state <= COMMAND;
          else if (operation == WRITE) state <= OPERAND;
        end
      SEND: if (sends) advance(at + 10'd1, out_last ? REST : SEND);
      REST: {length, state} <= {10'd0, RECEIVE};
    endcase
    if (reset) {greeted, state} <= {1'b0, REST};
  end
endmodule
