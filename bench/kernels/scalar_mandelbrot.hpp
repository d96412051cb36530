// The Mandelbrot set as a scalar C++ loop, on every core.
#pragma once

#include <cstdint>

#include "../rivals.hpp"

namespace bench::loops {

/// Writes the escape time of each point, with a row for each imaginary part.
void mandelbrot(In<float> reals, In<float> imags, int most_steps, Out<std::int32_t> out);

}  // namespace bench::loops
