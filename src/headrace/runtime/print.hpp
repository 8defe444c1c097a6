// A kernel's printf, in hardware.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

namespace headrace {

// The word is a 16-bit index into `formats`, then 64 bits for each argument.
inline void print(std::initializer_list<const char *> formats, const std::vector<uint8_t> &word) {
  size_t offset = 0;
  auto next = [&](auto value) {
    if (offset + sizeof value <= word.size()) std::memcpy(&value, &word[offset], sizeof value);
    offset += offset ? 8 : 2;
    return value;
  };
  uint16_t index = next(uint16_t{});
  for (const char *at = index < formats.size() ? formats.begin()[index] : ""; *at; at++) {
    if (*at != '%') {
      std::putchar(*at);
      continue;
    }
    std::string conversion = "%";
    bool is_long = false;
    while (*++at && std::strchr("-+ #0123456789.*hlLjzt", *at)) {
      is_long |= std::strchr("lLjzt", *at) != nullptr;
      if (*at == '*') conversion += std::to_string(next(int{}));
      if (!std::strchr("*lLjzt", *at)) conversion += *at;
    }
    if (!*at) return;
    if (std::strchr("aAeEfFgG", *at)) {
      std::printf((conversion + *at).c_str(), next(double{}));
    } else if (*at == 'p') {
      std::printf((conversion + *at).c_str(), next(static_cast<void *>(nullptr)));
    } else if (is_long && std::strchr("diouxX", *at)) {
      std::printf((conversion + "ll" + *at).c_str(), next(0LL));
    } else if (std::strchr("cdiouxX", *at)) {
      std::printf((conversion + *at).c_str(), next(int{}));
    } else {
      std::putchar(*at);
    }
  }
}

}  // namespace headrace
