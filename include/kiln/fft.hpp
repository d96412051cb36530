// The array API standard's `fft` extension: discrete Fourier transforms and their helpers.
//
// A transform starts at the call, and never changes its input. It computes integers in float64 and
// 16-bit floats in float32. Without the device's library, it throws `DeviceError`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/index.hpp"
#include "kiln/placement.hpp"
#include "kiln/promotion.hpp"

namespace kiln::fft {

/// Which of a transform and its inverse divides by the number of points.
enum class Norm : std::uint8_t {
  backward,  ///< The inverse.
  ortho,     ///< Both, by its square root.
  forward,   ///< The transform.
};

struct Options {
  /// The signal's length, to suit which the input is cut or padded with zeros. By default the
  /// axis's extent m, or 2 (m - 1) where the result is real.
  detail::OptionalInteger n = {};
  detail::Integer axis = -1;
  Norm norm = Norm::backward;
};

struct NdOptions {
  /// Empty, or a length like `Options::n` for each of the axes, where -1 stands for the default.
  Shape s = {};
  Axes axes = all_axes;
  Norm norm = Norm::backward;
};

}  // namespace kiln::fft

namespace kiln::detail {

enum class FourierFunction : std::uint8_t {
  fft,
  ifft,
  rfft,
  irfft,
  hfft,
  ihfft,
  fftn,
  ifftn,
  rfftn,
  irfftn,
};

constexpr bool takes_real(FourierFunction function) {
  using enum FourierFunction;
  return function == rfft || function == ihfft || function == rfftn;
}

constexpr bool gives_real(FourierFunction function) {
  using enum FourierFunction;
  return function == irfft || function == hfft || function == irfftn;
}

constexpr DType fourier_type(FourierFunction function, DType input) {
  const DType type = is_inexact(input) ? complex_type(input) : DType::complex128;
  return gives_real(function) ? real_type(type) : type;
}

template <class X>
concept FourierInput = ArrayLike<X> && AllNumbers<X>;

template <class X>
concept RealFourierInput =
    FourierInput<X> &&
    required(!is_complex(static_type<X>), "this transform takes real numbers; use fft or real");

namespace untyped {

KILN_API Handle fourier(FourierFunction function, const Operand& x, const fft::Options& options);
KILN_API Handle fourier(FourierFunction function, const Operand& x, const fft::NdOptions& options);
KILN_API Handle fftshift(const Operand& x, const Axes& axes);
KILN_API Handle ifftshift(const Operand& x, const Axes& axes);

}  // namespace untyped

template <FourierFunction function, class X, class Options>
auto fourier(X&& x, const Options& options) {
  using Typed = Array<element_t<fourier_type(function, static_type<X>)>>;
  return std::conditional_t<Untyped<X>, AnyArray, Typed>(
      untyped::fourier(function, std::forward<X>(x), options));
}

}  // namespace kiln::detail

namespace kiln::fft {

/// Term k is the sum of `x[j] exp(-2πi jk / n)` along an axis.
template <detail::FourierInput X>
auto fft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::fft>(std::forward<X>(x), options);
}

/// The inverse of `fft`.
template <detail::FourierInput X>
auto ifft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::ifft>(std::forward<X>(x), options);
}

/// `fft` along several axes.
template <detail::FourierInput X>
auto fftn(X&& x, const NdOptions& options = {}) {
  return detail::fourier<detail::FourierFunction::fftn>(std::forward<X>(x), options);
}

/// The inverse of `fftn`.
template <detail::FourierInput X>
auto ifftn(X&& x, const NdOptions& options = {}) {
  return detail::fourier<detail::FourierFunction::ifftn>(std::forward<X>(x), options);
}

/// The first `n / 2 + 1` terms of a real signal's `fft`. The others are their conjugates.
template <detail::RealFourierInput X>
auto rfft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::rfft>(std::forward<X>(x), options);
}

/// The inverse of `rfft`, which needs `n` to give an odd length. It ignores the imaginary parts of
/// term 0 and, if n is even, of term n / 2.
template <detail::FourierInput X>
auto irfft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::irfft>(std::forward<X>(x), options);
}

/// `rfft` along the axis that is named last, then `fft` along the others.
template <detail::RealFourierInput X>
auto rfftn(X&& x, const NdOptions& options = {}) {
  return detail::fourier<detail::FourierFunction::rfftn>(std::forward<X>(x), options);
}

/// The inverse of `rfftn`: `ifft` along the other axes, then `irfft` along the one named last.
template <detail::FourierInput X>
auto irfftn(X&& x, const NdOptions& options = {}) {
  return detail::fourier<detail::FourierFunction::irfftn>(std::forward<X>(x), options);
}

/// The `fft`, which is real, of the Hermitian signal that starts with `x`. It ignores the same
/// imaginary parts as `irfft`.
template <detail::FourierInput X>
auto hfft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::hfft>(std::forward<X>(x), options);
}

/// The inverse of `hfft`: the first `n / 2 + 1` terms of a real spectrum's `ifft`.
template <detail::RealFourierInput X>
auto ihfft(X&& x, const Options& options = {}) {
  return detail::fourier<detail::FourierFunction::ihfft>(std::forward<X>(x), options);
}

/// The frequency of each term of the `fft` of `n` samples that lie `d` apart: 0, 1… and then the
/// negative ones up to -1, over `n * d`. The type must be a real floating-point one.
KILN_API AnyArray fftfreq(detail::Integer n, double d, DType type, const Placement& placement = {});

/// The same for `rfft`: 0, 1… `n / 2`, over `n * d`.
KILN_API AnyArray rfftfreq(detail::Integer n, double d, DType type,
                           const Placement& placement = {});

/// The same two in a type that is known at compile time.
template <detail::Number T = double>
  requires(is_floating(dtype_of<T>))
Array<T> fftfreq(detail::Integer n, double d = 1, const Placement& placement = {}) {
  return Array<T>(fftfreq(n, d, dtype_of<T>, placement).handle());
}

template <detail::Number T = double>
  requires(is_floating(dtype_of<T>))
Array<T> rfftfreq(detail::Integer n, double d = 1, const Placement& placement = {}) {
  return Array<T>(rfftfreq(n, d, dtype_of<T>, placement).handle());
}

/// Rolls each of the axes so that frequency 0 lies in its middle. The result is a lazy copy.
template <detail::ArrayLike X>
auto fftshift(X&& x, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(detail::untyped::fftshift(std::forward<X>(x), axes));
}

/// The inverse of `fftshift`, from which it differs for odd extents.
template <detail::ArrayLike X>
auto ifftshift(X&& x, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(detail::untyped::ifftshift(std::forward<X>(x), axes));
}

}  // namespace kiln::fft
