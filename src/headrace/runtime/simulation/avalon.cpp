// Avalon-MM: the memory behind a host, and the host of an agent.
#include "agent_host.hpp"
#include "banks.hpp"
#include "memory_agent.hpp"
#include "protocol.hpp"

namespace headrace::simulation {
namespace {

class AvalonMemory final : public MemoryAgent::Protocol, Rules {
 public:
  AvalonMemory(Bench &bench, MemoryAgent &agent) : Rules(bench, agent.table.host.name), agent_(agent) {}

  void drive() override {
    waiting_ = waitrequest_ && (waits_.now() || bench_.cycle < free_from_ || !banks_.has_room());
    bench_.set(waitrequest_, waiting_);
    bool answers = !answers_.empty() && answers_.front().due <= bench_.cycle && !(readdatavalid_ && delays_.now());
    bench_.set(readdatavalid_, answers);
    if (!answers) return bench_.set(readdata_, kIdleData);
    bench_.set_bytes(readdata_, answers_.front().line.data(), agent_.table.data_bytes);
    answers_.pop_front();
  }

  bool sample() override {
    bool reads = read_.sample(!waiting_), writes = write_.sample(!waiting_);
    require(!reads || !(writes || write_beats_left_), "a read came during a write");
    if (reads) take_read();
    if (writes) take_write();
    return !answers_.empty() || !banks_.has_room();
  }

  void reset() override {
    answers_.clear();
    read_.reset();
    write_.reset();
    write_beats_left_ = 0;
  }

 private:
  struct Answer {
    uint64_t due;
    Bytes line;
  };

  uint64_t burst_beats() {
    uint64_t beats = burstcount_ ? bench_.get(burstcount_) : 1;
    require(beats && bench_.get(address_) % agent_.table.data_bytes == 0, "a burst is empty or misaligned");
    return beats;
  }

  void take_read() {
    uint64_t beats = burst_beats(), latency = std::max(agent_.table.latency, 1u);
    for (uint64_t beat = 0; beat < beats; beat++) {
      const uint64_t address = bench_.get(address_) + beat * agent_.table.data_bytes;
      const uint64_t served = std::max(banks_.serve(address, false), bench_.cycle + beat);
      answers_.push_back({served + latency, agent_.take_read(address)});
    }
    free_from_ = bench_.cycle + beats;
    agent_.reads.bursts++;
  }

  void take_write() {
    if (!write_beats_left_) {
      write_beats_left_ = burst_beats();
      write_address_ = bench_.get(address_);
      agent_.writes.bursts++;
    }
    banks_.serve(write_address_, true);
    agent_.commit(agent_.take_write(write_address_, writedata_, byteenable_));
    write_address_ += agent_.table.data_bytes;
    write_beats_left_--;
  }

  MemoryAgent &agent_;
  const BusTable &bus_ = agent_.table.host;
  const Pin address_ = bus_["address"], burstcount_ = bus_["burstcount"], waitrequest_ = bus_["waitrequest"],
            readdata_ = bus_["readdata"], readdatavalid_ = bus_["readdatavalid"], writedata_ = bus_["writedata"],
            byteenable_ = bus_["byteenable"];
  Offer read_{bench_, bus_, "read", {"address", "burstcount", "byteenable"}};
  Offer write_{bench_, bus_, "write", {"address", "burstcount", "byteenable", "writedata"}};
  Stalls waits_ = bench_.new_stalls(), delays_ = bench_.new_stalls();
  Banks banks_{bench_, agent_.table};
  std::deque<Answer> answers_;
  uint64_t free_from_ = 0;  // the cycle after the last read burst's beats
  uint64_t write_address_ = 0, write_beats_left_ = 0;
  bool waiting_ = false;
};

// The agent answers a read in the next cycle.
class AvalonHost final : public AgentHost {
 public:
  AvalonHost(Bench &bench, const BusTable &bus) : AgentHost(bench, bus["writedata"].bytes()), bus_(bus) {}

  void drive() override {
    answer_due_ = reading_;
    std::optional<Word> word = next_word();
    writing_ = word && word->writes;
    reading_ = word && !word->writes;
    if (word) show(*word, address_, word->address / word->data.size(), writedata_, byteenable_);
    bench_.set(read_, reading_);
    bench_.set(write_, writing_);
  }

  void reset() override {
    AgentHost::reset();
    reading_ = false;
  }

 private:
  void sample_pins() override {
    if (answer_due_ || writing_) finish_word(readdata_);
  }

  const BusTable &bus_;
  const Pin address_ = bus_["address"], read_ = bus_["read"], readdata_ = bus_["readdata"], write_ = bus_["write"],
            writedata_ = bus_["writedata"], byteenable_ = bus_["byteenable"];
  bool writing_ = false, reading_ = false, answer_due_ = false;
};

}  // namespace

std::unique_ptr<MemoryAgent::Protocol> avalon_memory(Bench &bench, MemoryAgent &agent) {
  return std::make_unique<AvalonMemory>(bench, agent);
}

std::unique_ptr<AgentHost> avalon_host(Bench &bench, const BusTable &bus) {
  return std::make_unique<AvalonHost>(bench, bus);
}

}  // namespace headrace::simulation
