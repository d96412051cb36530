// Searches, against the standard library's and NumPy's values.
#include "kiln/searching.hpp"

#include <algorithm>

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Searching);
class SearchingOnCpu : public CpuTest {};

TEST_P(Searching, FindsAndCountsWhatIsNotZero) {
  const auto x = array<float>({{0, 2, -0.F}, {not_a_number, 0, 3}});
  const auto indices = nonzero(x);
  ASSERT_EQ(indices.size(), 2U);
  eval(indices);
  EXPECT_THAT(indices[0], HasValues<std::int64_t>({0, 1, 1}));
  EXPECT_THAT(indices[1], HasValues<std::int64_t>({1, 0, 2}));
  EXPECT_THAT(count_nonzero(x, 1, keepdims), IsArray<std::int64_t>({2, 1}, {1, 2}));
}

TEST_P(Searching, SearchesEitherSideInOneKernel) {
  const auto sought = integers<float>(100, -2, 22);
  for (const std::int64_t size : {1, 2, 37, 64}) {
    auto sorted = integers<float>(size, 0, 20);
    std::ranges::sort(sorted);
    Indices both;
    both.reserve(sought.size());
    for (const float value : sought) {
      const auto [left, right] = std::ranges::equal_range(sorted, value);
      both.push_back(100 * (left - sorted.begin()) + (right - sorted.begin()));
    }
    const auto table = from_host(sorted);
    const auto values = from_host(sought);
    const LaunchCounter launches;
    const auto found = 100 * searchsorted(table, values) +
                       searchsorted(table, values, {.side = SearchSide::right});
    EXPECT_TRUE(has_bits(found, both));
    EXPECT_EQ(launches.count(), 1);
  }
}

TEST_F(SearchingOnCpu, NonzeroTakesAnyRankAndType) {
  const auto indices = nonzero(reshape(arange<std::int32_t>(24) % 11 == 0, {2, 3, 4}));
  EXPECT_THAT(indices, testing::ElementsAre(HasValues<std::int64_t>({0, 0, 1}),
                                            HasValues<std::int64_t>({0, 2, 2}),
                                            HasValues<std::int64_t>({0, 3, 2})));
  const AnyArray z = from_host(std::vector<std::complex<float>>{{0, 0}, {0, 1}});
  EXPECT_THAT(nonzero(z)[0], HasValues<std::int64_t>({1}));
  EXPECT_THAT(count_nonzero(z), IsArray<std::int64_t>({}, {1}));
  EXPECT_THAT(nonzero(zeros<float>({3, 0}))[0], IsArray<std::int64_t>({0}, {}));
  KILN_EXPECT_ERROR(nonzero(array(1)), ShapeError, "nonzero");
  KILN_EXPECT_ERROR(count_nonzero(z, 1), IndexError, "count_nonzero");
}

TEST_F(SearchingOnCpu, SearchesInTheOrderOfSort) {
  const auto sorted = array<float>({-1, 0, infinity, not_a_number, not_a_number});
  const auto values = array<float>({{not_a_number, -0.F}, {infinity, -infinity}});
  EXPECT_THAT(searchsorted(sorted, values), IsArray<std::int64_t>({2, 2}, {3, 1, 2, 0}));
  EXPECT_THAT(searchsorted(sorted, values, {.side = SearchSide::right}),
              HasValues<std::int64_t>({5, 2, 3, 0}));
}

TEST_F(SearchingOnCpu, SearchesForScalarsAndOtherTypes) {
  const auto bytes = flip(array<std::uint8_t>({255, 7, 0}));
  EXPECT_THAT(searchsorted(bytes, 7), IsArray<std::int64_t>({}, {1}));
  EXPECT_EQ(searchsorted(bytes, 7.5).item(), 2);
  EXPECT_EQ(searchsorted(bytes, 300).item(), 3);
  EXPECT_EQ(searchsorted(bytes, -1, {.side = SearchSide::right}).item(), 0);
  EXPECT_THAT(searchsorted(bytes, array<std::int8_t>({-1, 8})), HasValues<std::int64_t>({0, 2}));
  EXPECT_THAT(searchsorted(zeros<float>({0}), ones<float>({2})), HasValues<std::int64_t>({0, 0}));
  EXPECT_THAT(searchsorted(bytes, ones<float>({0, 2})), IsArray<std::int64_t>({0, 2}, {}));
}

TEST_F(SearchingOnCpu, SearchesThroughASorter) {
  const auto x = array<float>({30, 10, 20});
  EXPECT_THAT(searchsorted(x, x + 1, {.sorter = array<std::int32_t>({1, 2, 0})}),
              HasValues<std::int64_t>({3, 1, 2}));
  KILN_EXPECT_ERROR(searchsorted(x, x, {.sorter = array<std::int32_t>({1, 2, 3})}).to_vector(),
                    IndexError, "searchsorted: 3 is out of range");
  KILN_EXPECT_ERROR(searchsorted(x, x, {.sorter = arange<std::int32_t>(2)}), ShapeError, "(2,)");
  KILN_EXPECT_ERROR(searchsorted(zeros<float>({2, 2}), x), ShapeError, "1-D");
  KILN_EXPECT_ERROR(searchsorted(AnyArray(x), std::complex<float>()), TypeError, "complex64");
}

TEST_F(SearchingOnCpu, ALazySearchSeesTheArrayAsItWas) {
  auto sorted = array<float>({1, 2, 3});
  const auto place = searchsorted(sorted, 2.5);
  sorted.fill(9);
  EXPECT_EQ(place.item(), 2);
}

}  // namespace
}  // namespace kiln::test
