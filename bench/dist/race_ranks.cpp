// Races all the ranks against one on compute-bound work, and the heat example against MPI by hand.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <functional>
#include <kiln/dist.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "heat_by_hand.hpp"

namespace {

namespace kn = kiln;
namespace dist = kiln::dist;
using kn::newaxis;
using kn::slice;

using Racer = std::function<void()>;

/// A rank that spun here would slow the one that works alone, if they share a core's resources.
void wait_for_all_idly() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;)
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Each racer's least milliseconds per call, on its slowest rank. They take turns.
template <std::size_t Count>
std::array<double, Count> race(int calls, const Racer (&racers)[Count]) {
  constexpr int samples = 9;
  std::array<double, Count> best{};
  for (int sample = 0; sample < samples; ++sample) {
    for (std::size_t racer = 0; racer < Count; ++racer) {
      const double start = MPI_Wtime();
      for (int call = 0; call < calls; ++call) racers[racer]();
      double time = (MPI_Wtime() - start) * 1000 / calls;
      wait_for_all_idly();
      MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
      best[racer] = sample == 0 ? time : std::min(best[racer], time);
    }
  }
  return best;
}

void check_close(const std::string& name, double value, double expected) {
  if (std::abs(value - expected) <= 1e-10 * std::abs(expected)) return;
  throw std::runtime_error(fmt::format("{}: got {}, not {}", name, value, expected));
}

bool is_first() { return dist::world().rank() == 0; }

/// `work` takes plain or distributed points. One rank runs it on plain ones, with no MPI at all.
void race_scaling(const std::string& name, const kn::Shape& shape, const auto& work) {
  const auto split = dist::Rng(1).uniform<double>(shape);
  const auto whole = kn::Rng(1).uniform<double>(shape);
  eval(split);
  if (is_first()) eval(whole);
  const double answer = work(split);
  if (is_first()) check_close(name, answer, work(whole));
  wait_for_all_idly();
  // Ranks that work on their blocks and never meet show what the machine allows.
  const auto [one, all, apart] = race(1, {[&] { is_first() ? work(whole) : 0; },
                                          [&] { work(split); }, [&] { work(split.local()); }});
  if (is_first())
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} | {:.2f} |\n", name, one, all, one / all,
               one / apart);
}

constexpr kn::Slice inner = slice(1, -1);

/// The next temperatures within the walls.
kn::Array<double> diffuse(const kn::Array<double>& u) {
  return u(inner, inner) +
         0.2 * (u(slice(-2), inner) + u(slice(2, {}), inner) + u(inner, slice(-2)) +
                u(inner, slice(2, {})) - 4 * u(inner, inner));
}

void race_heat(std::int64_t side) {
  auto u = dist::Rng(42).uniform<double>({side, side});
  bench::HeatByHand by_hand(u.local().to_vector(), side);
  auto next = u.copy();
  const Racer step = [&] {
    stencil_into(next(inner, inner), diffuse, {.width = 1, .shrinks = true}, u);
    std::swap(u, next);
  };
  for (int warm_up = 0; warm_up < 3; ++warm_up) {
    step();
    by_hand.step();
  }
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-14; };
  if (!std::ranges::equal(u.local().to_vector(), by_hand.values(), is_close))
    throw std::runtime_error("heat: the two versions disagree");

  const auto calls = static_cast<int>(std::clamp<std::int64_t>((1 << 26) / (side * side), 2, 500));
  const auto [ours, theirs] = race(calls, {step, [&] { by_hand.step(); }});
  if (is_first())
    fmt::print("| {} | {:.3f} | {:.3f} | {:.2f} |\n", side, ours, theirs, ours / theirs);
}

}  // namespace

int main(int argc, char** argv) try {
  const int ranks = dist::world().size();
  std::vector<std::int64_t> sides{512, 1024, 2048, 4096, 8192};
  if (argc > 1) sides.resize(argc - 1);
  for (int i = 1; i < argc; ++i) sides[i - 1] = std::stoll(argv[i]);
  if (std::ranges::min(sides) < 2 * ranks)
    throw std::invalid_argument("the arguments are the heat grids' sides, at least two for a rank");

  if (is_first())
    fmt::print(
        "| Work | One rank, ms | {} ranks, ms | Speed-up | Without MPI |\n|---|--:|--:|--:|--:|\n",
        ranks);
  race_scaling("Transcendentals", {1 << 23},
               [](const auto& x) { return sum(exp(sin(x)) * log1p(x) + erf(x)).item(); });
  const auto centers = kn::Rng(2).uniform<double>({128, 32});
  eval(centers);
  race_scaling("Nearest centres", {1 << 17, 32}, [&](const auto& points) {
    return sum(min(sum(square(points(slice(), newaxis) - centers), 2), 1)).item();
  });

  if (is_first())
    fmt::print("\n| Heat, side | kiln, ms | By hand, ms | kiln / by hand |\n|--:|--:|--:|--:|\n");
  for (const std::int64_t side : sides) race_heat(side);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "kiln_bench_mpi: {}\n", error.what());
  return 1;
}
