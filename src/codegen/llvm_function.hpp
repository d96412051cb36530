// The text of one LLVM function as it is written, and what is known about its values.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen::llvm {

/// A scalar type, or a vector of one. Formats as LLVM spells it.
struct Type {
  DType element = DType::bool_;
  int lanes = 1;

  Type with(DType other) const { return {other, lanes}; }
  std::string spelling() const;
  /// As it appears in the names of intrinsics, such as "v8f32".
  std::string suffix() const;
};

/// A register or a constant. Formats as its type and then its name.
struct Operand {
  Type type;
  std::string name;
};

using Operands = std::vector<Operand>;

inline Type type_of(ir::Value value) { return {value.type, value.lanes}; }
/// The constant with these bits in every lane.
Operand constant(Type type, std::uint64_t bits);
/// The vector constant whose lane i holds `element(i)`.
Operand sequence(Type type, const std::function<int(int)>& element);

class Function {
 public:
  Function(const ir::Kernel& kernel, const Target& target);

  /// The whole module.
  std::string finish() const;

  const ir::Signature& signature() const { return *signature_; }
  const Target& target() const { return *target_; }

  // The kernel's values.

  Operand operator[](ir::Value value) const { return {type_of(value), names_[value.id]}; }
  Operands operator[](const ir::Values& values) const;
  void bind(ir::Value value, const Operand& operand) { names_[value.id] = operand.name; }
  void bind(const ir::Values& values, const Operands& operands);
  /// The instruction that computes the value, if it is an `op`.
  const ir::Instruction* defined_by(ir::Value value, ir::Op op) const {
    return definitions_.of(value, op);
  }
  /// The scalar that a vector is a splat of; any other value as it is.
  ir::Value unsplat(ir::Value value) const;
  bool is_constant(ir::Value value) const;
  bool is_used(ir::Value value) const { return is_used_[value.id]; }
  /// Whether every instruction that takes the value casts it to 32 bits or more.
  bool is_widened(ir::Value value) const { return !is_used_narrow_[value.id]; }
  bool is_global(std::uint32_t buffer) const {
    return signature_->buffers[buffer].space == ir::Space::global;
  }

  /// The register that holds a buffer's address.
  static std::string buffer(std::uint32_t index) { return fmt::format("%buffer{}", index); }
  /// The address of stack space for the widest vector. Equal indices give the same space.
  std::string scratch(int index);

  // Instructions.

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, const Arguments&... arguments) {
    append(format, fmt::make_format_args(arguments...));
  }
  /// Writes an instruction, and returns the register that takes its result.
  template <class... Arguments>
  std::string assign(fmt::format_string<Arguments...> format, const Arguments&... arguments) {
    return append_assignment(format, fmt::make_format_args(arguments...));
  }
  template <class... Arguments>
  Operand compute(Type type, fmt::format_string<Arguments...> format,
                  const Arguments&... arguments) {
    return {type, append_assignment(format, fmt::make_format_args(arguments...))};
  }

  /// A name for a register or a block that nothing else has.
  std::string fresh();
  void declare(std::string declaration) { declarations_.insert(std::move(declaration)); }
  /// Declares and calls a function that has no effects.
  Operand call(Type result, std::string_view name, const Operands& arguments);

  Operand select(const Operand& condition, const Operand& a, const Operand& b);
  Operand bitcast(const Operand& operand, Type to);

  /// The address is aligned to the type's elements.
  Operand load(Type type, const std::string& address);
  void store(const Operand& value, const std::string& address);
  /// The address that lies so many bytes further on.
  std::string advanced(const std::string& address, const Operand& bytes);
  std::string advanced(const std::string& address, std::int64_t bytes);

  Operand splat(const Operand& scalar, int lanes);
  Operand extract(const Operand& vector, int lane);
  Operand insert(const Operand& vector, const Operand& scalar, int lane);
  /// The vector whose lane i is lane `source(i)` of `vector`, or zero where that is negative.
  Operand shuffle(const Operand& vector, int lanes, const std::function<int(int)>& source);
  /// Picks lanes from two vectors of one type, where the second's are numbered after the first's.
  Operand shuffle(const Operand& first, const Operand& second, int lanes,
                  const std::function<int(int)>& source);
  /// Joins vectors of one type. The result may be padded at its end.
  Operand concatenate(Operands parts);
  /// A mask as an integer, with lane 0 in the lowest bit.
  Operand mask_bits(const Operand& mask);
  /// Whether any lane of the mask is set, and whether all are.
  Operand any(const Operand& mask);
  Operand all(const Operand& mask);

  // Control flow.

  using Block = std::function<Operands()>;
  Operands branch(const Operand& condition, const Block& then, const Block& otherwise);
  /// While the condition holds, replaces the state by what the body returns. Returns the last.
  Operands repeat(const Operands& initial, const std::function<Operand(const Operands&)>& condition,
                  const std::function<Operands(const Operands&)>& body);

 private:
  void append(fmt::string_view format, fmt::format_args arguments);
  std::string append_assignment(fmt::string_view format, fmt::format_args arguments);
  void open_block(const std::string& label);

  const ir::Signature* signature_;
  const Target* target_;
  std::vector<std::string> names_;
  ir::Definitions definitions_;
  std::vector<bool> is_used_;
  std::vector<bool> is_used_narrow_;
  std::set<std::string> declarations_;
  std::string body_;
  std::string block_ = "%entry";
  int name_count_ = 0;
  int scratch_count_ = 0;
};

}  // namespace kiln::codegen::llvm

template <>
struct fmt::formatter<kiln::codegen::llvm::Type> : fmt::formatter<std::string_view> {
  auto format(kiln::codegen::llvm::Type type, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(type.spelling(), context);
  }
};

template <>
struct fmt::formatter<kiln::codegen::llvm::Operand> : fmt::formatter<std::string_view> {
  auto format(const kiln::codegen::llvm::Operand& operand, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(operand.type.spelling() + ' ' + operand.name,
                                                    context);
  }
};
