// A design as the simulator sees it: tables that the compiler generates, and a model that they index.
// The tables match rtl/interfaces/description.py field for field.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace headrace {

class Device;

namespace simulation {

template <class T>
using List = std::initializer_list<T>;

constexpr int kAbsent = -1;

struct Pin {
  int index = kAbsent;
  unsigned bits = 0;
  explicit operator bool() const { return index != kAbsent; }
  unsigned bytes() const { return (bits + 7) / 8; }
};

struct Place {
  const char *file;
  int line;
};

struct ProbeTable {
  int watch;
  const char *kind, *process;
  Place place;
  const char *subject, *loop;
  int pipe;
};

struct PipeTable {
  const char *name, *role;
  bool at_edge;
  uint64_t depth;
  const char *writer, *reader;
  int push_watch, pop_watch;
};

struct PinField {
  Pin pin;
  unsigned low_bit;
};

struct RegisterField {
  int offset;
  unsigned bytes, low_byte;
};

struct RolePin {
  const char *role;
  Pin pin;
};

struct BusTable {
  const char *bus, *name;
  List<RolePin> pins;

  explicit operator bool() const { return bus; }
  Pin operator[](std::string_view role) const {
    for (const RolePin &each : pins) {
      if (each.role == role) return each.pin;
    }
    return {};
  }
};

struct FramingTable {
  Pin last, keep;
  unsigned data_bytes, symbol_bytes;
  bool is_reversed;
};

struct StreamTable {
  int pipe;
  bool is_input;
  unsigned word_bytes;
  const char *symbol;
  List<PinField> fields;
  Pin valid, ready;
  unsigned ready_latency;
  int data_register;
  unsigned register_bytes;
  int valid_register, ready_register;
  List<const char *> formats;
  bool is_steady;
  FramingTable framing;
};

struct LinkTable {
  int watch;
  Place place;
  bool writes, speculative, is_cache;
};

struct PortTable {
  const char *name;
  unsigned data_bytes, latency, align, address_bits;
  BusTable host;
  List<LinkTable> links;
};

struct MemoryTable {
  BusTable agent;
  uint64_t base, elements;
  unsigned element_bytes, stride;
};

struct Binding {
  unsigned offset;
  int index;
  const char *name;
  bool sized;
  unsigned align;
  const char *symbol;
};

struct Setting {
  int offset;
  uint8_t value;
};

struct KernelTable {
  const char *name, *symbol;
  Place place;
  int call_watch, return_watch;
  List<PinField> argument_pins;
  List<RegisterField> argument_registers;
  List<Binding> streams, pointers, memories;
  Pin start, busy, ready_out, done, stall, ready_in, returndata;
  int start_register;
  List<Setting> settings;
  int interrupt_status_register, finish_counter_register, result_register;
  unsigned result_bytes, most_calls;
  Pin always;
};

struct CounterTable {
  int offset;
  const char *kind, *process;
  Place place;
  const char *subject, *loop;
};

struct Description {
  unsigned watches;
  List<ProbeTable> probes;
  List<PipeTable> pipes;
  List<StreamTable> streams;
  List<PortTable> ports;
  List<MemoryTable> memories;
  List<KernelTable> kernels;
  BusTable register_map;
  Pin interrupt;
  List<CounterTable> counters;
  int pause_register;
};

// The Verilated design, behind a register on each input: `tick` begins a cycle with the inputs as they were set,
// and leaves that cycle's outputs to be read.
class Model {
 public:
  virtual void *pin(int index) = 0;  // its bytes, lowest first. The first is resetn and the second the watches
  virtual void tick() = 0;
  // Lets it see its inputs, with no edge of the clock.
  virtual void settle() = 0;
  virtual std::string_view state() const = 0;  // every register and RAM, in no stated layout
  virtual void close() = 0;

 protected:
  ~Model() = default;
};

// The board's default memory, and the ports that lead to it.
struct BankShape {
  List<const char *> ports;
  unsigned count, word_bytes;
  uint64_t page_bytes;
};

struct Design {
  const char *name;
  bool any_memory;  // whether kernels may touch memory that the runtime does not know
  uint64_t period_ps;
  const char *profile_copy;  // written only if its folder exists
  const char *waveform;
  bool for_hardware;
  BankShape banks;
  Model *(*create)(const Design &);
  Description tables;
};

// The device lives until exit. It builds its model when it is first used.
Device *simulate(const Design &design);

}  // namespace simulation
}  // namespace headrace

extern "C" void hr_attach_device(headrace::Device *device);
