// A backend's own copies and fills, called without kiln.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kiln/device.hpp"

namespace bench {

/// Each has finished when it returns.
struct NativeCalls {
  using Copy = std::function<void(void* destination, const void* source, std::size_t bytes)>;

  Copy upload;
  Copy download;
  Copy copy;
  /// The CPU's is `memset`, so there the word's four bytes must be alike.
  std::function<void(void* destination, std::uint32_t word, std::size_t bytes)> fill;
};

/// For a device that has pointers, on a stream of their own.
NativeCalls native_calls(kiln::Device device);

}  // namespace bench
