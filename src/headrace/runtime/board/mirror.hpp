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
  void fetch(Shell &shell);

  uint8_t *host;
  const Layout layout;
  unsigned writers = 0;  // the kernels that are running and may change it

 private:
  template <class Transfer>
  void each_piece(size_t first, size_t end, Transfer transfer) const;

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
  void fetch(const Reach &reach);

 private:
  bool find(uint64_t pointer, hr_allocation &found);
  // Returns what kernels take for the allocation's base.
  uint64_t use(const hr_allocation &allocation, bool writes, const KernelTable &kernel, Reach &reach);
  void check_stored_pointers(const Mirror &mirror, const KernelTable &kernel);
  bool is_allocated(const Mirror &mirror);

  const Design &design_;
  Host &host_;
  Shell &shell_;
  std::map<uint64_t, std::shared_ptr<Mirror>> buffers_, variables_;  // by their address on the board
};

}  // namespace headrace::board
