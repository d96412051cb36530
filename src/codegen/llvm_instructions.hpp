// The parts of the LLVM printer, each of which writes one family of instructions.
#pragma once

#include "codegen/llvm_function.hpp"

namespace kiln::codegen::llvm {

/// A native operation.
Operand print_arithmetic(Function& function, const ir::Instruction& instruction);

/// A library operation.
Operand print_library_call(Function& function, const ir::Instruction& instruction);

/// A `load`, a `store` or an `atomic_add`.
Operands print_access(Function& function, const ir::Instruction& instruction);

/// A `cast`, or the step between a bool and the byte that holds it.
Operand convert(Function& function, const Operand& operand, DType to);

/// The type that memory holds for a value of this type.
inline DType stored_type(DType type) { return is_bool(type) ? DType::uint8 : type; }

}  // namespace kiln::codegen::llvm
