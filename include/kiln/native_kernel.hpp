// Compiles a user's own CUDA C or OpenCL C, and launches it on arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/launch.hpp"

namespace kiln {

/// One kernel's text for each backend on which it is to run. In CUDA C, it is `extern "C"`.
struct NativeSource {
  std::string entry;
  std::string cuda = {};
  std::string opencl = {};
};

/// Local memory for each group: in OpenCL C a `local` pointer parameter, and in CUDA C no
/// parameter, but the size of the `extern __shared__` array.
struct LocalBytes {
  std::int64_t count = 0;
};

/// Marks an array that the kernel does not write, so that its other readers need not run first.
class NativeInput {
 public:
  explicit NativeInput(AnyArray array) : array_(std::move(array)) {}

  const AnyArray& array() const { return array_; }

 private:
  AnyArray array_;
};

namespace detail {

/// A number or a plain struct, whose bytes mean the same on a device.
template <class T>
concept NativeValue = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                      !std::is_array_v<T> && !std::is_null_pointer_v<T>;

/// Refers to an argument of the launch in progress.
struct NativeArgument {
  NativeArgument(const ArrayBase& written) : array(&written.handle()), is_written(true) {}
  NativeArgument(const NativeInput& input) : array(&input.array().handle()) {}
  NativeArgument(const LocalBytes& bytes) : local(&bytes) {}
  template <NativeValue T>
  NativeArgument(const T& number) : value(std::as_bytes(std::span(&number, 1))) {}

  const Handle* array = nullptr;
  bool is_written = false;
  const LocalBytes* local = nullptr;
  std::span<const std::byte> value;
};

}  // namespace detail

/// It is compiled at its first launch on each device, and cached as kiln's own kernels are. Copies
/// share that. Safe from any thread.
class KILN_API NativeKernel {
 public:
  explicit NativeKernel(NativeSource source);

  /// Queues the kernel on the device of its arrays, ordered like any other write to them. A
  /// contiguous array is a pointer to its first element; a number or a struct keeps its C++ type,
  /// which must be the parameter's. The grid's last axis is x.
  template <class... Arguments>
    requires(std::is_constructible_v<detail::NativeArgument, const Arguments&> && ...)
  void launch(const Launch& launch, const Arguments&... arguments) const {
    run(launch, std::array<detail::NativeArgument, sizeof...(Arguments)>{arguments...});
  }

 private:
  struct State;

  void run(const Launch& launch, std::span<const detail::NativeArgument> arguments) const;

  std::shared_ptr<State> state_;
};

}  // namespace kiln
