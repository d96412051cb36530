// Copies the elements of strided views, among storages on any devices and the host.
//
// The two sides have one type and shape, and may overlap. No other byte is written, and access
// modes do not apply.
#pragma once

#include <cstddef>

#include "graph/graph.hpp"

namespace kiln::graph {

/// Asynchronous, unless it has to go through the host.
void copy_elements(const Handle& destination, Handle source);

// The host's layout counts from the address that is given. Its memory may be an array's too, and is
// finished with when the call returns.

void upload_elements(const Handle& destination, const std::byte* host, const Layout& layout);
void download_elements(std::byte* host, const Layout& layout, Handle source);
void move_elements(std::byte* destination, const Layout& destination_layout,
                   const std::byte* source, const Layout& source_layout);

/// Sets every byte of a row-major array to 0.
void clear_elements(const Handle& destination);

}  // namespace kiln::graph
