// Frames of words on a line of bytes, lowest byte first, delimited and escaped as in RFC 1055.
module headrace_slip (
  input  wire        clock,
  input  wire        reset,
  input  wire        rx_valid,
  input  wire [7:0]  rx_data,
  output reg         in_valid,
  output reg  [31:0] in_data,
  output reg         in_end,
  input  wire        out_valid,
  output wire        out_ready,
  input  wire [31:0] out_data,
  input  wire        out_last,
  output reg         tx_valid,
  input  wire        tx_ready,
  output reg  [7:0]  tx_data
);
  localparam [7:0] END = 8'hC0, ESCAPE = 8'hDB, ESCAPED_END = 8'hDC, ESCAPED_ESCAPE = 8'hDD;

  reg [1:0] received;
  reg was_escape;
  always @(posedge clock) begin
    {in_valid, in_end} <= 0;
    if (rx_valid) begin
      was_escape <= rx_data == ESCAPE;
      if (rx_data == END) {in_end, received} <= {1'b1, 2'd0};
      else if (rx_data != ESCAPE) begin
        in_data <= {!was_escape ? rx_data : rx_data == ESCAPED_END ? END : ESCAPE, in_data[31:8]};
        {in_valid, received} <= {1'b0, received} + 3'd1;
      end
    end
    if (reset) {received, was_escape} <= 0;
  end

  reg [1:0] sent;
  reg is_open, closes, escapes;
  wire [7:0] plain = out_data[8 * sent +: 8];
  wire needs_escape = !escapes && (plain == END || plain == ESCAPE);
  assign out_ready = !tx_valid && is_open && !closes && !needs_escape && sent == 3;
  always @(posedge clock) begin
    if (tx_valid) tx_valid <= !tx_ready;
    else if (closes || (out_valid && !is_open)) {tx_valid, tx_data, is_open, closes} <= {1'b1, END, !closes, 1'b0};
    else if (out_valid) begin
      tx_valid <= 1;
      tx_data <= needs_escape ? ESCAPE : !escapes ? plain : plain == END ? ESCAPED_END : ESCAPED_ESCAPE;
      escapes <= needs_escape;
      if (!needs_escape) sent <= sent + 2'd1;
      closes <= out_ready && out_last;
    end
    if (reset) {tx_valid, sent, is_open, closes, escapes} <= 0;
  end
endmodule
