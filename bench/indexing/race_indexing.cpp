// Stencils that roll or pad against the same with slices, and a Monte Carlo estimate of π.
#include <fmt/core.h>

#include <cmath>
#include <kiln/kiln.hpp>
#include <kiln/random.hpp>
#include <kiln/rearrangement.hpp>
#include <numbers>
#include <stdexcept>

#include "../suite.hpp"
#include "../workloads.hpp"

namespace bench {
namespace {

using Grid = kiln::Array<float>;
using kiln::slice;
using workloads::laplacian;

void race_stencil(const Options& options, std::string_view name, Grid (*stencil)(const Grid&)) {
  if (!options.selects(name)) return;
  const std::int64_t side = options.shrunk_side(4096);
  const Grid u = kiln::Rng(1).uniform<float>({side, side});
  eval(u);
  if (!array_equal(stencil(u)(slice(1, -1), slice(1, -1)), laplacian(u)))
    throw std::runtime_error(fmt::format("{} differs from the sliced stencil", name));
  const double own = best_time(options, [&] { synchronize(stencil(u)); });
  const double sliced = best_time(options, [&] { synchronize(laplacian(u)); });
  fmt::print("{:<12}{:>10.2f} ms; with slices and no border {:.2f} ms; speed {:.2f}\n", name, own,
             sliced, sliced / own);
}

void estimate_pi(const Options& options) {
  if (!options.selects("monte_carlo")) return;
  const std::int64_t count = 1'000'000'000 / options.shrink / options.shrink;
  const std::int64_t bytes_before = kiln::stats().allocated_bytes;
  const auto start = std::chrono::steady_clock::now();
  kiln::Rng rng(42);
  const auto x = rng.uniform<float>({count});
  const auto y = rng.uniform<float>({count});
  const auto samples = static_cast<double>(count);
  const double pi = 4 * static_cast<double>(sum(x * x + y * y < 1).item()) / samples;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (std::abs(pi - std::numbers::pi) > 8 / std::sqrt(samples))
    throw std::runtime_error(fmt::format("monte_carlo gives {}", pi));
  fmt::print("monte_carlo {} samples give {:.6f} in {:.2f} s, and allocate {} bytes\n", count, pi,
             time.count(), kiln::stats().allocated_bytes - bytes_before);
}

void race_indexing(const Options& options) {
  fmt::print("\nStencils with borders, and random numbers.\n");
  race_stencil(options, "roll", [](const Grid& u) {
    return roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u;
  });
  race_stencil(options, "pad", [](const Grid& u) { return laplacian(pad(u, 1)); });
  race_stencil(options, "pad_edge",
               [](const Grid& u) { return laplacian(pad(u, 1, kiln::PadMode::edge)); });
  estimate_pi(options);
}

const Table table("indexing", race_indexing);

}  // namespace
}  // namespace bench
