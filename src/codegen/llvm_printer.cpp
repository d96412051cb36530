// Prints a kernel's arguments, structure and cross-lane operations as LLVM IR.
#include "codegen/llvm_printer.hpp"

#include <set>
#include <stdexcept>

#include "codegen/llvm_instructions.hpp"
#include "core/arithmetic.hpp"
#include "core/format.hpp"

namespace kiln::codegen {
namespace llvm {
namespace {

using ir::Instruction;
using ir::Op;

/// With more broadcast arguments than registers, LLVM spills them, and then runs a wide value's
/// vectors one after another to save registers. Broadcasting at each use keeps them interleaved.
bool has_many_wide_scalars(const ir::Region& body, const Target& target) {
  constexpr int spare_registers = 10;
  constexpr int wide = 4;  // Vectors to a value.
  std::set<std::uint32_t> scalars;
  int count = 0;
  for (const Instruction& instruction : body.body) {
    if (instruction.op == Op::scalar) scalars.insert(instruction.results[0].id);
    if (instruction.op != Op::splat || !scalars.contains(instruction.operands[0].id)) continue;
    const ir::Value splat = instruction.results[0];
    if (splat.lanes * itemsize(splat.type) >= wide * target.vector_bytes) ++count;
  }
  return count > spare_registers;
}

class Printer {
 public:
  Printer(const ir::Kernel& kernel, const Target& target) : function_(kernel, target) {}

  std::string run(const ir::Region& body) {
    locate_buffers();
    reloads_scalars_ = has_many_wide_scalars(body, function_.target());
    print(body, {});
    return function_.finish();
  }

 private:
  std::string argument_address(std::uint64_t index) {
    return function_.assign("getelementptr i64, ptr %arguments, i64 {}", index);
  }

  void locate_buffers() {
    std::int64_t local_offset = 0;
    std::uint32_t index = 0;
    for (const ir::Buffer& buffer : function_.signature().buffers) {
      const std::string name = Function::buffer(index++);
      if (buffer.space == ir::Space::global) {
        function_.line("{} = load ptr, ptr {}", name, argument_address(global_count_++));
      } else {
        function_.line("{} = getelementptr i8, ptr %local, i64 {}", name, local_offset);
        local_offset += round_up(buffer.bytes, local_alignment);
      }
    }
  }

  Operands print(const ir::Region& region, const Operands& arguments) {
    function_.bind(region.parameters, arguments);
    for (const Instruction& instruction : region.body) {
      function_.bind(instruction.results, print(instruction));
    }
    return function_[region.yields];
  }

  Operands print(const Instruction& instruction) {
    const ir::OpClass op_class = info(instruction.op).op_class;
    if (op_class == ir::OpClass::native) return {print_native(instruction)};
    if (op_class == ir::OpClass::library) return {print_library_call(function_, instruction)};
    switch (instruction.op) {
      case Op::load:
      case Op::store:
      case Op::atomic: return print_access(function_, instruction);
      case Op::loop: return print_loop(instruction);
      case Op::if_:
        return function_.branch(
            function_[instruction.operands.front()],
            [&] { return print(instruction.regions.front(), {}); },
            [&] { return print(instruction.regions.back(), {}); });
      case Op::while_:
        return function_.repeat(
            function_[instruction.operands],
            [&](const Operands& state) {
              return print(instruction.regions.front(), state).front();
            },
            [&](const Operands& state) { return print(instruction.regions.back(), state); });
      default: return {print_value(instruction)};
    }
  }

  Operand print_native(const Instruction& instruction) {
    if (!reloads_scalars_) return print_arithmetic(function_, instruction);
    const Operands hoisted = function_[instruction.operands];
    for (const ir::Value operand : instruction.operands) {
      const Instruction* splat = function_.defined_by(operand, Op::splat);
      const Instruction* scalar =
          splat != nullptr ? function_.defined_by(splat->operands[0], Op::scalar) : nullptr;
      if (scalar == nullptr) continue;
      function_.bind({operand}, {function_.splat(print_value(*scalar), operand.lanes)});
    }
    Operand result = print_arithmetic(function_, instruction);
    function_.bind(instruction.operands, hoisted);
    return result;
  }

  Operands print_loop(const Instruction& instruction) {
    const Operand end = function_[instruction.operands[1]];
    const Operand step = function_[instruction.operands[2]];
    const auto condition = [&](const Operands& state) {
      return function_.compute({DType::bool_}, "icmp slt {}, {}", state.front(), end.name);
    };
    const auto body = [&](const Operands& state) {
      Operands next = print(instruction.regions.front(), state);
      next.insert(next.begin(),
                  function_.compute(step.type, "add nsw {}, {}", state.front(), step.name));
      return next;
    };
    const ir::Values initial =
        ir::joined({instruction.operands[0]}, ir::slice(instruction.operands, 3));
    Operands last = function_.repeat(function_[initial], condition, body);
    last.erase(last.begin());
    return last;
  }

  Operand print_value(const Instruction& instruction) {
    const Type type = instruction.results.empty() ? Type{} : type_of(instruction.results.front());
    const ir::Value source = instruction.operands.empty() ? ir::Value{} : instruction.operands[0];
    switch (instruction.op) {
      case Op::constant: return constant(type, instruction.immediate);
      case Op::scalar: {
        const Type stored{ir::stored_type(type.element)};
        const std::string address = argument_address(global_count_ + instruction.immediate);
        return convert(function_, function_.compute(stored, "load {}, ptr {}", stored, address),
                       type.element);
      }
      case Op::group_id: return convert(function_, {{DType::int64}, "%group"}, type.element);
      case Op::lane_id: return sequence(type, std::identity());
      case Op::splat:
        if (const Instruction* known = function_.defined_by(source, Op::constant)) {
          return constant(type, known->immediate);
        }
        return function_.splat(function_[source], type.lanes);
      case Op::shuffle_xor:
        return function_.shuffle(function_[source], type.lanes, [&](int lane) {
          return static_cast<int>(static_cast<std::uint64_t>(lane) ^ instruction.immediate);
        });
      case Op::first_lane: return function_.extract(function_[source], 0);
      case Op::any_lane: return function_.any(function_[source]);
      default:
        fail<std::logic_error>("emit: {} has no spelling in LLVM IR", info(instruction.op).name);
    }
  }

  Function function_;
  std::uint64_t global_count_ = 0;
  bool reloads_scalars_ = false;
};

}  // namespace
}  // namespace llvm

std::string print_llvm(const ir::Kernel& kernel, const Target& target) {
  return llvm::Printer(kernel, target).run(kernel.body);
}

}  // namespace kiln::codegen
