#include "host.hpp"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "deadlock.hpp"
#include "deadlock_diagnosis.hpp"

namespace headrace {
namespace {

constexpr unsigned kStepsBetweenSharing = 64;
constexpr unsigned kEmulatorStepsInPoll = 64;
constexpr unsigned kEmulatorStepsForTasks = 256;
constexpr uint64_t kLongestSimulatedSleep = 250'000;  // nanoseconds
constexpr unsigned kShortestNap = 20, kLongestNap = 2000;  // microseconds
// Other threads are looked at one by one, so one look may catch them passing work to each other.
constexpr unsigned kLooksBeforeDeadlock = 20;
// The simulated clock stands still for a host task, so that cycle counts repeat; but not for ever, as the task
// may be waiting for a kernel in some way of its own.
constexpr unsigned kNapsForHostTask = 500;

thread_local bool in_host_task = false;

// Whether only another thread can wake this one, as in a join or on a condition variable.
bool waits_for_another_thread(long thread) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/self/task/%ld/syscall", thread);
  std::FILE *file = std::fopen(path, "r");
  if (!file) return false;
  long call = 0;
  unsigned long timeout = 0;
  const bool parsed = std::fscanf(file, "%ld %*x %*x %*x %lx", &call, &timeout) == 2;
  std::fclose(file);
  return parsed && call == SYS_futex && !timeout;
}

}  // namespace

long this_thread() {
  static thread_local const long id = syscall(SYS_gettid);
  return id;
}

void Runtime::attach(Device &device) {
  if (devices_.empty()) {
    std::atexit([] {
      Lock lock;
      host().finish();
    });
  }
  hr_touch(nullptr, SIZE_MAX);  // a board may have had the allocations to itself
  devices_.push_back(&device);
  device.attach(*this);
}

void Runtime::always_emulate(const hr_kernel &kernel) {
  hr_touch(nullptr, SIZE_MAX);
  emulated_.insert(&kernel);
}

Device *Runtime::device_of(const hr_kernel &kernel) {
  if (emulated_.count(&kernel)) return nullptr;
  for (Device *device : devices_)
    if (device->holds(kernel.symbol)) return device;
  if (simulating()) hr_fatal("no simulated design holds `%s`; compile its source for the FPGA too", kernel.name);
  if (&hr_simulation_only)
    hr_fatal("`%s` was compiled for an FPGA, but this program holds no simulation of it; link it with i++ or icpx",
             kernel.name);
  return nullptr;
}

void Runtime::reset() {
  for (Device *device : devices_) device->reset();
}

uint64_t Runtime::nanoseconds() const {
  uint64_t latest = 0;
  for (const Device *device : devices_) latest = std::max(latest, device->nanoseconds());
  return simulating() || exiting_thread_ ? latest : wall_clock();
}

void Runtime::enter_host_task() { in_host_task = true; }

bool Runtime::step_devices(const HostWait &wait) {
  Emulator &emulator = lasting<Emulator>();
  DeadlockDiagnosis &diagnosis = lasting<DeadlockDiagnosis>();
  for (const hr_kernel *kernel : autoruns_)
    if (!(simulating() || &hr_simulation_only) || emulated_.count(kernel)) emulator.start_autorun(*kernel);
  autoruns_.clear();

  bool moved = emulator.step();
  for (Device *device : devices_) moved |= device->step();
  start_ready_events();

  if (diagnosis.has_verdict()) fail(diagnosis.explain(wait));
  return moved;
}

bool Runtime::step(const HostWait &wait, bool polling) {
  if (fault() && wait.pipe) fail("headrace: error: the host reads a pipe of the board that has failed");
  const bool moved = step_devices(wait);
  DeadlockDiagnosis &diagnosis = lasting<DeadlockDiagnosis>();
  if (lasting<Emulator>().quiet() && !wait.over() && diagnosis.can_presume()) {
    diagnosis.presume_host_reads(!polling && all_threads_blocked() ? waits() : std::vector<HostWait>());
    return true;
  }
  return moved;
}

void Runtime::poll(const HostWait &wait) {
  if (Emulator::current || exiting_thread_) return;
  for (unsigned steps = simulating() ? 1 : kEmulatorStepsInPoll; steps && !wait.over(); --steps)
    if (!step(wait, true)) break;
  Lock::share();
}

void Runtime::settle(const HostWait &wait) {
  for (unsigned steps = 1; !Emulator::current && !exiting_thread_ && !wait.over(); ++steps) {
    if (!step_devices(wait) || (!simulating() && lasting<Emulator>().quiet() && !wait.over())) break;
    if (steps % kStepsBetweenSharing == 0) Lock::share();
  }
}

void Runtime::finish_emulated_tasks(const hr_kernel &kernel) {
  const std::vector<Process *> &processes = lasting<Emulator>().processes();
  auto is_storing = [&](const Process *process) {
    return process->may_store_late && process->design == kernel.function && process->fiber;
  };
  for (unsigned steps = 0; !exiting_thread_ && std::any_of(processes.begin(), processes.end(), is_storing); ++steps) {
    if (steps == kEmulatorStepsForTasks) {
      for (Process *process : processes) process->is_endless |= is_storing(process);
      for (Process *process : processes) process->may_store_late &= !process->is_endless;
    } else if (!step_devices({}) || lasting<Emulator>().quiet()) {
      break;
    }
  }
}

bool Runtime::step_unattended() {
  if (Emulator::current || exiting_thread_ || !waiters_.empty()) return false;
  return step_devices({}) && (simulating() || !lasting<Emulator>().quiet());
}

void Runtime::pass_time(uint64_t duration) {
  const uint64_t end = nanoseconds() + (simulating() ? std::min(duration, kLongestSimulatedSleep) : duration);
  for (unsigned steps = 1; step_unattended(); ++steps) {
    if (nanoseconds() >= end && (simulating() || steps >= kEmulatorStepsInPoll)) break;
    if (steps % kStepsBetweenSharing == 0) Lock::share();
  }
}

void Runtime::wait(const HostWait &wait) {
  if (Emulator::current) return;  // a kernel has called exit, and destructors are running on its stack
  waiters_.push_back({&wait, this_thread()});
  busy_host_tasks_ -= in_host_task;
  unsigned steps = 0, nap = kShortestNap, looks = 0, naps_for_host_task = 0;
  while (!wait.over() && exiting_thread_ != this_thread()) {
    const bool hold = exiting_thread_ || (simulating() && busy_host_tasks_ && naps_for_host_task++ < kNapsForHostTask);
    if (!hold && step(wait, false)) {
      nap = kShortestNap;
      looks = 0;
      if (++steps % kStepsBetweenSharing == 0) Lock::share();
      continue;
    }
    if (wait.over()) break;
    looks = !hold && all_threads_blocked() ? looks + 1 : 0;
    if (looks == kLooksBeforeDeadlock) {
      if (!simulating()) fail(lasting<DeadlockDiagnosis>().open(waits()).explain(wait));
      Deadlock deadlock{waits(), {}};
      for (Device *device : devices_)
        for (const Blocked &blocked : device->blocked()) deadlock.blocked.push_back(blocked);
      fail(deadlock.explain());
    }
    Lock::sleep(nap);
    nap = std::min(2 * nap, kLongestNap);
  }
  busy_host_tasks_ += in_host_task;
  for (Waiter &waiter : waiters_)
    if (waiter.wait == &wait) waiter = waiters_.back();
  waiters_.pop_back();
}

bool Runtime::all_threads_blocked() const {
  for (const Waiter &waiter : waiters_)
    if (waiter.wait->over()) return false;
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return false;
  bool all = true;
  while (const dirent *entry = readdir(threads)) {
    const long thread = std::atol(entry->d_name);
    bool blocked = thread == 0 || thread == stand_in_thread();  // 0 stands for "." and ".."
    for (const Waiter &waiter : waiters_) blocked |= waiter.thread == thread;
    all = all && (blocked || waits_for_another_thread(thread));
  }
  closedir(threads);
  return all && !Lock::wanted();
}

std::vector<HostWait> Runtime::waits() const {
  std::vector<HostWait> all;
  for (const Waiter &waiter : waiters_) all.push_back(*waiter.wait);
  return all;
}

void Runtime::finish() {
  exiting_thread_ = this_thread();
  for (Device *device : std::exchange(devices_, {})) device->finish();
}

void Runtime::fail(const std::string &message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "%s%s", message.c_str(), !message.empty() && message.back() == '\n' ? "" : "\n");
  finish();
  std::fflush(nullptr);
  _exit(1);  // the user's destructors might wait for the kernels again
}

void Runtime::lose_device(const std::string &message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "headrace: error: %s\n", message.c_str());
  if (fault_.empty()) fault_ = message;
}

}  // namespace headrace

const char *hr_device_fault(void) {
  headrace::Lock lock;
  return headrace::host().fault();
}

void hr_attach_device(headrace::Device *device) {
  headrace::Lock lock;
  headrace::host().attach(*device);
}

int hr_simulating(void) {
  headrace::Lock lock;
  return headrace::host().simulating();
}

int hr_reset(void) {
  headrace::Lock lock;
  headrace::host().reset();
  return hr_simulating();
}

void hr_remark_in_simulation(const char *message) {
  struct Remarks : std::map<std::string, bool> {};
  headrace::Lock lock;
  if (hr_simulating() && !std::exchange(headrace::lasting<Remarks>()[message], true))
    std::fprintf(stderr, "headrace: remark: %s\n", message);
}

void hr_fatal(const char *format, ...) {
  char message[4096];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  headrace::Lock lock;
  headrace::host().fail(std::string("headrace: error: ") + message);
}
