// The runtime's Device over a System. The clock runs only inside step() and run(), so cycle counts repeat.
#include <signal.h>

#include <charconv>
#include <cstdio>
#include <utility>

#include "counters.hpp"
#include "json.hpp"
#include "profile.hpp"

namespace headrace::simulation {
namespace {

constexpr unsigned kCyclesInStep = 1024;
// A task that outlasts either of the first two is taken to be endless, and later calls wait only for the third.
constexpr uint64_t kCyclesForTasks = 1 << 24, kCyclesBetweenLateStores = 1 << 16, kCyclesBesideEndlessTask = 256;

// While some design is at work, Ctrl-C says where it was. At any other time, or a second time, it ends the program.
volatile sig_atomic_t designs_at_work = 0, interrupted = 0;

void on_interrupt(int number) {
  if (designs_at_work && !interrupted) {
    interrupted = 1;
  } else {
    signal(number, SIG_DFL);
    raise(number);
  }
}

// A program that has its own handler keeps it.
bool catch_interrupts() {
  struct sigaction before;
  return sigaction(SIGINT, nullptr, &before) == 0 && before.sa_handler == SIG_DFL &&
         signal(SIGINT, on_interrupt) != SIG_ERR;
}

std::vector<const System *> &systems() {
  static auto *all = new std::vector<const System *>;  // it is read at exit
  return *all;
}

class Simulator final : public Device {
 public:
  explicit Simulator(const Design &design) : design_(design) {}

  void attach(Host &host) override { host_ = &host; }

  bool holds(const char *symbol) const override { return find_kernel(symbol) != design_.tables.kernels.end(); }

  void launch(Launch &launch) override {
    system().callers[find_kernel(launch.kernel->symbol) - design_.tables.kernels.begin()].launch(launch);
  }

  bool step() override {
    System &system = this->system();
    bool has_work = system.work_offered() != work_left_;
    if (system.sharing.take_writes(has_work) || has_work) system.detector.wake();
    if (system.detector.is_stuck() && system.sharing.show_stores()) system.detector.wake();
    if (system.detector.is_stuck()) return false;
    system.bench.has_news = false;
    run_while([&](uint64_t ran) {
      return ran < kCyclesInStep && !system.bench.has_news && !system.detector.is_stuck();
    });
    return true;
  }

  void run(uint64_t cycles) override {
    run_while([&](uint64_t ran) { return ran < cycles; });
  }

  void finish_tasks() override {
    System &system = this->system();
    if (!system.may_store_late()) return;
    uint64_t stores = system.stores(), idle = 0;
    run_while([&](uint64_t ran) {
      idle = std::exchange(stores, system.stores()) == system.stores() ? idle + 1 : 0;
      if (has_endless_task_) return ran < kCyclesBesideEndlessTask && !system.detector.is_stuck();
      has_endless_task_ = idle == kCyclesBetweenLateStores || ran == kCyclesForTasks;
      return !has_endless_task_ && !system.detector.is_stuck();
    });
  }

  std::vector<Blocked> blocked() override { return system().blocked(); }

  void reset() override {
    if (system_) system_->reset();
  }

  uint64_t nanoseconds() const override { return system_ ? system_->bench.cycle * design_.period_ps / 1000 : 0; }

  void finish() override {
    if (system_) {
      system_->bench.progress.clear();
      system_->counters = read_counters(system_->bench, system_->buses.registers);
    }
    std::string text = profile(systems());
    save_profile(text);
    static bool has_warned = false;
    if (design_.any_memory && systems().empty() && !std::exchange(has_warned, true)) {
      std::fputs("headrace: warning: no component was called, so this run tested no Verilog\n", stderr);
    }
    if (!system_) return;
    save(design_.profile_copy, text);
    std::string reports(design_.profile_copy, std::strrchr(design_.profile_copy, '/'));
    save((reports + "/lib/verification_data.js").c_str(), verification_data(systems()));
    system_->bench.model.close();
  }

 private:
  const KernelTable *find_kernel(const char *symbol) const {
    auto is_it = [&](const KernelTable &kernel) { return std::strcmp(kernel.symbol, symbol) == 0; };
    return std::find_if(design_.tables.kernels.begin(), design_.tables.kernels.end(), is_it);
  }

  System &system() {
    if (system_) return *system_;
    most_cycles_ = setting("HEADRACE_MAX_CYCLES");
    system_ = new System(design_, *host_, setting("HEADRACE_STALL_SEED"));
    if (systems().empty() && design_.for_hardware) {
      std::fputs("headrace: note: no board is driven; this run simulates the RTL\n", stderr);
    }
    systems().push_back(system_);
    return *system_;
  }

  std::optional<uint64_t> setting(const char *name) {
    const char *text = std::getenv(name);
    if (!text || !*text) return std::nullopt;
    uint64_t value;
    auto [end, error] = std::from_chars(text, text + std::strlen(text), value);
    if (error != std::errc() || *end) {
      host_->fail(std::string("headrace: error: ") + name + " must be a whole number, not '" + text + "'\n");
    }
    return value;
  }

  template <class Condition>
  void run_while(Condition goes_on) {
    System &system = this->system();
    for (MemoryAgent &port : system.buses.ports) port.memory.forget_pages();
    set_at_work(system.has_calls());
    for (uint64_t ran = 0; goes_on(ran); ran++) {
      if (most_cycles_ && system.bench.cycle >= *most_cycles_) stop("reached HEADRACE_MAX_CYCLES");
      system.cycle();
    }
    bool was_at_work = is_at_work_;
    // With no news for it, the host will be back at once.
    set_at_work(is_at_work_ && !system.bench.has_news && !system.detector.is_stuck());
    is_at_work_ ? system.bench.progress.update(design_.name, system.bench.cycle) : system.bench.progress.clear();
    if (interrupted && was_at_work) stop("was interrupted");
    work_left_ = system.work_offered();
  }

  void set_at_work(bool is_at_work) {
    designs_at_work = designs_at_work + is_at_work - std::exchange(is_at_work_, is_at_work);
    if (is_at_work) {
      [[maybe_unused]] static const bool once = catch_interrupts();
    }
  }

  [[noreturn]] void stop(const char *reason) {
    system_->bench.progress.clear();
    host_->fail(std::string("headrace: error: the simulation of '") + design_.name + "' " + reason + " at cycle " +
                std::to_string(system_->bench.cycle) + "\n" + system_->whereabouts());
  }

  const Design &design_;
  Host *host_ = nullptr;
  System *system_ = nullptr;
  std::optional<uint64_t> most_cycles_;
  uint64_t work_left_ = 0;
  bool is_at_work_ = false, has_endless_task_ = false;
};

}  // namespace

Device *simulate(const Design &design) { return new Simulator(design); }

}  // namespace headrace::simulation

const char hr_simulation_only = 1;
