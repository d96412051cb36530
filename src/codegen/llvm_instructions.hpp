// The parts of the LLVM printer, each of which writes one family of instructions.
#pragma once

#include <optional>
#include <string>

#include "codegen/llvm_function.hpp"

namespace kiln::codegen::llvm {

/// A native operation.
Operand print_arithmetic(Function& function, const ir::Instruction& instruction);

/// A library operation.
Operand print_library_call(Function& function, const ir::Instruction& instruction);

/// `1 / sqrt(x)` of float32, to 11 bits or more. Nothing if the processor has no such instruction.
std::optional<Operand> estimate_rsqrt(Function& function, const Operand& x);

/// `op`, which is one that an atomic applies, or a comparison.
Operand combine(Function& function, ir::Op op, const Operand& a, const Operand& b);

/// What one lane does of an `atomic`, with these of its operands. Returns what memory held.
Operand print_atomic(Function& function, const ir::Instruction& atomic, const std::string& address,
                     const Operands& operands);

/// For an `atomic` whose lanes all have one address, and whose result is unused: the one operand
/// that does the work of all of `operand`'s active lanes. Nothing for an exchange.
std::optional<Operand> merge_lanes(Function& function, const ir::Instruction& atomic,
                                   Operand operand, const std::optional<Operand>& mask);

/// A `load`, a `store` or an `atomic`.
Operands print_access(Function& function, const ir::Instruction& instruction);

/// A `cast`, or the step between a bool and the byte that holds it.
Operand convert(Function& function, const Operand& operand, DType to);

}  // namespace kiln::codegen::llvm
