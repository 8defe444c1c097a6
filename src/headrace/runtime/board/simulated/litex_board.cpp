// A LiteX system in Verilator, with its serial pins on a terminal or its Ethernet PHY on a UDP socket.
// Usage: board serial|udp FILE_NUMBER [attached]. With the last, it ends when its input does.
#include <poll.h>
#include <unistd.h>

#include <deque>
#include <string>

#include "Vsystem.h"
#include "ethernet.hpp"
#include "harness.hpp"

namespace {

constexpr unsigned kCyclesInBit = 4, kBitsInByte = 10;  // as boards/soc.py has them
constexpr unsigned kCyclesBetweenLooks = 256;
// A host that waits for a kernel keeps asking. When it has long been silent, the clock slows to spare the machine.
constexpr unsigned kLooksBeforeResting = 256, kMillisecondsOfRest = 5;

class SerialLine {
 public:
  explicit SerialLine(int file) : file_(file) {}

  void cycle(Vsystem &top) {
    if (!sending_cycles_ && !input_.empty()) {
      sending_ = (0x300 | input_.front()) << 1;
      sending_cycles_ = kCyclesInBit * kBitsInByte + 1;
      input_.pop_front();
    }
    top.serial_rx =
        !sending_cycles_ || sending_ >> (kCyclesInBit * kBitsInByte + 1 - sending_cycles_--) / kCyclesInBit & 1;

    if (!receiving_cycles_ && top.serial_tx) return;
    if (receiving_cycles_ % kCyclesInBit == kCyclesInBit / 2) received_ = received_ >> 1 | top.serial_tx << 8;
    if (++receiving_cycles_ < kCyclesInBit * (kBitsInByte - 1) + 1) return;
    output_ += static_cast<char>(received_ >> 1);
    receiving_cycles_ = 0;
  }

  // Returns whether the line is in use. What nobody reads is lost, as on a wire.
  bool exchange(bool is_readable) {
    uint8_t bytes[4096];
    const ssize_t count = is_readable && input_.size() < sizeof bytes ? read(file_, bytes, sizeof bytes) : 0;
    if (count > 0) input_.insert(input_.end(), bytes, bytes + count);
    const bool is_busy = !input_.empty() || !output_.empty();
    if (!output_.empty()) (void)!write(file_, output_.data(), output_.size());
    output_.clear();
    return is_busy;
  }

 private:
  const int file_;
  std::deque<uint8_t> input_;
  std::string output_;
  unsigned sending_ = 0, sending_cycles_ = 0, received_ = 0, receiving_cycles_ = 0;
};

template <class Link>
void run(int file, bool is_attached) {
  Vsystem top(headrace::simulation::new_context(false), "");
  Link link(file);
  top.sys_clk = 0, top.serial_rx = 1, top.eth_sink_valid = 0;
  for (unsigned idle_looks = 0;;) {
    for (unsigned cycle = 0; cycle < kCyclesBetweenLooks; cycle++) {
      link.cycle(top);
      for (const bool level : {false, true}) top.sys_clk = level, top.eval();
    }
    pollfd files[] = {{file, POLLIN, 0}, {is_attached ? STDIN_FILENO : -1, POLLIN, 0}};
    poll(files, 2, idle_looks < kLooksBeforeResting ? 0 : kMillisecondsOfRest);
    if (files[1].revents) return;
    idle_looks = link.exchange(files[0].revents & POLLIN) ? 0 : idle_looks + (idle_looks < kLooksBeforeResting);
  }
}

}  // namespace

int main(int count, char **words) {
  (words[1] == std::string("udp") ? run<Ethernet> : run<SerialLine>)(std::atoi(words[2]), count > 3);
}
