// The real math functions keep the error bounds of docs/accuracy.md.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>
#include <vector>

#include "ir/functions.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

/// Where results overflow or become subnormal, and where sines and cosines are 0 or ±1.
Reals difficult_values(DType type) {
  Reals values;
  const auto add = [&](Real value) {
    values.insert(values.end(), {nearest(value, type), nearest(-value, type)});
  };
  for (int step = 0; step < 400; ++step) {
    add(86 + step / 20.0L);
    add(707 + step / 10.0L);
    add(step * std::numbers::pi_v<Real> / 2);
    add(step * step * step * std::numbers::pi_v<Real> / 2);
  }
  return values;
}

class Math : public DeviceTest {
 protected:
  void expect_bounds(DType type) {
    // With the others, an odd count.
    Reals x = random_values(type, 20'000, 1);
    const Reals difficult = difficult_values(type);
    x.insert(x.end(), difficult.begin(), difficult.end());
    Reals y = random_values(type, x.size(), 2);
    append_powers(type, 2000, 3, x, y);
    append_pairs(special_values(type), x, y);

    const AnyArray left = upload(x, type);
    const AnyArray right = upload(y, type);
    std::vector<AnyArray> results;
    for (const Function& function : real_functions())
      results.push_back(function.compute(left, right));
    eval(results);

    auto result = results.begin();
    for (const Function& function : real_functions()) {
      const Worst worst = worst_error(function, x, y, *result++);
      EXPECT_LE(worst.error, on_cpu() ? function.cpu_bound : function.opencl_bound)
          << function.name << worst.place;
      RecordProperty(function.name, fmt::format("{:.2f}", worst.error));
    }
  }
};
KILN_ON_EVERY_DEVICE(Math);

TEST_P(Math, Float32KeepsItsBounds) { expect_bounds(DType::float32); }
TEST_P(Math, Float64KeepsItsBounds) { expect_bounds(DType::float64); }

TEST_P(Math, ScalarExponentsKeepTheirBoundsInArraysAndInTracedFunctions) {
  const std::vector<double> exponents = {3, 4, -2, 1.5, -0.5};
  Reals x = random_values(DType::float32, 5000, 4);
  std::ranges::copy(special_values(DType::float32), std::back_inserter(x));
  const auto base = upload(x, DType::float32).as<float>();
  std::vector<AnyArray> results;
  for (const double exponent : exponents) {
    results.emplace_back(pow(base, exponent));
    results.emplace_back(map([&](auto value) { return pow(value, exponent); }, base));
  }
  eval(results);
  for (std::size_t k = 0; k < exponents.size(); ++k) {
    const Reals actual = download(results[2 * k]);
    Worst worst;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Real exact = std::pow(x[i], static_cast<Real>(exponents[k]));
      worst.note(ulp_error(actual[i], exact, DType::float32), x[i], exponents[k], actual[i], exact);
    }
    EXPECT_LE(worst.error, on_cpu() ? 2.5 : 16) << worst.place;
    EXPECT_EQ(first_difference(results[2 * k + 1], actual, {x}), "");
  }
}

using InlineMath = CpuTest;

TEST_F(InlineMath, FamiliarValuesAreExact) {
  for (const DType type : {DType::float32, DType::float64}) {
    const Real pi = nearest(std::numbers::pi_v<Real>, type);
    const auto of = [&](const Reals& values) { return upload(values, type); };
    EXPECT_EQ(download(exp(of({0, -0.0L, -inf}))), (Reals{1, 1, 0}));
    EXPECT_EQ(download(cos(of({0, 0x1p-40, -0x1p-40, pi}))), (Reals{1, 1, 1, -1}));
    EXPECT_EQ(download(sin(of({pi / 2, -pi / 2, 0x1p-40}))), (Reals{1, -1, 0x1p-40}));
    EXPECT_EQ(download(tanh(of({25, -inf, 0x1p-40}))), (Reals{1, -1, 0x1p-40}));
    EXPECT_EQ(download(erf(of({7, -inf}))), (Reals{1, -1}));
    EXPECT_EQ(download(asin(of({1, -1}))), (Reals{pi / 2, -pi / 2}));
    EXPECT_EQ(download(acos(of({1, 0, -1}))), (Reals{0, pi / 2, pi}));
    EXPECT_EQ(download(cosh(of({0}))), Reals{1});
    EXPECT_EQ(download(atan(of({1, -inf}))), (Reals{pi / 4, -pi / 2}));
    EXPECT_EQ(download(atan2(of({2, 1, 0}), of({2, 0, -1}))), (Reals{pi / 4, pi / 2, pi}));
    EXPECT_EQ(download(hypot(of({3, -5, 0}), of({4, 12, 7}))), (Reals{5, 13, 7}));
  }
}

TEST_F(InlineMath, PowersThatTheTypeHoldsAreExactAndSoAreTheirLogarithms) {
  for (const DType type : {DType::float32, DType::float64}) {
    Reals bases;
    Reals exponents;
    Reals powers;
    for (int base = -300; base <= 300; ++base) {
      Real power = base;
      for (int exponent = 1; exponent < 64 && std::abs(power) < 1 / spacing(1, type); ++exponent) {
        bases.push_back(base);
        exponents.push_back(exponent);
        powers.push_back(std::exchange(power, power * base));
      }
    }
    const AnyArray actual = pow(upload(bases, type), upload(exponents, type));
    EXPECT_EQ(first_difference(actual, powers, {bases, exponents}), "");

    Reals counts;
    Reals twos;
    Reals tens;
    for (int count = -37; count <= 38; ++count) {
      counts.push_back(count);
      twos.push_back(std::ldexp(1.0L, count));
      tens.push_back(nearest(std::pow(10.0L, count), type));
    }
    EXPECT_EQ(first_difference(log2(upload(twos, type)), counts, {twos}), "");
    EXPECT_EQ(first_difference(log10(upload(tens, type)), counts, {tens}), "");
  }
}

TEST_F(InlineMath, BoundedFunctionsStayWithinOne) {
  for (const DType type : {DType::float32, DType::float64}) {
    const double peak = std::numbers::pi / 2;
    const double width = type == DType::float32 ? 1e-3 : 1e-7;
    const AnyArray small = linspace(-width, width, 100'001, Endpoint::included, type);
    const AnyArray large = linspace(2, 22, 100'001, Endpoint::included, type);
    for (const AnyArray& y : {cos(small), sin(small + peak), tanh(large), erf(large)}) {
      EXPECT_THAT(download(y), ::testing::Each(::testing::Le(1)));
    }
  }
}

TEST_F(InlineMath, RareNeighboursChangeNothing) {
  for (const DType type : {DType::float32, DType::float64}) {
    Reals ordinary;
    Reals mixed;
    for (int i = 0; i < 1001; ++i) {
      ordinary.push_back(nearest(0.1L + i / 7.0L, type));
      mixed.insert(mixed.end(), {ordinary.back(), -0x1p100});
    }
    const auto compute = [&](const Reals& values) {
      const AnyArray x = upload(values, type);
      std::vector<AnyArray> results = {sin(x),   cos(x),      tan(x), log(x),
                                       log10(x), pow(x, 1.7), x % 0.3};
      eval(results);
      return results;
    };
    const std::vector<AnyArray> alone = compute(ordinary);
    const std::vector<AnyArray> together = compute(mixed);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      EXPECT_EQ(first_difference(together[i](slice({}, {}, 2)), download(alone[i]), {ordinary}),
                "");
    }
  }
}

}  // namespace
}  // namespace kiln::test
