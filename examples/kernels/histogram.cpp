// Counts an image's grey levels with a kernel that uses local memory and atomics.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <random>
#include <vector>

#include "check.hpp"

namespace {

namespace kn = kiln;

constexpr int levels = 256;

/// What one item does, in a group that has an item for each level. The group counts its pixels in
/// memory of its own, where atomics are cheap, and then adds those counts to the result.
void count_levels(kn::Work work, kn::In<std::uint8_t> pixels, kn::InOut<std::uint32_t> bins) {
  const kn::Local<std::uint32_t> counts(levels);
  const auto level = work.local_id();
  counts[level] = 0U;
  work.barrier();

  const auto position = work.global_id();
  kn::if_(position < pixels.size(), [&] { atomic_add(counts[pixels[position]], 1U); });
  work.barrier();

  atomic_add(bins[level], counts[level]);
}

kn::Array<std::uint32_t> histogram_of(const kn::Array<std::uint8_t>& pixels) {
  static const auto count = kn::kernel("count_levels", count_levels);
  auto bins = kn::zeros<std::uint32_t>({levels}, pixels.device());
  count.launch({.groups = (pixels.size() + levels - 1) / levels, .group_size = levels}, pixels,
               bins);
  return bins;
}

}  // namespace

int main() try {
  constexpr int height = 300;
  constexpr int width = 401;
  std::mt19937 random(1);
  std::binomial_distribution<int> grey(levels - 1, 0.4);
  std::vector<std::uint8_t> pixels(height * width);
  for (std::uint8_t& pixel : pixels) pixel = static_cast<std::uint8_t>(grey(random));

  const kn::Array<std::uint32_t> bins = histogram_of(kn::from_host(pixels, {height, width}));
  std::cout << "the commonest level is " << argmax(bins).item() << '\n';

  std::vector<std::uint32_t> expected(levels);
  for (const std::uint8_t pixel : pixels) ++expected[pixel];
  examples::check(bins, expected);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "histogram: " << error.what() << '\n';
  return 1;
}
