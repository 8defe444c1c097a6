#include "progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace headrace::simulation {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongRun = 2s;
constexpr auto kMoment = 10ms, kRefresh = 250ms;

// Output that goes through a pipe may reach the same terminal at any time, so both streams must be the terminal.
bool has_terminal() {
  const char *kind = std::getenv("TERM");
  return isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) && kind && std::string(kind) != "dumb";
}

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

}  // namespace

Progress::Progress() : enabled_(has_terminal()) {}

void Progress::update(const char *design, uint64_t cycle) {
  if (!enabled_) return;
  const Clock::time_point now = Clock::now();
  if (std::exchange(host_ran_, false)) due_ = std::max(started_ + kLongRun, now + kMoment);
  if (now < due_ || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  const long seconds = std::chrono::duration_cast<std::chrono::seconds>(now - started_).count();
  // Save the cursor, turn wrapping off, erase the rest of the line; and afterwards undo the first two.
  std::fprintf(stderr, "\0337\033[?7l\033[Kheadrace: simulating %s: %s cycles (%ld s)\033[?7h\0338", design,
               with_commas(cycle).c_str(), seconds);
  drawn_ = true;
  due_ = now + kRefresh;
}

void Progress::clear() {
  host_ran_ = true;
  if (std::exchange(drawn_, false)) std::fputs("\033[K", stderr);
}

}  // namespace headrace::simulation
