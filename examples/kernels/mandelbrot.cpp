// Draws the Mandelbrot set with `map`, whose lambda loops for as long as each point needs.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <vector>

#include "check.hpp"
#include "png.hpp"

namespace {

namespace kn = kiln;
using kn::newaxis;
using kn::slice;

constexpr int most_steps = 200;

/// The steps of z = z² + c before z leaves the circle of radius 2. This runs once, on the host, and
/// kiln compiles what it does with its values.
kn::Value<std::int32_t> escape_time(kn::Value<float> real, kn::Value<float> imag) {
  kn::Var<float> x = 0;
  kn::Var<float> y = 0;
  kn::Var<std::int32_t> steps = 0;
  kn::while_([&] { return x * x + y * y <= 4 && steps < most_steps; },
             [&] {
               const auto next_x = x * x - y * y + real;
               y = 2 * x * y + imag;
               x = next_x;
               ++steps;
             });
  return steps;
}

/// Black within the set; outside, three waves give red, green and blue.
kn::Array<std::uint8_t> colours(const kn::Array<std::int32_t>& times) {
  const auto steps = kn::astype<float>(times)(slice(), slice(), newaxis);
  const auto phases = kn::from_host(std::vector{3.0F, 3.6F, 4.0F});
  const auto waves = 127.5F * (1 + cos(0.15F * steps + phases));
  return kn::astype<std::uint8_t>(where(steps < most_steps, waves, 0));
}

std::int32_t plain_escape_time(float real, float imag) {
  float x = 0;
  float y = 0;
  std::int32_t steps = 0;
  while (x * x + y * y <= 4 && steps < most_steps) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imag;
    x = next_x;
    ++steps;
  }
  return steps;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: mandelbrot FILE.png\nKILN_DEVICE picks the device.\n";
    return 2;
  }
  const auto reals = kn::linspace<float>(-2.2, 0.8, 750);
  const auto imags = kn::linspace<float>(1.2, -1.2, 600);

  // A row and a column broadcast to the whole picture.
  const kn::Array<std::int32_t> times = kn::map(escape_time, reals, imags(slice(), newaxis));
  examples::save_png(argv[1], colours(times));

  std::vector<std::int32_t> expected;
  const std::vector<float> row = reals.to_vector();
  for (const float imag : imags.to_vector()) {
    for (const float real : row) expected.push_back(plain_escape_time(real, imag));
  }
  examples::check(times, expected);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mandelbrot: " << error.what() << '\n';
  return 1;
}
