// Under any Wishbone master: each access is acknowledged once, in the next cycle, and a read sees the last write.
module wishbone_registers_bench (
  input clock, wbs_control_cyc, wbs_control_stb, wbs_control_we,
  input [31:0] junk, wbs_control_dat_w, input [3:0] wbs_control_sel, input [1:0] wbs_control_adr
);
  `include "common.svh"
  wire wbs_control_stall, wbs_control_ack;
  wire [31:0] wbs_control_dat_r;
  subject subject (.*);

  wire taken = wbs_control_cyc & wbs_control_stb & ~wbs_control_stall, is_ours = wbs_control_adr == 1;
  reg due = 0, has_read = 0, kept = 0, expected = 0;
  always @(posedge clock) begin
    {due, has_read, expected} <= {taken, taken & ~wbs_control_we, kept & is_ours};
    if (taken & wbs_control_we & is_ours & wbs_control_sel[0]) kept <= wbs_control_dat_w[0];
  end
  `STREAK(stalls, wbs_control_stall)

  always @* begin
    assert(wbs_control_ack == (due & wbs_control_cyc));
    if (has_read) assert(wbs_control_dat_r[0] == expected);
    assert(stalls <= 1 && (resetn || !taken));
    witness: assert(!(wbs_control_ack && has_read && wbs_control_dat_r[0]));
  end
endmodule
