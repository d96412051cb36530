// Moves a 16-byte block for each lane, and transposes blocks and fields within registers.
#pragma once

#include <span>
#include <string>

#include "codegen/llvm_function.hpp"

namespace kiln::codegen::llvm {

/// Whether so many fields of this vector type fill each lane's block, in whole squares.
bool is_block(Type field, int fields);

/// There is an address for each lane. Blocks are written from the lowest lane to the highest.
Operands load_blocks(Function& function, Type field, std::span<const std::string> addresses);
void store_blocks(Function& function, const Operands& fields,
                  std::span<const std::string> addresses);

/// Loads a byte for each lane, `pitch` apart, by way of 32-bit lanes. Where the bytes are then
/// widened, that is one shuffle per register. The lanes come in sixteens.
Operand load_spaced_bytes(Function& function, int lanes, const std::string& address, int pitch);

}  // namespace kiln::codegen::llvm
