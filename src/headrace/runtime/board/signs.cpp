#include "signs.hpp"

#include <algorithm>
#include <set>
#include <string_view>

namespace headrace::board {

Signs::Signs(const Design &design, Shell &shell) {
  std::vector<uint32_t> bits((design.signs.size() + 31) / 32);
  shell.read(Space::kRegisters, design.signs_register, bits.data(), 4 * bits.size());
  shell.flush();
  for (size_t index = 0; index < design.signs.size(); index++)
    if (bits[index / 32] >> index % 32 & 1) shown_.push_back(design.signs.begin() + index);
}

bool Signs::only_polls() const {
  std::set<std::string_view> moving, polling;
  for (const SignTable *sign : shown_) {
    const std::string_view kind = sign->kind;
    if (kind == "progress") moving.insert(sign->process);
    if (kind == "failed_read" || kind == "failed_write") polling.insert(sign->process);
  }
  return std::includes(polling.begin(), polling.end(), moving.begin(), moving.end());
}

bool Signs::awaits_outside() const {
  return std::any_of(shown_.begin(), shown_.end(), [](const SignTable *sign) { return sign->is_on_pins; });
}

std::vector<Blocked> Signs::blocked() const {
  std::vector<Blocked> found;
  for (const SignTable *sign : shown_) {
    if (!*sign->pipe) continue;
    const bool writes = std::string_view(sign->kind).find("write") != std::string_view::npos;
    found.push_back({sign->process, sign->place.file, sign->place.line, sign->pipe, writes, sign->depth,
                     writes ? sign->depth : 0, sign->peer, sign->at_edge, Blocked::Kind(sign->blocked_kind)});
  }
  return found;
}

std::string Signs::whereabouts() const {
  std::string text;
  auto note = [&](const std::string &file, int line, const std::string &process, const std::string &what) {
    text += "\n" + file + ":" + std::to_string(line) + ": note: '" + process + "' " + what;
  };
  for (const SignTable *sign : shown_)
    if (sign->kind == std::string_view("loop_active"))
      note(sign->place.file, sign->place.line, sign->process, "is in this loop");
  for (const Blocked &each : blocked())
    note(each.file, each.line, each.process, (each.writes ? "waits to write '" : "waits to read '") + each.pipe + "'");
  return text;
}

}  // namespace headrace::board
