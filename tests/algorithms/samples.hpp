// Seeded inputs, and a comparison that suits long arrays.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "support/support.hpp"

namespace kiln::test {

using Indices = std::vector<std::int64_t>;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// `make(bits)` for each of `count` random words.
template <class Make>
auto generate(std::int64_t count, const Make& make) {
  std::mt19937_64 engine(count);
  std::vector<decltype(make(engine()))> values(count);
  for (auto& value : values) value = make(engine());
  return values;
}

/// Whole numbers from `low` to `high`.
template <class T>
std::vector<T> integers(std::int64_t count, int low, int high) {
  return generate(count, [&](std::uint64_t bits) {
    return static_cast<T>(low + static_cast<std::int64_t>(bits % (high - low + 1)));
  });
}

/// Tells even NaNs apart.
template <class T>
testing::AssertionResult has_bits(const AnyArray& array, const std::vector<T>& expected) {
  const std::vector<T> actual = array.to_vector<T>();
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  for (std::size_t k = 0; k < actual.size(); ++k) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    if (std::memcmp(&actual[k], &expected[k], sizeof(T)) == 0) continue;
    return testing::AssertionFailure()
           << "element " << k << " of " << actual.size() << " is "
           << testing::PrintToString(actual[k]) << ", not " << testing::PrintToString(expected[k]);
  }
  return testing::AssertionSuccess();
}

}  // namespace kiln::test
