// A range of an array's elements, at an address that MPI can read or write.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "blocks.hpp"
#include "kiln/array.hpp"
#include "kiln/lease.hpp"

namespace kiln::dist {

enum class Direction : std::uint8_t { out, in };

/// Contiguous elements that MPI can reach are lent as they are. Others pass through a buffer, which
/// is pinned host memory unless MPI can reach the device's.
class Port {
 public:
  /// The range counts elements in row-major order. It waits until the bytes may be used.
  Port(kiln::AnyArray elements, Range range, Direction direction, bool is_cuda_aware);

  std::span<std::byte> bytes() const { return bytes_; }
  /// The GPU whose memory the bytes are, if they are not the host's.
  std::optional<Device> gpu() const;

  /// Once the bytes have been written, makes them the array's.
  void deliver();

 private:
  kiln::AnyArray elements_;
  Range range_;
  std::optional<kiln::AnyArray> buffer_;
  std::optional<Lease<void>> lease_;
  std::span<std::byte> bytes_;
};

}  // namespace kiln::dist
