// Spells an access as one scalar access for each lane.
#include <functional>

#include "codegen/llvm_instructions.hpp"
#include "codegen/llvm_transfer.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;

void for_each_active_lane(Function& function, const Transfer& transfer,
                          const std::function<void(const Operand&)>& visit) {
  const auto any_left = [&](const Operands& left) {
    return convert(function, left.front(), DType::bool_);
  };
  const auto take_lowest = [&](const Operands& left) -> Operands {
    const Operand& bits = left.front();
    visit(function.call(bits.type, "llvm.cttz.i64", {bits, constant({DType::bool_}, 1)}));
    return {function.compute(bits.type, "and {}, {}", bits, function.assign("sub {}, 1", bits))};
  };
  function.repeat({function.mask_bits(transfer.mask_or_all())}, any_left, take_lowest);
}

}  // namespace

Operands move_one_lane(Function& function, const Transfer& transfer, const std::string& address,
                       const Operands& sources) {
  if (transfer.instruction->op == Op::atomic)
    return {print_atomic(function, *transfer.instruction, address, sources)};
  Operands results;
  for (int field = 0; field < transfer.fields; ++field) {
    const std::string place = element_address(function, transfer, address, field);
    if (transfer.is_load()) {
      results.push_back(function.load({transfer.type.element}, place));
    } else {
      function.store(sources[field], place);
    }
  }
  return results;
}

Operands move_unrolled(Function& function, const Transfer& transfer) {
  Operands results(transfer.instruction->op == Op::store ? 0 : transfer.fields,
                   {transfer.type, "poison"});
  const std::vector<std::string> addresses = lane_addresses(function, transfer);
  for (int lane = 0; lane < transfer.type.lanes; ++lane) {
    Operands sources;
    for (const Operand& source : transfer.sources)
      sources.push_back(function.extract(source, lane));
    const Operands loaded = move_one_lane(function, transfer, addresses[lane], sources);
    for (std::size_t field = 0; field < loaded.size(); ++field) {
      results[field] = function.insert(results[field], loaded[field], lane);
    }
  }
  return results;
}

Operands move_lane_by_lane(Function& function, const Transfer& transfer) {
  const int result_count = transfer.instruction->op == Op::store ? 0 : transfer.fields;
  int slots = 0;
  const auto spill = [&](const Operand& vector) {
    std::string slot = function.scratch(slots++);
    function.store(vector, slot);
    return slot;
  };
  const std::string offset_slot = transfer.offsets ? spill(*transfer.offsets) : "";
  std::vector<std::string> source_slots;
  std::vector<std::string> result_slots;
  for (const Operand& source : transfer.sources) source_slots.push_back(spill(source));
  result_slots.reserve(result_count);
  for (int i = 0; i < result_count; ++i) result_slots.push_back(spill(constant(transfer.type, 0)));

  for_each_active_lane(function, transfer, [&](const Operand& lane) {
    const auto in = [&](const std::string& slot, DType type) {
      return function.assign("getelementptr {}, ptr {}, {}", Type{type}, slot, lane);
    };
    const Operand offset =
        transfer.offsets ? function.load(offset_type, in(offset_slot, DType::int64))
                         : function.compute(offset_type, "mul {}, {}", lane, transfer.stride.name);
    Operands sources;
    for (const std::string& slot : source_slots) {
      sources.push_back(function.load({transfer.type.element}, in(slot, transfer.type.element)));
    }
    const Operands loaded =
        move_one_lane(function, transfer, function.advanced(transfer.base, offset), sources);
    for (int i = 0; i < result_count; ++i)
      function.store(loaded[i], in(result_slots[i], transfer.type.element));
  });

  Operands results;
  for (const std::string& slot : result_slots)
    results.push_back(function.load(transfer.type, slot));
  return results;
}

}  // namespace kiln::codegen::llvm
