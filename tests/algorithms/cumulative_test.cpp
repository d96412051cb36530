// Running totals, against serial loops and NumPy's values.
#include "kiln/cumulative.hpp"

#include <cmath>
#include <complex>
#include <numeric>

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Cumulative);
class CumulativeOnCpu : public CpuTest {};

/// Along the middle axis of three.
Indices running_sums(const Indices& terms, const Shape& shape, bool include_initial) {
  Indices sums;
  auto term = terms.begin();
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    Indices totals(shape[2]);
    if (include_initial) sums.insert(sums.end(), totals.begin(), totals.end());
    for (std::int64_t k = 0; k < shape[1]; ++k) {
      for (std::int64_t& total : totals) sums.push_back(total += *term++);
    }
  }
  return sums;
}

void expect_running_sums(const Shape& shape) {
  SCOPED_TRACE(shape);
  const auto terms = integers<std::int64_t>(shape[0] * shape[1] * shape[2], -50, 60);
  const auto x = from_host(terms, shape);
  for (const bool initial : {false, true}) {
    const auto sums = cumulative_sum(x, 1, {.include_initial = initial});
    EXPECT_EQ(sums.shape(), (Shape{shape[0], shape[1] + initial, shape[2]}));
    EXPECT_TRUE(has_bits(sums, running_sums(terms, shape, initial)));
  }
}

TEST_P(Cumulative, SumsLongRows) {
  for (const Shape& shape : {Shape{1, 1792, 1}, {1, 20'011, 1}, {3, 7500, 1}, {9, 1793, 1}})
    expect_running_sums(shape);
}

TEST_P(Cumulative, SumsShortRows) {
  for (const std::int64_t length : {1, 3, 8, 9, 15, 100}) expect_running_sums({300, length, 1});
}

TEST_P(Cumulative, SumsColumns) {
  for (const Shape& shape : {Shape{1, 3000, 3}, {2, 70, 37}, {1, 9, 600}, {50, 2, 2}})
    expect_running_sums(shape);
}

TEST_P(Cumulative, SumsAcrossSeveralPassesInOneOrder) {
  const auto terms = generate(20'000, [](std::uint64_t bits) { return (bits >> 40) * 0x1p-24F; });
  std::vector<double> exact(terms.size());
  std::inclusive_scan(terms.begin(), terms.end(), exact.begin(), std::plus(), 0.0);
  const auto sums = cumulative_sum(from_host(terms));
  EXPECT_THAT(sums, IsCloseTo(exact, {.relative = 1e-6}));
  EXPECT_TRUE(has_bits(cumulative_sum(from_host(terms)), sums.to_vector()));
}

TEST_P(Cumulative, KeepsANegativeZeroButStartsFromAPositiveOne) {
  std::vector<float> expected(10, -0.F);
  expected[0] = 0;
  EXPECT_THAT(cumulative_sum(from_host(std::vector(9, -0.F)), 0, {.include_initial = true}),
              HasValues(expected));
}

TEST_P(Cumulative, MultipliesAndFindsExtremes) {
  const auto x = array<float>({2, -1, 3, 0.5, -4, 1, 1, 2, not_a_number, 9});
  const float nan = not_a_number;
  EXPECT_THAT(cumulative_prod(x, {}, {.include_initial = true}),
              HasValues<float>({1, 2, -2, -6, -3, 12, 12, 12, 24, nan, nan}));
  EXPECT_THAT(cumulative_max(x), HasValues<float>({2, 2, 3, 3, 3, 3, 3, 3, nan, nan}));
  EXPECT_THAT(cumulative_min(x), HasValues<float>({2, -1, -1, -1, -4, -4, -4, -4, nan, nan}));
}

TEST_P(Cumulative, AccumulatesHalvesInFloat32) {
  const auto sums = cumulative_sum(from_host(std::vector(3000, float16(1.F)))).to_vector();
  EXPECT_EQ(static_cast<float>(sums.back()), 3000);
}

TEST_P(Cumulative, TakesEmptyAxes) {
  EXPECT_THAT(cumulative_sum(zeros<float>({0, 3}), 1), IsArray<float>({0, 3}, {}));
  EXPECT_THAT(cumulative_prod(zeros<float>({2, 0}), 1, {.include_initial = true}),
              IsArray<float>({2, 1}, {1, 1}));
}

TEST_F(CumulativeOnCpu, CutsLongLinesOfEveryForm) {
  for (const Shape& shape :
       {Shape{1, 200'003, 1}, {1, 70'000, 3}, {1, 9000, 21}, {1, 1100, 520}, {40, 2500, 1}})
    expect_running_sums(shape);
}

TEST_F(CumulativeOnCpu, DoesNotStallAtTwoToTheTwentyFour) {
  const std::int64_t count = 1 << 25;
  EXPECT_EQ(cumulative_sum(broadcast_to(array(1.F), {count}))(-1).item(), count);
  const float tenth = cumulative_sum(broadcast_to(array(0.1F), {count}))(-1).item();
  EXPECT_NEAR(tenth / (0.1 * count), 1, 1e-5);
}

TEST_F(CumulativeOnCpu, TakesAnyView) {
  const auto x = reshape(arange<std::int64_t>(24), {2, 3, 4});
  for (const auto& view : {flip(x), transpose(x), x(slice(), slice({}, {}, 2)),
                           x(ellipsis, slice(1, 3)), broadcast_to(x(0, 0), {2, 3, 4})}) {
    const Shape& shape = view.shape();
    const Indices terms = view.to_vector();
    EXPECT_TRUE(has_bits(cumulative_sum(view, 0),
                         running_sums(terms, {1, shape[0], shape[1] * shape[2]}, false)));
    EXPECT_TRUE(has_bits(cumulative_sum(view, 1), running_sums(terms, shape, false)));
    EXPECT_TRUE(has_bits(cumulative_sum(view, -1),
                         running_sums(terms, {shape[0] * shape[1], shape[2], 1}, false)));
  }
  const auto misaligned = reinterpret<std::uint16_t>(arange<std::uint8_t>(5)(slice(1, {})));
  EXPECT_THAT(cumulative_sum(misaligned), HasValues<std::uint64_t>({513, 1540}));
}

TEST_F(CumulativeOnCpu, ChoosesTypesAsTheStandardDoes) {
  const auto bytes = array<std::int8_t>({100, 100, -128});
  EXPECT_THAT(cumulative_sum(bytes), HasValues<std::int64_t>({100, 200, 72}));
  EXPECT_THAT(cumulative_sum<std::int8_t>(bytes), HasValues<std::int8_t>({100, -56, 72}));
  EXPECT_THAT(cumulative_prod(AnyArray(bytes), 0, DType::float64),
              HasValues<double>({100, 1e4, -128e4}));
  EXPECT_THAT(cumulative_sum<std::int32_t>(array<float>({0.6, 1.6})),
              HasValues<std::int32_t>({0, 1}));
  EXPECT_THAT(cumulative_sum(array<bool>({1, 0, 1})), HasValues<std::int64_t>({1, 1, 2}));
  EXPECT_THAT(cumulative_max(array<bool>({0, 1, 0})), HasValues<bool>({false, true, true}));
  EXPECT_THAT(cumulative_min(array<bool>({1, 0, 1})), HasValues<bool>({true, false, false}));
  EXPECT_THAT(cumulative_max(flip(bytes)), HasValues<std::int8_t>({-128, 100, 100}));
  EXPECT_THAT(cumulative_min(array<std::uint16_t>({65'535, 3})),
              HasValues<std::uint16_t>({65'535, 3}));
  EXPECT_THAT(cumulative_sum(array(6.F)), IsArray<float>({1}, {6}));
}

TEST_F(CumulativeOnCpu, TakesComplexNumbers) {
  using Complex = std::complex<float>;
  const auto z = from_host(std::vector<Complex>{{1, 1}, {0, 2}});
  EXPECT_THAT(cumulative_sum(z, 0, {.include_initial = true}),
              HasValues<Complex>({{0, 0}, {1, 1}, {1, 3}}));
  EXPECT_THAT(cumulative_prod(z), HasValues<Complex>({{1, 1}, {-2, 2}}));
  EXPECT_THAT(cumulative_prod(from_host(std::vector<Complex>{{infinity, 0}})),
              HasValues<Complex>({{infinity, 0}}));
}

TEST_F(CumulativeOnCpu, CompilesNothingForANewLength) {
  cumulative_sum(from_host(Indices(100'000)));
  const CompilationCounter compilations;
  for (const std::size_t length : {1, 5, 1000, 300'000}) cumulative_sum(from_host(Indices(length)));
  EXPECT_EQ(compilations.count(), 0);
}

TEST_F(CumulativeOnCpu, RefusesBadArguments) {
  const auto matrix = zeros<float>({2, 3});
  KILN_EXPECT_ERROR(cumulative_sum(matrix), ValueError, "shape (2, 3) needs an axis");
  KILN_EXPECT_ERROR(cumulative_prod(matrix, 2), IndexError, "cumulative_prod");
  const AnyArray z = zeros<std::complex<float>>({2});
  KILN_EXPECT_ERROR(cumulative_max(z), TypeError, "complex64");
  KILN_EXPECT_ERROR(cumulative_sum(z, 0, DType::float32), TypeError, "cumulative_sum");
  KILN_EXPECT_ERROR(cumulative_sum(AnyArray()), ValueError, "cumulative_sum");
}

}  // namespace
}  // namespace kiln::test
