// The heat equation on a periodic square, from random temperatures, over MPI ranks.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/dist.hpp>
#include <string>

namespace kn = kiln;

namespace {

kn::Array<double> diffuse(const kn::Array<double>& u) {
  return u + 0.2 * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: heat SIDE STEPS RESULT.npy\n";
    return 2;
  }
  const std::int64_t side = std::stoll(argv[1]);
  const std::int64_t steps = std::stoll(argv[2]);

  auto u = kn::dist::Rng(42).uniform<double>({side, side});
  for (std::int64_t step = 0; step < steps; ++step) {
    u = stencil(diffuse, {.width = 1, .periodic = true}, u);
  }
  save(argv[3], u);

  const double coldest = min(u).item();
  const double hottest = max(u).item();
  const double average = mean(u).item();
  if (kn::dist::world().rank() != 0) return 0;
  std::cout << "from " << coldest << " to " << hottest << ", " << average << " on average\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "heat: " << error.what() << '\n';
  return 1;
}
