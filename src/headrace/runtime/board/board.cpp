// The runtime's Device over a board's Shell. The board runs by itself, and each step is one look at it.
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>

#include "json.hpp"
#include "link.hpp"
#include "mailboxes.hpp"
#include "mirror.hpp"
#include "signs.hpp"

namespace headrace::board {
namespace {

constexpr uint32_t kStill = 1;  // the other bit of stillness says only that no word has passed
// A word that a kernel wrote before it returned may lie behind a full mailbox, but not behind more than this many.
constexpr unsigned kDrainsAtReturn = 4;
// Running kernels and the host see each other's stores this often, or else take at most this share of the link for it.
constexpr double kSecondsBetweenSharing = 1, kShareOfLink = 0.1;

std::string setting(const char *name) { return std::getenv(name) ? std::getenv(name) : ""; }

// The calls of one kernel, which runs one at a time.
struct Caller {
  const KernelTable &table;
  std::deque<Launch *> launches = {};
  std::optional<Reach> running = {};
  double started_at = 0;
  uint32_t finishes = 0;
  uint64_t calls = 0, cycles = 0;
};

class Board final : public Device, Keeper {
 public:
  explicit Board(const Design &design) : design_(design) {
    for (const KernelTable &table : design.kernels) callers_.push_back({table});
  }

  void attach(Host &host) override {
    host_ = &host;
    host.allocate_for_board(design_.site.memory_bytes, design_.site.page_bytes, *this);
  }

  bool holds(const char *symbol) const override { return index_of(symbol) < callers_.size(); }

  void launch(Launch &launch) override {
    callers_[index_of(launch.kernel->symbol)].launches.push_back(&launch);
    guarded([&] { return start_calls(); });
  }

  bool step() override {
    return guarded([&] { return look(); });
  }

  void run(uint64_t) override {}  // only a component's test bench asks for these two
  void reset() override {}

  std::vector<Blocked> blocked() override {
    std::vector<Blocked> found;
    guarded([&] { return (found = Signs(design_, *shell_).blocked()), true; });
    return found;
  }

  uint64_t nanoseconds() const override { return 1e9 * (ended_at_ ? *ended_at_ : now()); }

  void touch(uintptr_t first, uintptr_t end) override {
    if (!mirrors_) return;
    guarded([&] { return mirrors_->touch(first, end), true; });
    was_touched_ = true;
  }

  const char *name() const override { return design_.site.board; }

  void forget(const hr_allocation &freed) override {
    if (mirrors_) mirrors_->forget(freed);
  }

  // The link stays open, since a destructor that runs later may still read a buffer.
  void finish() override {
    if (!shell_) return;
    guarded([&] {
      write_profile();
      if (is_running()) shell_->reset_kernels();
      return true;
    });
  }

 private:
  size_t index_of(const char *symbol) const {
    auto is_it = [&](const Caller &caller) { return !std::strcmp(caller.table.symbol, symbol); };
    return std::find_if(callers_.begin(), callers_.end(), is_it) - callers_.begin();
  }

  bool is_running() const {
    return std::any_of(callers_.begin(), callers_.end(), [](const Caller &caller) { return bool(caller.running); });
  }

  // After a fault every call ends at once, and the host's API reports it.
  template <class Work>
  bool guarded(Work work) {
    try {
      if (!is_lost_ && !shell_) connect();
      if (!is_lost_) return work();
    } catch (const Fault &fault) {
      is_lost_ = true;
      host_->lose_device(fault.text());
    }
    bool ended_any = false;
    for (Caller &caller : callers_)
      for (; !caller.launches.empty(); caller.launches.pop_front(), ended_any = true)
        host_->complete(*caller.launches[0]);
    return ended_any;
  }

  void connect() {
    read_limit();
    std::string choice = setting("HEADRACE_BOARD");
    if (choice.empty() && design_.bitstream.first == design_.bitstream.end) {
      std::fputs("headrace: note: no bitstream was made, so this run simulates the board\n", stderr);
      choice = "simulated";
    }
    shell_ = open_board(design_.site, {design_.site.mmd_libraries.begin(), design_.site.mmd_libraries.end()}, choice,
                        design_.bundle);
    take_over();
  }

  void take_over() {
    if (design_id(*shell_) != design_.id) shell_->program(design_.bitstream);
    const Identity found = identify(*shell_);
    if (found.id != design_.id) throw another_design(found);
    if (const std::string left = running_kernels(*shell_, found); !left.empty())
      std::fprintf(stderr, "headrace: warning: an earlier host left %s running; the kernels are reset\n", left.c_str());
    shell_->bring_up();
    mirrors_.emplace(design_, *host_, *shell_);
    mailboxes_.emplace(design_, *host_, *shell_);
    shared_at_ = now();
  }

  void read_limit() {
    const std::string text = setting("HEADRACE_MAX_CYCLES");
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), most_cycles_);
    if (!text.empty() && (error != std::errc() || *end))
      throw Fault{"HEADRACE_MAX_CYCLES must be a whole number, not '" + text + "'", ""};
  }

  Fault another_design(const Identity &found) const {
    std::string kernels;
    for (const Identity::Kernel &kernel : found.kernels)
      kernels += (kernels.empty() ? ", with '" : ", '") + kernel.name + "'";
    return {"the board on " + shell_->name + " holds another design (id " + (found.id.empty() ? "unknown" : found.id) +
                kernels + "), and this host needs id " + design_.id,
            "load the image with `aocl program`"};
  }

  bool start_calls() {
    bool started = false;
    for (Caller &caller : callers_) {
      if (caller.running || caller.launches.empty()) continue;
      if (!is_running() && design_id(*shell_) != design_.id) take_over();  // the host may have loaded another image
      Bytes arguments = caller.launches.front()->arguments;
      Reach reach = mirrors_->admit(caller.table, arguments);
      mirrors_->send(reach);
      feed();  // what the host wrote before the call is there for its first non-blocking read
      write_arguments(caller.table, arguments);
      shell_->flush();
      host_->started(*caller.launches.front());
      caller.started_at = now();
      shell_->set(caller.table.start_register, 1);
      shell_->flush();
      for (Reach::Use &use : reach.uses) use.mirror->writers += use.writes;
      caller.running = std::move(reach);
      started = true;
    }
    return started;
  }

  // In whole words, since not every board passes smaller writes on.
  void write_arguments(const KernelTable &table, const Bytes &arguments) {
    std::map<uint32_t, uint32_t> words;
    for (const RegisterField &field : table.arguments)
      for (uint32_t at = field.offset; at < field.offset + field.bytes; at++)
        words[at - at % 4] |= uint32_t{arguments[field.low_byte + at - field.offset]} << 8 * (at % 4);
    for (const auto &[offset, word] : words) shell_->set(offset, word);
  }

  bool feed() {
    if (!mailboxes_->can_feed()) return false;
    send_changes();  // a word may tell of them
    return mailboxes_->feed();
  }

  void send_changes() {
    for (Caller &caller : callers_)
      if (caller.running) mirrors_->send(*caller.running);
  }

  bool look() {
    uint32_t stillness = 0;
    for (Caller &caller : callers_)
      if (caller.running) shell_->get(caller.table.finish_register, caller.finishes);
    mailboxes_->ask_levels();
    shell_->get(design_.stillness_register, stillness);
    shell_->flush();

    const bool has_return = std::any_of(callers_.begin(), callers_.end(), [](Caller &each) { return each.finishes; });
    const bool drained = drain(has_return ? kDrainsAtReturn : 1), fed = feed();
    if (std::exchange(was_touched_, false)) send_changes(), stillness = 0;
    const bool is_stuck = !drained && !fed && has_stopped(stillness);
    for (Caller &caller : callers_)
      if (std::exchange(caller.finishes, 0)) collect(caller);
    const bool shared = share(drained && !has_return, is_stuck);
    const bool started = start_calls();
    shell_->flush();
    if (most_cycles_ != UINT64_MAX && is_running() && cycles_run() > most_cycles_) stop();
    return has_return || shared || started || !is_stuck;
  }

  bool has_stopped(uint32_t stillness) {
    if (!stillness) return false;
    const Signs signs(design_, *shell_);
    return !signs.awaits_outside() && (stillness & kStill || signs.only_polls());
  }

  bool drain(unsigned rounds) {
    if (!mailboxes_->drain()) return false;
    while (--rounds) {
      mailboxes_->ask_levels();
      shell_->flush();
      if (!mailboxes_->drain()) break;
    }
    return true;
  }

  void collect(Caller &caller) {
    uint64_t cycles = 0;
    const double seen_at = now();
    shell_->get(caller.table.timer_register, cycles);
    shell_->flush();
    mirrors_->fetch(*caller.running);
    for (Reach::Use &use : caller.running->uses) use.mirror->writers -= use.writes;
    caller.running.reset();
    caller.calls++;
    caller.cycles += cycles;
    // The event's times leave out those of the link.
    ended_at_ = design_.period_ps ? std::min(seen_at, caller.started_at + 1e-12 * design_.period_ps * cycles) : seen_at;
    host_->complete(*caller.launches.front());
    ended_at_.reset();
    caller.launches.pop_front();
  }

  // Lets the host and the running kernels see each other's stores, and then gives the host its words. While words keep
  // coming, this takes half of the link at most. Returns whether the host got any.
  bool share(bool expects_more, bool is_stuck) {
    const double since = now() - shared_at_;
    const bool has_words = mailboxes_->holds_words(), is_newly_stuck = is_stuck && !was_stuck_;
    was_stuck_ = is_stuck;
    const bool is_due = since > std::max(kSecondsBetweenSharing, sharing_took_ / kShareOfLink);
    if (!(is_due || is_newly_stuck || (has_words && (!expects_more || since > sharing_took_)))) return false;
    const double start = now();
    send_changes();
    for (Caller &caller : callers_)
      if (caller.running) mirrors_->fetch(*caller.running);
    shared_at_ = now();
    sharing_took_ = shared_at_ - start;
    mailboxes_->release();
    return has_words;
  }

  // The high half comes first, so that a carry between the two reads cannot make it too large.
  uint64_t cycles_run() {
    uint32_t high = 0, low = 0;
    shell_->get(design_.cycles_register + 4, high);
    shell_->get(design_.cycles_register, low);
    shell_->flush();
    return uint64_t{high} << 32 | low;
  }

  [[noreturn]] void stop() {
    std::string text = "the kernels on the board reached HEADRACE_MAX_CYCLES, and were reset";
    for (const Caller &caller : callers_)
      if (caller.running) text += std::string("\n  '") + caller.table.name + "' has not returned";
    text += Signs(design_, *shell_).whereabouts();
    shell_->reset_kernels();
    throw Fault{text, ""};
  }

  void write_profile() {
    const std::string path = setting("HEADRACE_PROFILE");
    if (path.empty()) return;
    std::vector<uint64_t> counts(design_.counters.size());
    if (!counts.empty()) shell_->set(design_.pause_register, 1);
    for (size_t index = 0; index < counts.size(); index++)
      shell_->get(design_.counters.begin()[index].offset, counts[index]);
    const uint64_t cycles = cycles_run();

    std::vector<Json> kernels, counters, none;
    for (const Caller &caller : callers_)
      kernels.push_back(
          Json::object({{"name", caller.table.name}, {"calls", caller.calls}, {"cycles", caller.cycles}}));
    for (const uint64_t count : counts)
      counters.push_back(counter_profile(design_.counters.begin()[counters.size()], count));
    const Json design = Json::object({{"name", design_.name},
                                      {"board", design_.site.board},
                                      {"cycles", cycles},
                                      {"kernels", kernels},
                                      {"probes", none},
                                      {"pipes", none},
                                      {"ports", none},
                                      {"counters", counters}});
    save_profile(profile_of(cycles, {design}));
  }

  const Design &design_;
  Host *host_ = nullptr;
  std::vector<Caller> callers_;
  std::unique_ptr<Shell> shell_;
  std::optional<Mirrors> mirrors_;
  std::optional<Mailboxes> mailboxes_;
  std::optional<double> ended_at_;
  uint64_t most_cycles_ = UINT64_MAX;
  double shared_at_ = 0, sharing_took_ = 0;
  bool is_lost_ = false, was_stuck_ = false, was_touched_ = false;
};

}  // namespace

Device *drive(const Design &design) { return new Board(design); }

bool is_wanted(const Design &design) {
  return design.bitstream.first != design.bitstream.end || !setting("HEADRACE_BOARD").empty();
}

}  // namespace headrace::board

extern "C" __attribute__((weak)) const char hr_simulation_only = 1;
