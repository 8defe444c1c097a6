// Pipes, and the host's end of one (cl_intel_fpga_host_pipe). The kernels' source says what a pipe joins; its object
// only learns which one that is.
#include <algorithm>
#include <cstdio>

#include "objects.hpp"

namespace headrace::opencl {
namespace {

PipeEnd &host_end(cl_mem pipe, cl_mem_flags access) {
  require(valid(pipe)->pipe && pipe->flags & access, CL_INVALID_MEM_OBJECT);
  require(pipe->pipe->channel, CL_INVALID_KERNEL);
  require(!hr_device_fault(), kDeviceLost);
  return *pipe->pipe;
}

bool try_read(const PipeEnd &end, void *word) {
  return hr_pipe_try_read(end.channel->pipe, &end.channel->type, word, nullptr, 0);
}

// Words leave in the order in which their room was mapped.
void send_unmapped(PipeEnd &end) {
  for (; !end.regions.empty(); end.regions.pop_front()) {
    PipeEnd::Region &first = end.regions.front();
    for (; first.sent + end.packet_bytes <= first.unmapped; first.sent += end.packet_bytes)
      hr_pipe_write(end.channel->pipe, &end.channel->type, &first.bytes[first.sent], nullptr, 0);
    if (first.unmapped < first.bytes.size()) return;
  }
}

}  // namespace

void bind_pipe(cl_mem pipe, const Parameter &parameter, const Channel *channel) {
  require(valid(pipe)->pipe != nullptr, CL_INVALID_MEM_OBJECT);
  PipeEnd &end = *pipe->pipe;
  const bool kernel_reads = std::strstr(parameter.qualifiers, "read_only");
  const cl_mem_flags host_access = kernel_reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY;
  const bool is_hosts = std::strstr(parameter.qualifiers, "host_accessible");
  const auto refuse = [&](const char *why) {
    std::fprintf(stderr, "headrace: error: the pipe that is given for `%s` %s\n", parameter.name, why);
    throw Failure{CL_INVALID_ARG_VALUE};
  };
  if (is_hosts && !(pipe->flags & host_access))
    refuse(kernel_reads ? "needs CL_MEM_HOST_WRITE_ONLY" : "needs CL_MEM_HOST_READ_ONLY");
  if (!is_hosts && pipe->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY))
    refuse("is a host pipe, and the parameter lacks __attribute__((intel_host_accessible))");
  if (!channel) return;
  if (is_hosts && end.packet_bytes != channel->type.bytes) refuse("has packets of another size");
  if (end.channel && end.channel != channel)
    refuse("already stands for another; only parameters of the same name are joined");
  end.channel = channel;
}

}  // namespace headrace::opencl

using namespace headrace::opencl;

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes, cl_uint packets,
                    const cl_pipe_properties *properties, cl_int *error) {
  return create(error, [&] {
    valid(context);
    constexpr cl_mem_flags kHosts = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    constexpr cl_mem_flags kKernels = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    require(!(flags & ~(kHosts | kKernels)) && __builtin_popcountl(flags & kHosts) <= 1, CL_INVALID_VALUE);
    require(!properties || !*properties, CL_INVALID_VALUE);
    require(packet_bytes && packets, CL_INVALID_PIPE_SIZE);
    const cl_mem pipe = new _cl_mem{{}, context, {}, flags, 0, 0, nullptr, nullptr, {}, {}};
    pipe->pipe.reset(new PipeEnd{packet_bytes, packets});
    return pipe;
  });
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t room, void *value, size_t *size) {
  return call([&] {
    const Answer answer{room, value, size};
    require(valid(pipe)->pipe != nullptr, CL_INVALID_MEM_OBJECT);
    require(name == CL_PIPE_PACKET_SIZE || name == CL_PIPE_MAX_PACKETS, CL_INVALID_VALUE);
    answer.as<cl_uint>(name == CL_PIPE_PACKET_SIZE ? pipe->pipe->packet_bytes : pipe->pipe->packets);
  });
}

cl_int clReadPipeIntelFPGA(cl_mem pipe, void *word) {
  return call([&] {
    const PipeEnd &end = host_end(pipe, CL_MEM_HOST_READ_ONLY);
    require(word, CL_INVALID_VALUE);
    require(try_read(end, word), CL_PIPE_EMPTY);
  });
}

cl_int clWritePipeIntelFPGA(cl_mem pipe, void *word) {
  return call([&] {
    PipeEnd &end = host_end(pipe, CL_MEM_HOST_WRITE_ONLY);
    require(word, CL_INVALID_VALUE);
    const char *bytes = static_cast<const char *>(word);
    end.regions.push_back({{bytes, bytes + end.packet_bytes}, end.packet_bytes});
    send_unmapped(end);
  });
}

void *clMapHostPipeIntelFPGA(cl_mem pipe, cl_map_flags, size_t wanted, size_t *mapped, cl_int *error) {
  return create(error, [&]() -> void * {
    PipeEnd &end = host_end(pipe, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
    require(mapped && wanted >= end.packet_bytes, CL_INVALID_VALUE);
    std::vector<char> bytes(std::min<size_t>(wanted / end.packet_bytes, end.packets) * end.packet_bytes);
    if (pipe->flags & CL_MEM_HOST_READ_ONLY) {
      size_t filled = 0;
      while (filled < bytes.size() && try_read(end, &bytes[filled])) filled += end.packet_bytes;
      bytes.resize(filled);
    }
    require(*mapped = bytes.size(), CL_OUT_OF_RESOURCES);
    end.regions.push_back({std::move(bytes)});
    return end.regions.back().bytes.data();
  });
}

cl_int clUnmapHostPipeIntelFPGA(cl_mem pipe, void *pointer, size_t bytes, size_t *unmapped) {
  return call([&] {
    PipeEnd &end = host_end(pipe, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
    const auto region = std::find_if(end.regions.begin(), end.regions.end(),
                                     [&](const PipeEnd::Region &each) { return each.bytes.data() == pointer; });
    require(region != end.regions.end() && bytes <= region->bytes.size() - region->unmapped, CL_INVALID_VALUE);
    region->unmapped += bytes;
    if (unmapped) *unmapped = bytes;
    if (pipe->flags & CL_MEM_HOST_WRITE_ONLY) send_unmapped(end);
    else if (region->unmapped == region->bytes.size()) end.regions.erase(region);
  });
}
