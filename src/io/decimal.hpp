// Floating-point values as decimal digits.
#pragma once

#include <string>

#include "kiln/dtype.hpp"

namespace kiln::io {

/// A finite magnitude: `digits[0].digits[1…] × 10^exponent`, without trailing zeros. Zero is "0".
struct Decimal {
  std::string digits;
  int exponent = 0;

  /// The digits before and after the point, in positional notation. The latter may be none.
  std::string whole() const;
  std::string fraction() const;
};

/// Rounds to a real floating-point type.
double round_to(DType type, double value);

/// The fewest digits that tell `magnitude` from every other value of `type`.
Decimal shortest_decimal(double magnitude, DType type);

/// The exact value, rounded to `places` digits after the first.
Decimal scientific_decimal(double magnitude, int places);

/// The exact value, rounded to `places` digits after the point.
Decimal positional_decimal(double magnitude, int places);

}  // namespace kiln::io
