// A board of Intel's kind, through the MMD library of its package.
#include <dlfcn.h>

#include <algorithm>

#include "link.hpp"
#include "mmd.hpp"

#define HEADRACE_MMD(function) find<decltype(function)>(#function)

namespace headrace::board {
namespace {

class MmdShell final : public Shell {
 public:
  MmdShell(const std::vector<std::string> &libraries, const std::string &wanted, const Site &site) : site_(site) {
    memory_bytes = site.memory_bytes;
    for (const std::string &path : libraries) {  // the earlier ones are what the last needs
      void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
      if (!library) throw no_board(std::string("its MMD library cannot be loaded: ") + dlerror());
      if (dlsym(library, "aocl_mmd_open")) library_ = library;
    }
    if (!library_) throw no_board("its package has no MMD library");
    read_ = HEADRACE_MMD(aocl_mmd_read), write_ = HEADRACE_MMD(aocl_mmd_write);
    char names[4096] = {};
    int types = mmd::kPhysicalMemory;
    HEADRACE_MMD(aocl_mmd_get_offline_info)(mmd::kBoardNames, sizeof names - 1, names, nullptr);
    HEADRACE_MMD(aocl_mmd_get_offline_info)(mmd::kMemoryTypes, sizeof types, &types, nullptr);
    if (!(types & mmd::kPhysicalMemory)) throw Fault{"this board has no memory of its own, which Headrace needs", ""};
    name = wanted.empty() ? std::string(names, std::find(names, names + sizeof names, ';')).c_str() : wanted;
    if (name.empty()) throw no_board("its MMD library lists none");
    adopt(HEADRACE_MMD(aocl_mmd_open)(name.c_str()), "opened");
  }

  ~MmdShell() override {
    if (auto *close = dlsym(library_, "aocl_mmd_close")) reinterpret_cast<decltype(aocl_mmd_close) *>(close)(handle_);
  }

  void write(Space space, uint64_t address, const void *data, size_t bytes) override {
    transfer(write_, space, address, static_cast<const char *>(data), bytes);
  }
  void read(Space space, uint64_t address, void *into, size_t bytes) override {
    transfer(read_, space, address, static_cast<char *>(into), bytes);
  }
  void flush() override {}

  void reset_kernels() override {
    constexpr double kLongestReset = 2;
    put(mmd::kReset, 0);
    for (const double deadline = now() + kLongestReset; !take(mmd::kReset);)
      if (now() > deadline) throw Fault{"the kernels on " + name + " do not come out of reset", ""};
  }

  void bring_up() override {
    reset_kernels();
    if (site_.interleave_register) put(site_.interleave_register, site_.bank_bytes != 0);
  }

  bool program(Blob bitstream) override {
    if (bitstream.first == bitstream.end) return false;
    std::vector<char> copy(bitstream.first, bitstream.end);
    adopt(HEADRACE_MMD(aocl_mmd_program)(handle_, copy.data(), copy.size(), 0), "programmed");
    reset_kernels();
    return true;
  }

  std::string description(size_t most) override {
    const uint32_t version = take(mmd::kWindowVersion);
    if (version == mmd::kHasNoRom) return Shell::description(most);
    if (version != mmd::kHasOwnRom)
      throw Fault{"the board " + name + " does not answer as a board of Intel's kind", ""};
    std::string text((std::min(most, mmd::kPageBytes) + 3) / 4 * 4, '\0');
    check(read_(handle_, nullptr, text.size(), text.data(), kernels_, mmd::kOwnRom));
    return text.c_str();
  }

 private:
  template <class Function>
  Function *find(const char *symbol) const {
    if (void *found = dlsym(library_, symbol)) return reinterpret_cast<Function *>(found);
    throw Fault{std::string("the board's MMD library has no ") + symbol, ""};
  }

  Fault no_board(const std::string &reason) const {
    return {std::string("no ") + site_.board + " board was found: " + reason,
            "install the board's driver and set HEADRACE_BOARD to its name, or set HEADRACE_BOARD=simulated"};
  }

  // We poll, but some libraries call their handlers without looking.
  void adopt(int handle, const char *verb) {
    if (handle < 0) throw no_board("'" + name + "' cannot be " + verb + " (error " + std::to_string(handle) + ")");
    handle_ = handle;
    segment_ = kNoSegment;
    HEADRACE_MMD(aocl_mmd_set_interrupt_handler)(handle, [](int, void *) {}, nullptr);
    HEADRACE_MMD(aocl_mmd_set_status_handler)(handle, [](int, void *, void *, int) {}, nullptr);
    HEADRACE_MMD(aocl_mmd_get_info)(handle, mmd::kKernelInterfaces, sizeof kernels_, &kernels_, nullptr);
    HEADRACE_MMD(aocl_mmd_get_info)(handle, mmd::kMemoryInterface, sizeof memory_, &memory_, nullptr);
  }

  template <class Call, class Data>
  void transfer(Call call, Space space, uint64_t address, Data *data, size_t bytes) {
    if (space == Space::kMemory)
      return check(call(handle_, nullptr, bytes, data, memory_, site_.memory_base + address));
    for (size_t count; bytes; address += count, data += count, bytes -= count) {
      const uint32_t offset = address % mmd::kPageBytes;
      count = std::min(bytes, mmd::kPageBytes - offset);
      if (segment_ != address - offset) put(mmd::kSegment, segment_ = address - offset);
      check(call(handle_, nullptr, count, data, kernels_, mmd::kPage + offset));
    }
  }

  void put(size_t offset, uint32_t value) { check(write_(handle_, nullptr, sizeof value, &value, kernels_, offset)); }
  uint32_t take(size_t offset) {
    uint32_t value = 0;
    check(read_(handle_, nullptr, sizeof value, &value, kernels_, offset));
    return value;
  }

  void check(int status) const {
    if (status) throw Fault{"a transfer to or from " + name + " failed (error " + std::to_string(status) + ")", ""};
  }

  static constexpr uint32_t kNoSegment = 1;

  const Site &site_;
  void *library_ = nullptr;
  decltype(aocl_mmd_read) *read_;
  decltype(aocl_mmd_write) *write_;
  int handle_ = -1, kernels_ = -1, memory_ = -1;
  uint32_t segment_ = kNoSegment;
};

}  // namespace

std::unique_ptr<Shell> open_mmd(const std::vector<std::string> &libraries, const std::string &name, const Site &site) {
  return std::make_unique<MmdShell>(libraries, name, site);
}

}  // namespace headrace::board
