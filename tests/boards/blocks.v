// What Yosys makes block RAMs and multipliers of, in each of the widths that it uses.
module kernel_system (
  input  wire        clock,
  input  wire [63:0] noise,
  output reg  [99:0] seen
);
  reg [35:0] wide[0:511];
  reg [17:0] middle[0:1023];
  reg [8:0] narrow[0:2047];
  reg [1:0] thin[0:8191];
  integer at;
  initial for (at = 0; at < 512; at = at + 1) wide[at] = at * 36'd134217757;
  initial for (at = 0; at < 1024; at = at + 1) middle[at] = at * 253;
  initial for (at = 0; at < 2048; at = at + 1) narrow[at] = 0;
  initial for (at = 0; at < 8192; at = at + 1) thin[at] = at / 3;

  always @(posedge clock) begin
    if (noise[60]) wide[noise[8:0]][17:0] <= noise[43:26];
    if (noise[61]) wide[noise[8:0]][35:18] <= noise[59:42];
    if (noise[62]) middle[noise[9:0]] <= noise[43:26];
    if (noise[62]) narrow[noise[10:0]] <= noise[34:26];
    if (noise[62]) thin[noise[12:0]] <= noise[27:26];
    seen[64:0] <= {thin[noise[25:13]], narrow[noise[23:13]], middle[noise[22:13]], wide[noise[21:13]]};
    seen[99:65] <= $signed(noise[17:0]) * $signed(noise[34:18]);
  end
endmodule
