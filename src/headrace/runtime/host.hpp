// The devices that the program has, and how its threads wait for them.
#pragma once

#include <set>

#include "emulator.hpp"
#include "lock.hpp"

namespace headrace {

// What a host thread waits for. It is over once `event` is complete or, without one, `pipe` has a word.
struct HostWait {
  hr_event *event = nullptr;
  const char *subject = nullptr;  // what the event stands for
  Pipe *pipe = nullptr;
  Site site;

  bool over() const { return event ? hr_event_status(event) == HR_COMPLETE : pipe && pipe->size() > 0; }
};

class Runtime final : public Host {
 public:
  void attach(Device &device);
  bool simulating() const { return !devices_.empty(); }
  // Null in emulation.
  Device *device_of(const hr_kernel &kernel);
  void reset();
  uint64_t nanoseconds() const;
  void always_emulate(const hr_kernel &kernel);
  void add_autorun(const hr_kernel &kernel) { autoruns_.push_back(&kernel); }

  void wait(const HostWait &wait);
  void poll(const HostWait &wait);
  void settle(const HostWait &wait);
  // As Device::finish_tasks.
  void finish_emulated_tasks(const hr_kernel &kernel);
  // What the kernels do while a host thread sleeps that long.
  void pass_time(uint64_t duration);
  // One step, unless some thread waits and so takes the steps itself. Returns whether another is worth taking.
  bool step_unattended();
  // Called as a host task's thread is made, as it starts, and as it ends.
  void expect_host_task() { ++busy_host_tasks_; }
  void enter_host_task();
  void leave_host_task() { --busy_host_tasks_; }

  void started(Launch &launch) override;
  void complete(Launch &launch) override;
  HostPipe &pipe(hr_pipe *address) override { return Pipe::at(address); }
  HostPipe *pipe(const char *symbol) override { return Pipe::by_symbol(symbol); }
  void *variable(const char *symbol) override;
  bool find_allocation(uint64_t address, hr_allocation &found) override;
  [[noreturn]] void fail(const std::string &message) override;
  void allocate_for_board(uint64_t memory_bytes, uint64_t page_bytes, Keeper &keeper) override;
  std::vector<hr_allocation> allocations_at_home() override;
  uint64_t place_on_board(const hr_allocation &allocation, uint64_t bank_bytes) override;
  bool announces_uses(const void *base) override;
  void lose_device(const std::string &message) override;
  const char *fault() const { return fault_.empty() ? nullptr : fault_.c_str(); }

 private:
  struct Waiter {
    const HostWait *wait;
    long thread;
  };

  bool step_devices(const HostWait &wait);
  bool step(const HostWait &wait, bool polling);
  bool all_threads_blocked() const;
  std::vector<HostWait> waits() const;
  void finish();

  std::vector<Device *> devices_;
  std::set<const hr_kernel *> emulated_;
  std::vector<const hr_kernel *> autoruns_;  // not yet started
  std::vector<Waiter> waiters_;
  int busy_host_tasks_ = 0;  // that are not waiting in the runtime
  long exiting_thread_ = 0;
  std::string fault_;
};

inline Runtime &host() { return lasting<Runtime>(); }

long this_thread();
uint64_t wall_clock();  // in nanoseconds

// Makes sure of the thread that runs kernels when the host has long stayed away from the runtime.
void start_stand_in();
long stand_in_thread();

// Starts whatever the events that have completed were holding back.
void start_ready_events();

}  // namespace headrace
