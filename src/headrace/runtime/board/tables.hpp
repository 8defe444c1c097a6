// A design on a board, as the runtime sees it. boards/tables.py and rtl/interfaces/hosting.py match it field for field.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace headrace {

class Device;

namespace board {

template <class T>
using List = std::initializer_list<T>;

struct Place {
  const char *file;
  int line;
};

struct RegisterField {
  uint32_t offset, bytes, low_byte;
};

struct PointerTable {
  unsigned offset;  // in the block of arguments
  const char *name;
  unsigned align;
  bool is_used, is_written;
};

// An on-chip memory that stands for a global of the host's.
struct VariableTable {
  const char *symbol;
  uint64_t base, elements, element_bytes, stride;
};

struct KernelTable {
  const char *name, *symbol;
  Place place;
  List<RegisterField> arguments;
  List<PointerTable> pointers;
  List<VariableTable> variables;
  uint32_t start_register, finish_register, timer_register;
};

struct MailboxTable {
  bool is_input;
  unsigned word_bytes, depth;
  uint32_t level_register, data_register;
  const char *symbol;
  List<const char *> formats;
};

struct SignTable {
  const char *kind, *process;
  Place place;
  const char *pipe;  // empty unless the sign is of a wait that can explain a deadlock
  unsigned depth;
  const char *peer;
  bool at_edge;
  int blocked_kind;  // a Blocked::Kind
  bool is_on_pins;   // of an I/O channel, where a word may come or go at any time
};

struct CounterTable {
  uint32_t offset;
  const char *kind, *process;
  Place place;
  const char *subject, *loop;
};

struct Blob {
  const char *first, *end;
};

// How to find a board, and what to expect of it.
struct Site {
  const char *board;
  const char *usb_name;  // a pattern for /dev/serial/by-id
  bool has_mmd;
  List<const char *> mmd_libraries;
  uint64_t memory_base, memory_bytes;
  uint64_t bank_bytes;           // 0 if addresses are interleaved
  uint64_t page_bytes;           // after which interleaved addresses change banks, or 0
  uint32_t interleave_register;  // in the MMD's kernel interface, or 0
  const char *python;
};

struct Design {
  const char *name, *id;
  Site site;
  uint64_t period_ps;  // 0 if the board's own flow chooses the clock
  bool is_indirect;    // whether an address may come from anywhere but a kernel's own pointer arguments
  List<KernelTable> kernels;
  List<MailboxTable> mailboxes;
  List<SignTable> signs;
  List<CounterTable> counters;
  uint32_t pause_register, cycles_register, stillness_register, signs_register;
  Blob bundle, bitstream;
};

// The device lives until exit. It finds its board when it is first used.
Device *drive(const Design &design);
// Whether the user or the image asks for a board.
bool is_wanted(const Design &design);

}  // namespace board
}  // namespace headrace

extern "C" void hr_attach_device(headrace::Device *device);
