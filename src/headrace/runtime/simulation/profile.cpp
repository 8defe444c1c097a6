#include "profile.hpp"

#include "json.hpp"

namespace headrace::simulation {
namespace {

Json spread(const Spread &values) {
  if (!values.count) return Json::verbatim("null");
  return Json::object({{"min", values.least}, {"max", values.most}, {"mean", Json::mean(values.sum, values.count)}});
}

Json port_profile(const System &system, const MemoryAgent &port) {
  std::vector<Json> links;
  for (const LinkTable &link : port.table.links) {
    links.push_back(Json::object({{"kind", link.writes ? "store" : "load"}, {"file", link.place.file},
                                  {"line", link.place.line}, {"beats", system.bench.watch_counts[link.watch]},
                                  {"is_cache", Json::verbatim(link.is_cache ? "true" : "false")}}));
  }
  return Json::object({{"name", port.table.name}, {"data_bits", 8 * port.table.data_bytes},
                       {"read_beats", port.reads.beats}, {"read_bursts", port.reads.bursts},
                       {"write_beats", port.writes.beats}, {"write_bursts", port.writes.bursts}, {"links", links}});
}

Json timeline(const System &system, const ProbeTable &probe) {
  if (std::strcmp(probe.kind, "loop_iteration") != 0) return Json::verbatim("null");
  std::string text = "[";
  uint64_t before = 0;
  for (const std::vector<uint64_t> &counts : system.timeline) {
    text += std::to_string(counts[probe.watch] - before) + ",";
    before = counts[probe.watch];
  }
  return Json::verbatim(text + std::to_string(system.bench.watch_counts[probe.watch] - before) + "]");
}

Json least_most_mean(const Spread &values) {
  if (!values.count) return "n/a,n/a,n/a";
  std::string mean = std::to_string((values.sum + values.count / 2) / values.count);
  return (std::to_string(values.least) + "," + std::to_string(values.most) + "," + mean).c_str();
}

Json design_profile(const System &system) {
  const Description &tables = system.bench.design.tables;
  std::vector<Json> kernels, probes, pipes, ports, counters;
  for (const Caller &caller : system.callers) {
    kernels.push_back(Json::object({{"name", caller.table.name}, {"calls", caller.latency.count},
                                    {"cycles", caller.cycles}, {"latency", spread(caller.latency)},
                                    {"interval", spread(caller.interval)}}));
  }
  for (const ProbeTable &probe : tables.probes) {
    probes.push_back(Json::object({{"process", probe.process}, {"kind", probe.kind}, {"file", probe.place.file},
                                   {"line", probe.place.line}, {"subject", probe.subject}, {"loop", probe.loop},
                                   {"count", system.bench.watch_counts[probe.watch]},
                                   {"timeline", timeline(system, probe)}}));
  }
  for (const PipeTable &pipe : tables.pipes) {
    const PipeCounts &counts = system.bench.pipes[&pipe - tables.pipes.begin()];
    if (pipe.push_watch == kAbsent && pipe.pop_watch == kAbsent) continue;
    pipes.push_back(Json::object({{"name", pipe.name}, {"role", pipe.role}, {"depth", pipe.depth},
                                  {"words", counts.words}, {"max_fill", counts.most_fill},
                                  {"mean_fill", Json::mean(counts.summed_fill, system.bench.cycle)},
                                  {"full_cycles", counts.full_cycles}}));
  }
  for (const MemoryAgent &port : system.buses.ports) ports.push_back(port_profile(system, port));
  for (uint64_t count : system.counters) {
    counters.push_back(counter_profile(tables.counters.begin()[counters.size()], count));
  }
  return Json::object({{"name", system.bench.design.name}, {"cycles", system.running_cycles},
                       {"clock_cycles", system.bench.cycle}, {"timeline_step", system.timeline_step},
                       {"kernels", kernels}, {"probes", probes}, {"pipes", pipes}, {"ports", ports},
                       {"counters", counters}});
}

}  // namespace

std::string profile(const std::vector<const System *> &systems) {
  uint64_t cycles = 0;
  std::vector<Json> designs;
  for (const System *system : systems) {
    cycles += system->running_cycles;
    designs.push_back(design_profile(*system));
  }
  return profile_of(cycles, designs);
}

std::string verification_data(const std::vector<const System *> &systems) {
  std::vector<Json> functions;
  for (const System *system : systems) {
    for (const Caller &caller : system->callers) {
      std::vector<Json> data = {std::to_string(caller.latency.count).c_str(), least_most_mean(caller.latency),
                                least_most_mean(caller.interval)};
      functions.push_back(Json::object({{"name", caller.table.name}, {"data", data}}));
    }
  }
  return "var verifJSON=" + Json::object({{"functions", functions}}).text + ";\n";
}

}  // namespace headrace::simulation
