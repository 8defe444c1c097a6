// What surrounds `kernel_system` on a board: a way to its registers and to the board's memory.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables.hpp"

namespace headrace::board {

using Bytes = std::vector<uint8_t>;

// The board cannot be used.
struct Fault {
  std::string message, help;

  std::string text() const { return message + (help.empty() ? "" : "\n  help: " + help); }
};

enum class Space { kRegisters, kMemory };

// Any call may throw a Fault.
class Shell {
 public:
  virtual ~Shell() = default;

  // These take effect in order, at the latest in `flush`. The data of a write is copied at once.
  virtual void write(Space space, uint64_t address, const void *data, size_t bytes) = 0;
  virtual void read(Space space, uint64_t address, void *into, size_t bytes) = 0;
  virtual void flush() = 0;

  virtual void reset_kernels() = 0;
  // Resets the kernels, and makes the memory ready. What it held is lost.
  virtual void bring_up() = 0;
  // Returns false if this kind of board cannot be programmed through its link.
  virtual bool program(Blob) { return false; }
  // The first bytes of the autodiscovery text, or none if the board has no such thing.
  virtual std::string description(size_t most);

  void set(uint64_t offset, uint32_t value) { write(Space::kRegisters, offset, &value, sizeof value); }
  template <class T>
  void get(uint64_t offset, T &value) {
    read(Space::kRegisters, offset, &value, sizeof value);
  }

  std::string name;  // of the link
  uint64_t memory_bytes = 0;
};

// What a board says of its design.
struct Identity {
  struct Kernel {
    std::string name;
    uint32_t status_register;
  };

  std::string id, board;
  std::vector<Kernel> kernels;
};

std::string design_id(Shell &shell);
Identity identify(Shell &shell);
// The names of those that have started and not ended, each in quotes.
std::string running_kernels(Shell &shell, const Identity &identity);

// `patience` is in seconds.
std::unique_ptr<Shell> open_litex(const std::string &link, double patience);
// With no name, the libraries' first board.
std::unique_ptr<Shell> open_mmd(const std::vector<std::string> &libraries, const std::string &name, const Site &site);
// The board that `choice` names, as HEADRACE_BOARD would.
std::unique_ptr<Shell> open_board(const Site &site, const std::vector<std::string> &libraries, std::string choice,
                                  Blob bundle);

}  // namespace headrace::board
