// Moves exact numbers to and from arrays of any real type, and measures errors in the last place.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "kiln/array.hpp"

namespace kiln::test {

/// Holds every integer and floating-point element exactly, with at least 11 bits to spare.
using Real = long double;
using Reals = std::vector<Real>;

inline constexpr Real inf = std::numeric_limits<Real>::infinity();
inline constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();

/// The distance between the floating-point type's numbers around `x`.
Real spacing(Real x, DType type);

/// The type's nearest number, with ties to even.
Real nearest(Real x, DType type);

/// `actual - exact` in units of the spacing at `size`, or by default at `exact`. It is infinite if
/// only one of them is NaN, or if their signs differ.
double ulp_error(Real actual, Real exact, DType type);
double ulp_error(Real actual, Real exact, DType type, Real size);

/// Whether both are NaN, or they are equal and have one sign.
bool identical(Real a, Real b);

/// Zeros, infinities, NaN, ±1 and the ends of the normal and subnormal ranges.
Reals special_values(DType type);

/// Numbers of the type, of both signs: some of every magnitude, most between 1/64 and 1024, and
/// some close to ±1.
Reals random_values(DType type, std::size_t count, unsigned seed);

/// Appends each pair of the values, one to each list.
void append_pairs(const Reals& values, Reals& left, Reals& right);

/// The type holds each of the values exactly.
AnyArray upload(const Reals& values, DType type);
Reals download(const AnyArray& array);

/// Empty if the array's elements are identical to `expected`. Else it describes the first that is
/// not, with its entry in each list of `operands`.
std::string first_difference(const AnyArray& array, const Reals& expected,
                             const std::vector<Reals>& operands);

/// The largest of some errors, and where it was met.
struct Worst {
  double error = 0;
  std::string place;

  void note(double candidate, Real x, Real y, Real actual, Real exact);
};

}  // namespace kiln::test
