// Converts to and from the 16-bit floating-point formats on the host.
#include "kiln/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::detail {
namespace {

constexpr unsigned sign_bit = 0x8000;

constexpr int exponent_bias(int fraction_bits) { return (1 << (14 - fraction_bits)) - 1; }
constexpr unsigned infinity_bits(int fraction_bits) {
  return (sign_bit - 1) >> fraction_bits << fraction_bits;
}

unsigned round_magnitude(double magnitude, int fraction_bits) {
  const unsigned infinity = infinity_bits(fraction_bits);
  const int bias = exponent_bias(fraction_bits);
  if (std::isnan(magnitude)) return infinity | 1U << (fraction_bits - 1);
  const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  if (exponent > bias) return infinity;
  // The significand's leading bit, and any carry from rounding, add into the exponent field.
  const double significand = std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent));
  return (static_cast<unsigned>(exponent + bias - 1) << fraction_bits) +
         static_cast<unsigned>(significand);
}

float widen_magnitude(unsigned bits, int fraction_bits) {
  const unsigned infinity = infinity_bits(fraction_bits);
  if (bits > infinity) return std::numeric_limits<float>::quiet_NaN();
  if (bits == infinity) return std::numeric_limits<float>::infinity();
  const unsigned field = std::max(bits >> fraction_bits, 1U);
  const unsigned significand = bits - ((field - 1) << fraction_bits);
  return std::ldexp(static_cast<float>(significand),
                    static_cast<int>(field) - exponent_bias(fraction_bits) - fraction_bits);
}

}  // namespace

std::uint16_t round_to_half(double value, int fraction_bits) noexcept {
  const unsigned sign = std::signbit(value) ? sign_bit : 0;
  return static_cast<std::uint16_t>(sign | round_magnitude(std::abs(value), fraction_bits));
}

float widen_half(std::uint16_t bits, int fraction_bits) noexcept {
  const float magnitude = widen_magnitude(bits & (sign_bit - 1), fraction_bits);
  return (bits & sign_bit) != 0 ? -magnitude : magnitude;
}

}  // namespace kiln::detail
