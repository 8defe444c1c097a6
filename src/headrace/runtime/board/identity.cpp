// Reads the autodiscovery text, which boards/autodiscovery.py writes, from the top of `kernel_cra`.
#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "shell.hpp"

namespace headrace::board {
namespace {

constexpr size_t kIdField = 2, kBoardField = 3;

std::vector<std::string> fields_of(const std::string &text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

std::string Shell::description(size_t most) {
  constexpr uint64_t kTop = 1 << 30, kLongest = 1 << 20;
  char digits[9] = {};
  read(Space::kRegisters, kTop - 8, digits, 8);
  flush();
  const uint64_t length = std::strtoull(digits, nullptr, 16);
  if (!length || length > kLongest) return "";
  const uint64_t rom_bytes = uint64_t{2} << (63 - __builtin_clzll(length + 8));
  std::string text((std::min(length, most) + 3) / 4 * 4, '\0');
  read(Space::kRegisters, kTop - rom_bytes, text.data(), text.size());
  flush();
  return text.c_str();
}

std::string design_id(Shell &shell) {
  const std::vector<std::string> fields = fields_of(shell.description(64));
  return fields.size() > kIdField ? fields[kIdField] : "";
}

// Each part of the text starts with the number of its fields.
Identity identify(Shell &shell) {
  const std::vector<std::string> fields = fields_of(shell.description(SIZE_MAX));
  if (fields.size() <= kBoardField) return {};
  auto number = [&](size_t at) -> uint32_t { return std::strtoul(fields[at].c_str(), nullptr, 10); };
  Identity found{fields[kIdField], fields[kBoardField], {}};
  for (size_t at = size_t{3} + number(1); at + 2 < fields.size(); at += size_t{1} + number(at))
    found.kernels.push_back({fields[at + 1], number(at + 2)});
  return found;
}

std::string running_kernels(Shell &shell, const Identity &identity) {
  constexpr uint32_t kRunning = 1 << 15;
  std::vector<uint32_t> statuses(identity.kernels.size());
  for (size_t index = 0; index < statuses.size(); index++)
    shell.get(identity.kernels[index].status_register, statuses[index]);
  shell.flush();
  std::string names;
  for (size_t index = 0; index < statuses.size(); index++)
    if (statuses[index] & kRunning) names += (names.empty() ? "'" : ", '") + identity.kernels[index].name + "'";
  return names;
}

}  // namespace headrace::board
