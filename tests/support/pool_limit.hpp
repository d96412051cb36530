// Makes a device run short of memory.
#pragma once

#include <cstdint>
#include <optional>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// Leaves the default device's pool this many bytes beyond those in use, until the scope ends.
class PoolLimit {
 public:
  explicit PoolLimit(std::int64_t spare_bytes) {
    pool_.set_limit(pool_.used_bytes() + spare_bytes);
  }
  PoolLimit(const PoolLimit&) = delete;
  PoolLimit& operator=(const PoolLimit&) = delete;
  ~PoolLimit() { pool_.set_limit(std::nullopt); }

 private:
  Pool pool_ = default_device().pool();
};

}  // namespace kiln::test
