// Repeats a pattern through memory of the host.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace kiln::backend {

inline constexpr int widest_host_fill = 64;

/// The pattern's size is a power of two, up to `widest_host_fill`.
inline void fill_on_host(std::byte* start, std::span<const std::byte> pattern, std::int64_t bytes) {
  if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
    std::memset(start, static_cast<int>(pattern[0]), bytes);
    return;
  }
  std::array<std::byte, widest_host_fill> line;
  for (std::size_t i = 0; i < line.size(); ++i) line[i] = pattern[i & (pattern.size() - 1)];
  std::byte* const end = start + bytes;
  for (; end - start >= widest_host_fill; start += widest_host_fill) {
    std::memcpy(start, line.data(), line.size());
  }
  std::memcpy(start, line.data(), end - start);
}

}  // namespace kiln::backend
