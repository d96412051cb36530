// The interface of the modules that compute discrete Fourier transforms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/library.hpp"

namespace kiln::library {

/// What a transform takes and gives. Where one side is real, the other has only the first
/// `extent / 2 + 1` terms along the last dimension.
enum class Signal : std::uint8_t {
  complex,
  real_input,  ///< Always forward.
  /// Always inverse, and in one dimension. The terms that symmetry makes real are so, and the
  /// library may overwrite the input.
  real_output,
};

/// The extent is at least 2. Strides are positive, and count the elements of their own side.
struct Dimension {
  std::int64_t extent = 2;
  std::int64_t input_stride = 1;
  std::int64_t output_stride = 1;
};

/// A batch of transforms that divide by nothing.
struct Transform {
  Signal signal = Signal::complex;
  bool is_double = false;
  bool is_inverse = false;
  /// Asked only of the CPU's library: a real output leaves its input alone, and ignores the
  /// imaginary parts that symmetry rules out.
  bool keeps_input = false;
  std::vector<Dimension> dimensions;  ///< At least one.
  std::vector<Dimension> batch;       ///< No two could be merged.

  Memory input;   ///< Aligned to its elements' size.
  Memory output;  ///< Dense and newly allocated, as the workspace is.
  Memory workspace;

  int real_bytes() const { return is_double ? 8 : 4; }

  /// The number of transforms.
  std::int64_t count() const {
    std::int64_t product = 1;
    for (const Dimension& dimension : batch) product *= dimension.extent;
    return product;
  }

  /// The number of points in each.
  std::int64_t points() const {
    std::int64_t product = 1;
    for (const Dimension& dimension : dimensions) product *= dimension.extent;
    return product;
  }
};

class Fourier : public Library {
 public:
  static constexpr std::uint64_t abi = abi_of('F', 1);

  /// Whether the library has such transforms, in such a layout. It looks at no memory.
  virtual bool accepts(const Transform& transform) const = 0;

  /// Plans an accepted transform, and gives the bytes of workspace that it needs. It gives nothing
  /// if, after all, the size or the input's alignment is beyond the library.
  virtual std::optional<std::int64_t> prepare(const Queue& queue, const Transform& transform) = 0;

  /// Queues a transform that was prepared with the same input.
  virtual void run(const Queue& queue, const Transform& transform) = 0;
};

}  // namespace kiln::library
