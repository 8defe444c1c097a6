// What every dialect's headers are built from. In hardware the compiler gives these calls their meaning;
// in native code they are functions of the runtime. Valid as C and as C++, under g++ too.
#ifndef HEADRACE_DEVICE_H
#define HEADRACE_DEVICE_H

#include <stdint.h>

// An attribute for the compiler, on a function, parameter, variable or member: its name as Intel spells it,
// less any hls_ or intel:: prefix, then constant integers or strings.
#if defined(__clang__)
#define HEADRACE_ATTRIBUTE(name, ...) __attribute__((annotate("headrace." name, ##__VA_ARGS__)))
#else
#define HEADRACE_ATTRIBUTE(name, ...)
#endif

// Five attributes say what a function is:
//   "component"  an i++ component, with any signature.
//   "kernel"     an hr_entry that the host launches. The argument block is the function's first template
//                argument, a functor whose members are the arguments; the second names the kernel.
//   "work_item"  an hr_entry that a "kernel" mentions, and that its hardware is built from: see ndrange.h.
//   "task"       an hr_entry that hardware launches through hr_task_launch.
//   "operator"   a pure function of scalars with no loop, built once as a pipelined module.
typedef void (*hr_entry)(const void *arguments, void *result);

#ifdef __cplusplus
extern "C" {
#endif

enum hr_pipe_role { HR_PIPE_ANY, HR_PIPE_INPUT, HR_PIPE_OUTPUT };  // ANY: an end with no kernel is the host's

enum hr_pipe_flag {
  HR_PIPE_PACKETS = 1,  // the word ends with a byte: bit 0 starts a packet, bit 1 ends one
  HR_PIPE_EMPTY = 2,    // and then with two bytes that count the empty symbols
  HR_PIPE_NO_VALID = 4,
  HR_PIPE_NO_READY = 8,
  HR_PIPE_FIRST_SYMBOL_HIGH = 16,
  HR_PIPE_REGISTER_MAP = 32,  // the host reaches it through the register map
};

// Always a constant with static storage, so that the compiler can read it.
typedef struct hr_pipe_type {
  const char *name;     // null: the pipe is named after the variable or argument that it is
  uint32_t bytes;       // of a whole word, with the packet fields
  uint32_t data_bytes;  // of the data at its start
  uint32_t data_bits;   // how many of their bits count
  uint32_t depth;
  uint32_t role;
  uint32_t flags;
  uint32_t ready_latency;
  uint32_t bits_per_symbol;
} hr_pipe_type;

// A pipe is a zeroed hr_pipe, known by its address: a global, or the start of a component's reference
// argument. `file` and `line` are for the emulator's diagnosis of a deadlock.
typedef struct hr_pipe {
  void *state;
} hr_pipe;

void hr_pipe_read(hr_pipe *pipe, const hr_pipe_type *type, void *word, const char *file, int line);
void hr_pipe_write(hr_pipe *pipe, const hr_pipe_type *type, const void *word, const char *file, int line);
// These return whether a word passed. A failed read leaves `word` arbitrary.
int hr_pipe_try_read(hr_pipe *pipe, const hr_pipe_type *type, void *word, const char *file, int line);
int hr_pipe_try_write(hr_pipe *pipe, const hr_pipe_type *type, const void *word, const char *file, int line);

typedef struct hr_task_type {
  hr_entry entry;
  const char *name;
  uint32_t argument_bytes;
  uint32_t result_bytes;
  uint32_t launch_depth;
  uint32_t collect_depth;
  uint32_t always_run;  // one launch, anywhere, makes it run from reset and restart when it returns
} hr_task_type;

// Each hr_task, a zeroed global or local, is one copy of the hardware. It runs its launches in order.
typedef struct hr_task {
  void *state;
} hr_task;

void hr_task_launch(hr_task *task, const hr_task_type *type, const void *arguments, const char *file, int line);
void hr_task_collect(hr_task *task, const hr_task_type *type, void *result, const char *file, int line);

enum hr_port_mode { HR_PORT_READ_WRITE, HR_PORT_READ_ONLY, HR_PORT_WRITE_ONLY };

typedef struct hr_port_type {
  uint32_t space;  // equal spaces share a port
  uint32_t data_bits;
  uint32_t address_bits;
  uint32_t latency;  // 0: variable
  uint32_t max_burst;
  uint32_t align;
  uint32_t mode;
  uint32_t waitrequest;
} hr_port_type;

// Returns `pointer`. What is reached through the result goes over that port, not the default one.
// A component's reference argument of a class marked HEADRACE_ATTRIBUTE("port") stands for the pointer
// in the object's first eight bytes; the next eight hold the size in bytes of what it points to.
void *hr_port(const void *pointer, const hr_port_type *type);

enum hr_lsu { HR_LSU_PIPELINED, HR_LSU_BURST_COALESCED, HR_LSU_PREFETCHING, HR_LSU_CACHED };
enum { HR_LSU_UNMERGED = 4 };  // added to a style: no neighbouring access shares the unit
enum { HR_LSU_CACHE_BYTE = 8 };  // likewise, once for each byte of its cache

// Returns `pointer`. Accesses through the result use that style of load-store unit.
void *hr_lsu(const void *pointer, int style);

void hr_fence(void);
// Marks a read-modify-write that must be atomic against the host too. Hardware refuses it.
void hr_system_atomic(void);

#ifdef __cplusplus
}
#endif
#endif
