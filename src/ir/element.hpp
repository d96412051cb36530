// Moves whole elements of any type, each held as its leaves.
#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

/// `is_aligned` says that the type's alignment divides the address. Where the predicate is false,
/// nothing is read and the leaves are zero.
Values load_element(Builder& builder, std::uint32_t buffer, DType type, Value offset,
                    bool is_aligned, Value predicate = {});
void store_element(Builder& builder, std::uint32_t buffer, DType type, Value offset,
                   bool is_aligned, const Values& leaves);

Values zero_element(Builder& builder, DType type);
/// Adds a function's parameters for one element.
Values element_parameters(Builder& builder, DType type);

}  // namespace kiln::ir
