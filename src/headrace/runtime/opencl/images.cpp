// Loading an .aocx, whose format toolchain/opencl.py describes.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "checksum.hpp"
#include "device.hpp"
#include "objects.hpp"

namespace headrace::opencl {
namespace {

struct ImageHeader {
  char magic[16];
  uint32_t version, checksum;
  uint64_t size;
};

// An I/O channel is a file of its name, in the working folder.
struct Outside {
  const Channel *channel;
  std::FILE *file = nullptr;
};

// Images are never unloaded, since their autorun kernels never end.
struct Images {
  std::map<std::pair<std::string, unsigned>, Instance> instances;
  std::set<std::string> simulated;
  std::vector<Outside> outside;
};

constexpr unsigned kMostWordsDrained = 1 << 20;  // an autorun kernel may write for ever

const Image &open_image(const std::string &binary, std::string &log) {
  const int file = memfd_create("aocx", MFD_CLOEXEC);  // stays open, so that each image has a path of its own
  const ssize_t size = binary.size() - sizeof(ImageHeader);
  require(file >= 0 && write(file, binary.data() + sizeof(ImageHeader), size) == size, CL_OUT_OF_HOST_MEMORY);
  const std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
  void *library = dlopen(path.c_str(), RTLD_NOW), *image = library ? dlsym(library, "headrace_image") : nullptr;
  if (!image) {
    log = std::string("this image cannot be loaded; compile it again on this system: ") + dlerror();
    throw Failure{CL_INVALID_BINARY};
  }
  return *static_cast<const Image *>(image);
}

}  // namespace

bool is_image(const std::string &binary) {
  if (binary.size() < sizeof(ImageHeader)) return false;
  const size_t size = binary.size() - sizeof(ImageHeader);
  const ImageHeader expected = {"HEADRACE.AOCX", HEADRACE_AOCX_VERSION, crc32(binary.data() + sizeof expected, size),
                                size};
  return !std::memcmp(&expected, binary.data(), sizeof expected);
}

// Each device emulates a copy of its own. They share a simulation.
const Instance &load_image(const std::string &binary, unsigned device, std::string &log) {
  Images &images = lasting<Images>();
  const std::string header = binary.substr(0, sizeof(ImageHeader));
  const std::pair key(header, images.simulated.count(header) ? 0 : device);
  if (const auto known = images.instances.find(key); known != images.instances.end()) return known->second;

  const Image &image = open_image(binary, log);
  for (const Channel *channel = image.channels; channel != image.channels + image.channel_count; ++channel) {
    hr_register_pipe(channel->pipe, channel->symbol, channel->name);
    if (channel->type.role != HR_PIPE_ANY) images.outside.push_back({channel});
  }
  Instance &instance = images.instances[{header, image.simulator ? 0 : device}];
  instance.image = &image;
  instance.assign(image.kernels, image.kernels + image.kernel_count);
  if (image.simulator) {
    images.simulated.insert(header);
    hr_attach_device(image.simulator());
  } else {
    for (const KernelInfo &info : instance) hr_emulate_kernel(&info.kernel);
  }
  return instance;
}

void feed_channels() {
  for (auto &[channel, file] : lasting<Images>().outside) {
    const hr_pipe_type &type = channel->type;
    if (type.role != HR_PIPE_INPUT || !(file || (file = std::fopen(type.name, "rb")))) continue;
    std::vector<char> word(type.bytes);
    size_t count;
    while ((count = std::fread(word.data(), 1, word.size(), file)) == word.size())
      hr_pipe_write(channel->pipe, &type, word.data(), nullptr, 0);
    std::fseek(file, -long(count), SEEK_CUR);  // the host may add to it
  }
}

void drain_channels() {
  for (auto &[channel, file] : lasting<Images>().outside) {
    const hr_pipe_type &type = channel->type;
    if (type.role != HR_PIPE_OUTPUT) continue;
    std::vector<char> word(type.bytes);
    for (unsigned left = kMostWordsDrained; left && !hr_device_fault() && hr_pipe_try_read(channel->pipe, &type, word.data(), nullptr, 0);
         --left) {
      if (!file && !(file = std::fopen(type.name, "wb")))
        hr_fatal("cannot write the I/O channel's file `%s`", type.name);
      std::fwrite(word.data(), 1, word.size(), file);
    }
    if (file) std::fflush(file);
  }
}

}  // namespace headrace::opencl
