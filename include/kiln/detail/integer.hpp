// A parameter that accepts every integer type, and nothing else.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

namespace kiln::detail {

template <class T>
concept Integral = std::integral<T> && !std::same_as<T, bool>;

/// Lets `{vec.size(), 3}` compile without narrowing. Values above the range of `int64_t` saturate,
/// so that they are refused as too large and never read as negative.
struct Integer {
  template <Integral T>
  constexpr Integer(T number) : value(static_cast<std::int64_t>(number)) {
    if (number > 0 && value < 0) value = std::numeric_limits<std::int64_t>::max();
  }

  constexpr operator std::int64_t() const { return value; }

  std::int64_t value;
};

}  // namespace kiln::detail
