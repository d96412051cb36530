// Distinct values and membership, against a map and NumPy's values.
#include "kiln/sets.hpp"

#include <map>

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Sets);
class SetsOnCpu : public CpuTest {};

TEST_P(Sets, UniqueAgreesWithAMap) {
  const auto data = integers<float>(5000, -300, 300);
  std::map<float, Indices> places;
  for (std::int64_t k = 0; k < std::ssize(data); ++k) places[data[k]].push_back(k);
  std::vector<float> values;
  Indices first;
  Indices counts;
  Indices inverse(data.size());
  for (const auto& [value, list] : places) {
    for (const std::int64_t place : list) inverse[place] = std::ssize(values);
    values.push_back(value);
    first.push_back(list.front());
    counts.push_back(std::ssize(list));
  }
  const auto all = unique_all(from_host(data, {50, 100}));
  EXPECT_THAT(all.values, HasValues(values));
  EXPECT_THAT(all.indices, HasValues(first));
  EXPECT_THAT(all.inverse_indices, IsArray({50, 100}, inverse));
  EXPECT_THAT(all.counts, HasValues(counts));
}

TEST_P(Sets, IsinUsesEquality) {
  const auto x = array<float>({{0, 2, not_a_number}, {9, -3, 4}});
  EXPECT_THAT(isin(x, array<float>({{4, not_a_number}, {-0.F, 4}})),
              IsArray<bool>({2, 3}, {true, false, false, false, false, true}));
}

TEST_F(SetsOnCpu, EachNanIsDistinctAndTheZerosAreNot) {
  const auto x = array<float>({not_a_number, -0.F, 1, 0, not_a_number});
  EXPECT_THAT(unique_values(x), HasValues<float>({-0.F, 1, not_a_number, not_a_number}));
  EXPECT_THAT(unique_counts(x).counts, HasValues<std::int64_t>({2, 1, 1, 1}));
  EXPECT_THAT(unique_inverse(x).inverse_indices, HasValues<std::int64_t>({2, 0, 1, 0, 3}));
}

TEST_F(SetsOnCpu, UniqueTakesComplexNumbersAndBools) {
  using Complex = std::complex<double>;
  const auto all =
      unique_all(AnyArray(from_host(std::vector<Complex>{{1, 2}, {0, 5}, {1, 1}, {1, 2}})));
  EXPECT_THAT(all.values, HasValues<Complex>({{0, 5}, {1, 1}, {1, 2}}));
  EXPECT_THAT(all.indices, HasValues<std::int64_t>({1, 2, 0}));
  EXPECT_THAT(all.inverse_indices, HasValues<std::int64_t>({2, 0, 1, 2}));
  EXPECT_THAT(unique_values(array<bool>({1, 1, 0})), HasValues<bool>({false, true}));
}

TEST_F(SetsOnCpu, UniqueTakesRankZeroAndNoElements) {
  const auto one = unique_all(array(7.F));
  EXPECT_THAT(one.values, IsArray<float>({1}, {7}));
  EXPECT_THAT(one.inverse_indices, IsArray<std::int64_t>({}, {0}));
  EXPECT_THAT(one.counts, IsArray<std::int64_t>({1}, {1}));
  for (const AnyArray& x :
       {AnyArray(zeros<float>({2, 0})), AnyArray(zeros<std::complex<float>>({2, 0}))}) {
    const auto none = unique_all(x);
    EXPECT_EQ(none.values.shape(), Shape{0});
    EXPECT_THAT(none.indices, IsArray<std::int64_t>({0}, {}));
    EXPECT_THAT(none.inverse_indices, IsArray<std::int64_t>({2, 0}, {}));
    EXPECT_THAT(none.counts, IsArray<std::int64_t>({0}, {}));
  }
}

TEST_F(SetsOnCpu, IsinTakesScalarsAndMixedIntegers) {
  const auto x = array<std::int8_t>({-1, 5});
  EXPECT_THAT(isin(x, 5, {.invert = true}), HasValues<bool>({true, false}));
  EXPECT_THAT(isin(5, x), IsArray<bool>({}, {true}));
  EXPECT_THAT(isin(255, x), IsArray<bool>({}, {false}));
  EXPECT_THAT(isin(x, zeros<std::int8_t>({0})), HasValues<bool>({false, false}));
  EXPECT_THAT(isin(x, array(5.5F)), HasValues<bool>({false, false}));
  const auto wide = from_host(std::vector<std::uint64_t>{~std::uint64_t{0}, 5});
  EXPECT_THAT(isin(x, wide), HasValues<bool>({false, true}));
  EXPECT_THAT(isin(wide, x), HasValues<bool>({false, true}));
  KILN_EXPECT_ERROR(isin(AnyArray(zeros<std::complex<float>>({1})), x), TypeError, "isin");
}

}  // namespace
}  // namespace kiln::test
