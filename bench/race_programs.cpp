// Races iterative programs that never call `eval` against the same with well-placed calls.
#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <limits>
#include <map>

#include "host_array.hpp"
#include "programs.hpp"
#include "suite.hpp"

namespace bench {
namespace {

using programs::EvalEvery;

template <class T>
kiln::Array<T> random_array(const kiln::Shape& shape) {
  std::mt19937 random(1);
  return HostArray<T>(shape, 0, 1, random).upload();
}

/// Prints the figures of a row. The best of `intervals` counts as well placed.
void race_eval(const Options& options, std::initializer_list<int> intervals, const auto& program) {
  const auto expected = program(EvalEvery{}).to_vector();
  std::map<int, double> times{{0, std::numeric_limits<double>::infinity()}};
  for (const int interval : intervals) {
    require_agreement("the runs with and without eval", std::span(expected),
                      {program(EvalEvery{interval}).to_vector()});
    times[interval] = times[0];
  }
  // The racers take turns, so that a slow spell of the machine falls on all of them.
  for (int round = 0; round < options.repeats; ++round) {
    for (auto& entry : times) {
      const auto run = [&] { synchronize(program(EvalEvery{entry.first})); };
      entry.second = std::min(entry.second, best_time({.repeats = 1, .pause_ms = 0}, run));
    }
  }
  const double lazy = times.extract(0).mapped();
  const auto [interval, best] =
      *std::ranges::min_element(times, {}, [](const auto& entry) { return entry.second; });
  fmt::print("{:>11.4g}{:>11.4g}{:>8}{:>8.2f}\n", lazy, best, interval, lazy / best);
}

struct Program {
  std::string_view name;
  std::function<void(std::int64_t size)> run;
};

std::int64_t side_of(std::int64_t size) { return std::lround(std::sqrt(size)); }

std::vector<Program> all_programs(const Options& options) {
  const auto solve = [=](int steps, double tolerance) {
    return [=](std::int64_t size) {
      const auto b = random_array<double>({size});
      race_eval(options, {1}, [&](EvalEvery every) {
        return programs::conjugate_gradients(b, steps, tolerance, every);
      });
    };
  };
  const auto chain = [=](std::int64_t size) {
    const auto x = random_array<float>({size});
    race_eval(options, {8, 32, 128},
              [&](EvalEvery every) { return programs::chain(x, 2048, every); });
  };
  const auto stencil = [=](std::int64_t size) {
    const auto u = random_array<float>({side_of(size), side_of(size)});
    race_eval(options, {1}, [&](EvalEvery every) { return programs::stencil(u, 100, every); });
  };
  const auto shrinking_stencil = [=](std::int64_t size) {
    constexpr int steps = 24;
    // The grid has the nominal size halfway through.
    const auto u = random_array<float>({side_of(size) + steps + 1, side_of(size) + steps + 1});
    race_eval(options, {1, 2},
              [&](EvalEvery every) { return programs::shrinking_stencil(u, steps, every); });
  };
  const auto mandelbrot = [=](std::int64_t size) {
    const auto real = kiln::linspace<float>(-2, 1, side_of(size));
    const auto imaginary = kiln::linspace<float>(-1.5, 1.5, side_of(size));
    race_eval(options, {1},
              [&](EvalEvery every) { return programs::mandelbrot(real, imaginary, 50, every); });
  };
  return {{"chain", chain},
          {"stencil", stencil},
          {"shrinking_stencil", shrinking_stencil},
          {"cg_fixed", solve(40, 0)},
          {"cg_converging", solve(1000, 1e-6)},
          {"mandelbrot", mandelbrot}};
}

}  // namespace

void race_programs(const Options& options) {
  std::vector<Program> selected = all_programs(options);
  std::erase_if(selected, [&](const Program& program) { return !options.selects(program.name); });
  if (selected.empty()) return;

  fmt::print("\nLoops without eval and with it, in ms. The ratio should not exceed 1.5.\n");
  fmt::print("{:<18}{:>9}{:>11}{:>11}{:>8}{:>8}\n", "", "elements", "no eval", "with eval", "every",
             "ratio");
  for (const Program& program : selected) {
    for (const std::int64_t size : {std::int64_t{1000}, (4 << 20) / options.shrink}) {
      fmt::print("{:<18}{:>9}", program.name, size);
      std::fflush(stdout);
      program.run(size);
      kiln::default_device().pool().trim();
    }
  }
}

}  // namespace bench
