// An MMD library whose board is `kernel_system` in Verilator. The clock runs while the host reads registers or yields.
#include <algorithm>
#include <memory>
#include <mutex>
#include <string>

#include "Vkernel_system.h"
#include "bank.hpp"
#include "harness.hpp"
#include "mmd.hpp"

namespace {

using namespace headrace::mmd;

struct BoardShape {
  const char *name;
  uint64_t memory_base, page_bytes, interleave_register;
};

#include "pins.hpp"

constexpr int kHandle = 1, kKernels = 0, kMemory = 1, kFailure = -1;
constexpr unsigned kCyclesInLook = 128, kCyclesInYield = 1024, kResetCycles = 16;
constexpr const char *kDeviceName = "acl0";

class Board {
 public:
  Board() : top_(headrace::simulation::new_context(false), "") {
    connect(top_, banks_);
    top_.kernel_cra_read = top_.kernel_cra_write = top_.kernel_cra_debugaccess = 0;
    top_.kernel_cra_burstcount = 1;
    reset();
  }

  int transfer(int interface, uint64_t offset, uint8_t *data, size_t bytes, bool writes) {
    if (interface == kMemory) return copy(offset - kBoard.memory_base, data, bytes, writes);
    if (interface != kKernels || offset + bytes > kPage + kPageBytes) return kFailure;
    if (offset < kPage) return bytes == sizeof(uint32_t) ? control(offset, data, writes) : kFailure;
    if (!writes) run(kCyclesInLook);
    for (size_t count; bytes; offset += count, data += count, bytes -= count) {
      count = std::min<size_t>(bytes, 8 - offset % 8);
      access(segment_ + offset - kPage, data, count, writes);
    }
    return 0;
  }

  bool run_to_interrupt() {
    for (unsigned left = kCyclesInYield; left && !top_.kernel_irq_irq; left--) run(1);
    return top_.kernel_irq_irq;
  }

  InterruptHandler on_interrupt = nullptr;
  StatusHandler on_status = nullptr;
  void *interrupt_data = nullptr, *status_data = nullptr;

 private:
  // Returns whether `kernel_cra` took what it was shown.
  bool cycle() {
    for (Bank &bank : banks_) bank.drive(cycle_);
    top_.clock_reset_clk = 0;
    top_.eval();
    if (top_.clock_reset_reset_reset_n)
      for (Bank &bank : banks_) bank.sample(cycle_);
    const bool is_taken = !top_.kernel_cra_waitrequest;
    top_.clock_reset_clk = 1;
    top_.eval();
    cycle_++;
    return is_taken;
  }

  void run(unsigned cycles) {
    while (cycles--) cycle();
  }

  void reset() {
    top_.clock_reset_reset_reset_n = 0;
    for (Bank &bank : banks_) bank.reset();
    run(kResetCycles);
    top_.clock_reset_reset_reset_n = 1;
  }

  int control(uint64_t offset, uint8_t *data, bool writes) {
    uint32_t value = offset == kWindowVersion ? kHasNoRom : offset == kSegment ? segment_ : offset == kReset;
    writes ? std::memcpy(&value, data, sizeof value) : std::memcpy(data, &value, sizeof value);
    if (writes && offset == kSegment) segment_ = value & -kPageBytes;
    if (writes && offset == kReset) reset();
    if (writes && offset && offset == kBoard.interleave_register) is_interleaved_ = !value;
    return 0;
  }

  // A request is shown only once it will be taken, which suits a host with an allowance and one without.
  void access(uint32_t address, uint8_t *data, size_t bytes, bool writes) {
    while (top_.kernel_cra_waitrequest) cycle();
    top_.kernel_cra_address = address & ~7 & (1 << 30) - 1;
    top_.kernel_cra_byteenable = ((1 << bytes) - 1) << address % 8;
    if (writes) std::memcpy(pin(top_.kernel_cra_writedata).bytes + address % 8, data, bytes);
    (writes ? top_.kernel_cra_write : top_.kernel_cra_read) = 1;
    cycle();
    top_.kernel_cra_write = top_.kernel_cra_read = 0;
    if (writes) return run(2);
    while (!top_.kernel_cra_readdatavalid) cycle();
    std::memcpy(data, pin(top_.kernel_cra_readdata).bytes + address % 8, bytes);
  }

  int copy(uint64_t address, uint8_t *data, size_t bytes, bool writes) {
    const uint64_t bank_bytes = banks_[0].shape.bytes, total = bank_bytes * banks_.size();
    const uint64_t page = is_interleaved_ && kBoard.page_bytes ? kBoard.page_bytes : bank_bytes;
    if (address > total || bytes > total - address) return kFailure;
    for (size_t count; bytes; address += count, data += count, bytes -= count) {
      uint8_t *kept =
          banks_[address / page % banks_.size()].data + address / page / banks_.size() * page + address % page;
      count = std::min<size_t>(bytes, page - address % page);
      writes ? std::memcpy(kept, data, count) : std::memcpy(data, kept, count);
    }
    return 0;
  }

  Vkernel_system top_;
  std::deque<Bank> banks_;
  uint64_t cycle_ = 0;
  uint32_t segment_ = 0;
  bool is_interleaved_ = true;
};

std::recursive_mutex mutex;
Board *board = nullptr;

int answer(const void *data, size_t bytes, size_t room, void *value, size_t *size) {
  if (value) std::memcpy(value, data, std::min(bytes, room));
  if (size) *size = bytes;
  return 0;
}
int answer(const char *text, size_t room, void *value, size_t *size) {
  return answer(text, std::strlen(text) + 1, room, value, size);
}
int answer(int number, size_t room, void *value, size_t *size) {
  return answer(&number, sizeof number, room, value, size);
}

template <class Work>
int with_board(int handle, void *operation, Work work) {
  std::unique_lock lock(mutex);
  if (handle != kHandle || !board) return kFailure;
  const int status = work();
  lock.unlock();
  if (operation) board->on_status(handle, board->status_data, operation, status);
  return status;
}

}  // namespace

int aocl_mmd_get_offline_info(int what, size_t room, void *value, size_t *size) {
  switch (what) {
    case kVersion: return answer("20.3", room, value, size);
    case kBoardNames: return answer(kDeviceName, room, value, size);
    case kVendorName: return answer("Headrace", room, value, size);
    case kBoardCount:
    case kUsesYield: return answer(1, room, value, size);
    case kMemoryTypes: return answer(kPhysicalMemory, room, value, size);
    default: return answer(0, room, value, size);
  }
}

int aocl_mmd_get_info(int, int what, size_t room, void *value, size_t *size) {
  switch (what) {
    case kKernelInterfaces: return answer(kKernels, room, value, size);
    case kMemoryInterface: return answer(kMemory, room, value, size);
    case kPllInterfaces: return answer(-1, room, value, size);
    case kBoardName: return answer((std::string("simulated ") + kBoard.name).c_str(), room, value, size);
    case kKernelInterfaceCount:
    case kConcurrentReads:
    case kConcurrentWrites:
    case kConcurrentTransfers: return answer(1, room, value, size);
    default: return answer(0, room, value, size);
  }
}

int aocl_mmd_open(const char *name) {
  const std::lock_guard lock(mutex);
  if (std::strcmp(name, kDeviceName)) return kFailure;
  if (!board) board = new Board;
  return kHandle;
}

int aocl_mmd_close(int) { return 0; }

int aocl_mmd_set_interrupt_handler(int handle, InterruptHandler handler, void *data) {
  return with_board(handle, nullptr, [&] { return board->on_interrupt = handler, board->interrupt_data = data, 0; });
}

int aocl_mmd_set_status_handler(int handle, StatusHandler handler, void *data) {
  return with_board(handle, nullptr, [&] { return board->on_status = handler, board->status_data = data, 0; });
}

int aocl_mmd_yield(int handle) {
  const bool interrupts = with_board(handle, nullptr, [] { return board->run_to_interrupt(); }) > 0;
  if (interrupts && board->on_interrupt) board->on_interrupt(handle, board->interrupt_data);
  return interrupts;
}

int aocl_mmd_read(int handle, void *operation, size_t bytes, void *into, int interface, size_t offset) {
  return with_board(handle, operation,
                    [&] { return board->transfer(interface, offset, static_cast<uint8_t *>(into), bytes, false); });
}

int aocl_mmd_write(int handle, void *operation, size_t bytes, const void *data, int interface, size_t offset) {
  auto *first = static_cast<uint8_t *>(const_cast<void *>(data));
  return with_board(handle, operation, [&] { return board->transfer(interface, offset, first, bytes, true); });
}

int aocl_mmd_copy(int handle, void *operation, size_t bytes, int interface, size_t from, size_t to) {
  std::vector<uint8_t> data(bytes);
  return with_board(handle, operation, [&] {
    return board->transfer(interface, from, data.data(), bytes, false)
               ? kFailure
               : board->transfer(interface, to, data.data(), bytes, true);
  });
}

// It holds one design for good.
int aocl_mmd_program(int handle, void *, size_t, int) { return handle; }
