// Keeps the known addresses in order, in one list for each magnitude of size.
#include "graph/aliases.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

namespace kiln::graph {
namespace {

using Starts = std::set<std::pair<std::uintptr_t, Node*>>;

/// By the bit width of their sizes, which bounds how far before a range a search must begin. Static
/// arrays may outlive it, so it is never destroyed.
std::map<int, Starts>& known() {
  static auto* const starts = new std::map<int, Starts>;
  return *starts;
}

int width_of(const Node& storage) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(storage.bytes())));
}

void set_address(Node& storage, std::uintptr_t buffer_start) {
  const std::uintptr_t address = buffer_start + static_cast<std::uintptr_t>(storage.origin);
  if (address == storage.known_address) return;
  if (storage.known_address != 0) forget_address(storage);
  known()[width_of(storage)].emplace(address, &storage);
  storage.known_address = address;
}

}  // namespace

void learn_address(Node& storage) {
  const runtime::Buffer& buffer = *storage.buffer;
  const std::uintptr_t start =
      buffer.host_address() != 0 ? buffer.host_address() : buffer.address();
  if (start != 0 && storage.bytes() > 0) set_address(storage, start);
}

void learn_handle(Node& storage, const void* handle) {
  // A terabyte for each. Handles that get the same one only seem to alias, which is safe.
  const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(handle) / 16 % (1U << 20U);
  set_address(storage, std::uintptr_t{1} << 60U | number << 40U);
}

void forget_address(Node& storage) noexcept {
  const auto starts = known().find(width_of(storage));
  starts->second.erase({std::exchange(storage.known_address, 0), &storage});
  if (starts->second.empty()) known().erase(starts);
}

Nodes storages_at(std::uintptr_t address, std::int64_t bytes) {
  Nodes found;
  const std::uintptr_t end = address + static_cast<std::uintptr_t>(bytes);
  for (const auto& [width, starts] : known()) {
    const std::uintptr_t earliest = address - std::min(address, std::uintptr_t{1} << width);
    for (auto next = starts.lower_bound({earliest, nullptr});
         next != starts.end() && next->first < end; ++next) {
      const auto [start, storage] = *next;
      if (start + static_cast<std::uintptr_t>(storage->bytes()) > address) found.push_back(storage);
    }
  }
  return found;
}

Nodes aliases_of(const Node& storage) {
  if (storage.known_address == 0) return {};
  Nodes found = storages_at(storage.known_address, storage.bytes());
  std::erase(found, &storage);
  return found;
}

bool may_alias(const Handle& a, const Handle& b) {
  if (a.node() == b.node()) return may_overlap(layout_of(a), layout_of(b));
  const Lock lock = lock_graph();
  if (a.node()->known_address == 0 || b.node()->known_address == 0) return false;
  Layout other = layout_of(b);
  other.offset += static_cast<std::int64_t>(b.node()->known_address - a.node()->known_address);
  return may_overlap(layout_of(a), other);
}

}  // namespace kiln::graph
