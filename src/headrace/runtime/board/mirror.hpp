// Keeps the board's copies of the host's memory up to date, and the host's of the board's.
#pragma once

#include <map>

#include "device.hpp"
#include "shell.hpp"

namespace headrace::board {

// One array in both places. Each side gets only the bytes that the other has changed since they last agreed.
class Mirror {
 public:
  // Each element starts `stride` bytes after the one before.
  struct Layout {
    Space space;
    uint64_t address, elements, element_bytes, stride;
  };

  Mirror(void *host, Layout layout) : host(static_cast<uint8_t *>(host)), layout(layout) {}

  size_t size() const { return layout.elements * layout.element_bytes; }
  void send(Shell &shell);
  void fetch(Shell &shell, size_t first, size_t end);

  uint8_t *host;  // null once that is freed
  const Layout layout;
  unsigned writers = 0;    // the kernels that are running and may change it
  bool is_behind = false;  // whether the board may have stores of kernels that have ended, which the host lacks

 private:
  template <class Transfer>
  void each_piece(size_t first, size_t end, Transfer transfer) const;
  size_t next_change(size_t first) const;

  Bytes agreed_;  // empty until the first send
};

// What one call can reach.
struct Reach {
  struct Use {
    std::shared_ptr<Mirror> mirror;
    bool writes;
  };
  std::vector<Use> uses;
};

class Mirrors {
 public:
  Mirrors(const Design &design, Host &host, Shell &shell) : design_(design), host_(host), shell_(shell) {}

  // Also rewrites the pointers among the arguments that the kernel cannot use as they are.
  Reach admit(const KernelTable &kernel, Bytes &arguments);
  void send(const Reach &reach);
  // What the host will ask for when it needs it is left on the board.
  void fetch(const Reach &reach);
  void touch(uintptr_t first, uintptr_t end);
  void forget(const hr_allocation &freed);

 private:
  bool find(uint64_t pointer, hr_allocation &found);
  // Returns what kernels take for the allocation's base.
  uint64_t use(const hr_allocation &allocation, bool writes, const KernelTable &kernel, Reach &reach);
  void check_stored_pointers(const Mirror &mirror, const KernelTable &kernel);

  const Design &design_;
  Host &host_;
  Shell &shell_;
  std::map<std::pair<uintptr_t, size_t>, std::shared_ptr<Mirror>> buffers_;  // by base and size
  std::map<uint64_t, std::shared_ptr<Mirror>> variables_;                    // by their place among the registers
};

}  // namespace headrace::board
