// The two halves of `map`, for callers that learn the number of results from the trace.
#pragma once

#include <span>

#include "kiln/map.hpp"

namespace kiln::ops {

/// The lazy array of what the body returns, which is a tuple if there are several results.
detail::Handle map_to_tuples(std::span<const detail::Operand> operands,
                             std::span<const DType> types, const detail::untyped::MapBody& body);

/// Gives each of several results a storage of its own.
void hand_out(detail::Handle whole, std::span<detail::Handle> results);

}  // namespace kiln::ops
