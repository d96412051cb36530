// Works out where an access's lanes lie, with as little vector arithmetic as it can.
#include "codegen/llvm_transfer.hpp"

#include <utility>

#include "codegen/llvm_instructions.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;
using ir::Value;

Operand widened(Function& function, Value offset) {
  return convert(function, function[offset], DType::int64);
}

/// Recognises `splat(base) + lane_id × splat(stride)`, whose addresses need no vector.
bool locate_strided(Function& function, Transfer& transfer, Value offset) {
  const ir::Instruction* sum = function.defined_by(offset, Op::add);
  if (sum == nullptr) return false;
  const ir::Instruction* steps = function.defined_by(sum->operands[1], Op::multiply);
  if (steps == nullptr || function.defined_by(steps->operands[0], Op::lane_id) == nullptr) {
    return false;
  }
  const Value base = function.unsplat(sum->operands[0]);
  const Value stride = function.unsplat(steps->operands[1]);
  if (base.lanes > 1 || stride.lanes > 1) return false;
  transfer.base = function.advanced(transfer.base, widened(function, base));
  transfer.stride = widened(function, stride);
  return true;
}

/// If the vector is a scalar `op` another vector, those two.
std::pair<Value, Value> split_off_scalar(const Function& function, Value vector, Op op) {
  const ir::Instruction* definition = function.defined_by(vector, op);
  for (std::size_t side = 0; definition != nullptr && side < 2; ++side) {
    const Value scalar = function.unsplat(definition->operands[side]);
    if (scalar.lanes == 1) return {scalar, definition->operands[1 - side]};
  }
  return {};
}

/// The address of each lane, for scattered offsets. Scalar addressing adds, scales and widens for
/// nothing, and a lane is quicker to load from the stack than to extract.
std::vector<std::string> scattered_addresses(Function& function, const Transfer& transfer) {
  std::string base = transfer.base;
  Operand indices = *transfer.offsets;
  Operand scale = constant(offset_type, 1);
  if (!base.empty() && transfer.instruction->operands[0].type == DType::int64) {
    Value rest = transfer.instruction->operands[0];
    if (const auto [shared, other] = split_off_scalar(function, rest, Op::add); shared) {
      base = function.advanced(base, function[shared]);
      rest = other;
    }
    if (const auto [shared, other] = split_off_scalar(function, rest, Op::multiply); shared) {
      scale = function[shared];
      rest = other;
    }
    const ir::Instruction* cast = function.defined_by(rest, Op::cast);
    indices =
        function[cast != nullptr && is_integer(cast->operands[0].type) ? cast->operands[0] : rest];
  }
  const std::string slot = function.scratch(0);
  function.store(indices, slot);
  const Type index{indices.type.element};
  std::vector<std::string> addresses;
  for (int lane = 0; lane < transfer.type.lanes; ++lane) {
    const Operand number =
        convert(function,
                function.load(
                    index, function.assign("getelementptr {}, ptr {}, i64 {}", index, slot, lane)),
                DType::int64);
    addresses.push_back(
        base.empty() ? function.assign("inttoptr {} to ptr", number)
                     : function.advanced(base, combine(function, Op::multiply, number, scale)));
  }
  return addresses;
}

}  // namespace

Transfer::Transfer(Function& function, const ir::Instruction& access)
    : instruction(&access), base(Function::buffer(access.access.buffer)) {
  const ir::Values values = fields_of(access);
  type = {ir::stored_type(values.front().type), values.front().lanes};
  fields = static_cast<int>(values.size());
  for (const Operand& source : function[ir::slice(access.operands, 2)]) {
    sources.push_back(convert(function, source, type.element));
  }
  if (access.operands[1].lanes > 1) mask = function[access.operands[1]];

  const Value offset = access.operands[0];
  const std::int32_t lane_stride = access.access.lane_stride;
  stride = constant(offset_type, static_cast<std::uint64_t>(std::int64_t{lane_stride}));
  if (offset.lanes == 1) {
    base = function.advanced(base, widened(function, offset));
    if (lane_stride % size() == 0) pitch = lane_stride / size();
  } else if (!locate_strided(function, *this, offset)) {
    offsets = widened(function, offset);
  }
}

std::string element_address(Function& function, const Transfer& transfer,
                            const std::string& address, int index) {
  return index == 0 ? address : function.advanced(address, std::int64_t{index} * transfer.size());
}

std::vector<std::string> lane_addresses(Function& function, const Transfer& transfer) {
  if (transfer.offsets) return scattered_addresses(function, transfer);
  std::vector<std::string> addresses{transfer.base};
  while (std::ssize(addresses) < transfer.type.lanes)
    addresses.push_back(function.advanced(addresses.back(), transfer.stride));
  return addresses;
}

}  // namespace kiln::codegen::llvm
