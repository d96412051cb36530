// Tries each real function of one argument on every float32, and all of them on dense samples.
//
// Calling glibc four billion times would take minutes for each function. So a block of consecutive
// arguments is first screened against an estimate from a few calls, and whatever might be the worst
// result so far is then measured against `long double`.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "ir/functions.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

/// A block's numbers have one exponent, and so are evenly spaced.
constexpr int block_size = 2048;
using Block = std::array<double, block_size>;
using Floats = std::span<const float, block_size>;

constexpr double smallest_normal = std::numeric_limits<float>::min();

/// glibc's value, made infinite or zero where float32 is far from holding it.
double clipped_reference(const Function& function, double x) {
  const double value = function.in_double(x, 0);
  if (std::abs(value) >= 0x1p129) return std::copysign(HUGE_VAL, value);
  return std::abs(value) < 0x1p-200 ? std::copysign(0.0, value) : value;
}

/// Fills the block with the cubic through four of seven evenly spaced values, if that meets the
/// other three to a thousandth of an ULP.
bool interpolate(const Function& function, Floats x, Block& block) {
  std::array<double, 7> values{};
  const double width = static_cast<double>(x.back()) - x.front();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double part = std::isfinite(width) ? width * static_cast<double>(i) / 6 : 0;
    values.at(i) = clipped_reference(function, std::isfinite(width) ? x.front() + part : x[i]);
  }
  if (std::ranges::all_of(values, [&](double value) { return identical(value, values[0]); })) {
    block.fill(values[0]);
    return true;
  }
  const double first = values[2] - values[0];
  const double second = (values[4] - values[2] - first) / 2;
  const double third = ((values[6] - values[4] - (values[4] - values[2])) / 2 - second) / 3;
  const auto cubic = [=](double t) {
    return values[0] + t * (first + (t - 1) * (second + (t - 2) * third));
  };
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double tolerance =
      0x1p-34 * std::max(std::min(std::abs(lowest), std::abs(highest)), smallest_normal);
  for (const int i : {1, 3, 5}) {
    if (!(lowest * highest > 0 && std::abs(cubic(i / 2.0) - values.at(i)) <= tolerance))
      return false;
  }
  for (int i = 0; i < block_size; ++i) block[i] = cubic(i * (3.0 / (block_size - 1)));
  return true;
}

/// The addition theorems, for blocks that span too much of a period for a cubic.
class Rotation {
 public:
  void fill(const std::string& name, Floats x, Block& block) {
    tabulate(static_cast<double>(x[1]) - x[0]);
    const double sine = std::sin(static_cast<double>(x[0]));
    const double cosine = std::cos(static_cast<double>(x[0]));
    const bool is_cosine = name == "cos";
    const bool is_tangent = name == "tan";
    for (int i = 0; i < block_size; ++i) {
      const double s = sine * cosines_[i] + cosine * sines_[i];
      const double c = cosine * cosines_[i] - sine * sines_[i];
      // Where a sum cancels, an estimate that is plainly wrong has the result measured.
      const double value = (is_cosine ? c : s) / (is_tangent ? c : 1);
      block[i] = std::abs(s * c) < 0x1p-16 ? 2 * value : value;
    }
  }

 private:
  void tabulate(double step) {
    if (step == step_) return;
    step_ = step;
    for (int i = 0; i < block_size; ++i) {
      sines_[i] = std::sin(i * step);
      cosines_[i] = std::cos(i * step);
    }
  }

  double step_ = 0;
  Block sines_{};
  Block cosines_{};
};

/// Whether the result is certainly within that many ULP, and has the right sign. Every test is
/// made first, so that a loop over it can become vector code.
inline bool is_within(double ulps, double actual, double estimate) {
  const auto power =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(estimate) & 0x7FFULL << 52U);
  const double spacing = 0x1p-23 * std::clamp(power, smallest_normal, 0x1p127);
  const double allowed = estimate == 0 ? 0 : ulps * spacing;
  const bool is_near = std::abs(actual - estimate) <= allowed;
  const bool is_equal = actual == estimate;
  const bool signs_agree = std::copysign(1.0, actual) == std::copysign(1.0, estimate);
  const bool is_nan = std::isnan(actual);
  const bool should_be_nan = std::isnan(estimate);
  return ((is_near || is_equal) && signs_agree) || (is_nan && should_be_nan);
}

class Sweep {
 public:
  explicit Sweep(const Function& function)
      : function_(&function),
        is_periodic_(function.name == "sin" || function.name == "cos" || function.name == "tan") {}

  const Worst& worst() const { return worst_; }

  void check(Floats x, Floats actual) {
    estimate(x);
    const double ulps = worst_.error;
    std::int64_t passed = 0;
    for (int i = 0; i < block_size; ++i)
      passed += is_within(ulps, actual[i], estimates_[i]) ? 1 : 0;
    if (passed == block_size) return;
    for (int i = 0; i < block_size; ++i) {
      if (is_within(worst_.error, actual[i], estimates_[i])) continue;
      const Real exact = function_->exact(x[i], 0);
      worst_.note(ulp_error(actual[i], exact, DType::float32), x[i], 0, actual[i], exact);
    }
  }

 private:
  void estimate(Floats x) {
    if (is_periodic_ && std::abs(x[0]) > 1 && std::isfinite(x[0])) {
      rotation_.fill(function_->name, x, estimates_);
    } else if (!interpolate(*function_, x, estimates_)) {
      for (int i = 0; i < block_size; ++i) estimates_[i] = clipped_reference(*function_, x[i]);
    }
  }

  const Function* function_;
  bool is_periodic_;
  Rotation rotation_;
  Block estimates_{};
  Worst worst_;
};

class MathSweep : public CpuTest, public ::testing::WithParamInterface<Function> {
 protected:
  static void expect_bound(const Worst& worst) {
    EXPECT_LE(worst.error, GetParam().cpu_bound) << worst.place;
    RecordProperty("ulp", fmt::format("{:.3f}", worst.error));
  }

  static Worst over_every_float32() {
    constexpr std::uint32_t batch = 1U << 19U;
    Sweep sweep(GetParam());
    std::vector<float> x(batch);
    std::vector<float> actual(batch);
    // Large errors are met early from here, which leaves few results to be measured.
    constexpr auto start = std::bit_cast<std::uint32_t>(0.25F);
    std::uint32_t bits = start;
    do {
      for (std::uint32_t i = 0; i < batch; ++i) x[i] = std::bit_cast<float>(bits + i);
      bits += batch;
      const AnyArray argument = from_host(x);
      copy(actual, GetParam().compute(argument, argument).as<float>());
      for (std::size_t first = 0; first < batch; first += block_size)
        sweep.check(Floats(&x[first], block_size), Floats(&actual[first], block_size));
    } while (bits != start);
    return sweep.worst();
  }

  static Worst over_a_sample(DType type) {
    constexpr std::size_t count = 1U << 21U;
    Reals x = random_values(type, count, 1);
    Reals y = random_values(type, count, 2);
    if (GetParam().name == "pow") append_powers(type, count, 3, x, y);
    return worst_error(GetParam(), x, y, GetParam().compute(upload(x, type), upload(y, type)));
  }
};

INSTANTIATE_TEST_SUITE_P(, MathSweep, ::testing::ValuesIn(real_functions()),
                         [](const auto& test) { return test.param.name; });

TEST_P(MathSweep, Float32) {
  expect_bound(GetParam().arity == 1 ? over_every_float32() : over_a_sample(DType::float32));
}

TEST_P(MathSweep, Float64) { expect_bound(over_a_sample(DType::float64)); }

}  // namespace
}  // namespace kiln::test
