// The two layouts of a copy: their simplest form, and the copy itself between host addresses.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/layout.hpp"

namespace kiln::graph {

/// Of one type and shape, and not empty.
struct LayoutPair {
  Layout destination;
  Layout source;
};

enum class Side : std::uint8_t { destination, source };

/// The same pairs of elements on the fewest axes, in the order in which one side's lie in memory.
LayoutPair simplified(const LayoutPair& pair, Side leader);

/// The two sides share no byte.
void copy_on_host(std::byte* destination, const std::byte* source, const LayoutPair& pair);

/// False only if each element has bytes of its own.
bool may_repeat_bytes(const Layout& layout);

}  // namespace kiln::graph
