// Records as whole values: arrays of one, and choosing between two.
#pragma once

#include <string_view>

#include "graph/graph.hpp"
#include "kiln/detail/operand.hpp"

namespace kiln::ops {

/// The most operands that one function on records is given; a kernel's arguments are limited.
inline constexpr std::size_t most_record_operands = 64;

/// A lazy array of one value, of any type. For a record, the value is such a record, or 0 for
/// all-zero bytes; anything else is a `TypeError`.
detail::Handle filled_with(std::string_view operation, const detail::Scalar& value, DType type,
                           const Shape& shape, const graph::Place& place);

/// `where`, if `y` or `z` is a record.
detail::Handle select_records(const detail::Operand& x, const detail::Operand& y,
                              const detail::Operand& z);

}  // namespace kiln::ops
