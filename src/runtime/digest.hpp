// The 128-bit hashes that name and check cached kernels.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace kiln::runtime {

struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend auto operator<=>(const Digest&, const Digest&) = default;
};

/// Depends on where the parts are cut, as well as on their bytes.
Digest digest_of(std::initializer_list<std::string_view> parts);

}  // namespace kiln::runtime
