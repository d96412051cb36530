// The real math functions keep the error bounds of docs/accuracy.md.
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

struct Function {
  std::string name;
  AnyArray (*compute)(const AnyArray&, const AnyArray&);
  Real (*exact)(Real, Real);
  double cpu_bound;
  double opencl_bound;
};

#define UNARY(name, ...)                                                    \
  {#name, [](const AnyArray& x, const AnyArray&) { return kiln::name(x); }, \
   [](Real x, Real) { return std::name(x); }, __VA_ARGS__}
#define BINARY(name, ...)                                                        \
  {#name, [](const AnyArray& x, const AnyArray& y) { return kiln::name(x, y); }, \
   [](Real x, Real y) { return std::name(x, y); }, __VA_ARGS__}

std::vector<Function> functions() {
  return {UNARY(sqrt, 0.501, 3), UNARY(exp, 2, 3),     UNARY(expm1, 1, 3),   UNARY(log, 2, 3),
          UNARY(log1p, 1, 3),    UNARY(log2, 1, 3),    UNARY(log10, 1, 3),   UNARY(sin, 2.5, 4),
          UNARY(cos, 2.5, 4),    UNARY(tan, 1, 5),     UNARY(asin, 3, 4),    UNARY(acos, 2, 4),
          UNARY(atan, 1, 5),     UNARY(sinh, 3, 6),    UNARY(cosh, 3, 6),    UNARY(tanh, 3, 5),
          UNARY(asinh, 1.5, 4),  UNARY(acosh, 1.5, 4), UNARY(atanh, 1.5, 5), UNARY(erf, 2, 16),
          BINARY(atan2, 2, 6),   BINARY(hypot, 1, 4),  BINARY(pow, 1.5, 16)};
}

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
    append_pairs(special_values(type), x, y);

    const AnyArray left = upload(x, type);
    const AnyArray right = upload(y, type);
    std::vector<AnyArray> results;
    for (const Function& function : functions()) results.push_back(function.compute(left, right));
    eval(results);

    auto result = results.begin();
    for (const Function& function : functions()) {
      const Reals actual = download(*result++);
      Worst worst;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Real exact = function.exact(x[i], y[i]);
        worst.note(ulp_error(actual[i], exact, type), x[i], y[i], actual[i], exact);
      }
      EXPECT_LE(worst.error, on_cpu() ? function.cpu_bound : function.opencl_bound)
          << function.name << worst.place;
      RecordProperty(function.name, fmt::format("{:.2f}", worst.error));
    }
  }
};
KILN_ON_EVERY_DEVICE(Math);

TEST_P(Math, Float32KeepsItsBounds) { expect_bounds(DType::float32); }
TEST_P(Math, Float64KeepsItsBounds) { expect_bounds(DType::float64); }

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
      std::vector<AnyArray> results = {sin(x), cos(x), log(x)};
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
