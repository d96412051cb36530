// Rotates a picture with a `Sampler`. The coordinates are lazy, so it takes one kernel.
#include <cmath>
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

constexpr int side = 256;
constexpr float centre = (side - 1) / 2.0F;
constexpr float background = 128;

kn::Array<std::uint8_t> chessboard() {
  const auto square = kn::arange<int>(side) >> 5;
  return kn::astype<std::uint8_t>((square + square(slice(), newaxis)) % 2 * 255);
}

/// Each pixel of the result asks where it came from.
kn::Array<float> rotate(const kn::Array<std::uint8_t>& image, float cosine, float sine) {
  const kn::Sampler<float> texture(
      image, {.filter = kn::Filter::linear, .edge = kn::Edge::constant, .constant = background});
  const auto x = kn::arange<float>(side) - centre;
  const auto y = x(slice(), newaxis);
  return texture(sine * x + cosine * y + centre, cosine * x - sine * y + centre);
}

float plain_sample(const std::vector<std::uint8_t>& pixels, float row, float column) {
  const auto at = [&](float i, float j) -> float {
    if (i < 0 || i >= side || j < 0 || j >= side) return background;
    return pixels[static_cast<std::size_t>(i * side + j)];
  };
  const auto blend = [](float a, float b, float weight) { return a + weight * (b - a); };
  const float top = std::floor(row);
  const float left = std::floor(column);
  return blend(blend(at(top, left), at(top, left + 1), column - left),
               blend(at(top + 1, left), at(top + 1, left + 1), column - left), row - top);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: rotation FILE.png\nKILN_DEVICE picks the device.\n";
    return 2;
  }
  const float cosine = std::cos(0.5F);
  const float sine = std::sin(0.5F);
  const kn::Array<std::uint8_t> image = chessboard();
  const kn::Array<float> rotated = rotate(image, cosine, sine);
  examples::save_png(argv[1], kn::astype<std::uint8_t>(round(rotated)));

  const std::vector<std::uint8_t> pixels = image.to_vector();
  std::vector<float> expected;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const float x = static_cast<float>(column) - centre;
      const float y = static_cast<float>(row) - centre;
      expected.push_back(
          plain_sample(pixels, sine * x + cosine * y + centre, cosine * x - sine * y + centre));
    }
  }
  examples::check(rotated, expected);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "rotation: " << error.what() << '\n';
  return 1;
}
