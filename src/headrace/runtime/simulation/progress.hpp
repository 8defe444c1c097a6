// Shows on a terminal how far a long simulation has come.
#pragma once

#include <chrono>
#include <cstdint>

namespace headrace::simulation {

// The text goes after the cursor, which stays where it is, so a line that the program has begun is kept.
class Progress {
 public:
  Progress();

  // Called while the design runs. It draws only once the run is long, and the host has been waiting a moment.
  void update(const char *design, uint64_t cycle);
  // Called before anything else may write.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  const bool enabled_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point due_ = started_;
  bool host_ran_ = true, drawn_ = false;
};

}  // namespace headrace::simulation
