// The part of the MMD interface that we use or offer, as Intel's open runtime for OpenCL defines it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::mmd {

enum OfflineInfo { kVersion, kBoardCount, kBoardNames, kVendorName, kVendorId, kUsesYield, kMemoryTypes };
enum Info {
  kKernelInterfaceCount = 1,
  kKernelInterfaces,
  kPllInterfaces,
  kMemoryInterface,
  kBoardName = 7,
  kConcurrentReads = 9,
  kConcurrentWrites,
  kConcurrentTransfers,
};
constexpr int kPhysicalMemory = 1;

// Offsets in the kernel interface. A page of `kernel_cra` shows at kPage.
constexpr size_t kWindowVersion = 0, kSegment = 0x20, kReset = 0x30, kPage = 0x1000, kOwnRom = 0x2000,
                 kPageBytes = 0x1000;
// With the first, the autodiscovery text is at kOwnRom. With the second, it is in `kernel_system`.
constexpr uint32_t kHasOwnRom = 0xa0c00001, kHasNoRom = 0xa0c00002;

using InterruptHandler = void (*)(int handle, void *data);
using StatusHandler = void (*)(int handle, void *data, void *operation, int status);

}  // namespace headrace::mmd

// A transfer with a null `operation` is over when the call returns.
extern "C" {
int aocl_mmd_get_offline_info(int what, size_t room, void *value, size_t *size);
int aocl_mmd_get_info(int handle, int what, size_t room, void *value, size_t *size);
int aocl_mmd_open(const char *name);
int aocl_mmd_close(int handle);
int aocl_mmd_set_interrupt_handler(int handle, headrace::mmd::InterruptHandler handler, void *data);
int aocl_mmd_set_status_handler(int handle, headrace::mmd::StatusHandler handler, void *data);
int aocl_mmd_yield(int handle);
int aocl_mmd_read(int handle, void *operation, size_t bytes, void *into, int interface, size_t offset);
int aocl_mmd_write(int handle, void *operation, size_t bytes, const void *data, int interface, size_t offset);
int aocl_mmd_copy(int handle, void *operation, size_t bytes, int interface, size_t from, size_t to);
int aocl_mmd_program(int handle, void *data, size_t bytes, int mode);
}
