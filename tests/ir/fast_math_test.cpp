// The fast-math scope relaxes what is created within it, and nothing else.
#include <cmath>
#include <thread>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

// (1 + 2^-12)² is 1 + 2^-11 + 2^-24, and float32 has no room for the last term.
constexpr float factor = 1 + 0x1p-12F;
constexpr float rounded_square = 1 + 0x1p-11F;
constexpr float lost = 0x1p-24F;

bool cpu_has_fma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma") != 0;
#else
  return true;
#endif
}

class FastMath : public DeviceTest {
 protected:
  /// What a contracted operation keeps of the lost term.
  float kept() const { return on_cpu() && !cpu_has_fma() ? 0 : lost; }

  static Array<float> in_memory(float value) { return from_host(std::vector<float>(37, value)); }

  Array<float> x = in_memory(factor);
  Array<float> square = in_memory(rounded_square);
};
KILN_ON_EVERY_DEVICE(FastMath);

auto each_is(float value) { return HasValues<float>(std::vector<float>(37, value)); }

TEST_P(FastMath, ContractsOnlyWhereBothOperationsWereCreatedInTheScope) {
  const Array<float> outer_product = x * x;
  const Array<float> before = x * x - square;
  std::vector<Array<float>> inside;
  {
    const FastMathScope fast;
    inside = {x * x - square, square - x * x, x * x + -square, outer_product - square, x * x};
    const FastMathScope exact(false);
    inside.push_back(x * x - square);
  }
  inside[4] = inside[4] - square;
  inside.push_back(before);
  eval(inside);
  const std::vector<float> expected = {kept(), -kept(), kept(), 0, 0, 0, 0};
  for (std::size_t i = 0; i < inside.size(); ++i) EXPECT_THAT(inside[i], each_is(expected[i])) << i;
}

TEST_P(FastMath, IsPartOfThePlansKeyAndNotOfTheMomentOfEvaluation) {
  const Array<float> exact = x * x - square;
  {
    const FastMathScope fast;
    EXPECT_THAT(exact, each_is(0));
    EXPECT_THAT(x * x - square, each_is(kept()));
  }
  EXPECT_THAT(x * x - square, each_is(0));
}

TEST_P(FastMath, ReachesTracedFunctions) {
  const auto residue = [&] { return map([](auto a, auto b) { return a * a - b; }, x, square); };
  EXPECT_THAT(residue(), each_is(0));
  const FastMathScope fast;
  EXPECT_THAT(residue(), each_is(kept()));
}

TEST_P(FastMath, DividesByRootsToAFewUlpAndKeepsTheSpecialValues) {
  for (const DType type : {DType::float32, DType::float64}) {
    Reals values = {0, -0.0L, inf, -1, nan};
    for (const Real value : random_values(type, 2000, 3)) {
      if (std::abs(value) > 0x1p-60L && std::abs(value) < 0x1p60L)
        values.push_back(std::abs(value));
    }
    const AnyArray a = upload(values, type);
    const FastMathScope fast;
    const std::vector<AnyArray> results = {1 / sqrt(a), 3 / a};
    eval(results);
    const Reals roots = download(results[0]);
    const Reals quotients = download(results[1]);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Real value = values[i];
      ASSERT_LE(ulp_error(roots[i], 1 / std::sqrt(value), type), 6) << value;
      ASSERT_LE(ulp_error(quotients[i], 3 / value, type), on_cpu() ? 1.5 : 6) << value;
    }
  }
}

using FastMathOnCpu = CpuTest;

TEST_F(FastMathOnCpu, SumsTakeUnroundedProducts) {
  const auto left = broadcast_to(array<float>({-1, factor}), {64, 2});
  const auto right = broadcast_to(array<float>({rounded_square, factor}), {64, 2});
  EXPECT_THAT(sum(left * right, 1), HasValues<float>(std::vector<float>(64, 0)));
  const FastMathScope fast;
  EXPECT_THAT(sum(left * right, 1),
              HasValues<float>(std::vector<float>(64, cpu_has_fma() ? lost : 0)));
}

TEST_F(FastMathOnCpu, LeavesOtherTypesExact) {
  const FastMathScope fast;
  const auto half = array<float16>({float16(1 + 0x1p-6F)});
  EXPECT_EQ(download(half * half - (1 + 0x1p-5F)), Reals{0});
  EXPECT_THAT(array<int>({7}) * 3 + 1, HasValues<int>({22}));
}

TEST_F(FastMathOnCpu, NestsAndBelongsToOneThread) {
  EXPECT_FALSE(fast_math_enabled());
  {
    const FastMathScope fast;
    {
      const FastMathScope exact(false);
      EXPECT_FALSE(fast_math_enabled());
    }
    EXPECT_TRUE(fast_math_enabled());
    std::thread([] { EXPECT_FALSE(fast_math_enabled()); }).join();
  }
  EXPECT_FALSE(fast_math_enabled());
}

}  // namespace
}  // namespace kiln::test
