// Hashes with xxHash.
#include "runtime/digest.hpp"

#ifndef XXH_INLINE_ALL
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include <array>

namespace kiln::runtime {

Digest digest_of(std::initializer_list<std::string_view> parts) {
  XXH128_hash_t total{};
  for (const std::string_view part : parts) {
    const std::array chain{total, XXH3_128bits(part.data(), part.size())};
    total = XXH3_128bits(chain.data(), sizeof(chain));
  }
  return {total.high64, total.low64};
}

}  // namespace kiln::runtime
