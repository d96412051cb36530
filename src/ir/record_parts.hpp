// Reads and replaces the parts of an element that a kernel holds as its leaves.
#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

/// The leaves of the `part` that lies at that byte of a `whole`. Those that are not among the
/// whole's, as in a union or a packed struct, are made from their bits.
Values read_part(Builder& builder, DType whole, const Values& leaves, DType part, int offset);

/// The whole's leaves, with that part replaced by `values`.
Values with_part(Builder& builder, DType whole, Values leaves, DType part, int offset,
                 const Values& values);

/// For a variant or an optional: whether it holds its record's field at that position.
Value holds_alternative(Builder& builder, DType whole, const Values& leaves, std::size_t position);

/// That alternative's leaves, which are zero if another is held.
Values read_alternative(Builder& builder, DType whole, const Values& leaves, std::size_t position);

/// The leaves of a variant or an optional that holds these values as that alternative.
Values make_alternative(Builder& builder, DType whole, std::size_t position, const Values& values);

}  // namespace kiln::ir
