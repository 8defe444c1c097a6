#include "counters.hpp"

namespace headrace::simulation {

std::vector<uint64_t> read_counters(Bench &bench) {
  const Description &tables = bench.design.tables;
  const AgentTable &port = tables.register_map;
  std::vector<uint64_t> values;
  if (tables.pause_register == kAbsent) return values;

  auto request = [&](int offset, bool writes) {
    bench.set(port.address, offset / port.writedata.bytes());
    bench.set(port.write, writes);
    bench.set(port.read, !writes);
    bench.model.tick();
  };
  bench.set(port.writedata, 1);
  bench.set(port.byteenable, ~0ull);
  request(tables.pause_register, true);
  for (const CounterTable &counter : tables.counters) {
    request(counter.offset, false);
    bench.model.tick();  // the answer comes a cycle later
    values.push_back(bench.get(port.readdata));
  }
  return values;
}

}  // namespace headrace::simulation
