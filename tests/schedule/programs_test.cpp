// Loops that never call `eval`: their results against plain loops, and how much they compile.
#include "bench/programs.hpp"

#include <cmath>
#include <filesystem>

#include "schedule/samples.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace programs = bench::programs;

constexpr int most_kernels = 20;

class Programs : public DeviceTest {
 protected:
  std::int64_t compilations() const { return compilations_.count(); }

 private:
  CompilationCounter compilations_;
};
KILN_ON_EVERY_DEVICE(Programs);

/// The mean of the four neighbours of each inner element of a square grid.
std::vector<float> relaxed_interior(const std::vector<float>& u, int side) {
  return tabulate<float>(side - 2, side - 2, [&](int i, int j) {
    const int at = (i + 1) * side + j + 1;
    return 0.25F * (u[at - side] + u[at + side] + u[at - 1] + u[at + 1]);
  });
}

/// Eliminates down the tridiagonal matrix, and substitutes back up.
std::vector<double> solve_diffusion(std::vector<double> x) {
  std::vector<double> pivots(x.size(), programs::diffusion_diagonal);
  for (std::size_t i = 1; i < x.size(); ++i) {
    pivots[i] -= 1 / pivots[i - 1];
    x[i] += x[i - 1] / pivots[i - 1];
  }
  for (std::size_t i = x.size(); i-- > 0;)
    x[i] = (x[i] + (i + 1 < x.size() ? x[i + 1] : 0)) / pivots[i];
  return x;
}

TEST_P(Programs, ChainLaunchesOncePerTwentyStepsAtMost) {
  constexpr int steps = 10'007;
  const auto x = from_host(tabulate<float>(1000, [](int i) { return i; }));
  const LaunchCounter launches;
  EXPECT_THAT(programs::chain(x, steps),
              HasValues(tabulate<float>(1000, [](int i) { return i + steps; })));
  EXPECT_LE(launches.count(), steps / 20);
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, AChainKeepsEachOfItsScalars) {
  auto expected = tabulate<float>(1003, [](int i) { return i; });
  auto x = from_host(expected);
  for (int step = 1; step <= 30; ++step) {
    const float scale = 1 + static_cast<float>(step) / 64;
    x = x * scale - step;
    for (float& value : expected) value = value * scale - static_cast<float>(step);
  }
  EXPECT_THAT(x, HasValues(expected));
}

TEST_P(Programs, Stencil) {
  constexpr int side = 37;
  constexpr int steps = 200;
  const Sample<float> start({side, side}, 0, 1);
  std::vector<float> u = start.values();
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> interior = relaxed_interior(u, side);
    for (int i = 0; i < side - 2; ++i)
      std::copy_n(&interior[i * (side - 2)], side - 2, &u[(i + 1) * side + 1]);
  }
  EXPECT_THAT(programs::stencil(start.array, steps), HasValues(u));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, ShrinkingStencil) {
  constexpr int side = 171;
  constexpr int steps = 67;
  const Sample<float> start({side, side}, 0, 1);
  std::vector<float> u = start.values();
  for (int step = 0; step < steps; ++step) u = relaxed_interior(u, side - 2 * step);
  EXPECT_THAT(programs::shrinking_stencil(start.array, steps), HasValues(u));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, ConjugateGradientsForAFixedNumberOfSteps) {
  const Sample<double> b({1000}, 0, 1);
  EXPECT_THAT(programs::conjugate_gradients(b.array, 150, 0),
              IsCloseTo(solve_diffusion(b.values()), {.relative = 1e-11}));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, ConjugateGradientsThatTestsForConvergence) {
  const Sample<double> b({1000}, 0, 1);
  EXPECT_THAT(programs::conjugate_gradients(b.array, 1000, 1e-12),
              IsCloseTo(solve_diffusion(b.values()), {.relative = 1e-9}));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, ConjugateGradientsWithSplitReductions) {
  constexpr int size = 300'000;
  const auto diagonal = from_host(tabulate<double>(size, [](int i) { return 1 + i % 64 / 64.0; }));
  const auto b = from_host(std::vector<double>(size, 1));
  auto x = zeros_like(b);
  auto r = b;
  auto p = b;
  auto norm = sum(r * r);
  for (int step = 0; step < 20; ++step) {
    const auto product = diagonal * p;
    const auto alpha = norm / sum(p * product);
    x = x + alpha * p;
    r = r - alpha * product;
    const auto previous = std::exchange(norm, sum(r * r));
    p = r + norm / previous * p;
  }
  EXPECT_THAT(x, IsCloseTo(tabulate<double>(size, [](int i) { return 1 / (1 + i % 64 / 64.0); }),
                           {.relative = 1e-11}));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, Mandelbrot) {
  constexpr int steps = 150;
  const Sample<float> real({41}, -2, 1, 1);
  const Sample<float> imaginary({37}, -1.5, 1.5, 2);
  const auto expected = tabulate<std::int32_t>(37, 41, [&](int i, int j) {
    int count = 0;
    for (float x = 0, y = 0; count < steps && x * x + y * y <= 4; ++count) {
      const float next_x = x * x - y * y + real.values()[j];
      y = 2 * x * y + imaginary.values()[i];
      x = next_x;
    }
    return count;
  });
  EXPECT_THAT(programs::mandelbrot(real.array, imaginary.array, steps), HasValues(expected));
  EXPECT_LE(compilations(), most_kernels);
}

TEST_P(Programs, NewScalarsAndLengthsReuseKernels) {
  for (int step = 0; step <= 1000; ++step) {
    const Sample<float> x({100 + step}, -1, 1);
    const float scalar = static_cast<float>(step - 100) / 4;
    const auto expected =
        tabulate<float>(100 + step, [&](int i) { return x.values()[i] * scalar + scalar; });
    ASSERT_EQ((x.array * scalar + scalar).to_vector(), expected) << "with the scalar " << scalar;
  }
  EXPECT_LE(compilations(), 4);
  RecordProperty("compilations", static_cast<int>(compilations()));
}

TEST_P(Programs, ASecondProcessCompilesNothing) {
  const ScratchFolder cache;
  const auto report_of_a_process = [&] {
    const Outcome outcome = run_command(
        {"KILN_CACHE_DIR=" + cache.path().string(), std::filesystem::read_symlink("/proc/self/exe"),
         "--gtest_filter=Programs.NewScalarsAndLengthsReuseKernels/" +
             GetParam().substr(0, GetParam().find(':')),
         "--gtest_output=json:/dev/stdout"});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return outcome.output;
  };
  EXPECT_THAT(report_of_a_process(), ::testing::ContainsRegex(R"("compilations": "[1-4]")"));
  EXPECT_THAT(report_of_a_process(), ::testing::HasSubstr(R"("compilations": "0")"));
}

}  // namespace
}  // namespace kiln::test
