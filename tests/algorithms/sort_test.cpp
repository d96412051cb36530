// Sorts, against the standard library's, with ties settled by position.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "algorithms/samples.hpp"
#include "kiln/sorting.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Sort);
class SortOnCpu : public CpuTest {};

template <class T>
struct Reference {
  Reference(const std::vector<T>& data, std::int64_t length, bool descending, std::int64_t kept) {
    using Exact = std::conditional_t<std::is_integral_v<T>, T, double>;
    const std::vector<Exact> exact(data.begin(), data.end());
    Indices order(length);
    for (std::size_t first = 0; first < data.size(); first += length) {
      const Exact* row = &exact[first];
      std::iota(order.begin(), order.end(), 0);
      std::sort(order.data(), order.data() + length, [&](std::int64_t i, std::int64_t j) {
        if (row[i] < row[j] || row[i] > row[j]) return (row[i] > row[j]) == descending;
        return std::isnan(row[i]) == std::isnan(row[j]) ? i < j : std::isnan(row[j]);
      });
      for (std::int64_t k = 0; k < kept; ++k) {
        indices.push_back(order[k]);
        values.push_back(data[first + order[k]]);
      }
    }
  }

  std::vector<T> values;
  Indices indices;
};

template <class T>
void expect_sorted(const std::vector<T>& data, std::int64_t length, bool descending) {
  SCOPED_TRACE(testing::Message() << dtype_of<T> << ", rows of " << length << ", descending "
                                  << descending);
  const Reference expected(data, length, descending, length);
  const auto x = from_host(data, {std::ssize(data) / length, length});
  EXPECT_TRUE(has_bits(sort(x, {.descending = descending}), expected.values));
  EXPECT_TRUE(has_bits(argsort(x, {.descending = descending}), expected.indices));
}

/// Many ties, both zeros, infinities, and NaNs of either sign that can be told apart.
float awkward_float(std::uint64_t bits) {
  const float sign = (bits >> 63) != 0 ? -1 : 1;
  switch (bits % 16) {
    case 0: return sign * 0;
    case 1: return sign * infinity;
    case 2: return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32) | 0x7fc0'0000);
    case 3: return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32) & 0xbfff'ffff);
    default: return sign * static_cast<float>(bits >> 20 & 1023) / 8;
  }
}

/// Clusters within clusters, each of which the leading bits alone cannot order.
std::int64_t clustered_integer(std::uint64_t bits) {
  return static_cast<std::int64_t>(bits & 0x8000'0100'0010'00ff);
}

TEST_P(Sort, PutsNanLast) {
  const auto x = array<float>({4, not_a_number, -infinity, 1});
  EXPECT_THAT(sort(x), HasValues<float>({-infinity, 1, 4, not_a_number}));
  EXPECT_THAT(argsort(x, {.descending = true}), HasValues<std::int64_t>({0, 3, 2, 1}));
}

TEST_P(Sort, IsStableInShortRows) {
  for (const std::int64_t length : {1, 2, 7, 8, 25, 100, 256, 257, 897})
    expect_sorted(generate(2500 / length * length, awkward_float), length, length % 2 == 0);
}

TEST_P(Sort, IsStableInLongRows) {
  expect_sorted(generate(9001, awkward_float), 9001, false);
  expect_sorted(generate(2 * 3584, awkward_float), 3584, true);
  expect_sorted(generate(3 * 1793, awkward_float), 1793, false);
}

TEST_P(Sort, OrdersWideIntegers) {
  const auto data = generate(4000, clustered_integer);
  const Reference expected(data, 4000, true, 4000);
  EXPECT_TRUE(has_bits(argsort(from_host(data), {.descending = true}), expected.indices));
}

TEST_P(Sort, TakesEmptyArraysAndRankZero) {
  EXPECT_THAT(sort(zeros<float>({3, 0})), IsArray<float>({3, 0}, {}));
  EXPECT_THAT(argsort(zeros<float>({0, 3})), IsArray<std::int64_t>({0, 3}, {}));
  EXPECT_THAT(sort(from_host(std::vector{6.F}, Shape{})), IsArray<float>({}, {6}));
}

TEST_P(Sort, TopKPicksTheEarliestOfEqualElements) {
  const auto [values, indices] = top_k(array<float>({{1, 5, not_a_number, 5}, {0, -1, 2, 3}}), 2);
  EXPECT_THAT(values, IsArray<float>({2, 2}, {5, 5, 3, 2}));
  EXPECT_THAT(indices, HasValues<std::int64_t>({1, 3, 3, 2}));
}

TEST_F(SortOnCpu, SplitsLongRowsOfAnyDistribution) {
  constexpr std::int64_t length = 140'001;
  expect_sorted(generate(2 * length, awkward_float), length, true);
  expect_sorted(generate(length, clustered_integer), length, false);
  expect_sorted(generate(length, [](std::uint64_t bits) { return std::tan(bits * 0x1p-62); }),
                length, false);
  // The sample misses these outliers, or sees nothing but NaN.
  std::vector<float> level(length, 3);
  level[1] = 9;
  level[length - 1] = -9;
  expect_sorted(level, length, false);
  std::ranges::replace(level, 3.F, not_a_number);
  expect_sorted(level, length, false);
}

template <class... Types>
void expect_every_bit_pattern_sorted() {
  const auto check = [](auto model) {
    using T = decltype(model);
    const auto data = generate(3000, [](std::uint64_t bits) {
      T value;
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
      return value;
    });
    for (const bool descending : {false, true}) {
      for (const std::int64_t length : {20, 1500}) expect_sorted(data, length, descending);
    }
  };
  (check(Types{}), ...);
}

TEST_F(SortOnCpu, TakesEveryRealType) {
  expect_every_bit_pattern_sorted<std::int8_t, std::uint8_t, std::int16_t, std::int32_t,
                                  std::uint32_t, std::uint64_t, float16, bfloat16, double>();
  EXPECT_THAT(sort(AnyArray(array<bool>({1, 0, 1}))), HasValues<bool>({false, true, true}));
  EXPECT_THAT(argsort(reinterpret<bool>(array<std::uint8_t>({2, 0, 1})), {.descending = true}),
              HasValues<std::int64_t>({0, 2, 1}));
}

TEST_F(SortOnCpu, SortsAlongAnyAxisOfAnyView) {
  const auto x = array<float>({{3, 1, 2}, {0, 5, 2}});
  const auto down = sort(x, 0);
  EXPECT_THAT(down, IsArray<float>({2, 3}, {0, 1, 2, 3, 5, 2}));
  EXPECT_EQ(down.strides(), (Strides{12, 4}));
  EXPECT_THAT(argsort(x, 0, {.descending = true}), HasValues<std::int64_t>({0, 1, 0, 1, 0, 1}));
  EXPECT_THAT(argsort(flip(x)), HasValues<std::int64_t>({2, 0, 1, 1, 0, 2}));
  EXPECT_THAT(sort(broadcast_to(x(0), {2, 3})), HasValues<float>({1, 2, 3, 1, 2, 3}));
  EXPECT_THAT(x, HasValues<float>({3, 1, 2, 0, 5, 2}));
}

TEST_F(SortOnCpu, TopKOfLongRowsIsTheStartOfTheSort) {
  for (const std::int64_t length : {8192, 10'007}) {
    auto data = generate(3 * length, awkward_float);
    std::fill(data.begin(), data.begin() + length - 2, not_a_number);
    const auto x = transpose(from_host(data, {3, length}));
    for (const std::int64_t k : {1, 5, 120}) {
      const bool largest = k != 5;
      const Reference expected(data, length, largest, k);
      const auto [values, indices] = top_k(x, k, 0, {.largest = largest});
      EXPECT_TRUE(has_bits(transpose(values), expected.values));
      EXPECT_TRUE(has_bits(transpose(indices), expected.indices));
    }
  }
  EXPECT_THAT(top_k(ones<float>({2, 3}), 0).values, IsArray<float>({2, 0}, {}));
  EXPECT_THAT(top_k(ones<float>({0, 3}), 2).indices, IsArray<std::int64_t>({0, 2}, {}));
}

TEST_F(SortOnCpu, RefusesBadArguments) {
  KILN_EXPECT_ERROR(sort(zeros<float>({2}), 1), IndexError, "sort");
  KILN_EXPECT_ERROR(argsort(AnyArray(zeros<std::complex<float>>({2}))), TypeError, "complex64");
  KILN_EXPECT_ERROR(top_k(zeros<float>({2}), 3), ValueError, "k is 3");
  KILN_EXPECT_ERROR(top_k(zeros<float>({2}), -1), ValueError, "k is -1");
}

}  // namespace
}  // namespace kiln::test
