// Sweeps the inline math functions over the float32 numbers, and samples them densely in float64.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

struct Function {
  std::string name;
  AnyArray (*compute)(const AnyArray&);
  double (*in_double)(double);
  Real (*exact)(Real);
  double bound;
};

#define FUNCTION(name, bound)                                                                      \
  Function {                                                                                       \
    #name, [](const AnyArray& x) { return kiln::name(x); }, [](double x) { return std::name(x); }, \
        [](Real x) { return std::name(x); }, bound                                                 \
  }

constexpr std::size_t batch = 1U << 20U;

/// `KILN_SWEEP_STRIDE=1` tries every float32.
std::uint64_t stride() {
  const char* setting = std::getenv("KILN_SWEEP_STRIDE");
  return setting == nullptr ? 61 : std::max(std::stoull(setting), 1ULL);
}

class MathSweep : public CpuTest, public ::testing::WithParamInterface<Function> {
 protected:
  static void expect_bound(const Worst& worst) {
    EXPECT_LE(worst.error, GetParam().bound) << worst.place;
    RecordProperty("ulp", fmt::format("{:.2f}", worst.error));
  }
};

INSTANTIATE_TEST_SUITE_P(, MathSweep,
                         ::testing::Values(FUNCTION(exp, 2), FUNCTION(log, 2), FUNCTION(tanh, 3),
                                           FUNCTION(sin, 2.5), FUNCTION(cos, 2.5),
                                           FUNCTION(asin, 3), FUNCTION(acos, 2), FUNCTION(erf, 2)),
                         [](const auto& test) { return test.param.name; });

TEST_P(MathSweep, Float32) {
  const Function& function = GetParam();
  const std::uint64_t step = stride();
  Worst worst;
  for (std::uint64_t bits = 0; bits <= UINT32_MAX;) {
    std::vector<float> x;
    for (; x.size() < batch && bits <= UINT32_MAX; bits += step) {
      x.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    }
    const std::vector<float> actual = function.compute(from_host(x)).to_vector<float>();
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double exact = function.in_double(x[i]);
      // Most results are correctly rounded, and measuring them would take most of the time.
      const auto rounded = static_cast<float>(exact);
      if (std::bit_cast<std::uint32_t>(rounded) == std::bit_cast<std::uint32_t>(actual[i]))
        continue;
      if (std::isnan(rounded) && std::isnan(actual[i])) continue;
      worst.note(ulp_error(actual[i], exact, DType::float32), x[i], 0, actual[i], exact);
    }
  }
  expect_bound(worst);
}

TEST_P(MathSweep, Float64) {
  const Function& function = GetParam();
  Worst worst;
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Reals x = random_values(DType::float64, batch, seed);
    const Reals actual = download(function.compute(upload(x, DType::float64)));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Real exact = function.exact(x[i]);
      worst.note(ulp_error(actual[i], exact, DType::float64), x[i], 0, actual[i], exact);
    }
  }
  expect_bound(worst);
}

}  // namespace
}  // namespace kiln::test
