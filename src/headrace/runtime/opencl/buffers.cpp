// Buffers and shared virtual memory, and the commands that copy, fill and map them.
#include <algorithm>

#include "objects.hpp"

namespace headrace::opencl {
namespace {

constexpr cl_mem_flags kDeviceAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kPlacement = CL_CHANNEL_7_INTELFPGA | CL_MEM_HETEROGENEOUS_INTELFPGA;

void check_flags(cl_mem_flags flags, cl_mem_flags others) {
  require(!(flags & ~(kDeviceAccess | kHostAccess | kPlacement | others)), CL_INVALID_VALUE);
  require(__builtin_popcountl(flags & kDeviceAccess) <= 1 && __builtin_popcountl(flags & kHostAccess) <= 1,
          CL_INVALID_VALUE);
  require(!(flags & CL_MEM_USE_HOST_PTR) || (flags & kHostPointer) == CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE);
}

void check_range(cl_mem buffer, size_t offset, size_t size) {
  require(size && offset <= buffer->size && size <= buffer->size - offset, CL_INVALID_VALUE);
}

void check_host_access(cl_mem buffer, bool reads, bool writes) {
  require(!reads || !(buffer->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION);
  require(!writes || !(buffer->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION);
}

// One side of a copy in three dimensions.
struct Box {
  Box(const void *base, const size_t *origin, const size_t *region, size_t row_pitch, size_t slice_pitch) {
    require(base && origin && region && region[0] && region[1] && region[2], CL_INVALID_VALUE);
    std::copy_n(region, 3, extent);
    row = row_pitch ? row_pitch : region[0];
    slice = slice_pitch ? slice_pitch : region[1] * row;
    require(row >= region[0] && slice >= region[1] * row, CL_INVALID_VALUE);
    offset = origin[2] * slice + origin[1] * row + origin[0];
    start = static_cast<char *>(const_cast<void *>(base)) + offset;
  }

  Box(cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch, size_t slice_pitch)
      : Box(buffer->data, origin, region, row_pitch, slice_pitch) {
    check_range(buffer, offset, (region[2] - 1) * slice + (region[1] - 1) * row + region[0]);
  }

  size_t rows() const { return extent[1] * extent[2]; }
  char *row_at(size_t index) const { return start + index / extent[1] * slice + index % extent[1] * row; }

  void touch() const { hr_touch(start, row_at(rows() - 1) + extent[0] - start); }

  void copy_to(const Box &to) const {
    touch(), to.touch();
    for (size_t index = 0; index < rows(); ++index) std::memmove(to.row_at(index), row_at(index), extent[0]);
  }

  bool overlaps(const Box &other) const {
    for (size_t mine = 0, theirs = 0; mine < rows() && theirs < rows();) {
      if (row_at(mine) + extent[0] <= other.row_at(theirs)) ++mine;
      else if (other.row_at(theirs) + extent[0] <= row_at(mine)) ++theirs;
      else return true;
    }
    return false;
  }

  char *start;
  size_t offset, row, slice, extent[3];
};

// The origin and the region of a copy in one dimension.
struct Span {
  Span(size_t offset, size_t size) : origin{offset, 0, 0}, region{size, 1, 1} {}
  size_t origin[3], region[3];
};

void transfer(const Command &command, cl_command_type type, cl_mem handle, bool reads, bool blocking,
              const size_t *origin, const size_t *region, size_t row_pitch, size_t slice_pitch, const Box &host) {
  const Ref<_cl_mem> buffer = command.buffer(handle);
  const Box device(handle, origin, region, row_pitch, slice_pitch);
  check_host_access(buffer, reads, !reads);
  command.act(type, [buffer, reads, device, host] { reads ? device.copy_to(host) : host.copy_to(device); }, blocking);
}

cl_int transfer_span(const Command &command, cl_mem buffer, bool reads, bool blocking, const Span &span,
                     const void *host) {
  return call([&] {
    command.buffer(buffer);
    transfer(command, reads ? CL_COMMAND_READ_BUFFER : CL_COMMAND_WRITE_BUFFER, buffer, reads, blocking, span.origin,
             span.region, 0, 0, Box(host, Span(0, 0).origin, span.region, 0, 0));
  });
}

void copy(const Command &command, cl_command_type type, Ref<_cl_mem> source, Ref<_cl_mem> target, const Box &from,
          const Box &to) {
  require(!from.overlaps(to), CL_MEM_COPY_OVERLAP);
  command.act(type, [source, target, from, to] { from.copy_to(to); });
}

void fill(const Command &command, cl_command_type type, Ref<_cl_mem> owner, char *start, size_t size,
          const void *pattern, size_t width) {
  require(pattern && width && width <= kBufferAlignment && !(width & (width - 1)), CL_INVALID_VALUE);
  require(start && reinterpret_cast<uintptr_t>(start) % width == 0 && size % width == 0, CL_INVALID_VALUE);
  command.act(type, [owner, start, size, bytes = std::string(static_cast<const char *>(pattern), width)] {
    hr_touch(start, size);
    for (size_t at = 0; at < size; at += bytes.size()) bytes.copy(start + at, bytes.size());
  });
}

}  // namespace

Ref<_cl_mem> Command::buffer(cl_mem handle) const {
  valid(queue);
  require(valid(handle)->context == queue->context, CL_INVALID_CONTEXT);
  return handle;
}

}  // namespace headrace::opencl

using namespace headrace::opencl;

_cl_mem::~_cl_mem() {
  if (!parent) data == host ? hr_conceal(data) : void(hr_free(data));
  std::for_each(destructors.rbegin(), destructors.rend(), [](const auto &notify) { notify(); });
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *pointer, cl_int *error) {
  return create(error, [&] {
    valid(context);
    check_flags(flags, kHostPointer);
    require(size && size <= kMostBufferBytes, CL_INVALID_BUFFER_SIZE);
    require(!pointer == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)), CL_INVALID_HOST_PTR);
    char *host = flags & CL_MEM_USE_HOST_PTR ? static_cast<char *>(pointer) : nullptr, *data = host;
    if (host && reinterpret_cast<uintptr_t>(host) % kBufferAlignment == 0) {
      hr_expose(host, size, 0);
    } else {
      data = static_cast<char *>(hr_allocate(size, kBufferAlignment, 0));
      require(data, CL_MEM_OBJECT_ALLOCATION_FAILURE);
      if (pointer) std::memcpy(data, pointer, size);
      hr_promise_touches(data, true);
    }
    hr_prefer_bank(data, (flags & CL_CHANNEL_7_INTELFPGA) / CL_CHANNEL_1_INTELFPGA);
    return new _cl_mem{{}, context, {}, flags, 0, size, data, host, {}, {}};
  });
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                         cl_int *error) {
  return create(error, [&] {
    require(!valid(parent)->parent, CL_INVALID_MEM_OBJECT);
    check_flags(flags, 0);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE);
    const auto [offset, size] = *static_cast<const cl_buffer_region *>(info);
    require(size, CL_INVALID_BUFFER_SIZE);
    check_range(parent, offset, size);
    require(offset % kBufferAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    for (const cl_mem_flags kind : {kDeviceAccess, kHostAccess, kHostPointer}) {
      const cl_mem_flags own = flags & kind, limit = parent->flags & kind & ~CL_MEM_READ_WRITE;
      require(!own || !limit || own == limit || own == CL_MEM_HOST_NO_ACCESS, CL_INVALID_VALUE);
      if (!own) flags |= parent->flags & kind;
    }
    char *host = parent->host ? parent->host + offset : nullptr;
    return new _cl_mem{{}, parent->context, parent, flags, offset, size, parent->data + offset, host, {}, {}};
  });
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t room, void *value, size_t *size) {
  return call([&] {
    const Answer answer{room, value, size};
    switch (valid(buffer), name) {
      case CL_MEM_TYPE: return answer.as<cl_mem_object_type>(buffer->pipe ? CL_MEM_OBJECT_PIPE : CL_MEM_OBJECT_BUFFER);
      case CL_MEM_FLAGS: return answer.as<cl_mem_flags>(buffer->flags);
      case CL_MEM_SIZE: return answer.as<size_t>(buffer->size);
      case CL_MEM_HOST_PTR: return answer.as<void *>(buffer->host);
      case CL_MEM_MAP_COUNT: return answer.as<cl_uint>(buffer->mappings.size());
      case CL_MEM_REFERENCE_COUNT: return answer.as<cl_uint>(buffer->references);
      case CL_MEM_CONTEXT: return answer.as<cl_context>(buffer->context);
      case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.as<cl_mem>(buffer->parent);
      case CL_MEM_OFFSET: return answer.as<size_t>(buffer->offset);
      default: throw Failure{CL_INVALID_VALUE};
    }
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void (*notify)(cl_mem, void *), void *data) {
  return call([&] {
    require((valid(buffer), notify), CL_INVALID_VALUE);
    buffer->destructors.push_back([=] { notify(buffer, data); });
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *pointer, cl_uint count, const cl_event *list, cl_event *event) {
  return transfer_span({queue, count, list, event}, buffer, true, blocking, {offset, size}, pointer);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *pointer, cl_uint count, const cl_event *list, cl_event *event) {
  return transfer_span({queue, count, list, event}, buffer, false, blocking, {offset, size}, pointer);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                               size_t host_row, size_t host_slice, void *pointer, cl_uint count, const cl_event *list,
                               cl_event *event) {
  return call([&] {
    transfer({queue, count, list, event}, CL_COMMAND_READ_BUFFER_RECT, buffer, true, blocking, origin, region, row,
             slice, Box(pointer, host_origin, region, host_row, host_slice));
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                                size_t host_row, size_t host_slice, const void *pointer, cl_uint count,
                                const cl_event *list, cl_event *event) {
  return call([&] {
    transfer({queue, count, list, event}, CL_COMMAND_WRITE_BUFFER_RECT, buffer, false, blocking, origin, region, row,
             slice, Box(pointer, host_origin, region, host_row, host_slice));
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                           size_t target_offset, size_t size, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] {
    const Command command{queue, count, list, event};
    const Ref<_cl_mem> held[] = {command.buffer(source), command.buffer(target)};
    const Span from(source_offset, size), to(target_offset, size);
    copy(command, CL_COMMAND_COPY_BUFFER, held[0], held[1], Box(source, from.origin, from.region, 0, 0),
         Box(target, to.origin, to.region, 0, 0));
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                               const size_t *target_origin, const size_t *region, size_t source_row,
                               size_t source_slice, size_t target_row, size_t target_slice, cl_uint count,
                               const cl_event *list, cl_event *event) {
  return call([&] {
    const Command command{queue, count, list, event};
    const Ref<_cl_mem> held[] = {command.buffer(source), command.buffer(target)};
    copy(command, CL_COMMAND_COPY_BUFFER_RECT, held[0], held[1],
         Box(source, source_origin, region, source_row, source_slice),
         Box(target, target_origin, region, target_row, target_slice));
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t width, size_t offset,
                           size_t size, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] {
    const Command command{queue, count, list, event};
    check_range(command.buffer(buffer), offset, size);
    fill(command, CL_COMMAND_FILL_BUFFER, buffer, buffer->data + offset, size, pattern, width);
  });
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint count, const cl_event *list, cl_event *event, cl_int *error) {
  return create(error, [&]() -> void * {
    const Command command{queue, count, list, event};
    const Ref<_cl_mem> buffer = command.buffer(handle);
    check_range(buffer, offset, size);
    require(flags <= CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE);
    check_host_access(buffer, flags & CL_MAP_READ, flags > CL_MAP_READ);
    char *pointer = (buffer->host ? buffer->host : buffer->data) + offset;
    hr_promise_touches(buffer->data, false);  // hosts for boards with shared memory never unmap
    command.act(CL_COMMAND_MAP_BUFFER, [=] { std::memmove(pointer, buffer->data + offset, size); }, blocking);
    buffer->mappings.push_back({pointer, offset, size, flags != CL_MAP_READ});
    return pointer;
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void *pointer, cl_uint count,
                               const cl_event *list, cl_event *event) {
  return call([&] {
    const Command command{queue, count, list, event};
    const Ref<_cl_mem> buffer = command.buffer(handle);
    auto &mappings = buffer->mappings;
    const auto found =
        std::find_if(mappings.begin(), mappings.end(), [&](const auto &each) { return each.pointer == pointer; });
    require(found != mappings.end(), CL_INVALID_VALUE);
    command.act(CL_COMMAND_UNMAP_MEM_OBJECT, [buffer, mapping = *found] {
      if (mapping.writes) std::memmove(buffer->data + mapping.offset, mapping.pointer, mapping.size);
    });
    mappings.erase(found);
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] {
    const Command command{valid(queue), count, list, event};
    require(buffer_count && buffers, CL_INVALID_VALUE);
    require(flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED), CL_INVALID_VALUE);
    for (cl_uint index = 0; index < buffer_count; ++index) command.buffer(buffers[index]);
    command.act(CL_COMMAND_MIGRATE_MEM_OBJECTS, [] {});
  });
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags, size_t size, cl_uint alignment) {
  return create(nullptr, [&] { return valid(context) && size ? hr_allocate(size, alignment, 0) : nullptr; });
}

void clSVMFree(cl_context, void *pointer) { hr_free(pointer); }

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags, void *, size_t, cl_uint count,
                       const cl_event *list, cl_event *event) {
  return call([&] { Command{queue, count, list, event}.act(CL_COMMAND_SVM_MAP, [] {}, blocking); });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] { Command{queue, count, list, event}.act(CL_COMMAND_SVM_UNMAP, [] {}); });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                          cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] {
    require(to && from, CL_INVALID_VALUE);
    Command{queue, count, list, event}.act(CL_COMMAND_SVM_MEMCPY, [=] { std::memmove(to, from, size); }, blocking);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *start, const void *pattern, size_t width, size_t size,
                           cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] {
    fill({queue, count, list, event}, CL_COMMAND_SVM_MEMFILL, {}, static_cast<char *>(start), size, pattern, width);
  });
}
