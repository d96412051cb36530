// Chooses the form of each load, store and atomic, to suit its addresses, its mask and the target.
#include <algorithm>
#include <cstdlib>

#include "codegen/cpu_memory.hpp"
#include "codegen/llvm_blocks.hpp"
#include "codegen/llvm_instructions.hpp"
#include "codegen/llvm_transfer.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;
using ir::Value;

Operands prefetch(Function& function, const Transfer& transfer) {
  function.declare("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)");
  const int count = std::max(transfer.type.lanes * std::abs(transfer.pitch), 1);
  for (int element = 0; element < count; element += line_bytes / transfer.size()) {
    function.line("call void @llvm.prefetch.p0(ptr {}, i32 0, i32 3, i32 1)",
                  element_address(function, transfer, transfer.base, element));
  }
  return {constant(transfer.type, 0)};
}

/// Each lane's fields are one block.
Operands transpose(Function& function, const Transfer& transfer) {
  const std::vector<std::string> addresses = lane_addresses(function, transfer);
  if (transfer.is_load()) return load_blocks(function, transfer.type, addresses);
  store_blocks(function, transfer.sources, addresses);
  return {};
}

Operands update(Function& function, Transfer& transfer) {
  const auto kind = static_cast<ir::Atomic>(transfer.instruction->immediate);
  const bool is_global = function.is_global(transfer.instruction->access.buffer);
  const Operand& operand = transfer.sources.front();
  if (function.is_used(transfer.instruction->results.front()))
    return move_lane_by_lane(function, transfer);

  if (transfer.instruction->operands[0].lanes == 1 &&
      transfer.instruction->access.lane_stride == 0) {
    if (const auto merged = merge_lanes(function, *transfer.instruction, operand, transfer.mask)) {
      function.branch(
          function.any(transfer.mask_or_all()),
          [&] { return move_one_lane(function, transfer, transfer.base, {*merged}); },
          [&] { return Operands{*merged}; });
      return {constant(transfer.type, 0)};
    }
  }
  // A lock is dear, and many of the counts that a group adds to a total are zero.
  const bool ignores_zero = kind == ir::Atomic::add || kind == ir::Atomic::bit_or;
  if (is_global && ignores_zero && is_integer(transfer.type.element)) {
    transfer.mask = combine(function, Op::bit_and, transfer.mask_or_all(),
                            convert(function, operand, DType::bool_));
  }
  return transfer.mask || is_global ? move_lane_by_lane(function, transfer)
                                    : move_unrolled(function, transfer);
}

/// Makes them read zeros, so that a gather needs no branch.
void divert_inactive_lanes(Function& function, Transfer& transfer) {
  const std::string zeros = fmt::format("@zeros{}", transfer.fields * transfer.size());
  function.declare(fmt::format("{} = private constant [{} x i8] zeroinitializer, align 8", zeros,
                               transfer.fields * transfer.size()));
  const auto everywhere = [&](const std::string& address) {
    return function.splat(function.compute(offset_type, "ptrtoint ptr {} to i64", address),
                          transfer.type.lanes);
  };
  const Operand own = combine(function, Op::add, everywhere(transfer.base), *transfer.offsets);
  transfer.offsets = function.select(*transfer.mask, own, everywhere(zeros));
  transfer.base.clear();
  transfer.mask.reset();
}

/// Returns what was read, if anything.
Operands print_transfer(Function& function, const ir::Instruction& instruction) {
  Transfer transfer(function, instruction);
  if (transfer.is_load() && instruction.access.streaming) return prefetch(function, transfer);
  if (transfer.type.lanes == 1)
    return move_one_lane(function, transfer, transfer.base, transfer.sources);
  if (instruction.op == Op::atomic) return update(function, transfer);
  if (fits_one_span(transfer, function.target())) return move_span(function, transfer);

  const bool is_irregular = transfer.mask || transfer.offsets;
  if (!is_irregular && is_block(transfer.type, transfer.fields))
    return transpose(function, transfer);
  if (is_irregular && has_gathers(transfer, function.target()))
    return gather_or_scatter(function, transfer);
  if (transfer.is_load() && transfer.mask && transfer.offsets)
    divert_inactive_lanes(function, transfer);
  if (!transfer.mask) return move_unrolled(function, transfer);
  const bool is_dense_load = transfer.is_load() && transfer.pitch == 1 && transfer.fields == 1;
  return is_dense_load ? load_within_page(function, transfer)
                       : move_lane_by_lane(function, transfer);
}

}  // namespace

Operands print_access(Function& function, const ir::Instruction& instruction) {
  const auto transfer = [&] {
    Operands results = print_transfer(function, instruction);
    for (Operand& result : results) {
      result = convert(function, result, instruction.results.front().type);
    }
    return results;
  };
  const auto zeros = [&] {
    Operands results;
    for (const Value result : instruction.results) results.push_back(constant(type_of(result), 0));
    return results;
  };
  const Operand predicate = function[instruction.operands[1]];
  if (predicate.type.lanes > 1 || predicate.name == "true") return transfer();
  return function.branch(predicate, transfer, zeros);
}

}  // namespace kiln::codegen::llvm
