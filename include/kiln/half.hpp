// The two 16-bit floating-point element types, as the host sees them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kiln/detail/export.hpp"

namespace kiln {
namespace detail {

KILN_API std::uint16_t round_to_half(double value, int fraction_bits) noexcept;
KILN_API float widen_half(std::uint16_t bits, int fraction_bits) noexcept;

/// A storage format: it converts to `float` for arithmetic, and rounds to nearest even from it.
template <int FractionBits>
class Half {
 public:
  Half() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  Half(T value) noexcept : bits_(round_to_half(static_cast<double>(value), FractionBits)) {}

  operator float() const noexcept { return widen_half(bits_, FractionBits); }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754 binary16. `std::bit_cast` gives and takes its bits.
using float16 = detail::Half<10>;

/// The upper half of a `float`: its range, with 8 bits of precision.
using bfloat16 = detail::Half<7>;

}  // namespace kiln
