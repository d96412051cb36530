// The heat equation in a square whose walls keep their random temperatures, on one device.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <string>
#include <utility>

namespace kn = kiln;
using kn::slice;

namespace {

constexpr kn::Slice inner = slice(1, -1);

/// The next temperatures within the walls.
kn::Array<double> diffuse(const kn::Array<double>& u) {
  return u(inner, inner) +
         0.2 * (u(slice(-2), inner) + u(slice(2, {}), inner) + u(inner, slice(-2)) +
                u(inner, slice(2, {})) - 4 * u(inner, inner));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: heat SIDE STEPS RESULT.npy\n";
    return 2;
  }
  const std::int64_t side = std::stoll(argv[1]);
  const std::int64_t steps = std::stoll(argv[2]);

  auto u = kn::Rng(42).uniform<double>({side, side});
  auto next = u.copy();
  for (std::int64_t step = 0; step < steps; ++step) {
    next(inner, inner) = diffuse(u);
    std::swap(u, next);
  }
  save(argv[3], u);

  const double coldest = min(u(inner, inner)).item();
  const double hottest = max(u(inner, inner)).item();
  const double average = mean(u).item();
  std::cout << "from " << coldest << " to " << hottest << ", " << average << " on average\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "heat: " << error.what() << '\n';
  return 1;
}
