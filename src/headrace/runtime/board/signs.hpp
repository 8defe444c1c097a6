// What the hardware shows of where its kernels are.
#pragma once

#include "device.hpp"
#include "shell.hpp"

namespace headrace::board {

class Signs {
 public:
  Signs(const Design &design, Shell &shell);

  // Whether every process that has moved since a word last passed has also failed a non-blocking operation.
  bool only_polls() const;
  bool awaits_outside() const;
  std::vector<Blocked> blocked() const;
  // As lines of text.
  std::string whereabouts() const;

 private:
  std::vector<const SignTable *> shown_;
};

}  // namespace headrace::board
