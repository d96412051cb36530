// `reduce` with a lambda: axes, several arrays, structs and fusion.
#include <cstdint>
#include <limits>
#include <vector>

#include "kiln/kiln.hpp"
#include "kiln/map.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using std::int64_t;
using test::HasValues;
using test::IsArray;

struct Span {
  float low;
  float high;
  std::int16_t count;
};
KILN_STRUCT(Span, low, high, count);

KILN_DEVICE_SUITE(Reduce);
using ReduceOnCpu = test::CpuTest;

constexpr float infinity = std::numeric_limits<float>::infinity();

const auto exclusive_or = [](Value<int64_t> x, Value<int64_t> y) { return x ^ y; };

TEST_P(Reduce, FoldsAllElements) {
  int64_t expected = 0;
  for (int64_t i = 0; i < 70001; ++i) expected ^= i * i;
  EXPECT_EQ(reduce(exclusive_or, int64_t{0}, square(arange<int64_t>(70001))).item(), expected);
}

TEST_P(Reduce, LoopsAlongAnAxisAndFusesWithItsNeighbours) {
  const auto divisor = [](Value<int32_t> x, Value<int32_t> y) {
    Var<int32_t> a = x;
    Var<int32_t> b = y;
    while_([&] { return b != 0; },
           [&] {
             a %= b;
             std::swap(a, b);
           });
    return a;
  };
  std::vector<int32_t> numbers;
  std::vector<int32_t> expected;
  for (int32_t row = 1; row <= 5; ++row) {
    for (int32_t column = 0; column < 37; ++column) {
      numbers.push_back(row * 3 * (column + 2));
      expected.push_back(column + 2);
    }
  }
  const auto a = from_host(numbers, {5, 37});
  const test::LaunchCounter launches;
  EXPECT_THAT(floor_divide(a * 2, reduce(divisor, 0, a * 2, 1, keepdims)),
              IsArray({5, 37}, expected));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Reduce, FoldsSeveralArraysTogether) {
  const auto a = array<float>({{3, 9, 2}, {8, 9, 1}, {8, 0, 5}});
  const auto first_largest = [](const auto& left, const auto& right) {
    const auto& [x, i] = left;
    const auto& [y, j] = right;
    const auto keeps = x > y || (x == y && i < j);
    return std::tuple(where(keeps, x, y), where(keeps, i, j));
  };
  const test::LaunchCounter launches;
  auto [largest, rows] = reduce(first_largest, std::tuple(-infinity, 99),
                                std::tuple(a, reshape(arange<int64_t>(3), {3, 1})), 0);
  eval(largest, rows);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_THAT(largest, HasValues<float>({8, 9, 5}));
  EXPECT_THAT(rows, HasValues<int64_t>({1, 0, 2}));
}

auto join(Value<Span> a, Value<Span> b) {
  return from_fields<Span>(minimum(field(a, &Span::low), field(b, &Span::low)),
                           maximum(field(a, &Span::high), field(b, &Span::high)),
                           field(a, &Span::count) + field(b, &Span::count));
}

TEST_P(Reduce, FoldsStructs) {
  const auto a = from_host(std::vector<float>{4, -2, 7, 0, 1});
  const test::LaunchCounter launches;
  const Span all = reduce(join, Span{infinity, -infinity, 0},
                          map([](Value<float> x) { return from_fields<Span>(x, x, 1); }, a))
                       .item();
  EXPECT_EQ(launches.count(), 1);
  EXPECT_EQ(std::tuple(all.low, all.high, all.count), std::tuple(-2.f, 7.f, 5));
}

TEST_F(ReduceOnCpu, TakesTheTuplesPartsOneByOne) {
  const auto both = [](auto sum, auto product, auto term, auto factor) {
    return std::pair(sum + term, product * factor);
  };
  const auto [sum, product] =
      reduce(both, std::pair(0, 1), std::pair(arange<int32_t>(4), array<double>({1, 2, 3, 4})));
  EXPECT_EQ(sum.item(), 6);
  EXPECT_EQ(product.item(), 24);
}

TEST_F(ReduceOnCpu, OfNothingIsTheIdentity) {
  const auto both = [](auto x, auto y) { return x & y; };
  EXPECT_THAT(reduce(both, -1, zeros<int32_t>({2, 0}), 1), IsArray<int32_t>({2}, {-1, -1}));
  EXPECT_THAT(reduce(both, -1, zeros<int32_t>({2, 0}), 0), IsArray<int32_t>({0}, {}));
  EXPECT_THAT(reduce(both, -1, array<int32_t>({4, 5}), {}), HasValues<int32_t>({4, 5}));
  EXPECT_EQ(reduce(join, Span{1, 2, 3}, empty<Span>({0})).item().count, 3);
}

TEST_F(ReduceOnCpu, RefusesBadAxesIdentitiesAndCapturedArrays) {
  const auto a = arange<int64_t>(4);
  KILN_EXPECT_ERROR(reduce(exclusive_or, 0, a, 1), IndexError, "reduce: axis 1");
  KILN_EXPECT_ERROR(reduce(exclusive_or, UINT64_MAX, a), ValueError, "outside the range of int64");
  const auto through_table = [&](auto x, auto y) { return In<int64_t>(a)[x] + y; };
  KILN_EXPECT_ERROR(reduce(through_table, 0, a), ValueError, "cannot read captured arrays");
}

}  // namespace
}  // namespace kiln
