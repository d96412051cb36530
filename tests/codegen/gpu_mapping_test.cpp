// Logical kernels give what plain loops give, under each size of team.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <random>

#include "codegen/gpu_plan.hpp"
#include "codegen/logical_kernel.hpp"
#include "codegen/opencl_launch.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Values;
using Terms = LogicalKernel::Terms;
using Integers = std::vector<std::int32_t>;

constexpr DType int32 = DType::int32;
constexpr DType float32 = DType::float32;

Integers random_digits(int count) {
  std::mt19937 random(count);
  Integers digits(count);
  for (std::int32_t& digit : digits) digit = static_cast<std::int32_t>(random() % 19) - 9;
  return digits;
}

enum class Team : std::uint8_t { item, small, large };

class GpuMapping : public OpenClTest {
 protected:
  /// Describes the device so that the plan has this team, given rows of middling length.
  static void run(LogicalKernel& kernel, Team team, const std::vector<Memory>& buffers) {
    Target gpu = target();
    gpu.compute_units = team == Team::large ? 1000 : 1;
    if (team == Team::item) gpu.local_bytes = 0;
    gpu.resident_items = team == Team::large ? 1024 : 1;
    const Problem problem = kernel.finish();
    ASSERT_EQ(plan_for_gpu(problem, LoopNest(problem), gpu).team_size == 1, team == Team::item);
    launch(map_to_gpu(problem, gpu), buffers, problem.scalars);
  }
};

class EveryTeam : public GpuMapping, public ::testing::WithParamInterface<Team> {};

std::string team_name(const ::testing::TestParamInfo<Team>& test) {
  constexpr std::array names = {"item", "small", "large"};
  return names.at(test.index);
}

INSTANTIATE_TEST_SUITE_P(, EveryTeam, ::testing::Values(Team::item, Team::small, Team::large),
                         team_name);

TEST_F(GpuMapping, AMapVisitsEachIndexOnce) {
  Integers input = random_digits(5 * 3 * 37);
  Integers output(input.size() + 1, 100);
  LogicalKernel kernel({false, true}, DType::int64);
  const Term depth = kernel.argument(5);
  const Term width = kernel.argument(37);
  kernel.parallel({depth, kernel.constant(DType::int64, 3), width}, [&](const Terms& i) {
    const Term here = (i[0] * 3 + i[1]) * width + i[2];
    const Term transposed = (i[2] * 3 + i[1]) * depth + i[0];
    kernel.store(1, here, kernel.load(1, int32, here) + kernel.load(0, int32, transposed));
  });
  run(kernel, Team::item, {input, output});

  Integers expected;
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 37; ++k) expected.push_back(100 + input[(k * 3 + j) * 5 + i]);
    }
  }
  expected.push_back(100);
  EXPECT_EQ(output, expected);
}

// Thirteen rows leave spare teams in the last group.
TEST_P(EveryTeam, RowsAreReducedTwiceAndUpdatedInPlace) {
  constexpr int rows = 13;
  for (const int length : {33, 300, 1001}) {
    Integers matrix = random_digits(rows * length);
    Integers counters(rows, 7);
    Integers expected_matrix;
    Integers expected_counters;
    for (auto row = matrix.begin(); row != matrix.end(); row += length) {
      const int highest = *std::max_element(row, row + length);
      const int total = std::accumulate(row, row + length, -highest * length);
      for (int j = 0; j < length; ++j) expected_matrix.push_back(row[j] * total + 7);
      expected_counters.push_back(7 + total);
    }

    LogicalKernel kernel({true, true});
    const Term width = kernel.argument(length);
    kernel.parallel({kernel.argument(rows)}, [&](const Terms& i) {
      const auto element = [&](const Terms& j) {
        return kernel.load(0, int32, i[0] * width + j[0]);
      };
      const Term highest = kernel.fold(Op::maximum, kernel.constant(int32, -100), {width}, element);
      const Term total = kernel.fold(Op::add, kernel.constant(int32, 0), {width},
                                     [&](const Terms& j) { return element(j) - highest; });
      const Term counter = kernel.load(1, int32, i[0]);
      kernel.store(1, i[0], counter + total);
      kernel.parallel({width}, [&](const Terms& j) {
        kernel.store(0, i[0] * width + j[0], element(j) * total + counter);
      });
    });
    run(kernel, GetParam(), {matrix, counters});
    EXPECT_EQ(matrix, expected_matrix);
    EXPECT_EQ(counters, expected_counters);
  }
}

TEST_P(EveryTeam, AReductionOverSeveralAxesStoresEachTermOnce) {
  constexpr int rows = 5;
  for (const auto [a, b, c] : {std::array{50, 3, 2}, {2, 3, 7}, {2, 2, 300}, {300, 2, 1}}) {
    const int length = a * b * c;
    const Integers digits = random_digits(rows * length);
    std::vector<float> input(digits.begin(), digits.end());
    Integers visits(digits.size());
    std::vector<float> sums(rows);

    LogicalKernel kernel({false, true, true});
    const Values extents = {kernel.argument(a), kernel.argument(b), kernel.argument(c)};
    kernel.parallel({kernel.argument(rows)}, [&](const Terms& i) {
      const auto visit = [&](const Terms& j) {
        const Term here = ((i[0] * extents[0] + j[0]) * extents[1] + j[1]) * extents[2] + j[2];
        kernel.store(1, here, kernel.load(1, int32, here) + 1);
        return kernel.load(0, float32, here);
      };
      kernel.store(2, i[0], kernel.fold(Op::add, kernel.constant(float32, 0), extents, visit));
    });
    run(kernel, GetParam(), {input, visits, sums});

    EXPECT_THAT(visits, ::testing::Each(1));
    auto row = input.begin();
    for (const float sum : sums) {
      EXPECT_EQ(sum, std::accumulate(row, row + length, 0.0F));
      row += length;
    }
  }
}

TEST_P(EveryTeam, TheNearestCentreIsTheFirstOfTheLeastSums) {
  constexpr int point_count = 9;
  constexpr int centre_count = 70;
  constexpr int rank = 3;
  Integers points = random_digits(point_count * rank);
  Integers centres = random_digits(rank * centre_count);
  Integers labels(point_count);

  LogicalKernel kernel({false, false, true});
  const Term count = kernel.argument(centre_count);
  const Term highest = kernel.constant(int32, INT32_MAX);
  kernel.parallel({kernel.argument(point_count)}, [&](const Terms& i) {
    const auto candidate = [&](const Terms& k) {
      const auto gap = [&](const Terms& d) {
        return (kernel.load(0, int32, i[0] * rank + d[0]) -
                kernel.load(1, int32, d[0] * count + k[0]))
            .apply(Op::abs);
      };
      return Values{
          kernel.fold(Op::add, kernel.constant(int32, 0), {kernel.constant(int32, rank)}, gap),
          k[0]};
    };
    const auto nearer = [](const Terms& x) {
      const Term left = (x[0] < x[2]) | (equal(x[0], x[2]) & (x[1] < x[3]));
      return Values{select(left, x[0], x[2]), select(left, x[1], x[3])};
    };
    kernel.store(2, i[0], kernel.reduce({count}, {highest, highest}, candidate, nearer)[1]);
  });
  run(kernel, GetParam(), {points, centres, labels});

  for (int i = 0; i < point_count; ++i) {
    Integers distances(centre_count);
    for (int k = 0; k < centre_count; ++k) {
      for (int d = 0; d < rank; ++d) {
        distances[k] += std::abs(points[i * rank + d] - centres[d * centre_count + k]);
      }
    }
    EXPECT_EQ(labels[i], std::ranges::min_element(distances) - distances.begin());
  }
}

TEST_F(GpuMapping, ExtentsMayDependOnTheRow) {
  constexpr int chunks = 5;
  constexpr int chunk = 200;
  Integers input = random_digits((chunks - 1) * chunk + 3);
  Integers sums(chunks);
  LogicalKernel kernel({false, true});
  const Term length = kernel.argument(std::ssize(input));
  const Term step = kernel.argument(chunk);
  kernel.parallel({kernel.argument(chunks)}, [&](const Terms& c) {
    const auto element = [&](const Terms& j) { return kernel.load(0, int32, c[0] * step + j[0]); };
    const Term extent = step.apply(Op::minimum, length - c[0] * step);
    kernel.store(1, c[0], kernel.fold(Op::add, kernel.constant(int32, 0), {extent}, element));
  });
  run(kernel, Team::small, {input, sums});

  Integers expected(chunks);
  for (std::size_t i = 0; i < input.size(); ++i) expected[i / chunk] += input[i];
  EXPECT_EQ(sums, expected);
}

TEST_F(GpuMapping, TeamsCombineTuplesOfAnyTypes) {
  Integers digits = random_digits(777);
  digits[500] = 50;
  std::vector<std::uint8_t> found(1);
  std::vector<std::complex<float>> total(1);
  std::vector<float16> highest(1);

  LogicalKernel kernel({false, true, true, true});
  const Term zero = kernel.constant(float32, 0);
  const Term start = kernel.constant(int32, 0);
  kernel.parallel({}, [&](const Terms&) {
    const Terms results = kernel.reduce(
        {kernel.argument(std::ssize(digits))},
        {kernel.constant(DType::bool_, 0), zero.apply(Op::make_complex, zero),
         kernel.constant(DType::float16, -100)},
        [&](const Terms& j) {
          const Term digit = kernel.load(0, int32, j[0]);
          return Values{digit > 20, digit.cast(float32).apply(Op::make_complex, 1),
                        kernel.builder().apply(Op::convert, DType::float16, digit)};
        },
        [](const Terms& x) {
          return Values{x[0] | x[3], x[1] + x[4], x[2].apply(Op::maximum, x[5])};
        });
    for (std::uint32_t i = 0; i < results.size(); ++i) kernel.store(i + 1, start, results[i]);
  });
  run(kernel, Team::large, {digits, found, total, highest});

  EXPECT_EQ(found[0], 1);
  EXPECT_EQ(total[0].real(), std::accumulate(digits.begin(), digits.end(), 0));
  EXPECT_EQ(total[0].imag(), 777);
  EXPECT_EQ(static_cast<float>(highest[0]), 50);
}

TEST_F(GpuMapping, AFloatSumLosesAtMostOneBlockToALargeTerm) {
  constexpr float stalled = 1 << 24;  // Adding 1 to this changes nothing.
  std::vector<float> input(10'000, 1);
  input.front() = stalled;
  std::vector<float> sum(1);
  LogicalKernel kernel({false, true});
  kernel.parallel({}, [&](const Terms&) {
    const auto element = [&](const Terms& j) { return kernel.load(0, float32, j[0]); };
    kernel.store(1, kernel.constant(int32, 0),
                 kernel.fold(Op::add, kernel.constant(float32, 0),
                             {kernel.argument(std::ssize(input))}, element));
  });
  run(kernel, Team::item, {input, sum});
  EXPECT_NEAR(sum[0], stalled + 9999.0, 256);
}

}  // namespace
}  // namespace kiln::codegen
