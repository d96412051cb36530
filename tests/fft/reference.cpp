// Sums each transform's definition, one axis at a time.
#include "fft/reference.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "core/format.hpp"
#include "core/layout.hpp"
#include "kiln/creation.hpp"

namespace kiln::test {
namespace {

struct Table {
  Shape shape;
  std::vector<Number> values;
};

/// The first `terms` sums of `n` points along an axis. A Hermitian input is completed first.
Table sum_along(const Table& x, std::int64_t axis, std::int64_t n, std::int64_t terms, int sign,
                bool is_hermitian) {
  std::vector<Number> roots(n);
  for (std::int64_t k = 0; k < n; ++k)
    roots[k] = std::polar(1.L, sign * 2 * std::numbers::pi_v<long double> * k / n);
  Table result{x.shape};
  result.shape[axis] = terms;
  result.values.resize(element_count(result.shape));
  const std::int64_t extent = x.shape[axis];
  const std::int64_t inner = row_major_strides(x.shape, 1)[axis];
  for (std::int64_t at = 0; at < std::ssize(result.values); ++at) {
    const std::int64_t k = at / inner % terms;
    const std::int64_t start = (at / inner / terms * extent * inner) + (at % inner);
    for (std::int64_t j = 0; j < n; ++j) {
      const std::int64_t stored = is_hermitian ? std::min(j, n - j) : j;
      if (stored >= extent) continue;
      Number value = x.values[start + (stored * inner)];
      if (stored != j) value = std::conj(value);
      if (is_hermitian && 2 * j % n == 0) value = value.real();
      result.values[at] += value * roots[j * k % n];
    }
  }
  return result;
}

Table expected(Transform function, Table x, const fft::NdOptions& options) {
  using enum Transform;
  const bool is_inverse =
      std::ranges::count(std::array{ifft, irfft, ihfft, ifftn, irfftn}, function);
  const bool halves = function == rfft || function == ihfft || function == rfftn;
  const bool doubles = function == irfft || function == hfft || function == irfftn;
  const std::int64_t rank = std::ssize(x.shape);
  const std::int64_t count = options.axes.is_all() ? rank : std::ssize(options.axes.list());
  long double points = 1;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t axis = options.axes.is_all() ? i : (options.axes.list()[i] + rank) % rank;
    const bool is_last = i == count - 1;
    std::int64_t n = is_last && doubles ? 2 * (x.shape[axis] - 1) : x.shape[axis];
    if (!options.s.empty() && options.s[i] != -1) n = options.s[i];
    x = sum_along(x, axis, n, is_last && halves ? (n / 2) + 1 : n, is_inverse ? 1 : -1,
                  is_last && doubles);
    points *= n;
  }
  long double divisor = options.norm == fft::Norm::ortho ? std::sqrt(points) : 1;
  if (options.norm == (is_inverse ? fft::Norm::backward : fft::Norm::forward)) divisor = points;
  for (Number& value : x.values) value /= divisor;
  return x;
}

template <class T>
AnyArray noise_of(const Shape& shape, unsigned seed) {
  std::minstd_rand random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> values(element_count(shape));
  for (T& value : values) {
    value = uniform(random);
    if constexpr (is_complex(dtype_of<T>)) value.imag(uniform(random));
  }
  return from_host(values, shape);
}

}  // namespace

AnyArray noise(const Shape& shape, DType type, unsigned seed) {
  switch (type) {
    case DType::float32: return noise_of<float>(shape, seed);
    case DType::float64: return noise_of<double>(shape, seed);
    case DType::complex64: return noise_of<std::complex<float>>(shape, seed);
    default: return noise_of<std::complex<double>>(shape, seed);
  }
}

AnyArray apply(Transform function, const AnyArray& x, const fft::NdOptions& options) {
  fft::Options single{.norm = options.norm};
  if (!options.s.empty()) single.n = options.s[0];
  if (!options.axes.list().empty()) single.axis = options.axes.list()[0];
  switch (function) {
    case Transform::fft: return fft::fft(x, single);
    case Transform::ifft: return fft::ifft(x, single);
    case Transform::rfft: return fft::rfft(x, single);
    case Transform::irfft: return fft::irfft(x, single);
    case Transform::hfft: return fft::hfft(x, single);
    case Transform::ihfft: return fft::ihfft(x, single);
    case Transform::fftn: return fft::fftn(x, options);
    case Transform::ifftn: return fft::ifftn(x, options);
    case Transform::rfftn: return fft::rfftn(x, options);
    case Transform::irfftn: return fft::irfftn(x, options);
  }
  return {};
}

void expect_transform(Transform function, const AnyArray& x, const fft::NdOptions& options) {
  SCOPED_TRACE(fmt::format("function {} of {} {} with strides {}, s {}, axes {}",
                           static_cast<int>(function), x.dtype(), x.shape(), x.strides(), options.s,
                           options.axes.list()));
  const AnyArray result = apply(function, x, options);
  const AnyArray again = apply(function, x, options);
  const Table wanted = expected(function, {x.shape(), numbers_of(x)}, options);
  ASSERT_EQ(result.shape(), wanted.shape);
  EXPECT_EQ(real_type(result.dtype()), real_type(x.dtype()));
  EXPECT_EQ(is_complex(result.dtype()), !detail::gives_real(function));
  EXPECT_EQ(result.strides(), row_major_strides(wanted.shape, itemsize(result.dtype())));
  EXPECT_EQ(result.device(), x.device());

  long double largest = 0;
  for (const Number& value : wanted.values) largest = std::max(largest, std::abs(value));
  const double unit = real_type(x.dtype()) == DType::float32 ? 2e-6 : 4e-15;
  EXPECT_THAT(result, IsCloseTo(wanted.values, {.absolute = unit * static_cast<double>(largest)}));
  // A changed input would show here.
  EXPECT_TRUE(numbers_of(again) == numbers_of(result));
}

}  // namespace kiln::test
