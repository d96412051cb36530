// Owns hand allocations on their users' behalf.
#include "runtime/ledger.hpp"

#include <utility>

#include "core/format.hpp"

namespace kiln::runtime {

Ledger& Ledger::instance() {
  return gate::made_once([] { return new Ledger; });
}

std::uint64_t Ledger::add(BufferPtr buffer) {
  const std::uintptr_t start = buffer->address();
  const std::scoped_lock lock(mutex_);
  by_number_.emplace(++last_number_, std::move(buffer));
  return numbers_[start] = last_number_;
}

BufferPtr Ledger::find(std::string_view operation, detail::Address address) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = by_number_.find(address.allocation);
  if (entry == by_number_.end()) {
    fail<ValueError>("{}: the memory at {} was freed already", operation, address.pointer);
  }
  return entry->second;
}

BufferPtr Ledger::remove(detail::Address address) {
  const std::scoped_lock lock(mutex_);
  if (address.allocation != 0 && !by_number_.contains(address.allocation)) {
    fail<ValueError>("deallocate: the memory at {} was freed already", address.pointer);
  }
  const auto entry = numbers_.find(reinterpret_cast<std::uintptr_t>(address.pointer));
  if (entry == numbers_.end() && address.allocation == 0) {
    fail<ValueError>("deallocate: {} did not come from allocate, or was freed already",
                     address.pointer);
  }
  if (entry == numbers_.end() || (address.allocation != 0 && address.allocation != entry->second)) {
    fail<ValueError>("deallocate: {} is not the start of its allocation; pass what allocate gave",
                     address.pointer);
  }
  BufferPtr buffer = std::move(by_number_.extract(entry->second).mapped());
  numbers_.erase(entry);
  return buffer;
}

}  // namespace kiln::runtime
