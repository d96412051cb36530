// Making, viewing, combining and reducing distributed arrays, against plain ones.
#include <complex>
#include <limits>

#include "interposer.hpp"
#include "ranks.hpp"

namespace kiln::test {
namespace {

using dist::Partition;
using Arrays = RanksTest;
using Reductions = RanksTest;

TEST_F(Arrays, EvenBlocksDifferByOneAtMost) {
  const std::vector<std::vector<std::int64_t>> expected{{0, 7}, {0, 4, 7}, {0, 3, 5, 7}};
  const auto x = dist::full({2, 7}, 1.5F, {.axis = -1});
  if (ranks() <= 3) {
    EXPECT_EQ(x.partition().boundaries(), expected[ranks() - 1]);
  }
  EXPECT_TRUE(IsSame(x, full({2, 7}, 1.5F)));
  EXPECT_EQ(dist::zeros<int>({}).axis(), std::nullopt);
  EXPECT_EQ(dist::ones<int>({1}, narrow()).to_vector(), std::vector{1});
}

TEST_F(Arrays, RangesAndRandomNumbersDoNotDependOnTheRanks) {
  EXPECT_TRUE(IsSame(dist::arange<float>(0.5, 9, 0.7), arange<float>(0.5, 9, 0.7)));
  EXPECT_TRUE(IsSame(dist::linspace<double>(-1, 1, 8), linspace<double>(-1, 1, 8)));
  dist::Rng rng(5);
  Rng single(5);
  EXPECT_TRUE(IsSame(rng.uniform<float>({35, 37}), single.uniform<float>({35, 37})));
  EXPECT_TRUE(IsSame(rng.normal<double>({40, 600}, 1, 2, {.axis = 1}),
                     single.normal<double>({40, 600}, 1, 2)));
  EXPECT_TRUE(IsSame(rng.integers<int>({2}, -3, 9), single.integers<int>({2}, -3, 9)));
  EXPECT_TRUE(IsSame(rng.bits<std::uint32_t>({3}, {.axis = dist::replicated}),
                     single.bits<std::uint32_t>({3})));
}

TEST_F(Arrays, AnExpressionIsOneKernelAndSendsNothing) {
  const auto a = sample({70, 40});
  const auto row = sample({40}, 1);
  const auto column = sample({70, 1}, 2);
  const auto formula = [&](const auto& x) {
    return clip(where(x > column, exp(x) * row, 2 - x), {}, 9) +
           map([](Value<double> v, Value<double> w) { return v * w; }, x, row);
  };
  for (const int axis : {0, 1}) {
    for (const Partition& partition : partitions(a.shape(), axis)) {
      const auto x = split(a, partition);
      traffic() = {};
      const std::int64_t before = stats().launches;
      const dist::Array<double> y = formula(x);
      eval(y);
      EXPECT_EQ(stats().launches - before, x.local().size() > 0 ? 1 : 0);
      EXPECT_EQ(traffic().votes + traffic().messages, 0);
      EXPECT_TRUE(IsSame(y, formula(a)));
    }
  }
}

TEST_F(Arrays, ViewsFollowTheSplitAxisAndWriteThrough) {
  for (const Partition& partition : partitions({3, 8, 2}, 1)) {
    auto a = sample({3, 8, 2});
    auto x = split(a, partition);
    EXPECT_TRUE(IsSame(x(-1, slice(1, -1, 3)), a(-1, slice(1, -1, 3))));
    EXPECT_TRUE(IsSame(x(newaxis, ellipsis, 1), a(newaxis, ellipsis, 1)));
    EXPECT_TRUE(IsSame(x(slice({}, {}, -1), slice(5, 2)), a(slice({}, {}, -1), slice(5, 2))));
    EXPECT_TRUE(IsSame(permute_dims(x, {-2, 2, 0}), permute_dims(a, {-2, 2, 0})));
    EXPECT_EQ(x(2, slice(6, 7), 1).item(), a(2, 6, 1).item());
    const auto write = [](auto& array) {
      array(slice(), slice(1)) = 7;
      array(0, slice(2, {})) = array(1, slice(2, {})) * 2;
      array += sample({8, 1}, 3);
    };
    write(a);
    write(x);
    EXPECT_TRUE(IsSame(x, a));
  }
}

TEST_F(Arrays, WhatWouldNeedMovingIsRefused) {
  const auto x = dist::zeros<float>({6, 6});
  KILN_EXPECT_ERROR(x + transpose(x), ShapeError, "add: one operand is (6, 6) split along axis 0");
  KILN_EXPECT_ERROR(x * zeros<float>({5}), ShapeError, "multiply: shapes (6, 6) and (5,) do not");
  KILN_EXPECT_ERROR(x(slice(1)) - zeros<float>({6, 6}), ShapeError, "replicate it");
  KILN_EXPECT_ERROR(x + dist::zeros<float>({6, 6}, narrow()), ValueError,
                    "different communicators");
  KILN_EXPECT_ERROR(replicate(x).assign(x), ShapeError, "cannot be written to (6, 6) replicated");
  KILN_EXPECT_ERROR(x(-1), IndexError, "use slice(5, 6)");
  KILN_EXPECT_ERROR(x(slice(), 6), IndexError, "6 is out of range for axis 1");
  KILN_EXPECT_ERROR(x(slice({}, {}, -1)), ValueError, "only positive steps");
  KILN_EXPECT_ERROR(x.item(), ValueError, "has 36 elements");
  KILN_EXPECT_ERROR(dist::zeros<float>({6}, {.axis = 1}), IndexError,
                    "zeros: axis 1 is out of range");
  KILN_EXPECT_ERROR(dist::Array<float>() + 1, ValueError, "holds nothing");
  KILN_EXPECT_ERROR(dist::Array<float>(x.partition(), zeros<float>({1})), ShapeError,
                    "the block has");
}

#define KILN_EXPECT_REDUCES(name, ...) \
  EXPECT_TRUE(IsSame(name(x, __VA_ARGS__), name(a, __VA_ARGS__), tolerance)) << #name

TEST_F(Reductions, TakeAnyAxes) {
  const AnyArray a = sample({3, 5, 4});
  const double tolerance = 1e-14;
  for (const Partition& partition : partitions(a.shape(), 1)) {
    const dist::AnyArray x = split(a, partition);
    for (const Axes& axes : {Axes(all_axes), Axes(-2), Axes{0, 1}, Axes(0), Axes{}}) {
      KILN_EXPECT_REDUCES(sum, axes);
      KILN_EXPECT_REDUCES(argmin, axes);
    }
    KILN_EXPECT_REDUCES(argmax, Axes{2, 1}, keepdims);
    KILN_EXPECT_REDUCES(max, 0, keepdims);
    KILN_EXPECT_REDUCES(prod, 1);
    KILN_EXPECT_REDUCES(min, 1);
    KILN_EXPECT_REDUCES(any, 1);
    KILN_EXPECT_REDUCES(all, 1);
    KILN_EXPECT_REDUCES(mean, 1, keepdims);
    KILN_EXPECT_REDUCES(stddev, 1, VarianceOptions{.correction = 1});
  }
}

TEST_F(Reductions, KeepKilnsRulesForEachKindOfType) {
  using Complex = std::complex<float>;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr auto top = std::numeric_limits<std::uint64_t>::max();
  const double tolerance = 1e-6;
  // The 16-bit sums would overflow or lose the ones, if a rank rounded its own.
  for (const AnyArray& a : std::vector<AnyArray>{
           array<float>({{1, inf, -inf}, {2, inf, -inf}, {nan, inf, -inf}, {nan, inf, -inf}}),
           array<float16>({60000, 60000, -60000, -59968}), array<bfloat16>({256, 1, 1, -256}),
           array<bool>({true, false, true, false}), array<std::int8_t>({-100, -128, -100, -128}),
           array<std::uint64_t>({1, top, 2, top - 1}),
           array<Complex>({Complex(1, 2), Complex(0, -1), Complex(3, 1), Complex(2, 2)})}) {
    for (const Partition& partition : partitions(a.shape(), 0)) {
      SCOPED_TRACE(name(a.dtype()));
      const dist::AnyArray x = split(a, partition);
      KILN_EXPECT_REDUCES(sum, 0);
      KILN_EXPECT_REDUCES(mean, 0);
      if (is_complex(a.dtype())) {
        KILN_EXPECT_REDUCES(prod, 0);
        KILN_EXPECT_REDUCES(var, 0);
        KILN_EXPECT_ERROR(max(x), TypeError, "max: takes real numbers");
      } else {
        EXPECT_TRUE(IsSame(max(x, 0), max(a, 0), is_floating(a.dtype()) ? tolerance : 0));
        KILN_EXPECT_REDUCES(argmin, 0);
      }
    }
  }
}

TEST_F(Reductions, OfNothingAreAsOnOneDevice) {
  const auto x = dist::zeros<float>({0, 2});
  EXPECT_TRUE(IsSame(sum(x, 0), zeros<float>({2})));
  EXPECT_TRUE(std::isnan(mean(x).item()));
  EXPECT_TRUE(all(x));
  EXPECT_EQ(max(x, 1).shape(), Shape{0});
  KILN_EXPECT_ERROR(argmax(x), ValueError, "shape (0, 2) has no elements");
  KILN_EXPECT_ERROR(sum(x, {0, 0}), ValueError, "sum");
}

TEST_F(Reductions, GiveEveryRankTheSameBits) {
  const auto totals = sum(dist::Rng(1).normal<double>({9, 50}, narrow()), 0);
  std::vector<double> first = totals.to_vector();
  MPI_Bcast(first.data(), 50, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  EXPECT_EQ(totals.to_vector(), first);
  EXPECT_TRUE(IsSame(totals, sum(Rng(1).normal<double>({9, 50}), 0), 1e-14));
}

TEST_F(Reductions, ArrayEqualLooksAtEveryBlock) {
  auto a = sample({5});
  const auto x = split(a, partitions({5}, 0)[0]);
  EXPECT_TRUE(array_equal(x, a));
  a(-1) += 1;
  EXPECT_FALSE(array_equal(a, x));
  EXPECT_FALSE(array_equal(x, a(slice(4))));
}

TEST_F(Reductions, ProductsTakeASplitAlongAnyAxis) {
  for (const auto& [left, right] : std::vector<std::pair<Shape, Shape>>{
           {{5, 4}, {4, 3}}, {{2, 5, 4}, {2, 4, 3}}, {{2, 5, 4}, {4}}, {{4}, {2, 4, 3}}}) {
    const AnyArray a = sample(left);
    const AnyArray b = sample(right, 1);
    for (int axis = 0; axis < a.ndim(); ++axis)
      EXPECT_TRUE(IsSame(matmul(split(a, partitions(left, axis).back()), b), matmul(a, b), 1e-15));
    for (int axis = 0; axis < b.ndim(); ++axis)
      EXPECT_TRUE(IsSame(matmul(a, split(b, partitions(right, axis)[0])), matmul(a, b), 1e-15));
  }
  const auto a = sample({5, 4});
  const auto x = split(a, partitions({5, 4}, 0)[0]);
  EXPECT_TRUE(IsSame(matmul(transpose(x), x), matmul(transpose(a), a), 1e-15));
  KILN_EXPECT_ERROR(matmul(x, transpose(x)), ShapeError, "matmul: one operand is");
  KILN_EXPECT_ERROR(matmul(x, a), ShapeError, "cannot be multiplied");
}

}  // namespace
}  // namespace kiln::test
