// The host's side of the one runtime under i++, SYCL and OpenCL. Valid as C and as C++.
//
// Every function may be called before main, at exit and from any thread. Kernels advance while some host thread
// waits or polls here, or sleeps, and when all have long stayed away. If every thread waits and no kernel can
// advance, the runtime explains the deadlock on stderr and exits with status 1. Kernels that are still running at
// exit are abandoned.
#ifndef HEADRACE_RUNTIME_H
#define HEADRACE_RUNTIME_H

#include <stddef.h>

#include "device.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Registration, by constructors that the compiler generates ----

// An argument that is the address of an hr_pipe whose other end is the host's.
typedef struct hr_pipe_argument {
  const char *name;
  uint64_t offset;  // within the argument block
} hr_pipe_argument;

// Has static storage. As LLVM IR: { ptr, ptr, ptr, ptr, ptr, i32, i32, i32, i32 }.
typedef struct hr_kernel {
  hr_entry entry;        // the native code, by whose address hr_launch knows the kernel
  const char *symbol;    // what a simulated design knows it by
  const char *name;      // for messages
  const void *function;  // of a component: the address that the user's code takes. Otherwise null
  const hr_pipe_argument *pipes;
  uint32_t pipe_count;
  uint32_t argument_bytes;
  uint32_t result_bytes;
  uint32_t autorun;  // it runs unasked, and again whenever it returns
} hr_kernel;

// Registering the same thing twice is harmless.
void hr_register_kernel(const hr_kernel *kernel);
void hr_register_pipe(hr_pipe *pipe, const char *symbol, const char *name);
// That kernel or task may use the pipe. It only helps to explain a deadlock.
void hr_register_pipe_user(hr_pipe *pipe, hr_entry entry);
// A global that both the host and a kernel use, such as a SYCL device_global.
void hr_register_variable(void *address, const char *symbol);

// The work-groups that an NDRange kernel is built for. Dimension 0 varies fastest.
typedef struct hr_work_groups {
  uint32_t required_size[3];  // zeros if the host chooses
  uint32_t most_items;        // 0 for no limit
  uint32_t barriers;
} hr_work_groups;

void hr_register_work_groups(hr_entry entry, const hr_work_groups *limits);
// Zeros if none were registered.
hr_work_groups hr_work_groups_of(hr_entry entry);

// Registers a kernel that runs as native code even while other kernels are simulated.
void hr_emulate_kernel(const hr_kernel *kernel);

// These return null for a kernel that was never registered.
const hr_kernel *hr_kernel_by_entry(hr_entry entry);
const hr_kernel *hr_kernel_by_symbol(const char *symbol);

// Whether a simulated design or a board is attached. If so, launching a kernel that no design holds is a fatal error.
int hr_simulating(void);
// Null unless a board is attached.
const char *hr_board_name(void);
// Null until a board fails. From then on it is the reason, launches end at once, and no kernel's results can be trusted.
const char *hr_device_fault(void);

// ---- Components ----

// The body of a component's stub. Runs the kernel and waits for it; after hr_defer_call, queues a copy of the
// arguments instead and zeroes `result`.
void hr_call(const hr_kernel *kernel, const void *arguments, void *result);

// Makes this thread's next hr_call wait for hr_run_deferred(function), which puts its result at `result` unless
// that is null. Returns 0, and does nothing, if `function` is not a registered component.
int hr_defer_call(const void *function, void *result);
// Queues host code for hr_run_deferred(function) to run after those calls. Under another compiler, where
// components are plain functions, this is how calls are queued.
void hr_defer_closure(const void *function, void (*run)(void *), void *closure);
// Starts the queued calls back to back and waits for them all.
void hr_run_deferred(const void *function);

// Resets every simulated design. Returns hr_simulating().
int hr_reset(void);
// After each later call of the component, or run of its queue, simulate this many more cycles.
void hr_linger(const void *function, uint64_t cycles);

enum hr_traffic_phase { HR_TRAFFIC_STALL, HR_TRAFFIC_WORK };
// In a simulation, the host's end of the pipe works and stalls in turn. This sets how many cycles one phase lasts.
void hr_shape_traffic(hr_pipe *pipe, int phase, uint32_t average, uint32_t delta);

// ---- Tasks ----

// Gives the task room for that many uncollected results, if its type declares fewer.
void hr_reserve_results(hr_task *task, uint32_t depth);
// The task of a function that is known only at run time, and so only in emulation.
hr_task *hr_task_of(const void *function);

// ---- Events. Each function that returns one gives the caller a reference to release ----

typedef struct hr_event hr_event;

enum hr_status { HR_QUEUED, HR_RUNNING, HR_COMPLETE };

// Starts once the `count` events in `after` are complete. Copies the arguments; `result` may be null.
// Launches of one kernel run in the order in which they become ready; different kernels run concurrently.
hr_event *hr_launch(const hr_kernel *kernel, const void *arguments, void *result, hr_event *const *after, size_t count);

// Runs host code on a thread of its own, where it may block and call the runtime. It must not throw.
hr_event *hr_host_task(void (*run)(void *), void *data, hr_event *const *after, size_t count);
// Runs brief host code that never waits, such as a copy, as soon as it may. A null `run` only joins `after`.
hr_event *hr_host_action(void (*run)(void *), void *data, hr_event *const *after, size_t count);

// An event that stays running until hr_event_complete.
hr_event *hr_user_event(void);
void hr_event_complete(hr_event *event);

// `file`, which may be null, and `line` say where the user's code waits.
void hr_event_wait(hr_event *event, const char *file, int line);
// Lets the kernels advance a little, then returns the hr_status.
int hr_event_poll(hr_event *event);
// Waits until the event is complete or the kernels can get no further by themselves.
void hr_event_settle(hr_event *event);
// Returns the hr_status and advances nothing.
int hr_event_status(hr_event *event);
// When the event reached an hr_status, in nanoseconds: of the simulated clock, if there is one.
uint64_t hr_event_time(hr_event *event, int status);
void hr_event_retain(hr_event *event);
void hr_event_release(hr_event *event);

// ---- Memory that kernels may touch. An i++ component may touch any ----

typedef struct hr_allocation {
  void *base;
  size_t bytes;
  int kind;  // the dialect's own, such as a kind of USM
} hr_allocation;

// Zeroed, aligned to at least 1024 bytes and padded to a multiple of that. Null if there is no room.
void *hr_allocate(size_t bytes, size_t alignment, int kind);
// Returns 0, and does nothing, unless `base` came from hr_allocate.
int hr_free(void *base);
// Lets kernels touch memory that the caller owns, until as many hr_conceal as hr_expose.
void hr_expose(void *base, size_t bytes, int kind);
void hr_conceal(void *base);
// Returns whether `address` is in an allocation, and if so fills `found`.
int hr_find_allocation(const void *address, hr_allocation *found);

// These three matter only on a board, which works on copies of the allocations.
// With `promise`, the host will call hr_touch before each use of the allocation, and a kernel's stores wait for that.
void hr_promise_touches(const void *address, int promise);
// Brings those bytes up to date, to be read or written. Any address will do.
void hr_touch(const void *address, size_t bytes);
// Asks for the allocation to lie in that bank, counted from 1, if the board's addresses are not interleaved.
void hr_prefer_bank(const void *address, unsigned bank);

// In a simulation, prints `headrace: remark: ` and the message, once.
void hr_remark_in_simulation(const char *message);
// Prints `headrace: error: ` and the message, and exits with status 1.
__attribute__((noreturn, format(printf, 1, 2))) void hr_fatal(const char *format, ...);

#ifdef __cplusplus
}
#endif
#endif
