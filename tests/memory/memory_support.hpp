// What the tests of memory share.
#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "kiln/copy.hpp"
#include "kiln/memory.hpp"
#include "support/support.hpp"

namespace kiln::test {

using Ints = std::vector<std::int32_t>;

/// `first`, `first + 1`…
inline Ints counting(std::size_t count, std::int32_t first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// The kinds of memory that the default device has.
inline std::vector<Memory> every_kind() {
  std::vector<Memory> kinds{Memory::device, Memory::host};
  if (default_device().supports(Memory::unified)) kinds.push_back(Memory::unified);
  return kinds;
}

inline std::vector<Memory> host_visible_kinds() {
  std::vector<Memory> kinds = every_kind();
  std::erase(kinds, Memory::device);
  return kinds;
}

/// The tested devices, and the simulator's next two if it is among them: `cuda:1` is a peer of
/// `cuda:0` and has HMM, and `cuda:2` has neither peers nor concurrent access to unified memory.
std::vector<std::string> varied_devices();

/// Whether `cuda:0` is tested, and is the simulator's.
bool is_simulated();

}  // namespace kiln::test

/// As `KILN_DEVICE_SUITE`, on the `varied_devices`.
#define KILN_VARIED_SUITE(Suite)                                                         \
  class Suite : public ::kiln::test::DeviceTest {};                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::kiln::test::varied_devices()), \
                           ::kiln::test::backend_name)

#define KILN_NEEDS_POINTERS() \
  if (!::kiln::default_device().has_pointers()) GTEST_SKIP() << "the device has no pointers"
