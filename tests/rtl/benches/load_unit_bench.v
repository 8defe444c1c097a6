// Memory changes whenever `invalidate` is high. A load must see no older memory than that of the cycle that took it.
module bench;
  `include "common.vh"
  `include "addresses.vh"
  parameter REQUESTS = 4, LINES = REQUESTS, LATENCY = 1, NEVER_REUSE = 0, BUFFERED = 0, LATE = 0, PARTIAL = 0;
  parameter NUMBER_BITS = 20;

  reg req_valid = 0, resp_ready = 0, invalidate = 0, port_ready = 0, mem_readdatavalid = 0;
  reg [ADDRESS_BITS-1:0] req_address = START;
  reg [8*LINE_BYTES-1:0] mem_readdata;
  wire req_ready, resp_valid, mem_valid;
  wire mem_ready = port_ready & (mem_valid | cycle[0]);
  wire [8*BYTES-1:0] resp_data;
  wire [ADDRESS_BITS-1:0] mem_address;
  reg [BYTES-1:0] req_byteenable = {BYTES{1'b1}}, enables [0:COUNT];
`ifdef WORD_UNIT
  headrace_word_unit #(ADDRESS_BITS, LINE_BYTES, BYTES, REQUESTS) dut (.*);
`elsif GATHER_UNIT
  headrace_gather_unit #(ADDRESS_BITS, LINE_BYTES, BYTES, REQUESTS, LINES, LATE, NUMBER_BITS) dut (.*);
`else
  headrace_load_unit #(ADDRESS_BITS, LINE_BYTES, BYTES, ALIGN, REQUESTS, LINES, BUFFERED, LATE, PARTIAL) dut (.*);
`endif

  function [7:0] byte_at(input [ADDRESS_BITS-1:0] address, input integer version);
    byte_at = place(address) * 40503 / 128 + version;
  endfunction

  reg [ADDRESS_BITS-1:0] loads [0:COUNT], fetches [0:2*COUNT], first, last, previous_first, previous_last;
  integer load_version [0:COUNT], fetch_version [0:2*COUNT], fetch_due [0:2*COUNT];
  integer asked = 0, answered = 0, fetched = 0, returned = 0, needed = 0, version = 0, started, latency, i;
  reg remembered = 0, is_needed;
  integer asker = 0;
  reg [7:0] age;

  always @(posedge clock) if (resetn) begin
    check(^{req_ready, resp_valid, mem_valid} !== 1'bx, "control");
    if (invalidate) begin
      version = version + 1;
      remembered = 0;
    end
    if (req_valid && req_ready) begin
      if (asked == 0) started = cycle;
      first = req_address / LINE_BYTES * LINE_BYTES;
      last = (req_address + BYTES - 1) / LINE_BYTES * LINE_BYTES;
      if (!(remembered && first == previous_first && last == previous_last))
        needed = needed + (first != last) + !(remembered && first == previous_last);
      {remembered, previous_first, previous_last} = {1'b1, first, last};
      loads[asked] = req_address;
      enables[asked] = req_byteenable;
      load_version[asked] = version;
      asked = asked + 1;
    end
    if (RANDOM || (req_valid && req_ready)) req_address <= after(req_address);
    if (PARTIAL) req_byteenable <= ({BYTES{1'b1}} << below(BYTES)) & ({BYTES{1'b1}} >> below(BYTES)) | 1 << below(BYTES);

    if (mem_valid && mem_ready) begin
      check(mem_address % LINE_BYTES == 0, "alignment");
      is_needed = 0;
      while (!is_needed && asker < asked) begin
        for (i = 0; i < BYTES; i = i + 1) begin
          first = loads[asker] + i;
          if (enables[asker][i] && first / LINE_BYTES * LINE_BYTES == mem_address) is_needed = 1;
        end
        if (!is_needed) asker = asker + 1;
      end
      check(is_needed, "line");
      fetches[fetched] = mem_address;
      fetch_version[fetched] = version;
      fetch_due[fetched] = cycle + LATENCY + (chance(port_odds) ? 0 : below(10));
      fetched = fetched + 1;
      check(fetched - returned <= LINES, "number of reads in flight");
    end
    mem_readdatavalid <= 0;
    mem_readdata <= 'bx;
    if (returned < fetched && fetch_due[returned] <= cycle + 1) begin
      mem_readdatavalid <= 1;
      for (i = 0; i < LINE_BYTES; i = i + 1)
        mem_readdata[8*i+:8] <= byte_at(fetches[returned] + i, fetch_version[returned]);
      returned = returned + 1;
    end

    if (resp_valid) begin
      check(answered < asked, "resp_valid");
      for (i = 0; i < BYTES; i = i + 1) begin
        age = resp_data[8*i+:8] - byte_at(loads[answered] + i, load_version[answered]);
        check(!enables[answered][i] || age <= version - load_version[answered], "resp_data");
      end
      if (answered == 0) latency = cycle - started;
      if (resp_ready) answered = answered + 1;
    end
    if (answered == COUNT) begin
`ifdef LOAD_UNIT
      check(PARTIAL || fetched == needed, "number of reads");
`endif
      $display("latency=%0d bubbles=%0d lines=%0d", latency, cycle - started - latency - COUNT + 1, fetched);
      $finish;
    end

    req_valid <= asked < COUNT && chance(request_odds);
    resp_ready <= chance(answer_odds);
    port_ready <= chance(port_odds);
    invalidate <= NEVER_REUSE || chance(upset_odds);
  end
endmodule
