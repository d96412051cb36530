// Sizes at which the libraries change their algorithms: several passes, large primes, odd reals.
#include <numbers>

#include "fft/reference.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(FftSizes);

/// Checks a few terms of the second row's spectrum by their sums.
void expect_terms(const AnyArray& rows, const AnyArray& spectra, double unit) {
  const std::vector<Number> signal = numbers_of(rows(1));
  const std::vector<Number> spectrum = numbers_of(spectra(1));
  const std::int64_t n = std::ssize(signal);
  for (const std::int64_t k : {std::int64_t{1}, n / 3, std::ssize(spectrum) - 1}) {
    Number sum = 0;
    for (std::int64_t j = 0; j < n; ++j)
      sum += signal[j] * std::polar(1.L, -2 * std::numbers::pi_v<long double> * (j * k % n) / n);
    EXPECT_LT(std::abs(spectrum[k] - sum), unit * std::sqrt(n)) << "term " << k;
  }
}

void expect_round_trip(std::int64_t n, DType type) {
  SCOPED_TRACE(::testing::Message() << n << " of " << type);
  const double unit = real_type(type) == DType::float32 ? 4e-6 : 1e-14;
  const AnyArray rows = noise({3, n}, type);
  const AnyArray spectra = is_complex(type) ? fft::fft(rows) : fft::rfft(rows);
  expect_terms(rows, spectra, unit);
  const AnyArray back = is_complex(type) ? fft::ifft(spectra) : fft::irfft(spectra, {.n = n});
  EXPECT_LT(astype<double>(max(abs(back - rows))).item(), unit);
}

TEST_P(FftSizes, LongRows) {
  for (const std::int64_t n : {30030, 100003, 531441, 1 << 20}) {
    expect_round_trip(n, DType::complex64);
    expect_round_trip(n, DType::float64);
  }
}

TEST_P(FftSizes, PrimesAlongOuterAxes) {
  expect_transform(Transform::ifft, noise({2, 17, 3}, DType::complex128), {.axes = 1});
  expect_transform(Transform::rfftn, noise({2, 19, 6}, DType::float32), {.axes = {1, 2}});
}

TEST_P(FftSizes, Volumes) {
  expect_transform(Transform::rfftn, noise({12, 10, 15}, DType::float64), {});
  expect_transform(Transform::irfftn, noise({12, 10, 8}, DType::complex64), {.axes = {2, 1, 0}});
}

}  // namespace
}  // namespace kiln::test
