// One load, store or atomic as the LLVM printer sees it, and the forms in which it can be spelled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/llvm_function.hpp"

namespace kiln::codegen::llvm {

inline constexpr Type offset_type{DType::int64};

/// Moves `fields` values of one type for each lane, with bools as bytes. Lane i is at
/// `base + offsets[i]` if there are offsets, and else at `base + i × stride`.
struct Transfer {
  /// Writes the instructions that convert the sources and find the base.
  Transfer(Function& function, const ir::Instruction& access);

  bool is_load() const { return instruction->op == ir::Op::load; }
  /// The bytes of one field.
  int size() const { return itemsize(type.element); }
  Operand mask_or_all() const { return mask.value_or(constant(type.with(DType::bool_), 1)); }

  const ir::Instruction* instruction;
  Type type;  ///< Of one field.
  int fields = 0;
  Operands sources;
  std::optional<Operand> mask;

  std::string base;  ///< None if the offsets are whole addresses.
  Operand stride;
  std::optional<Operand> offsets;
  int pitch = 0;  ///< The stride in elements, if that is a constant; else 0.
};

/// The address that lies `index` fields further on.
std::string element_address(Function& function, const Transfer& transfer,
                            const std::string& address, int index);
/// One for each lane.
std::vector<std::string> lane_addresses(Function& function, const Transfer& transfer);

// Each form returns what was read, if anything.

/// Whether the lanes lie so close together that `move_span` can take them.
bool fits_one_span(const Transfer& transfer, const Target& target);
/// One wide access, from the lowest element to the highest.
Operands move_span(Function& function, const Transfer& transfer);
/// A masked load of one dense field, where the processor has none.
Operands load_within_page(Function& function, const Transfer& transfer);
/// Whether the processor has an instruction for `gather_or_scatter`.
bool has_gathers(const Transfer& transfer, const Target& target);
Operands gather_or_scatter(Function& function, const Transfer& transfer);

// These make scalar accesses, from the lowest lane to the highest.

Operands move_one_lane(Function& function, const Transfer& transfer, const std::string& address,
                       const Operands& sources);
/// For a transfer without a mask.
Operands move_unrolled(Function& function, const Transfer& transfer);
/// A loop over the active lanes, with the vectors on the stack: short text, however many lanes.
Operands move_lane_by_lane(Function& function, const Transfer& transfer);

}  // namespace kiln::codegen::llvm
