// Loads and stores at addresses that are no multiple of their type's size, a byte at a time.
#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

Value load_unaligned(Builder& builder, std::uint32_t buffer, DType type, Value offset);
void store_unaligned(Builder& builder, std::uint32_t buffer, Value offset, Value value);

}  // namespace kiln::ir
