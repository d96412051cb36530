// Lets a copy or a fill use storages, whatever their access modes.
#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace kiln::graph {

/// Gets the start of each storage; without a source, that has no buffer.
using Transfer =
    std::function<void(runtime::BufferArgument destination, runtime::BufferArgument source)>;

/// As `access`, for a transfer that writes every element of `destination` and reads none, so a
/// storage that it replaces is not computed first. The source, if any, may be on any device.
void overwrite(const Handle& destination, const Handle* source, const Transfer& transfer);

/// As `access`, for a transfer that only reads. It gets the start of the storage.
void read(const Handle& source, const std::function<void(runtime::BufferArgument)>& transfer);

}  // namespace kiln::graph
