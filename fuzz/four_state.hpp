// Runs Icarus Verilog in step with Verilator, and shows the test bench what Icarus computes. A bit that Icarus knows
// must be the same in both. One that is X is shown inverted, so that it makes a wrong result wherever it matters.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace headrace::simulation {

class FourState final : public Model {
 public:
  struct Port {
    int index, bits;
    bool is_input;
    const char *name;
    std::vector<uint64_t> shown = std::vector<uint64_t>(bits / 64 + 1);
  };

  FourState(Model *verilated, const char *bench, std::vector<Port> ports) : verilated_(verilated), ports_(ports) {
    int down[2], up[2];
    if (pipe(down) || pipe(up)) fail("no pipe", "to Icarus");
    if (fork() == 0) {
      dup2(down[0], 0), dup2(up[1], 1);
      closefrom(3);
      _exit(execlp("vvp", "vvp", "-n", bench, nullptr));
    }
    ::close(down[0]), ::close(up[1]);
    to_icarus_ = fdopen(down[1], "w"), from_icarus_ = fdopen(up[0], "r");
  }

  void *pin(int index) override {
    for (Port &port : ports_)
      if (port.index == index && !port.is_input) return port.shown.data();
    return verilated_->pin(index);
  }

  void tick() override {
    for (const Port &port : ports_)
      for (int at = port.bits; port.is_input && at--;) std::fputc('0' + bit(port, at), to_icarus_);
    std::fputc('\n', to_icarus_), std::fflush(to_icarus_);
    verilated_->tick();
    for (Port &port : ports_) {
      for (int at = port.bits; !port.is_input && at--;) {
        const int level = std::fgetc(from_icarus_), own = bit(port, at);
        if (level != '0' + own && level != 'x') fail("Icarus and Verilator differ on", port.name);
        uint64_t &word = port.shown[at / 64];
        word = (word & ~(1ull << at % 64)) | uint64_t(own ^ (level == 'x')) << at % 64;
      }
    }
    std::fgetc(from_icarus_);
    cycle_++;
  }

  void settle() override { verilated_->settle(); }
  std::string_view state() const override { return verilated_->state(); }
  void close() override { verilated_->close(); }

 private:
  int bit(const Port &port, int at) { return static_cast<uint8_t *>(verilated_->pin(port.index))[at / 8] >> at % 8 & 1; }

  [[noreturn]] void fail(const char *what, const char *name) {
    std::fprintf(stderr, "four states: %s %s in cycle %llu\n", what, name, cycle_);
    _exit(1);
  }

  Model *verilated_;
  std::vector<Port> ports_;
  std::FILE *to_icarus_, *from_icarus_;
  unsigned long long cycle_ = 0;
};

}  // namespace headrace::simulation
