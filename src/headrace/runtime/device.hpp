// What the runtime and a device, be it emulated, simulated or a board, ask of each other.
//
// Every call in either direction is made with the runtime's lock held. A device needs no symbol of the runtime
// other than hr_attach_device, so a design in a shared object can hand its Device to whoever loaded it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/runtime.h"

namespace headrace {

// A pipe between two processes holds its declared depth, and at least this many words.
constexpr uint32_t kMinimumPipeDepth = 2;

// What a kernel on a board takes for an address is, modulo this, its place in the board's memory.
constexpr uint64_t kBoardAlignment = uint64_t{1} << 40;

// One call of a kernel. It stays valid until Host::complete.
struct Launch {
  const hr_kernel *kernel = nullptr;
  std::vector<uint8_t> arguments;
  std::vector<uint8_t> result;  // kernel->result_bytes of zeros, for the device to fill
  hr_event *event = nullptr;
};

// How long the host's end of a stream works, and how long it then stalls.
struct Traffic {
  struct Cycles {
    uint32_t average, delta;
  };
  Cycles stall{0, 0}, work{1, 0};
};

// The unbounded queue between the host and a pipe at the design's edge. It lives until exit.
// A word is laid out as hr_pipe_type says; `bytes` is its size, which the host and the design agree on.
class HostPipe {
 public:
  virtual size_t size() const = 0;
  virtual const uint8_t *front() const = 0;  // only if size() > 0
  virtual void pop() = 0;
  virtual void push(const void *word, size_t bytes) = 0;

  Traffic traffic;

 protected:
  ~HostPipe() = default;
};

// An operation that cannot go on.
struct Blocked {
  std::string process;
  std::string file;  // empty if unknown
  int line = 0;
  std::string pipe;
  bool writes = false;
  uint64_t depth = 0;
  uint64_t fill = 0;
  std::string peer;  // the process at the pipe's other end; empty if unknown or the host
  bool host_end = false;
  enum Kind { kPipe, kLaunch, kCollect } kind = kPipe;  // for the last two, `pipe` is the task's name
};

// A board's side of the allocations that it has copies of.
class Keeper {
 public:
  virtual const char *name() const = 0;
  virtual void touch(uintptr_t first, uintptr_t end) = 0;  // as hr_touch
  virtual void forget(const hr_allocation &freed) = 0;

 protected:
  ~Keeper() = default;
};

class Host {
 public:
  virtual void started(Launch &launch) = 0;  // the hardware took the call
  virtual void complete(Launch &launch) = 0;
  virtual HostPipe &pipe(hr_pipe *address) = 0;
  virtual HostPipe *pipe(const char *symbol) = 0;  // null if the program has no such global
  virtual void *variable(const char *symbol) = 0;  // likewise
  // Whether `address` is in memory from hr_allocate or hr_expose; if so, fills `found`.
  virtual bool find_allocation(uint64_t address, hr_allocation &found) = 0;
  // Prints the text as it is, finishes every device and exits with status 1.
  [[noreturn]] virtual void fail(const std::string &message) = 0;

  // Stored images know the functions above by their order. Those below are for boards.
  // From now on an allocation is at home on the board, if there is room: kernels can use the host's own pointers to it.
  virtual void allocate_for_board(uint64_t memory_bytes, uint64_t page_bytes, Keeper &keeper) = 0;
  virtual std::vector<hr_allocation> allocations_at_home() = 0;
  // What kernels must be given for the allocation's base, from now until it is freed. 0 if the board has no room.
  // `bank_bytes` is 0 unless each bank has one range of addresses.
  virtual uint64_t place_on_board(const hr_allocation &allocation, uint64_t bank_bytes) = 0;
  // Whether nothing but one board uses the allocation at this base without hr_touch.
  virtual bool announces_uses(const void *base) = 0;
  // Prints the error, and makes hr_device_fault return it. The device must still complete every launch.
  virtual void lose_device(const std::string &message) = 0;

 protected:
  ~Host() = default;
};

class Device {
 public:
  // The first call. It may come before main, and before kernels and pipes are registered.
  virtual void attach(Host &host) = 0;
  virtual bool holds(const char *symbol) const = 0;
  // Queues a call, and takes no time. Calls of one kernel are taken in order.
  virtual void launch(Launch &launch) = 0;
  // Runs for a bounded while that depends on nothing but the device's state. It should return soon after it
  // completes a launch or gives the host a word, as the host may be waiting for just that.
  // Returns false if nothing moved and nothing will until the host acts.
  virtual bool step() = 0;
  // Runs exactly this many cycles, busy or not.
  virtual void run(uint64_t cycles) = 0;
  // After step() returned false: what waits. Leaves out a process that only waits for its next call.
  virtual std::vector<Blocked> blocked() = 0;
  virtual void reset() = 0;
  virtual uint64_t nanoseconds() const = 0;
  // Called once, at exit or on a fatal error: write the profile, close the waveform. No call follows.
  virtual void finish() = 0;
  // Stored images know the functions above by their order, and lack those below.
  // After a component's call: lets the tasks that it did not collect make their last stores.
  virtual void finish_tasks() {}

 protected:
  ~Device() = default;
};

}  // namespace headrace

// Defined by objects that were compiled for an FPGA, and by the simulator. A program that has it runs no kernel as
// native code, even if no design attaches itself.
extern "C" __attribute__((weak)) const char hr_simulation_only;

// Makes the program a simulation. There may be several devices; each must live until exit.
// A linked design calls this from a constructor of priority 101, so that it precedes the user's.
extern "C" void hr_attach_device(headrace::Device *device);
