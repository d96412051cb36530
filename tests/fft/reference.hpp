// The standard's transforms by their defining sums, in long double, and a check against them.
#pragma once

#include <cstdint>
#include <vector>

#include "kiln/fft.hpp"
#include "support/support.hpp"

namespace kiln::test {

using Transform = detail::FourierFunction;

/// Seeded values between -1 and 1, in memory on the default device.
AnyArray noise(const Shape& shape, DType type, unsigned seed = 1);

/// Calls the public function. One that has a single axis gets the first of `s` and of `axes`.
AnyArray apply(Transform function, const AnyArray& x, const fft::NdOptions& options);

/// Checks the result's type, shape, layout and values, and that `x` keeps its own.
void expect_transform(Transform function, const AnyArray& x,
                      const fft::NdOptions& options = {.axes = -1});

}  // namespace kiln::test
