// Floating-point values as decimal digits, from the standard library's exact conversions.
#include "io/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace kiln::io {
namespace {

/// Reads what `to_chars` writes: digits, perhaps with a point, perhaps with an exponent.
Decimal parse_decimal(std::string_view text) {
  const std::size_t mark = std::min(text.find('e'), text.size());
  const int exponent = mark == text.size() ? 0 : std::stoi(std::string(text.substr(mark + 1)));
  std::string digits(text.substr(0, mark));
  const int point = static_cast<int>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');

  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return {"0", 0};
  const std::size_t last = digits.find_last_not_of('0');
  return {digits.substr(first, last - first + 1), exponent + point - 1 - static_cast<int>(first)};
}

Decimal decimal_of(auto magnitude, auto... format) {
  std::array<char, 400> text;  // The greatest double has 309 digits.
  return parse_decimal(
      {text.data(), std::to_chars(text.begin(), text.end(), magnitude, format...).ptr});
}

/// The standard library knows no 16-bit floats, so this tries ever more digits.
Decimal shortest_half_decimal(double magnitude, DType type) {
  for (int places = 0;; ++places) {
    Decimal nearest = scientific_decimal(magnitude, places);
    nearest.digits.resize(places + 1, '0');
    const std::int64_t units = std::stoll(nearest.digits);
    // Above a power of two the gap is twice as wide, so the farther neighbour may be the one.
    for (const std::int64_t candidate : {units, units + 1}) {
      const std::string text = fmt::format("{}e{}", candidate, nearest.exponent - places);
      if (round_to(type, std::stod(text)) == magnitude) return parse_decimal(text);
    }
  }
}

}  // namespace

std::string Decimal::whole() const {
  if (exponent < 0) return "0";
  std::string text = digits;
  text.resize(exponent + 1, '0');
  return text;
}

std::string Decimal::fraction() const {
  if (exponent < 0) return std::string(-exponent - 1, '0') + digits;
  return digits.substr(std::min<std::size_t>(exponent + 1, digits.size()));
}

double round_to(DType type, double value) {
  switch (type) {
    case DType::float16: return float16(value);
    case DType::bfloat16: return bfloat16(value);
    case DType::float32: return static_cast<float>(value);
    default: return value;
  }
}

Decimal shortest_decimal(double magnitude, DType type) {
  constexpr auto format = std::chars_format::scientific;
  if (is_half(type)) return shortest_half_decimal(magnitude, type);
  if (type == DType::float32) return decimal_of(static_cast<float>(magnitude), format);
  return decimal_of(magnitude, format);
}

Decimal scientific_decimal(double magnitude, int places) {
  return decimal_of(magnitude, std::chars_format::scientific, places);
}

Decimal positional_decimal(double magnitude, int places) {
  return decimal_of(magnitude, std::chars_format::fixed, places);
}

}  // namespace kiln::io
