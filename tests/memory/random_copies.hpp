// Copies between random strided views, and compares every byte of both storages with a model.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kiln/placement.hpp"

namespace kiln::test {

/// An array's placement, or else the host's pageable memory.
using Home = std::optional<Placement>;

/// Pageable memory, and each kind of a device's.
std::vector<Home> homes_on(Device device);

struct CopyTrials {
  std::uint64_t seed = 0;
  int count = 0;  ///< For each pair of homes.
  int most_axes = 3;
  /// What extents are drawn from. Small ones are compiled into kernels, so few of them mean few
  /// kernels.
  std::vector<std::int64_t> extents;
};

/// For `uint8_t`, `uint32_t` and `std::complex<float>`.
template <class T>
void check_random_copies(const std::vector<Home>& destinations, const std::vector<Home>& sources,
                         const CopyTrials& trials);

}  // namespace kiln::test
