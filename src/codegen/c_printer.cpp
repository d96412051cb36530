// Prints a kernel's signature, memory accesses and control flow as C statements.
#include "codegen/c_printer.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "codegen/c_dialect.hpp"
#include "codegen/c_expression.hpp"
#include "codegen/source.hpp"
#include "core/format.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::stored_type;
using ir::Value;
using ir::Values;

class CPrinter {
 public:
  CPrinter(const ir::Kernel& kernel, const CDialect& dialect)
      : kernel_(&kernel), dialect_(&dialect), names_(kernel.value_count) {}

  std::string run(int group_size) {
    const std::string head =
        fmt::format(fmt::runtime(dialect_->function), fmt::arg("name", entry_point),
                    fmt::arg("group_size", group_size));
    open("{}(\n    {})", head, fmt::join(parameters(), ",\n    "));
    declare_buffers();
    print(kernel_->body);
    close();
    return preamble() + fmt::to_string(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), "{:{}}", "", 2 * depth_);
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_.push_back('\n');
  }

  template <class... Arguments>
  void open(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    line("{} {{", fmt::format(format, std::forward<Arguments>(arguments)...));
    ++depth_;
  }

  void close() {
    --depth_;
    line("}}");
  }

  std::string_view spell(DType type) {
    uses_float64_ = uses_float64_ || type == DType::float64;
    return dialect_->spell(type);
  }

  const std::string& name(Value value) const { return names_[value.id]; }
  const ir::Buffer& buffer(std::size_t index) const { return kernel_->signature.buffers[index]; }

  // The signature.

  std::string preamble() const {
    std::string text(dialect_->preamble);
    if (uses_float64_) text += dialect_->float64_preamble;
    if (uses_wide_atomics_) text += dialect_->wide_atomics_preamble;
    if (contains(kernel_->body, Op::barrier)) text += dialect_->barrier_preamble;
    // Buffers are untyped. A union with characters may alias anything, where a plain pointer would
    // let the compiler reorder accesses of different types to the same bytes.
    for (const DType type : accessed_types_) {
      text += fmt::format("typedef union {{ {} value; char bytes[{}]; }} {}_cell;\n",
                          dialect_->spell(type), itemsize(type), type);
    }
    for (const auto& [type, count] : pack_types_) {
      const int bytes = count * itemsize(type);
      text += fmt::format("typedef union {{ {} value[{}]; {} bits; char bytes[{}]; }} {}x{};\n",
                          dialect_->spell(type), count, carrier_type(bytes), bytes, type, count);
    }
    return text + "\n";
  }

  /// A built-in type of that size and alignment, which compilers move in one access.
  std::string_view carrier_type(int bytes) const {
    switch (bytes) {
      case 2: return dialect_->spell(DType::uint16);
      case 4: return dialect_->spell(DType::uint32);
      case 8: return "uint2";
      case 16: return "uint4";
      default: fail<std::logic_error>("print_c: no aligned access has {} bytes", bytes);
    }
  }

  std::string pointer_to(std::string_view type, const ir::Buffer& memory) const {
    return fmt::format("{}{}{}*", dialect_->spell(memory.space), memory.written ? "" : "const ",
                       type);
  }

  std::vector<std::string> parameters() {
    const ir::Signature& signature = kernel_->signature;
    std::vector<std::string> list;
    for (std::size_t i = 0; i < signature.buffers.size(); ++i) {
      if (buffer(i).space != ir::Space::global) continue;
      // Written memory may be another argument's too, and other items change it at barriers.
      const std::string promise =
          buffer(i).written ? "" : fmt::format(" {}", dialect_->restrict_keyword);
      const std::string type = pointer_to("char", buffer(i)) + promise;
      list.push_back(dialect_->passes_offsets
                         ? fmt::format("{0} base{1}, {2} start{1}", type, i, spell(DType::int64))
                         : fmt::format("{} buffer{}", type, i));
    }
    for (std::size_t i = 0; i < signature.scalars.size(); ++i) {
      list.push_back(fmt::format("{} scalar{}", spell(stored_type(signature.scalars[i])), i));
    }
    return list;
  }

  void declare_buffers() {
    for (std::size_t i = 0; i < kernel_->signature.buffers.size(); ++i) {
      if (buffer(i).space == ir::Space::global) {
        if (!dialect_->passes_offsets) continue;
        line("{0} buffer{1} = base{1} + start{1};", pointer_to("char", buffer(i)), i);
      } else {
        const bool is_local = buffer(i).space == ir::Space::local;
        line("{};",
             fmt::format(fmt::runtime(is_local ? dialect_->local_buffer : dialect_->item_buffer),
                         fmt::arg("name", fmt::format("buffer{}", i)),
                         fmt::arg("bytes", std::max<std::int64_t>(buffer(i).bytes, 1))));
      }
    }
  }

  // Values.

  void define(Value value, std::string_view expression) {
    names_[value.id] = fmt::format("v{}", value.id);
    line("{} {} = {};", spell(value.type), name(value), expression);
  }

  void print(const ir::Region& region) {
    for (const Instruction& instruction : region.body) print(instruction);
  }

  void print(const Instruction& instruction) {
    switch (instruction.op) {
      case Op::load: print_load(instruction); break;
      case Op::store: print_store(instruction); break;
      case Op::atomic: print_atomic(instruction); break;
      case Op::loop: print_loop(instruction); break;
      case Op::while_: print_while(instruction); break;
      case Op::if_: print_if(instruction); break;
      case Op::barrier: line("{};", dialect_->barrier); break;
      case Op::constant: name_constant(instruction.results.front(), instruction.immediate); break;
      default: print_computation(instruction);
    }
  }

  void name_constant(Value value, std::uint64_t bits) {
    uses_float64_ = uses_float64_ || value.type == DType::float64;
    names_[value.id] = c_literal(*dialect_, value.type, bits);
  }

  void print_computation(const Instruction& instruction) {
    const Value result = instruction.results.empty() ? Value{} : instruction.results.front();
    define(result, expression(instruction, result.type));
  }

  std::string expression(const Instruction& instruction, DType result) {
    switch (instruction.op) {
      case Op::scalar: return decoded(result, fmt::format("scalar{}", instruction.immediate));
      case Op::group_id: return fmt::format("({}){}", spell(result), dialect_->group_id);
      case Op::item_id: return fmt::format("({}){}", spell(result), dialect_->item_id);
      case Op::shuffle_xor: return shuffle(instruction, result);
      default: break;
    }
    std::vector<std::string> operands;
    DType type = result;
    for (const Value operand : instruction.operands) {
      operands.push_back(name(operand));
      type = operand.type;
    }
    return c_expression(*dialect_, instruction.op, type, result, operands);
  }

  std::string shuffle(const Instruction& instruction, DType type) {
    if (dialect_->shuffle_xor.empty()) {
      fail<std::logic_error>("print_c: shuffle_xor is not a legal operation in this dialect");
    }
    // Narrow types travel as an int.
    return fmt::format("({}){}", spell(type),
                       fmt::format(fmt::runtime(dialect_->shuffle_xor),
                                   fmt::arg("value", name(instruction.operands.front())),
                                   fmt::arg("mask", instruction.immediate)));
  }

  // Memory.

  static std::string decoded(DType type, const std::string& stored) {
    return is_bool(type) ? stored + " != 0" : stored;
  }

  std::string address(const Instruction& access) const {
    return fmt::format("buffer{} + {}", access.access.buffer, name(access.operands[0]));
  }

  std::string field(const Instruction& access, DType type, std::size_t position) {
    accessed_types_.insert(stored_type(type));
    const std::string cell = fmt::format("{}_cell", stored_type(type));
    return fmt::format("(({})({}))[{}].value", pointer_to(cell, buffer(access.access.buffer)),
                       address(access), position);
  }

  bool is_predicated(const Instruction& access) const { return name(access.operands[1]) != "true"; }

  /// Evaluates the expression only where the access's predicate holds, and is zero elsewhere.
  std::string predicated(const Instruction& access, const std::string& expression) const {
    if (!is_predicated(access)) return expression;
    return fmt::format("{} ? {} : 0", name(access.operands[1]), expression);
  }

  std::string pack_type(const Values& fields) {
    const DType type = stored_type(fields.front().type);
    pack_types_.emplace(type, static_cast<int>(fields.size()));
    return fmt::format("{}x{}", type, fields.size());
  }

  std::string pack_in_memory(const Instruction& access, const std::string& type) const {
    return fmt::format("(({})({}))->bits", pointer_to(type, buffer(access.access.buffer)),
                       address(access));
  }

  std::string guard(const Instruction& access) const {
    return is_predicated(access) ? fmt::format("if ({}) ", name(access.operands[1])) : "";
  }

  void print_pack_load(const Instruction& load) {
    const std::string type = pack_type(load.results);
    const std::string pack = fmt::format("pack{}", pack_count_++);
    line("{} {} = {{{{0}}}};", type, pack);
    line("{}{}.bits = {};", guard(load), pack, pack_in_memory(load, type));
    for (std::size_t i = 0; i < load.results.size(); ++i) {
      define(load.results[i], decoded(load.results[i].type, fmt::format("{}.value[{}]", pack, i)));
    }
  }

  void print_pack_store(const Instruction& store, const Values& fields) {
    const std::string type = pack_type(fields);
    const std::string pack = fmt::format("pack{}", pack_count_++);
    std::vector<std::string> values;
    for (const Value value : fields) values.push_back(name(value));
    line("{} {} = {{{{{}}}}};", type, pack, fmt::join(values, ", "));
    line("{}{} = {}.bits;", guard(store), pack_in_memory(store, type), pack);
  }

  void print_load(const Instruction& load) {
    if (load.access.aligned && load.results.size() > 1) {
      print_pack_load(load);
      return;
    }
    for (std::size_t i = 0; i < load.results.size(); ++i) {
      const DType type = load.results[i].type;
      define(load.results[i], predicated(load, decoded(type, field(load, type, i))));
    }
  }

  void print_store(const Instruction& store) {
    const Values fields = slice(store.operands, 2);
    if (store.access.aligned && fields.size() > 1) {
      print_pack_store(store, fields);
      return;
    }
    if (is_predicated(store)) open("if ({})", name(store.operands[1]));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      line("{} = {};", field(store, fields[i].type, i), name(fields[i]));
    }
    if (is_predicated(store)) close();
  }

  void print_atomic(const Instruction& atomic) {
    const Value result = atomic.results.front();
    uses_wide_atomics_ = uses_wide_atomics_ || itemsize(result.type) == 8;
    std::string call =
        fmt::format("{}(({})({})", dialect_->atomics.at(atomic.immediate).name(result.type),
                    pointer_to(spell(result.type), buffer(atomic.access.buffer)), address(atomic));
    for (const Value operand : slice(atomic.operands, 2)) call += ", " + name(operand);
    define(result, predicated(atomic, call + ")"));
  }

  // Control flow. An instruction's results are variables, which also hold what its loop carries.

  void define_all(const Values& variables, const Values& initial) {
    for (std::size_t i = 0; i < variables.size(); ++i) define(variables[i], name(initial[i]));
  }

  void alias(const Values& parameters, const Values& variables) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      names_[parameters[i].id] = name(variables[i]);
    }
  }

  /// All at once: a variable that another takes its value from is read before it changes.
  void assign(const Values& variables, const Values& values) {
    std::vector<std::string> sources;
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::string source = name(values[i]);
      const auto is_source = [&](Value variable) { return name(variable) == source; };
      if (std::ranges::any_of(slice(variables, 0, i), is_source)) {
        line("{} next_{} = {};", spell(values[i].type), name(variables[i]), source);
        source = "next_" + name(variables[i]);
      }
      sources.push_back(std::move(source));
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (name(variables[i]) != sources[i]) line("{} = {};", name(variables[i]), sources[i]);
    }
  }

  void print_loop(const Instruction& loop) {
    const ir::Region& body = loop.regions.front();
    const Value index = body.parameters.front();
    define_all(loop.results, slice(loop.operands, 3));
    alias(slice(body.parameters, 1), loop.results);
    names_[index.id] = fmt::format("i{}", index.id);

    const std::array terms = {name(index), name(loop.operands[2])};
    open("for ({0} {1} = {2}; {1} < {3}; {1} = {4})", spell(index.type), name(index),
         name(loop.operands[0]), name(loop.operands[1]),
         c_expression(*dialect_, Op::add, index.type, index.type, terms));
    print(body);
    assign(loop.results, body.yields);
    close();
  }

  void print_while(const Instruction& loop) {
    const ir::Region& condition = loop.regions.front();
    const ir::Region& body = loop.regions.back();
    define_all(loop.results, loop.operands);
    alias(condition.parameters, loop.results);
    alias(body.parameters, loop.results);

    open("for (;;)");
    print(condition);
    line("if (!{}) break;", name(condition.yields.front()));
    print(body);
    assign(loop.results, body.yields);
    close();
  }

  void print_if(const Instruction& branch) {
    for (const Value result : branch.results) define(result, "0");
    const auto print_side = [&](const ir::Region& side) {
      print(side);
      assign(branch.results, side.yields);
      close();
    };
    open("if ({})", name(branch.operands.front()));
    print_side(branch.regions.front());
    if (branch.regions.back().body.empty() && branch.results.empty()) return;
    open("else");
    print_side(branch.regions.back());
  }

  const ir::Kernel* kernel_;
  const CDialect* dialect_;
  std::vector<std::string> names_;  ///< By value id: a variable or a literal.
  std::set<DType> accessed_types_;
  std::set<std::pair<DType, int>> pack_types_;
  int pack_count_ = 0;
  bool uses_float64_ = false;
  bool uses_wide_atomics_ = false;
  int depth_ = 0;
  fmt::memory_buffer text_;
};

}  // namespace

std::string print_c(const ir::Kernel& kernel, const Target& target, int group_size) {
  return CPrinter(kernel, c_dialect(target.dialect)).run(group_size);
}

}  // namespace kiln::codegen
