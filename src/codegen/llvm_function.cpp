// Spells LLVM's types, constants, shuffles and control flow.
#include "codegen/llvm_function.hpp"

#include <algorithm>
#include <bit>

#include "codegen/source.hpp"
#include "codegen/vectorise.hpp"

namespace kiln::codegen::llvm {
namespace {

int bit_width(DType type) { return is_bool(type) ? 1 : 8 * itemsize(type); }

/// LLVM writes a float as the double of the same value. Converting would quieten a signalling NaN.
std::uint64_t widened(std::uint64_t float_bits) {
  constexpr std::uint64_t exponent = 0x7F800000;
  constexpr std::uint64_t fraction = 0x007FFFFF;
  const std::uint64_t sign = float_bits >> 31U << 63U;
  if ((float_bits & exponent) == exponent) {
    return sign | 0x7FF0000000000000U | (float_bits & fraction) << 29U;
  }
  const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(float_bits));
  return std::bit_cast<std::uint64_t>(static_cast<double>(value));
}

std::string literal(DType type, std::uint64_t bits) {
  if (is_floating(type)) {
    return fmt::format("0x{:016X}", type == DType::float32 ? widened(bits) : bits);
  }
  if (is_bool(type)) return bits != 0 ? "true" : "false";
  return std::to_string(ir::sign_extended(bits, type));
}

}  // namespace

std::string Type::spelling() const {
  std::string scalar = fmt::format("i{}", bit_width(element));
  if (is_floating(element)) scalar = element == DType::float32 ? "float" : "double";
  if (element == DType::float16) scalar = "half";
  return lanes == 1 ? scalar : fmt::format("<{} x {}>", lanes, scalar);
}

std::string Type::suffix() const {
  const std::string scalar =
      fmt::format("{}{}", is_floating(element) ? 'f' : 'i', bit_width(element));
  return lanes == 1 ? scalar : fmt::format("v{}{}", lanes, scalar);
}

Operand constant(Type type, std::uint64_t bits) {
  const std::string scalar = literal(type.element, bits);
  if (type.lanes == 1) return {type, scalar};
  return {type,
          bits == 0 ? "zeroinitializer" : fmt::format("splat ({} {})", Type{type.element}, scalar)};
}

Operand sequence(Type type, const std::function<int(int)>& element) {
  const std::string scalar = Type{type.element}.spelling();
  std::string text;
  for (int lane = 0; lane < type.lanes; ++lane) {
    text += fmt::format("{}{} {}", lane == 0 ? "<" : ", ", scalar, element(lane));
  }
  return {type, text + '>'};
}

Function::Function(const ir::Kernel& kernel, const Target& target)
    : signature_(&kernel.signature),
      target_(&target),
      names_(kernel.value_count),
      definitions_(kernel),
      is_used_(used_values(kernel)),
      is_used_narrow_(kernel.value_count) {
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::cast && itemsize(instruction.results[0].type) >= 4) return;
    for (const ir::Value operand : instruction.operands) is_used_narrow_[operand.id] = true;
  });
}

std::string Function::finish() const {
  std::string text = fmt::format(
      "define void @{}(ptr noalias %arguments, i64 %group, ptr noalias align 64 %local) nounwind "
      "{{\nentry:\n",
      entry_point);
  for (int index = 0; index < scratch_count_; ++index) {
    text += fmt::format("  %scratch{} = alloca [{} x i64], align 64\n", index, max_lanes);
  }
  text += body_ + "  ret void\n}\n";
  for (const std::string& declaration : declarations_) text += declaration + '\n';
  return text;
}

Operands Function::operator[](const ir::Values& values) const {
  Operands operands;
  for (const ir::Value value : values) operands.push_back((*this)[value]);
  return operands;
}

void Function::bind(const ir::Values& values, const Operands& operands) {
  for (std::size_t i = 0; i < values.size(); ++i) bind(values[i], operands[i]);
}

ir::Value Function::unsplat(ir::Value value) const {
  const ir::Instruction* definition = defined_by(value, ir::Op::splat);
  return definition != nullptr ? definition->operands.front() : value;
}

bool Function::is_constant(ir::Value value) const {
  return defined_by(unsplat(value), ir::Op::constant) != nullptr;
}

std::string Function::scratch(int index) {
  scratch_count_ = std::max(scratch_count_, index + 1);
  return fmt::format("%scratch{}", index);
}

void Function::append(fmt::string_view format, fmt::format_args arguments) {
  body_ += "  " + fmt::vformat(format, arguments) + '\n';
}

std::string Function::append_assignment(fmt::string_view format, fmt::format_args arguments) {
  std::string name = fresh();
  body_ += "  " + name + " = " + fmt::vformat(format, arguments) + '\n';
  return name;
}

std::string Function::fresh() { return fmt::format("%v{}", name_count_++); }

void Function::open_block(const std::string& label) {
  body_ += label.substr(1) + ":\n";
  block_ = label;
}

Operand Function::call(Type result, std::string_view name, const Operands& arguments) {
  std::vector<Type> types;
  for (const Operand& argument : arguments) types.push_back(argument.type);
  declare(fmt::format("declare {} @{}({}) nounwind willreturn memory(none)", result, name,
                      fmt::join(types, ", ")));
  return compute(result, "call {} @{}({})", result, name, fmt::join(arguments, ", "));
}

Operand Function::select(const Operand& condition, const Operand& a, const Operand& b) {
  return compute(a.type, "select {}, {}, {}", condition, a, b);
}

Operand Function::bitcast(const Operand& operand, Type to) {
  return compute(to, "bitcast {} to {}", operand, to);
}

Operand Function::load(Type type, const std::string& address) {
  return compute(type, "load {}, ptr {}, align {}", type, address, itemsize(type.element));
}

void Function::store(const Operand& value, const std::string& address) {
  line("store {}, ptr {}, align {}", value, address, itemsize(value.type.element));
}

std::string Function::advanced(const std::string& address, const Operand& bytes) {
  return assign("getelementptr i8, ptr {}, {}", address, bytes);
}

std::string Function::advanced(const std::string& address, std::int64_t bytes) {
  return assign("getelementptr i8, ptr {}, i64 {}", address, bytes);
}

Operand Function::splat(const Operand& scalar, int lanes) {
  const Type type{scalar.type.element, lanes};
  const Operand first = insert({type, "poison"}, scalar, 0);
  return compute(type, "shufflevector {}, {} poison, {}", first, type,
                 constant(type.with(DType::int32), 0));
}

Operand Function::extract(const Operand& vector, int lane) {
  return compute({vector.type.element}, "extractelement {}, i32 {}", vector, lane);
}

Operand Function::insert(const Operand& vector, const Operand& scalar, int lane) {
  return compute(vector.type, "insertelement {}, {}, i32 {}", vector, scalar, lane);
}

Operand Function::shuffle(const Operand& vector, int lanes, const std::function<int(int)>& source) {
  bool is_identity = lanes == vector.type.lanes;
  const Operand indices = sequence({DType::int32, lanes}, [&](int lane) {
    const int index = source(lane);
    is_identity = is_identity && index == lane;
    return index < 0 ? vector.type.lanes : index;
  });
  if (is_identity) return vector;
  return compute({vector.type.element, lanes}, "shufflevector {}, {}, {}", vector,
                 constant(vector.type, 0), indices);
}

Operand Function::shuffle(const Operand& first, const Operand& second, int lanes,
                          const std::function<int(int)>& source) {
  return compute({first.type.element, lanes}, "shufflevector {}, {}, {}", first, second,
                 sequence({DType::int32, lanes}, source));
}

Operand Function::concatenate(Operands parts) {
  while (parts.size() > 1) {
    const Type part = parts.front().type;
    if (parts.size() % 2 != 0) parts.push_back({part, "poison"});
    Operands pairs;
    for (std::size_t i = 0; i < parts.size(); i += 2) {
      pairs.push_back(shuffle(parts[i], parts[i + 1], 2 * part.lanes, std::identity()));
    }
    parts = std::move(pairs);
  }
  return parts.front();
}

Operand Function::mask_bits(const Operand& mask) {
  const int lanes = mask.type.lanes;
  const std::string bits = assign("bitcast {} to i{}", mask, lanes);
  return {{DType::uint64}, lanes == 64 ? bits : assign("zext i{} {} to i64", lanes, bits)};
}

Operand Function::any(const Operand& mask) {
  return compute({DType::bool_}, "icmp ne {}, 0", mask_bits(mask));
}

Operand Function::all(const Operand& mask) {
  const int lanes = mask.type.lanes;
  return compute({DType::bool_}, "icmp eq i{} {}, -1", lanes,
                 assign("bitcast {} to i{}", mask, lanes));
}

Operands Function::branch(const Operand& condition, const Block& then, const Block& otherwise) {
  const std::string then_label = fresh();
  const std::string otherwise_label = fresh();
  const std::string end = fresh();
  line("br {}, label {}, label {}", condition, then_label, otherwise_label);
  const auto side = [&](const std::string& label, const Block& block) {
    open_block(label);
    Operands yields = block();
    line("br label {}", end);
    return std::pair(std::move(yields), block_);
  };
  const auto [first, first_end] = side(then_label, then);
  const auto [second, second_end] = side(otherwise_label, otherwise);

  open_block(end);
  Operands results;
  for (std::size_t i = 0; i < first.size(); ++i) {
    results.push_back(compute(first[i].type, "phi {} [{}, {}], [{}, {}]", first[i].type,
                              first[i].name, first_end, second[i].name, second_end));
  }
  return results;
}

// The test is written after the body, by when its phis' inputs have names.
Operands Function::repeat(const Operands& initial,
                          const std::function<Operand(const Operands&)>& condition,
                          const std::function<Operands(const Operands&)>& body) {
  const std::string before = block_;
  const std::string test = fresh();
  const std::string start = fresh();
  const std::string end = fresh();
  Operands state;
  for (const Operand& operand : initial) state.push_back({operand.type, fresh()});
  line("br label {}", test);

  open_block(start);
  const Operands next = body(state);
  line("br label {}", test);
  const std::string latch = block_;

  open_block(test);
  for (std::size_t i = 0; i < state.size(); ++i) {
    line("{} = phi {} [{}, {}], [{}, {}]", state[i].name, state[i].type, initial[i].name, before,
         next[i].name, latch);
  }
  line("br {}, label {}, label {}", condition(state), start, end);
  open_block(end);
  return state;
}

}  // namespace kiln::codegen::llvm
