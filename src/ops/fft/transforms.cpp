// The standard's transforms: their checks, lengths, scales and symmetries.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/fft.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/checks.hpp"
#include "ops/fft/pass.hpp"
#include "ops/index.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {
namespace {

using detail::FourierFunction;
using library::Signal;

struct Description {
  std::string_view name;
  bool is_inverse;
};

/// In the order of `FourierFunction`.
constexpr std::array<Description, 10> descriptions = {{{"fft", false},
                                                       {"ifft", true},
                                                       {"rfft", false},
                                                       {"irfft", true},
                                                       {"hfft", false},
                                                       {"ihfft", true},
                                                       {"fftn", false},
                                                       {"ifftn", true},
                                                       {"rfftn", false},
                                                       {"irfftn", true}}};

const Description& describe(FourierFunction function) {
  return descriptions[static_cast<std::size_t>(function)];
}

/// Cuts each axis, or pads it with zeros.
AnyArray resized(AnyArray x, const Shape& shape) {
  if (x.shape() == shape) return x;
  std::vector<PadWidths::Pair> widths;
  widths.reserve(shape.size());
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (x.shape()[axis] > shape[axis]) x = sliced(std::move(x), axis, slice(shape[axis]));
    widths.emplace_back(0, shape[axis] - x.shape()[axis]);
  }
  if (x.shape() == shape) return x;
  return pad(std::move(x), std::move(widths));
}

/// Scales the parts apart, as a complex product would turn an infinite term's other part to NaN.
AnyArray scaled(AnyArray x, double scale, bool conjugates) {
  if (scale == 1 && !conjugates) return x;
  AnyArray imaginary = imag(x) * (conjugates ? -scale : scale);
  return make_complex(real(std::move(x)) * scale, std::move(imaginary));
}

/// A call whose arguments have passed every check.
class FourierCall {
 public:
  /// `lengths` is empty, or has one for each axis, where -1 is the default.
  FourierCall(FourierFunction function, const Handle& x, const Shape& lengths, const Axes& axes)
      : function_(function),
        name_(describe(function).name),
        axes_(resolve_axes(name_, axes, graph::shape_of(x).size())),
        input_shape_(graph::shape_of(x)),
        output_shape_(input_shape_),
        output_type_(checked_output_type(x)) {
    if (!lengths.empty() && lengths.size() != axes_.size()) {
      fail<ValueError>("{}: s is {} and the axes are {}; give one length for each axis", name_,
                       lengths, axes_);
    }
    if (axes_.empty() && (takes_real(function) || gives_real(function))) {
      fail<ValueError>("{}: needs at least one axis to transform", name_);
    }
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      set_length(axes_[i], lengths.empty() ? -1 : lengths[i]);
    }
    check_shape(name_, input_shape_, detail::complex_type(output_type_));
    check_shape(name_, output_shape_, detail::complex_type(output_type_));
    graph::check_readable(name_, x);
    fourier_library(name_, graph::device_of(x));
  }

  AnyArray run(AnyArray x, fft::Norm norm) const {
    if (element_count(output_shape_) == 0) {
      return AnyArray(graph::allocate(output_type_, output_shape_, graph::place_of(x.handle())));
    }
    const bool is_real = takes_real(function_);
    const DType type = is_real ? real_type(output_type_) : detail::complex_type(output_type_);
    x = converted(resized(std::move(x), input_shape_), type);
    if (gives_real(function_)) return to_real(std::move(x), scale(norm));
    const FourierPass pass{name_, is_real ? Signal::real_input : Signal::complex,
                           is_inverse() && !is_real, axes_};
    return scaled(run_pass(std::move(x), pass), scale(norm), is_real && is_inverse());
  }

 private:
  bool is_inverse() const { return describe(function_).is_inverse; }

  DType checked_output_type(const Handle& x) const {
    const DType type = graph::type_of(x);
    if (is_record(type)) fail<TypeError>("{}: takes numbers, not {}; take a field", name_, type);
    if (takes_real(function_) && is_complex(type)) {
      fail<TypeError>("{}: takes real numbers, not {}; take real(x), or use a complex transform",
                      name_, type);
    }
    check_support(name_, fourier_type(function_, type), graph::device_of(x));
    return fourier_type(function_, type);
  }

  void set_length(std::int64_t axis, std::int64_t length) {
    const bool is_last = axis == axes_.back();
    const bool takes_half = is_last && gives_real(function_);
    if (length == -1) {
      const std::int64_t extent = input_shape_[axis];
      length = takes_half ? 2 * (std::min(extent, INT64_MAX / 2) - 1) : extent;
      if (length < 1) {
        fail<ValueError>("{}: axis {} has extent {}, which gives no points; name a length", name_,
                         axis, extent);
      }
    }
    if (length < 1) fail<ValueError>("{}: the length {} is not positive", name_, length);
    input_shape_[axis] = takes_half ? (length / 2) + 1 : length;
    output_shape_[axis] = is_last && takes_real(function_) ? (length / 2) + 1 : length;
    points_ *= static_cast<double>(length);
  }

  double scale(fft::Norm norm) const {
    if (norm == fft::Norm::ortho) return 1 / std::sqrt(points_);
    return is_inverse() == (norm == fft::Norm::backward) ? 1 / points_ : 1;
  }

  /// Libraries overwrite the input of the last pass, and differ on one that is not Hermitian. One
  /// kernel makes a copy that is, and scales it. FFTW needs none if there is nothing to scale.
  AnyArray to_real(AnyArray x, double scale) const {
    const std::int64_t axis = axes_.back();
    const std::int64_t length = output_shape_[axis];
    if (axes_.size() > 1) {
      const Shape others = std::span(axes_.begin(), axes_.size() - 1);
      x = run_pass(std::move(x), {name_, Signal::complex, true, others});
    }
    if (scale == 1 && is_inverse() && x.device().internal().target().is_cpu())
      return run_pass(std::move(x), {name_, Signal::real_output, true, {axis}, length, true});
    Shape along = std::vector<std::int64_t>(input_shape_.size(), 1);
    along[axis] = input_shape_[axis];
    AnyArray term = reshape(AnyArray(graph::iota(along[axis], x.device().internal())), along);
    AnyArray is_real = term == 0;
    is_real = std::move(is_real) | (std::move(term) == (length % 2 == 0 ? length / 2 : 0));
    AnyArray imaginary = where(std::move(is_real), 0, imag(x) * (is_inverse() ? scale : -scale));
    AnyArray spectrum = make_complex(real(std::move(x)) * scale, std::move(imaginary));
    return run_pass(std::move(spectrum), {name_, Signal::real_output, true, {axis}, length});
  }

  FourierFunction function_;
  std::string_view name_;
  Shape axes_;
  Shape input_shape_;
  Shape output_shape_;
  DType output_type_;
  double points_ = 1;
};

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle fourier(FourierFunction function, const Operand& x, const fft::NdOptions& options) {
  const std::string_view name = ops::describe(function).name;
  const ops::FourierCall call(function, ops::peek(name, x), options.s, options.axes);
  return call.run(AnyArray(ops::take(name, x)), options.norm).handle();
}

Handle fourier(FourierFunction function, const Operand& x, const fft::Options& options) {
  const std::optional<std::int64_t> length = options.n.value;
  if (length && *length < 1) {
    fail<ValueError>("{}: the length {} is not positive", ops::describe(function).name, *length);
  }
  return fourier(function, x,
                 fft::NdOptions{{length.value_or(-1)}, options.axis.value, options.norm});
}

}  // namespace kiln::detail::untyped
