// What every bench starts with: one cycle of reset, and a way to say that an offer stands until it is taken.
reg resetn = 0;
always @(posedge clock) resetn <= 1;

`define STANDS(verb, name, valid, ready, fields) \
  reg name``_waited = 0; \
  reg [127:0] name``_shown; \
  always @(posedge clock) {name``_waited, name``_shown} <= {resetn & (valid) & ~(ready), 128'(fields)}; \
  always @* if (name``_waited) verb((valid) && 128'(fields) == name``_shown);

// Counts the cycles in a row, up to 63, in which a condition held.
`define STREAK(name, condition) \
  reg [5:0] name = 0; \
  always @(posedge clock) name <= resetn && (condition) ? name + (name != 63) : 0;
