// A Model over one of the classes that Verilator makes. Only this folder needs its headers.
#pragma once

#include "tables.hpp"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace headrace::simulation {

// State with no reset starts random, so that a missing reset shows, and the same in every run.
VerilatedContext *new_context(bool traces);

#if VM_TRACE
// A VCD file of bounded size.
class Waveform {
 public:
  VerilatedVcdC *writer() { return &writer_; }
  void open(const Design &design);
  void dump(bool clock);
  void close() { writer_.close(); }

 private:
  VerilatedVcdC writer_;
  const Design *design_ = nullptr;
  uint64_t edges_ = 0;
};
#endif

template <class Top>
class Harness final : public Model {
 public:
  using Locate = void *(*)(Top &, int index);

  Harness([[maybe_unused]] const Design &design, Locate locate) : top_(new_context(VM_TRACE), ""), locate_(locate) {
    top_.clock = 0;
    // The next fall of the reset is then an edge, also for a reset that the design makes from it and a register.
    for (int level : {1, 0, 1}) {
      top_.p0 = level;
      top_.eval();
    }
#if VM_TRACE
    top_.trace(waveform_.writer(), 99);
    waveform_.open(design);
#endif
  }

  void *pin(int index) override { return locate_(top_, index); }

  void settle() override {
    top_.clock = false;
    top_.eval();
  }

  void tick() override {
    edge(false);
    edge(true);
  }

  std::string_view state() const override {
    return {reinterpret_cast<const char *>(top_.rootp->vlSymsp), sizeof *top_.rootp->vlSymsp};
  }

  void close() override {
    top_.final();
#if VM_TRACE
    waveform_.close();
#endif
  }

 private:
  void edge(bool clock) {
    top_.clock = clock;
    top_.eval();
#if VM_TRACE
    waveform_.dump(clock);
#endif
  }

  Top top_;
  Locate locate_;
#if VM_TRACE
  Waveform waveform_;
#endif
};

}  // namespace headrace::simulation
