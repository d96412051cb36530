// The random stream, against published values and the formulas that the manual gives.
#include "kiln/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/graph.hpp"
#include "kiln/kiln.hpp"
#include "ops/random/philox.hpp"
#include "schedule/function.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using std::uint32_t;
using std::uint64_t;

KILN_DEVICE_SUITE(Random);
using RandomForms = CpuTest;

// The known answers that Random123 publishes for Philox4x32-10.
TEST_P(Random, PhiloxGivesThePublishedAnswers) {
  ir::Builder builder;
  const auto next = [&] { return ir::Term(builder, builder.add_parameter(DType::uint64)); };
  const ir::Term block = next(), draw = next(), key = next();
  const ops::PhiloxBlock words = ops::philox(block, draw, key);
  const auto function = schedule::make_function(builder.finish({words.begin(), words.end()}));
  const auto given = array<uint64_t>({{0UL, UINT64_MAX, 0x85a308d3'243f6a88UL},
                                      {0UL, UINT64_MAX, 0x03707344'13198a2eUL},
                                      {0UL, UINT64_MAX, 0x299f31d0'a4093822UL}});
  std::array<graph::Operand, 3> operands{
      {{given(0).handle()}, {given(1).handle()}, {given(2).handle()}}};
  const AnyArray blocks(graph::call({function, operands}, dtype_of<std::array<uint32_t, 4>>, {3},
                                    graph::device_of(given.handle())));
  EXPECT_THAT(reinterpret<uint32_t>(blocks),
              HasValues<uint32_t>({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d,
                                   0x41c83b0e, 0xa20bc7c6, 0x6d5451fd, 0xd16cfe09, 0x94fdcceb,
                                   0x5001e420, 0x24126ea1}));
}

TEST_P(Random, ASeedStartsWithThosePublishedWords) {
  const auto words = Rng(0).bits<uint32_t>({4});
  const auto floats = Rng(0).uniform<float>({4});
  const auto dice = Rng(0).integers<int>({4}, 1, 7);
  eval(words, floats, dice);
  EXPECT_THAT(words, HasValues<uint32_t>({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_THAT(floats,
              HasValues<float>({0x6627e8p-24F, 0xe169c5p-24F, 0xbc57acp-24F, 0x9b00dbp-24F}));
  EXPECT_THAT(dice(slice(2)), HasValues<int>({6, 4}));
}

TEST_P(Random, EveryDeviceAndShapeGivesOneStream) {
  const auto on_host = [](auto draw) {
    return draw(Rng(9, 5), Shape{4097}, device("cpu"))(slice(4096)).to_vector();
  };
  const auto uniform = [](Rng rng, const Shape& shape, Device on) {
    return rng.uniform<double>(shape, on);
  };
  const auto normal = [](Rng rng, const Shape& shape, Device on) {
    return rng.normal<float>(shape, on);
  };
  EXPECT_THAT(uniform(Rng(9, 5), {64, 64}, default_device()), HasValues(on_host(uniform)));
  EXPECT_THAT(normal(Rng(9, 5), {64, 64}, default_device()), IsCloseTo(on_host(normal)));
}

TEST_P(Random, FusesIntoItsReader) {
  const std::int64_t count = on_cpu() ? 1 << 22 : 1 << 13;
  Rng rng(1);
  const AllocatedBytesCounter bytes;
  const auto x = rng.uniform<float>({count}), y = rng.uniform<float>({count});
  const auto hits = static_cast<double>(sum(x * x + y * y < 1).item());
  EXPECT_NEAR(4 * hits / count, std::numbers::pi, 7 / std::sqrt(count));
  EXPECT_LT(bytes.count(), count / 8);
}

TEST_F(RandomForms, DistributionsFollowTheirFormulas) {
  constexpr int count = 101;
  const std::vector<uint64_t> wide = Rng(3).bits<uint64_t>({2 * count}).to_vector();
  const std::vector<uint32_t> narrow = Rng(3).bits<uint32_t>({2 * count}).to_vector();
  std::vector<double> uniform, normal, narrow_normal;
  std::vector<std::int8_t> small;
  std::vector<std::int64_t> large;
  const auto box_muller = [](long double radial, long double angular, int i) {
    const long double angle = 2 * std::numbers::pi_v<long double> * angular;
    return static_cast<double>(std::sqrt(-2 * std::log(radial)) *
                               (i % 2 == 0 ? std::cos(angle) : std::sin(angle)));
  };
  for (std::size_t i = 0; i < count; ++i) {
    EXPECT_EQ(wide[i], narrow[2 * i] | uint64_t{narrow[2 * i + 1]} << 32U);
    const std::size_t pair = i / 2 * 2;
    uniform.push_back(std::ldexp(wide[i] >> 11U, -53));
    normal.push_back(box_muller(wide[pair] * 0x1p-64L, wide[pair + 1] * 0x1p-64L, i % 2));
    narrow_normal.push_back(
        box_muller(narrow[pair] * 0x1p-32L, narrow[pair + 1] * 0x1p-32L, i % 2));
    small.push_back(static_cast<std::int8_t>((__uint128_t{wide[i]} * 256 >> 64U) - 128));
    constexpr uint64_t range = 0xF123'4567'89AB'CDEF;
    const __uint128_t product =
        __uint128_t{wide[2 * i + 1]} * range + (__uint128_t{wide[2 * i]} * range >> 64U);
    large.push_back(static_cast<std::int64_t>((product >> 64U) + (uint64_t{1} << 63U)));
  }
  EXPECT_THAT(Rng(3).uniform<double>({count}), HasValues(uniform));
  EXPECT_THAT(Rng(3).normal<double>({count}), IsCloseTo(normal, {0, 1e-13}));
  EXPECT_THAT(Rng(3).normal<float>({count}), IsCloseTo(narrow_normal, {0, 1e-5}));
  EXPECT_THAT(Rng(3).integers<std::int8_t>({count}, -128, 128), HasValues(small));
  EXPECT_THAT(Rng(3).integers<std::int64_t>({count}, INT64_MIN, 0x7123'4567'89AB'CDEF),
              HasValues(large));
}

TEST_F(RandomForms, RangesAndMoments) {
  Rng rng(5);
  const auto normal = rng.normal<double>({1 << 18}, 10, 2);
  EXPECT_NEAR(mean(normal).item(), 10, 0.02);
  EXPECT_NEAR(stddev(normal).item(), 2, 0.02);
  const auto coarse = rng.uniform<float16>({1 << 16}, 1, 2);
  EXPECT_THAT(min(coarse), IsCloseTo({1}, {}));
  EXPECT_THAT(max(coarse), IsCloseTo({2 - 0x1p-10}, {}));
  EXPECT_THAT(max(rng.uniform<bfloat16>({1 << 16})), IsCloseTo({1 - 0x1p-8}, {}));
}

TEST_F(RandomForms, DrawsDifferAndCanBeResumed) {
  Rng rng(8);
  const auto first = rng.uniform<float>({9});
  Rng resumed(rng.seed(), rng.draws());
  const auto second = rng.uniform<float>({9});
  EXPECT_FALSE(any(first == second));
  EXPECT_TRUE(array_equal(second, resumed.uniform<float>({9})));
}

TEST_P(Random, Permutations) {
  std::vector<std::int64_t> order = Rng(2).permutation(50).to_vector();
  EXPECT_THAT(Rng(2).permutation(arange<std::int64_t>(50)), HasValues(order));
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  EXPECT_THAT(arange<std::int64_t>(50), HasValues(order));
}

TEST_F(RandomForms, ARefusedDrawDoesNotCount) {
  Rng rng(0);
  KILN_EXPECT_ERROR(rng.uniform<float>({2}, 3, 1), ValueError, "from 3 to 1");
  KILN_EXPECT_ERROR(rng.uniform<float>({2}, -3e38, 3e38), ValueError, "overflows float32");
  KILN_EXPECT_ERROR(rng.uniform<float16>({2}, 0, 1e6), ValueError, "overflows float16");
  KILN_EXPECT_ERROR(rng.uniform<float16>({2}, -1e6, 0), ValueError, "overflows float16");
  KILN_EXPECT_ERROR(rng.normal<float>({2}, 0, -1), ValueError, "0 and -1");
  KILN_EXPECT_ERROR(rng.integers<std::uint8_t>({2}, 0, 257), ValueError, "256");
  KILN_EXPECT_ERROR(rng.integers<int>({2}, 4, 4), ValueError, "none from 4 up to 4");
  KILN_EXPECT_ERROR(rng.uniform({2}, DType::int32), TypeError, "not int32");
  KILN_EXPECT_ERROR(rng.normal<float>({-1}), ShapeError, "-1");
  EXPECT_EQ(rng.draws(), 0);
}

}  // namespace
}  // namespace kiln::test
