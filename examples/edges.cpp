// Canny's edge detector, from one PNG file to another.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <numbers>

#include "png.hpp"

namespace {

namespace kn = kiln;
using kn::newaxis;
using kn::slice;
using Image = kn::Array<float>;
using Mask = kn::Array<bool>;

// Gradients, in grey levels a pixel.
constexpr float weak_gradient = 3;
constexpr float strong_gradient = 8;

/// The weighted sum of each pixel's neighbours. The weights have odd extents.
Image correlate(const Image& image, const Image& weights) {
  const auto rows = weights.shape()[0] / 2;
  const auto columns = weights.shape()[1] / 2;
  const auto padded = pad(image, {{rows, rows}, {columns, columns}}, kn::PadMode::edge);
  return sum(sliding_window_view(padded, weights.shape()) * weights, {2, 3});
}

Image blur(const Image& image, float deviation) {
  const auto bell = exp(-0.5 * square(kn::arange<float>(-4, 5) / deviation));
  const auto row = (bell / sum(bell))(newaxis);
  return correlate(correlate(image, row), transpose(row));
}

/// The gradient's length where it peaks across an edge, and 0 elsewhere.
Image ridges(const Image& image) {
  const auto sobel = kn::array<float>({{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}) / 8;
  const auto gx = correlate(image, sobel);
  const auto gy = correlate(image, transpose(sobel));
  const auto length = hypot(gx, gy);
  const auto around = sliding_window_view(pad(length, 1), {3, 3});
  const auto peaks = [&](int dy, int dx) {
    return (length > around(kn::ellipsis, 1 + dy, 1 + dx)) &
           (length >= around(kn::ellipsis, 1 - dy, 1 - dx));
  };
  constexpr float tan_22_5 = std::numbers::sqrt2_v<float> - 1;
  const auto diagonal = where(gx * gy > 0, peaks(1, 1), peaks(1, -1));
  const auto peak = where(abs(gy) <= tan_22_5 * abs(gx), peaks(0, 1),
                          where(abs(gx) <= tan_22_5 * abs(gy), peaks(1, 0), diagonal));
  return where(peak, length, 0);
}

/// Grows `edges` through the `allowed` pixels that touch them, until none is left.
Mask grow(Mask edges, const Mask& allowed) {
  while (true) {
    const auto grown = allowed & any(sliding_window_view(pad(edges, 1), {3, 3}), {2, 3});
    if (array_equal(grown, edges)) return edges;
    edges = grown;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: edges PICTURE.png EDGES.png\n";
    return 2;
  }
  const auto grey = sum(examples::load_png(argv[1]) * kn::array<float>({0.299, 0.587, 0.114}), -1);
  const auto strength = ridges(blur(grey, 1.4F));
  const auto edges = grow(strength > strong_gradient, strength > weak_gradient);
  examples::save_png(argv[2], kn::astype<std::uint8_t>(edges * 255));
  std::cout << count_nonzero(edges) << " of " << edges.size() << " pixels are on edges\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "edges: " << error.what() << '\n';
  return 1;
}
