// Finds the storages that share an address, among those whose addresses outside code knows.
//
// Only such storages can overlap, and each has a node of its own. Everything here needs the lock.
#pragma once

#include <cstdint>

#include "graph/node.hpp"

namespace kiln::graph {

/// Sets the `known_address` of a storage that is in memory, if it has one. That is the host's where
/// the host sees it, since those are the same on every device.
void learn_address(Node& storage);
/// For memory that is known only by a driver's handle. It gets an address that no real memory has.
void learn_handle(Node& storage, const void* handle);
void forget_address(Node& storage) noexcept;

/// Those with a byte in the range.
Nodes storages_at(std::uintptr_t address, std::int64_t bytes);

/// The others that share a byte with this one.
Nodes aliases_of(const Node& storage);

}  // namespace kiln::graph
