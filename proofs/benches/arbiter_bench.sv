// One of those that ask is granted, and one that keeps asking is passed over at most once by each of the others.
module arbiter_bench (input clock, input [`N-1:0] requests, input accepts, stay);
  `include "common.svh"
  wire [`N-1:0] grants;
  wire taken = accepts & |grants;
  subject subject (.*);

  (* anyconst *) reg [$clog2(`N)-1:0] patient;
  reg [`N-1:0] passed = 0;  // those that won and then did not stay, while it asked
  always @(posedge clock)
    if (!resetn || !requests[patient] || (taken && grants[patient])) passed <= 0;
    else if (taken & ~stay) passed <= passed | grants;

  always @* assume(patient < `N);
  always @* if (resetn) begin
    assert((grants & ~requests) == 0 && (grants & (grants - 1)) == 0 && |grants == |requests);
    if (requests[patient]) assert((grants & passed) == 0);
    witness: assert($countones(passed) < `N - 1);
  end
endmodule
