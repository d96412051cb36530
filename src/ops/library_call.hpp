// Hands arrays to a vendor library, in the order of the current stream.
#pragma once

#include <functional>
#include <span>

#include "graph/graph.hpp"
#include "runtime/library.hpp"

namespace kiln::ops {

/// Gets the first element of each use's view.
using LibraryWork = std::function<void(const library::Queue&, std::span<const library::Memory>)>;

/// As `graph::access`, in a library's terms, and with the device's context current.
void call_library(std::span<const graph::Use> uses, const LibraryWork& work);

}  // namespace kiln::ops
