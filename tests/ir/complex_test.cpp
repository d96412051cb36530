// Complex functions are accurate in both parts, and right at branch cuts, poles and infinities.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using Numbers = std::vector<Number>;
using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

AnyArray upload_complex(const Numbers& values, DType type) {
  if (type == DType::complex128)
    return from_host(std::vector<Complex128>(values.begin(), values.end()));
  return from_host(std::vector<Complex64>(values.begin(), values.end()));
}

/// Pairs of special values, random points, points on and beside the unit circle, and points at
/// which `exp` of one part overflows while the result need not.
Numbers sample_points(DType part) {
  Reals x = random_values(part, 3000, 1);
  Reals y = random_values(part, 3000, 2);
  append_pairs(special_values(part), x, y);
  const Real overflow = std::log(spacing(inf, part) / spacing(1, part));
  for (int i = 1; i <= 200; ++i) {
    const Real large = overflow * (1 + i / 190.0L);
    const Real small = std::exp(overflow - large - 1);
    x.insert(x.end(),
             {std::cos(Real(i)), std::cos(Real(i)) - 1, large, -small, overflow + i / 100.0L});
    y.insert(y.end(), {std::sin(Real(i)), std::sin(Real(i)), small, -large, Real(i)});
  }
  Numbers points;
  for (std::size_t i = 0; i < x.size(); ++i)
    points.emplace_back(nearest(x[i], part), nearest(y[i], part));
  return points;
}

bool is_finite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

Number exact_expm1(Number z) {
  if (!(std::abs(z) < 0.5)) return std::exp(z) - 1.0L;
  Number series = 1;
  for (int n = 20; n > 1; --n) series = 1.0L + series * z / Real(n);
  return series * z;
}

Number exact_log1p(Number z) {
  // log(1 + z) = 2 atanh(z / (2 + z)).
  return std::abs(z) < 0.5 ? 2.0L * std::atanh(z / (2.0L + z)) : std::log(1.0L + z);
}

/// Whether each part's error is relative to that part, or to the result's magnitude.
enum class Measure : std::uint8_t { parts, magnitude };

struct Function {
  std::string name;
  AnyArray (*compute)(const AnyArray&);
  Number (*exact)(Number);
  double bound;
  Measure measure = Measure::parts;
};

#define COMPUTE(name) #name, [](const AnyArray& z) { return kiln::name(z); }
#define STANDARD(name, bound) {COMPUTE(name), [](Number z) { return std::name(z); }, bound}

std::vector<Function> functions() {
  return {STANDARD(sqrt, 3),
          STANDARD(exp, 6),
          STANDARD(log, 3),
          STANDARD(log10, 4),
          STANDARD(sin, 6),
          STANDARD(cos, 6),
          STANDARD(tan, 10),
          STANDARD(sinh, 6),
          STANDARD(cosh, 6),
          STANDARD(tanh, 10),
          STANDARD(asin, 6),
          STANDARD(acos, 6),
          STANDARD(atan, 6),
          STANDARD(asinh, 6),
          STANDARD(acosh, 6),
          STANDARD(atanh, 6),
          {COMPUTE(log2), [](Number z) { return std::log(z) / std::numbers::ln2_v<Real>; }, 4},
          {COMPUTE(expm1), exact_expm1, 6, Measure::magnitude},
          {COMPUTE(log1p), exact_log1p, 3, Measure::magnitude}};
}

/// The standards leave many signs open where the argument is not finite.
double part_error(Real actual, Real exact, Number z, DType part) {
  const bool sign_is_open = !is_finite(z) && (exact == 0 || std::isinf(exact));
  return sign_is_open ? ulp_error(std::abs(actual), std::abs(exact), part)
                      : ulp_error(actual, exact, part);
}

Worst measure(const Function& function, const Numbers& points, const AnyArray& result) {
  const DType part = real_type(result.dtype());
  const Numbers actual = numbers_of(result);
  Worst worst;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Number z = points[i];
    const Number exact = function.exact(z);
    const auto note = [&](Real found, Real wanted) {
      const bool by_magnitude = function.measure == Measure::magnitude && is_finite(exact);
      worst.note(by_magnitude ? ulp_error(found, wanted, part, std::abs(exact))
                              : part_error(found, wanted, z, part),
                 z.real(), z.imag(), found, wanted);
    };
    note(actual[i].real(), exact.real());
    note(actual[i].imag(), exact.imag());
  }
  return worst;
}

class Complex : public DeviceTest {
 protected:
  void expect_bounds(DType type) {
    const Numbers points = sample_points(real_type(type));
    const AnyArray z = upload_complex(points, type);
    std::vector<AnyArray> results;
    for (const Function& function : functions()) results.push_back(function.compute(z));
    eval(results);

    auto result = results.begin();
    for (const Function& function : functions()) {
      const Worst worst = measure(function, points, *result++);
      EXPECT_LE(worst.error, function.bound * (on_cpu() ? 1 : 4)) << function.name << worst.place;
      RecordProperty(function.name, fmt::format("{:.2f}", worst.error));
    }
  }
};
KILN_ON_EVERY_DEVICE(Complex);

TEST_P(Complex, Complex64KeepsItsBounds) { expect_bounds(DType::complex64); }
TEST_P(Complex, Complex128KeepsItsBounds) { expect_bounds(DType::complex128); }

TEST_P(Complex, ProductsAreNotFused) {
  // With a fused multiply-add, the real part would be the square's rounding error.
  const auto z = from_host(std::vector<Complex64>{{0.1F, 0.1F}, {1, 2}});
  EXPECT_THAT(z * z, HasValues<Complex64>({{0, 2 * (0.1F * 0.1F)}, {-3, 4}}));
}

TEST_P(Complex, DivisionDoesNotSquareTheDivisor) {
  const Numbers a = {{-5, 10}, {-5, 10}, {0x1p1000, 0x1p1000}, {0x1p-1000, 0}, {1, -1},
                     {0, 0},   {1, 1}};
  const Numbers b = {{2, 0}, {0, 4},  {0x1p999, -0x1p999}, {0x1p-1000, 0x1p-1000}, {0, 0},
                     {0, 0}, {inf, 1}};
  const Numbers expected = {{-2.5, 5},   {2.5, 1.25}, {0, 2}, {0.5, -0.5},
                            {inf, -inf}, {nan, nan},  {0, 0}};
  EXPECT_THAT(upload_complex(a, DType::complex128) / upload_complex(b, DType::complex128),
              HasValues(std::vector<Complex128>(expected.begin(), expected.end())));
}

TEST_P(Complex, SmallIntegerPowersAreExactAndOthersClose) {
  const auto power = [](const Numbers& bases, const Numbers& exponents) {
    return pow(upload_complex(bases, DType::complex128),
               upload_complex(exponents, DType::complex128));
  };
  EXPECT_THAT(
      power({{1, 1}, {2, 1}, {1, 1}, {nan, 1}, 0, 0, 0, {inf, 0}}, {2, 5, -2, 0, 0, 2.5, -1, 1}),
      HasValues<Complex128>({{0, 2}, {-38, 41}, {0, -0.5}, 1, 1, 0, {NAN, NAN}, HUGE_VAL}));

  const Numbers bases = {{0, 1}, {-8, 0}, {-8, -0.0L}, {3, -4}, {1, 0x1p-7}, {-1, 2}, 2, 0.5};
  const Numbers exponents = {{0, 1}, 0.25, 0.25, {1.5, -2}, 200, {2, 0.5}, {0, 3}, -2.5};
  Numbers expected(bases.size());
  std::ranges::transform(bases, exponents, expected.begin(),
                         [](Number a, Number b) { return std::pow(a, b); });
  EXPECT_THAT(power(bases, exponents), IsCloseTo(expected, {.relative = 1e-14}));
}

TEST_P(Complex, ConvertsComparesAndSelects) {
  const auto z = from_host(
      std::vector<Complex64>{{0, -0.0F}, {0, 2.5}, {-1.5, 2}, {300, NAN}, {0x3p100F, 0x4p100F}});
  const auto w =
      from_host(std::vector<Complex64>{{0, 0}, {0, 2}, {1, 2}, {300, NAN}, {0x3p100F, 0x4p100F}});
  const std::vector<AnyArray> results = {astype<bool>(z),
                                         z == w,
                                         z != w,
                                         abs(z),
                                         astype<std::int8_t>(real(z)),
                                         imag(round(z)),
                                         real(where(z == w, 7, -w)),
                                         imag(astype<Complex128>(z)),
                                         real(astype<Complex64>(z == w))};
  eval(results);
  const std::vector<Reals> expected = {{0, 1, 1, 1, 1},         {1, 0, 0, 0, 1},
                                       {0, 1, 1, 1, 0},         {0, 2.5, 2.5, nan, 0x5p100},
                                       {0, 0, -1, 127, 127},    {-0.0L, 2, 2, nan, 0x4p100},
                                       {7, -0.0L, -1, -300, 7}, {-0.0L, 2.5, 2, nan, 0x4p100},
                                       {1, 0, 0, 0, 1}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(first_difference(results[i], expected[i], {}), "") << "expression " << i;
  }
}

TEST_P(Complex, PassesThroughLoopsAndBetweenLanes) {
  std::vector<Complex64> values;
  values.reserve(1001);
  for (int i = 0; i < 1001; ++i) values.emplace_back(static_cast<float>(i), -2);
  EXPECT_EQ(sum(from_host(values)).item(), Complex64(500500, -2002));
}

using ComplexSigns = CpuTest;

TEST_F(ComplexSigns, FollowTheStandardAtInfinity) {
  const double huge = HUGE_VAL;
  const double pi = std::numbers::pi;
  const auto of = [](const std::vector<Complex128>& values) { return from_host(values); };
  EXPECT_THAT(sqrt(of({{-huge, 1}, {-huge, -1}, {huge, -1}, {NAN, -huge}})),
              HasValues<Complex128>({{0, huge}, {0, -huge}, {huge, -0.0}, {huge, -huge}}));
  EXPECT_THAT(exp(of({{-huge, 2}, {huge, -2}, {huge, -0.0}})),
              HasValues<Complex128>({{-0.0, 0}, {-huge, -huge}, {huge, -0.0}}));
  EXPECT_THAT(expm1(of({{-0.0, 0}, {-huge, 1}, {-huge, huge}})),
              HasValues<Complex128>({{0, 0}, {-1, 0}, {-1, 0}}));
  EXPECT_THAT(tanh(of({{huge, 2}, {-huge, -2}, {huge, huge}})),
              HasValues<Complex128>({{1, 0}, {-1, -0.0}, {1, 0}}));
  EXPECT_THAT(cosh(of({{-huge, 0}, {-huge, 2}})),
              HasValues<Complex128>({{huge, -0.0}, {-huge, -huge}}));
  EXPECT_THAT(acos(of({{huge, 1}, {-huge, -1}})), HasValues<Complex128>({{0, -huge}, {pi, huge}}));
  EXPECT_THAT(atanh(of({{-huge, 1}, {1, -huge}})),
              HasValues<Complex128>({{-0.0, pi / 2}, {0, -pi / 2}}));
}

}  // namespace
}  // namespace kiln::test
