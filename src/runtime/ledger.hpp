// The blocks that users have allocated by hand, and not yet freed.
#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "core/gate.hpp"
#include "kiln/pointer.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

/// Safe from any thread. It numbers allocations, so that a stale pointer is told from a new one to
/// the same block.
class Ledger {
 public:
  /// The process's own. It is never destroyed, so that static objects can free their memory.
  static Ledger& instance();

  /// Gives the allocation's number.
  std::uint64_t add(BufferPtr buffer);
  /// The allocation that the address has the number of. Throws `ValueError` if it was freed.
  BufferPtr find(std::string_view operation, detail::Address address) const;
  /// Takes out the allocation that starts at the address. Throws `ValueError` if there is none.
  BufferPtr remove(detail::Address address);

 private:
  mutable gate::Mutex mutex_;
  std::uint64_t last_number_ = 0;
  std::unordered_map<std::uint64_t, BufferPtr> by_number_;
  std::unordered_map<std::uintptr_t, std::uint64_t> numbers_;  ///< By the start's address.
};

}  // namespace kiln::runtime
