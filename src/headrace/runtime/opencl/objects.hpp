// The objects of the OpenCL API. Every call holds the runtime's lock, which a wait gives up while it sleeps.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <cstring>
#include <functional>
#include <list>
#include <memory>
#include <new>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "headrace/opencl/image.h"
#include "lock.hpp"

namespace headrace::opencl {

constexpr size_t kBufferAlignment = 128;
constexpr size_t kMostGroupItems = 1024;
constexpr cl_ulong kMostBufferBytes = cl_ulong{1} << 34;
constexpr cl_int kDeviceLost = CL_OUT_OF_RESOURCES;  // which every call that waits or enqueues may return

const cl_icd_dispatch *dispatch_table();

// The loader finds the table at the start of each object. A handle is valid while it is among the living.
template <class Self, cl_int Invalid>
struct Object {
  static constexpr cl_int kInvalid = Invalid;
  static std::set<const void *> &living() {
    struct Living : std::set<const void *> {};
    return lasting<Living>();
  }

  Object() { living().insert(this); }
  ~Object() { living().erase(this); }
  Object(const Object &) = delete;

  const cl_icd_dispatch *dispatch = dispatch_table();
  cl_uint references = 1;
};

// An error code on its way out of the API.
struct Failure {
  cl_int code;
};

inline void require(bool condition, cl_int code) {
  if (!condition) throw Failure{code};
}

template <class T>
T *valid(T *handle) {
  require(T::living().count(handle), T::kInvalid);
  return handle;
}

template <class T>
void release(T *object) {
  if (--object->references == 0) delete object;
}

// A reference that one object or command holds to another.
template <class T>
class Ref {
 public:
  Ref(T *object = nullptr) : object_(object) {
    if (object) ++object->references;
  }
  Ref(const Ref &other) : Ref(other.object_) {}
  Ref &operator=(Ref other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) release(object_);
  }
  operator T *() const { return object_; }
  T *operator->() const { return object_; }

 private:
  T *object_;
};

// The body of a call that returns a code.
template <class Body>
cl_int call(Body body) {
  Lock lock;
  try {
    body();
    return CL_SUCCESS;
  } catch (Failure failure) {
    return failure.code;
  } catch (const std::bad_alloc &) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

// The body of a call that returns a handle or a pointer.
template <class Body>
auto create(cl_int *error, Body body) {
  decltype(body()) made = nullptr;
  const cl_int code = call([&] { made = body(); });
  if (error) *error = code;
  return made;
}

// Where a clGet...Info call wants its answer.
struct Answer {
  size_t room;
  void *value;
  size_t *size;

  void bytes(const void *data, size_t count) const;
  void text(const std::string &text) const { bytes(text.c_str(), text.size() + 1); }
  template <class T>
  void as(typename std::common_type<T>::type answer) const {
    bytes(&answer, sizeof answer);
  }
  template <class T>
  void list(const std::vector<T> &items) const {
    bytes(items.data(), items.size() * sizeof(T));
  }
};

// The image's kernels as the runtime knows them, for one device.
struct Instance : std::vector<KernelInfo> {
  const Image *image = nullptr;
};

// What a memory object has if it is a pipe.
struct PipeEnd {
  struct Region {
    std::vector<char> bytes;
    size_t unmapped = 0, sent = 0;
  };

  cl_uint packet_bytes, packets;
  const Channel *channel = nullptr;  // once it is a kernel's argument
  std::list<Region> regions = {};    // that the host has mapped, oldest first
};

}  // namespace headrace::opencl

struct _cl_platform_id : headrace::opencl::Object<_cl_platform_id, CL_INVALID_PLATFORM> {
  const char *name;
  std::vector<cl_device_id> devices;
};

struct _cl_device_id : headrace::opencl::Object<_cl_device_id, CL_INVALID_DEVICE> {
  cl_platform_id platform;
  unsigned index;
};

struct _cl_context : headrace::opencl::Object<_cl_context, CL_INVALID_CONTEXT> {
  std::vector<cl_device_id> devices;
  std::vector<cl_context_properties> properties;

  bool has(cl_device_id device) const;
};

struct _cl_event : headrace::opencl::Object<_cl_event, CL_INVALID_EVENT> {
  ~_cl_event();

  headrace::opencl::Ref<_cl_context> context;
  cl_command_queue queue = nullptr;  // which holds the event, and so is not held
  cl_command_type type = CL_COMMAND_USER;
  bool profiled = false;
  hr_event *first = nullptr, *last = nullptr;  // the work starts with one and ends with the other
  cl_int error = CL_SUCCESS;
  bool fallible = false;  // a user event, or one that waits for a user event, which may end in an error
};

struct _cl_command_queue : headrace::opencl::Object<_cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  headrace::opencl::Ref<_cl_context> context;
  cl_device_id device;
  cl_command_queue_properties properties;
  headrace::opencl::Ref<_cl_event> barrier;                 // what the next command waits for
  std::vector<headrace::opencl::Ref<_cl_event>> unordered;  // the commands since
};

struct _cl_mem : headrace::opencl::Object<_cl_mem, CL_INVALID_MEM_OBJECT> {
  struct Mapping {
    char *pointer;
    size_t offset, size;
    bool writes;
  };
  ~_cl_mem();

  headrace::opencl::Ref<_cl_context> context;
  headrace::opencl::Ref<_cl_mem> parent;
  cl_mem_flags flags = 0;
  size_t offset = 0, size = 0;
  char *data = nullptr;  // what kernels see
  char *host = nullptr;  // with CL_MEM_USE_HOST_PTR. The same as `data` if it is aligned well enough
  std::vector<Mapping> mappings;
  std::vector<std::function<void()>> destructors;
  std::unique_ptr<headrace::opencl::PipeEnd> pipe = nullptr;
};

struct _cl_program : headrace::opencl::Object<_cl_program, CL_INVALID_PROGRAM> {
  headrace::opencl::Ref<_cl_context> context;
  std::vector<cl_device_id> devices;
  bool from_source = false;
  std::string source, binary, options, log;
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  cl_build_status status = CL_BUILD_NONE;
  const headrace::opencl::Instance *instance = nullptr;  // once it is built
  unsigned kernels = 0;
};

struct _cl_kernel : headrace::opencl::Object<_cl_kernel, CL_INVALID_KERNEL> {
  struct Argument {
    bool set = false;
    cl_mem buffer = nullptr;
    size_t local_bytes = 0;
  };
  ~_cl_kernel() { --program->kernels; }

  headrace::opencl::Ref<_cl_program> program;
  size_t index;
  const headrace::opencl::KernelInfo *info;
  std::vector<char> block;
  std::vector<Argument> arguments;
};

namespace headrace::opencl {

// Where a command goes, what it waits for, and where the host wants its event.
struct Command {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event;

  // Submits runtime work after `events`, and returns the first and last of it.
  using Submit = std::function<std::pair<hr_event *, hr_event *>(const std::vector<hr_event *> &events)>;
  // What `submit` captures lives until the command is complete.
  void enqueue(cl_command_type type, Submit submit, bool blocking = false) const;
  void act(cl_command_type type, std::function<void()> action, bool blocking = false) const;
  // A buffer of the queue's context.
  Ref<_cl_mem> buffer(cl_mem handle) const;
};

// `channel` is null if no kernel uses the parameter.
void bind_pipe(cl_mem pipe, const Parameter &parameter, const Channel *channel);

bool is_image(const std::string &binary);
// Loads an .aocx, once for each device. Throws CL_INVALID_BINARY after writing the reason to `log`.
const Instance &load_image(const std::string &binary, unsigned device, std::string &log);
// Moves words between the I/O channels of the loaded images and their files.
void feed_channels();
void drain_channels();

}  // namespace headrace::opencl
