// Spells the IR's constants and scalar operations as C expressions.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codegen/c_dialect.hpp"

namespace kiln::codegen {

/// Has exactly that type and those bits, and needs no parentheses as an operand.
std::string c_literal(const CDialect& dialect, DType type, std::uint64_t bits);

/// The operation on `operands`, which are names or literals. `type` is that of the last operand.
std::string c_expression(const CDialect& dialect, ir::Op op, DType type, DType result,
                         std::span<const std::string> operands);

}  // namespace kiln::codegen
