// VkFFT behind a small class, so that one file compiles its header.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "runtime/fourier.hpp"

namespace kiln::vkfft {

/// A dense array in VkFFT's terms.
struct Problem {
  library::Signal signal = library::Signal::complex;
  bool is_double = false;
  bool is_inverse = false;
  int rank = 0;
  std::array<std::uint64_t, 3> extents{1, 1, 1};  ///< The innermost first.
  bool skips_innermost = false;
  std::uint64_t count = 1;
};

/// The kernels and tables of one problem, in one context. Safe from any thread.
class Application {
 public:
  /// Null if the size or the device is beyond VkFFT. Other failures throw.
  static std::shared_ptr<Application> build(const library::Queue& queue, const Problem& problem);

  /// 10226 for 1.2.26.
  static int version();

  Application() = default;
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  virtual ~Application() = default;

  virtual std::int64_t workspace_bytes() const = 0;

  /// The transform's memory starts where its buffers do.
  virtual void run(const library::Queue& queue, const library::Transform& transform) = 0;
};

}  // namespace kiln::vkfft
