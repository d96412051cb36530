// Computes an unscaled transform with the device's library, in whatever steps that needs.
#pragma once

#include <cstdint>
#include <string_view>

#include "kiln/array.hpp"
#include "runtime/fourier.hpp"

namespace kiln::ops {

struct FourierPass {
  std::string_view operation;
  library::Signal signal = library::Signal::complex;
  bool is_inverse = false;
  /// Distinct. Where one side is real, the last is the axis that the other side halves.
  Shape axes;
  /// The length of a real output, which its input does not tell.
  std::int64_t length = 0;
  bool keeps_input = false;  ///< As in `library::Transform`.
};

/// Throws `DeviceError`, naming the package, unless the device has its library.
library::Fourier& fourier_library(std::string_view operation, const runtime::Device& device);

/// `x` is not empty, and is float32, float64 or complex, as the signal says. For a real output, it
/// is what `library::Signal` asks for, in a storage that nothing else refers to, unless it is kept.
/// The result is a row-major storage of its own.
AnyArray run_pass(AnyArray x, FourierPass pass);

}  // namespace kiln::ops
