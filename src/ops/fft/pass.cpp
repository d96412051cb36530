// Recasts a transform until the device's library takes it.
#include "ops/fft/pass.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/joining.hpp"
#include "kiln/manipulation.hpp"
#include "ops/fft/library_pass.hpp"
#include "ops/index.hpp"
#include "ops/lazy.hpp"
#include "runtime/library_loader.hpp"

namespace kiln::ops {
namespace {

using library::Signal;

struct FourierVendor {
  runtime::OptionalLibrary<library::Fourier> module;
  std::string_view title;
  std::string_view package;
};

const FourierVendor fftw{runtime::OptionalLibrary<library::Fourier>("fftw"), "FFTW",
                         "libfftw3-dev"};
const FourierVendor vkfft{runtime::OptionalLibrary<library::Fourier>("vkfft"), "VkFFT",
                          "libvkfft-dev"};
const FourierVendor cufft{runtime::OptionalLibrary<library::Fourier>("cufft"), "cuFFT",
                          "the CUDA toolkit's libcufft"};

const FourierVendor& vendor_of(const runtime::Device& device) {
  if (device.target().is_cpu()) return fftw;
  return device.target().dialect == codegen::Dialect::cuda ? cufft : vkfft;
}

/// Leaves out the axes of one point, along which there is nothing to do, and puts those whose order
/// is free in the array's.
Shape essential_axes(const Shape& shape, const FourierPass& pass) {
  const bool is_halved = pass.signal != Signal::complex;
  Shape axes;
  for (const std::int64_t axis : std::span(pass.axes.begin(), pass.axes.size() - is_halved)) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes);
  if (is_halved) axes.push_back(pass.axes.back());
  return axes;
}

/// Puts the batch first and the transformed axes last, as every library likes them.
struct Reordering {
  Reordering(const Shape& original, const FourierPass& given) : pass(given), inverse(original) {
    for (std::int64_t axis = 0; axis < std::ssize(original); ++axis) {
      if (std::ranges::count(given.axes, axis) == 0) order.push_back(axis);
    }
    for (std::int64_t& axis : pass.axes) {
      order.push_back(axis);
      axis = std::ssize(order) - 1;
    }
    for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) {
      shape.push_back(original[order[axis]]);
      inverse[order[axis]] = axis;
    }
  }

  FourierPass pass;
  Shape order;
  Shape inverse;
  Shape shape;
};

AnyArray in_two_passes(AnyArray x, FourierPass pass) {
  FourierPass rest = pass;
  rest.signal = Signal::complex;
  rest.axes = std::span(pass.axes.begin(), pass.axes.size() - 1);
  pass.axes = {pass.axes.back()};
  return run_pass(run_pass(std::move(x), std::move(pass)), std::move(rest));
}

AnyArray through_complex(AnyArray x, FourierPass pass) {
  const std::int64_t axis = pass.axes.back();
  const std::int64_t extent = x.shape()[axis];
  if (std::exchange(pass.signal, Signal::complex) == Signal::real_input) {
    const DType type = detail::complex_type(x.dtype());
    AnyArray whole = run_pass(converted(std::move(x), type), std::move(pass));
    return sliced(std::move(whole), axis, slice((extent / 2) + 1)).copy();
  }
  if (pass.length > extent) {
    AnyArray mirrored = conj(sliced(x, axis, slice(pass.length - extent, 0, -1)));
    x = concat({std::move(x), std::move(mirrored)}, axis);
  }
  return real(run_pass(std::move(x), std::move(pass))).copy();
}

AnyArray through_host(AnyArray x, FourierPass pass) {
  if (x.device().internal().target().is_cpu()) {
    fail<DeviceError>("{}: FFTW has no plan for shape {}", pass.operation, x.shape());
  }
  const Placement home{.device = x.device(), .memory = graph::memory_of(x.handle())};
  return run_pass(std::move(x).to(device("cpu")), std::move(pass)).to(home);
}

}  // namespace

library::Fourier& fourier_library(std::string_view operation, const runtime::Device& device) {
  const FourierVendor& vendor = vendor_of(device);
  if (library::Fourier* found = vendor.module.find()) return *found;
  fail<DeviceError>("{}: on {} it needs {} (from {}), which is off: {}", operation, device.id(),
                    vendor.title, vendor.package, vendor.module.status().detail);
}

AnyArray run_pass(AnyArray x, FourierPass pass) {
  pass.axes = essential_axes(x.shape(), pass);
  if (pass.axes.empty()) return std::move(x).copy();
  const bool is_real_output = pass.signal == Signal::real_output;
  if ((is_real_output ? pass.length : x.shape()[pass.axes.back()]) == 1) {
    return through_complex(std::move(x), std::move(pass));
  }

  library::Fourier& vendor = fourier_library(pass.operation, x.device().internal());
  if (auto result = try_library(vendor, x, pass)) return *std::move(result);
  if (accepts(vendor, row_major_layout(x.dtype(), x.shape()), pass)) {
    x = std::move(x).copy();
    if (auto result = try_library(vendor, x, pass)) return *std::move(result);
  }
  const Reordering last(x.shape(), pass);
  if (!std::ranges::is_sorted(last.order) &&
      accepts(vendor, row_major_layout(x.dtype(), last.shape), last.pass)) {
    AnyArray reordered = run_pass(permute_dims(std::move(x), last.order), last.pass);
    return permute_dims(std::move(reordered), last.inverse).copy();
  }
  if (pass.axes.size() > 1) return in_two_passes(std::move(x), std::move(pass));
  if (pass.signal != Signal::complex) return through_complex(std::move(x), std::move(pass));
  return through_host(std::move(x), std::move(pass));
}

}  // namespace kiln::ops
