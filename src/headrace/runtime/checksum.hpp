// The CRC-32 of Ethernet and zlib.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace headrace {

inline uint32_t crc32(const void *bytes, size_t count) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t index = 0; index < 256; ++index) {
      table[index] = index;
      for (int bit = 0; bit < 8; ++bit) table[index] = table[index] >> 1 ^ (table[index] & 1 ? 0xEDB88320 : 0);
    }
    return table;
  }();
  uint32_t crc = ~0u;
  for (size_t index = 0; index < count; ++index)
    crc = crc >> 8 ^ kTable[uint8_t(crc ^ static_cast<const uint8_t *>(bytes)[index])];
  return ~crc;
}

}  // namespace headrace
