#include "system.hpp"

#include <map>

namespace headrace::simulation {

System::System(const Design &design, Host &host, std::optional<uint64_t> seed)
    : bench(design, host, seed), buses(bench), detector(bench), progress_((design.tables.watches + 31) / 32) {
  for (const KernelTable &kernel : design.tables.kernels) callers.emplace_back(bench, kernel, buses);
  for (const ProbeTable &probe : design.tables.probes) {
    if (probe.kind == std::string_view("progress")) progress_[probe.watch / 32] |= 1u << probe.watch % 32;
  }
  reset();
}

void System::reset() {
  constexpr int kResetCycles = 16;  // a library module may need its pipeline flushed
  constexpr Pin kResetn{0, 1};
  for (PipeCounts &pipe : bench.pipes) pipe.fill = 0;
  for (Caller &caller : callers) caller.reset();
  sharing.reset();
  for (AgentMemory &memory : buses.memories) memory.reset();
  buses.each([](auto &bus) { bus.reset(); });
  // Registers start at random here, so the reset has to fall before the first clock could write to a RAM.
  bench.set(kResetn, 1);
  bench.model.settle();
  bench.set(kResetn, 0);
  for (int cycle = 0; cycle < kResetCycles; cycle++) bench.model.tick();
  bench.set(kResetn, 1);
  detector.wake();
}

void System::cycle() {
  bench.active = false;
  for (Caller &caller : callers) caller.drive();
  buses.each([](auto &bus) { bus.drive(); });
  bench.model.tick();
  bool progressed = count_watches(), passed = count_pipes();
  buses.each([](auto &bus) { bus.sample(); });
  sharing.release_words();
  bool ran = false;
  for (Caller &caller : callers) ran |= caller.sample();
  running_cycles += ran;
  bench.cycle++;
  if ((bench.cycle & (timeline_step - 1)) == 0) extend_timeline();
  detector.observe(passed || bench.active, progressed);
}

void System::extend_timeline() {
  constexpr size_t kMostSteps = 128;
  timeline.push_back(bench.watch_counts);
  if (timeline.size() < kMostSteps) return;
  for (size_t kept = 0; kept < kMostSteps / 2; kept++) timeline[kept].swap(timeline[2 * kept + 1]);
  timeline.resize(kMostSteps / 2);
  timeline_step *= 2;
}

bool System::count_watches() {
  bool moved = false;
  for (size_t word = 0; word < progress_.size(); word++) {
    uint32_t high = bench.watches()[word];
    moved |= (high & progress_[word]) != 0;
    for (; high; high &= high - 1) bench.watch_counts[32 * word + __builtin_ctz(high)]++;
  }
  return moved;
}

bool System::count_pipes() {
  bool moved = false;
  PipeCounts *counts = bench.pipes.data();
  for (const PipeTable &pipe : bench.design.tables.pipes) {
    bool push = bench.watch(pipe.push_watch), pop = bench.watch(pipe.pop_watch);
    bool is_inside = pipe.push_watch != kAbsent && !pipe.at_edge;
    counts->words += pipe.push_watch == kAbsent ? pop : push;
    if (is_inside) counts->fill += push - pop;
    counts->most_fill = std::max(counts->most_fill, counts->fill);
    counts->summed_fill += counts->fill;
    counts->full_cycles += is_inside && counts->fill >= pipe.depth;
    counts++;
    moved |= push || pop;
  }
  return moved;
}

uint64_t System::work_offered() {
  uint64_t work = 0;
  for (Caller &caller : callers) work += caller.launches();
  for (StreamEnd &stream : buses.streams) work += stream.table.is_input && stream.queue() ? stream.queue()->size() : 0;
  return work;
}

bool System::may_store_late() const {
  std::map<std::string_view, int64_t> uncollected;
  const PipeCounts *counts = bench.pipes.data();
  for (const PipeTable &pipe : bench.design.tables.pipes) {
    if (pipe.role == std::string_view("launch")) uncollected[pipe.reader] += counts->words;
    if (pipe.role == std::string_view("collect")) uncollected[pipe.writer] -= counts->words;
    counts++;
  }
  bool has_stores = false;
  for (const PortTable &port : bench.design.tables.ports) {
    for (const LinkTable &link : port.links) has_stores |= link.writes;
  }
  return has_stores && std::any_of(uncollected.begin(), uncollected.end(), [](auto task) { return task.second > 0; });
}

uint64_t System::stores() const {
  uint64_t count = 0;
  for (const PortTable &port : bench.design.tables.ports) {
    for (const LinkTable &link : port.links) count += link.writes ? bench.watch_counts[link.watch] : 0;
  }
  return count;
}

bool System::has_calls() const {
  auto has_any = [](const Caller &caller) { return caller.launches() || caller.is_running(); };
  return std::any_of(callers.begin(), callers.end(), has_any);
}

std::vector<Blocked> System::blocked() const {
  std::vector<Blocked> found;
  for (const ProbeTable &probe : bench.design.tables.probes) {
    std::string_view seen = probe.kind;
    bool writes = seen == "blocked_write" || seen == "failed_write";
    if (!writes && seen != "blocked_read" && seen != "failed_read") continue;
    if (probe.pipe == kAbsent || !detector.holds(probe.watch)) continue;
    const PipeTable &pipe = bench.design.tables.pipes.begin()[probe.pipe];
    std::string_view role = pipe.role;
    if (role == "call" || role == "return" || (role == "launch" && !writes)) continue;
    Blocked::Kind kind = role == "launch" ? Blocked::kLaunch : role == "collect" ? Blocked::kCollect : Blocked::kPipe;
    found.push_back({probe.process, probe.place.file, probe.place.line, pipe.name, writes, pipe.depth,
                     bench.pipes[probe.pipe].fill, writes ? pipe.reader : pipe.writer,
                     pipe.at_edge, kind});
  }
  return found;
}

std::string System::whereabouts() const {
  std::string text;
  for (const Caller &caller : callers) {
    if (caller.is_running()) text += std::string("  '") + caller.table.name + "' has not returned\n";
  }
  for (const ProbeTable &probe : bench.design.tables.probes) {
    if (probe.kind != std::string_view("loop_active") || !bench.watch(probe.watch)) continue;
    text += to_text(probe.place) + ": note: '" + probe.process + "' is in this loop\n";
  }
  for (const Blocked &operation : blocked()) {
    text += to_text({operation.file.c_str(), operation.line}) + ": note: '" + operation.process + "' waits to " +
            (operation.writes ? "write '" : "read '") + operation.pipe + "'\n";
  }
  return text;
}

}  // namespace headrace::simulation
