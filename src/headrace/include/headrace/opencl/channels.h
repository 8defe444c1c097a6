// What channels, pipes and Intel's other built-ins become, in terms of device.h. This is read after the source has been
// preprocessed, and after the compiler has put a channel's word and description in front of an operation's arguments.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define __opencl_c_named_address_space_builtins 1  // Clang declares those that take pointers only with this

typedef struct hr_pipe_type {
  __constant char *name;
  unsigned bytes, data_bytes, data_bits, depth, role, flags, ready_latency, bits_per_symbol;
} hr_pipe_type;

// OpenCL C has no writable globals, so these are made writable after Clang.
typedef struct hr_pipe {
  unsigned long state;
} hr_pipe;

void hr_pipe_read(__constant hr_pipe *, __constant hr_pipe_type *, void *, __constant char *, int);
void hr_pipe_write(__constant hr_pipe *, __constant hr_pipe_type *, const void *, __constant char *, int);
int hr_pipe_try_read(__constant hr_pipe *, __constant hr_pipe_type *, void *, __constant char *, int);
int hr_pipe_try_write(__constant hr_pipe *, __constant hr_pipe_type *, const void *, __constant char *, int);

#define __headrace_channel(name, dimensions, io, role, depth, ...) \
  typedef __VA_ARGS__ name##__word;                                \
  __constant hr_pipe name dimensions = {};                         \
  static __constant hr_pipe_type name##__type = {                  \
      io, sizeof(name##__word), sizeof(name##__word), 8 * sizeof(name##__word), depth, role};

// What the host sets in the place of a kernel's pipe.
struct hr_pipe_read_only;
struct hr_pipe_write_only;

#define __headrace_same_words(one, other) \
  _Static_assert(__builtin_types_compatible_p(one, other), "the channel or pipe has words of another type")

#define __headrace_use(operation, type, channel) operation(&(channel), type, &__word, __FILE__, __LINE__)
#define __headrace_read(Word, type, channel)     \
  ({                                             \
    Word __word;                                 \
    __headrace_use(hr_pipe_read, type, channel); \
    __word;                                      \
  })
#define __headrace_read_nb(Word, type, channel, valid)          \
  ({                                                            \
    Word __word = {};                                           \
    *(valid) = __headrace_use(hr_pipe_try_read, type, channel); \
    __word;                                                     \
  })
#define __headrace_write(Word, type, channel, ...) \
  ({                                               \
    Word __word = (__VA_ARGS__);                   \
    __headrace_use(hr_pipe_write, type, channel);  \
  })
#define __headrace_write_nb(Word, type, channel, ...)       \
  ({                                                        \
    Word __word = (__VA_ARGS__);                            \
    (bool)__headrace_use(hr_pipe_try_write, type, channel); \
  })

// These give 0 if a word passed. A read that fails leaves its destination alone.
#define __headrace_read_pipe(Word, type, pipe, to) (*(to) = __headrace_read(Word, type, pipe), 0)
#define __headrace_read_pipe_nb(Word, type, pipe, to)                   \
  ({                                                                    \
    __auto_type __to = (to);                                            \
    Word __word;                                                        \
    const int __passed = __headrace_use(hr_pipe_try_read, type, pipe);  \
    if (__passed) *__to = __word;                                       \
    __passed ? 0 : -1;                                                  \
  })
#define __headrace_write_pipe(Word, type, pipe, from) (__headrace_write(Word, type, pipe, *(from)), 0)
#define __headrace_write_pipe_nb(Word, type, pipe, from) (__headrace_write_nb(Word, type, pipe, *(from)) ? 0 : -1)

// The load and store built-ins, with the styles of enum hr_lsu. Only memory off the chip has a choice of unit.
#define __HEADRACE_LSU(space) \
  space void *__attribute__((overloadable)) __headrace_lsu(const volatile space void *at, int style)
__HEADRACE_LSU(__global) __asm__("hr_lsu");
__HEADRACE_LSU(__constant) __asm__("hr_lsu");
static inline __HEADRACE_LSU(__local) { return (__local void *)at; }
static inline __HEADRACE_LSU(__private) { return (__private void *)at; }
#define __headrace_through(style, ...) (*(__typeof__(&*(__VA_ARGS__)))__headrace_lsu((__VA_ARGS__), style))
#define __pipelined_load(...) __headrace_through(0, __VA_ARGS__)
#define __burst_coalesced_load(...) __headrace_through(1, __VA_ARGS__)
#define __prefetching_load(...) __headrace_through(2, __VA_ARGS__)
#define __burst_coalesced_cached_load(at, bytes) \
  __headrace_through((bytes) ? 3 + 8 * ((bytes) < 1 << 24 ? (bytes) : 1 << 24) : 1, at)
#define __pipelined_store(at, ...) ((void)(__headrace_through(0, at) = (__VA_ARGS__)))
#define __burst_coalesced_store(at, ...) ((void)(__headrace_through(1, at) = (__VA_ARGS__)))

#define __fpga_reg(...)                                                                      \
  ({                                                                                         \
    __auto_type __value = (__VA_ARGS__);                                                     \
    union {                                                                                  \
      __typeof__(((void)0, __value)) __whole;                                                \
      unsigned _BitInt(8 * sizeof __value) __bits;                                           \
    } __both = {__value};                                                                    \
    __both.__bits = __builtin_annotation(__both.__bits, "headrace.register");                \
    __both.__whole;                                                                          \
  })
