// Traces a function at every call, and lowers it only when its tape is new.
#include "trace/function.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

#include "core/format.hpp"
#include "core/gate.hpp"
#include "core/record.hpp"
#include "schedule/shared_cache.hpp"
#include "trace/lowering.hpp"

namespace kiln::trace {
namespace {

constexpr std::size_t cache_capacity = 512;
// Each open constant is a kernel argument. Floats take at most half of the room unasked, which
// leaves some for any constant that turns out to change.
constexpr std::ptrdiff_t open_limit = 64;
constexpr std::ptrdiff_t open_float_limit = 32;

/// What a tape became, with these constants.
struct Entry {
  schedule::FunctionPtr function;
  std::vector<Binding> bindings;
  std::vector<Constant> constants;
  std::vector<bool> is_open;

  bool differs(std::size_t position, const Tape& tape) const {
    return !is_open[position] && constants[position].words != tape.constants[position].words;
  }
};

using EntryPtr = std::shared_ptr<const Entry>;

/// Never destroyed: static arrays may be made while the process ends.
schedule::SharedCache<Entry>& cache() {
  return gate::made_once([] { return new schedule::SharedCache<Entry>(cache_capacity); });
}

schedule::CacheKey key_of(const Tape& tape, bool fixes_constants) {
  std::vector<std::uint64_t> words{fixes_constants, tape.buffers.size()};
  for (const schedule::FunctionPtr& function : tape.functions)
    words.insert(words.end(), {function->digest.high, function->digest.low});
  if (fixes_constants) {
    for (const Constant& constant : tape.constants) words.push_back(constant.words[0]);
  }
  return {runtime::digest_of({schedule::bytes_of(tape.statements()), schedule::bytes_of(words)})};
}

/// A float is an argument at no cost. An integer is not: as a divisor, a stride or a count it is
/// worth knowing, and so stays compiled in until a trace of the same code brings another value.
std::vector<bool> choose_open(const Tape& tape, const Entry* earlier) {
  std::vector<bool> is_open =
      earlier != nullptr ? earlier->is_open : std::vector<bool>(tape.constants.size());
  std::ptrdiff_t room =
      earlier != nullptr ? open_limit - std::ranges::count(is_open, true) : open_float_limit;
  for (std::size_t i = 0; i < is_open.size() && room > 0; ++i) {
    if (earlier != nullptr ? earlier->differs(i, tape) : is_floating(tape.constants[i].type)) {
      is_open[i] = true;
      --room;
    }
  }
  return is_open;
}

bool serves(const Entry& entry, const Tape& tape) {
  for (std::size_t i = 0; i < tape.constants.size(); ++i) {
    if (entry.differs(i, tape)) return false;
  }
  return true;
}

EntryPtr find_function(const Tape& tape, bool fixes_constants) {
  const schedule::CacheKey key = key_of(tape, fixes_constants);
  EntryPtr earlier = cache().find(key);
  if (earlier && serves(*earlier, tape)) return earlier;
  std::vector<bool> is_open =
      fixes_constants ? std::vector<bool>(tape.constants.size()) : choose_open(tape, earlier.get());
  Lowered lowered = lower(tape, is_open);
  auto entry = std::make_shared<const Entry>(
      Entry{schedule::make_function(std::move(lowered.kernel)), std::move(lowered.bindings),
            tape.constants, std::move(is_open)});
  cache().insert(key, entry);
  return entry;
}

DType record_body(Tape& tape, std::span<const DType> types, const FunctionBody& body) {
  std::vector<Value> parameters;
  parameters.reserve(types.size());
  for (const DType type : types) parameters.emplace_back(tape.append(Kind::parameter, type));
  const Value result = body(parameters);
  tape.finish(result.traced());
  return result.type();
}

}  // namespace

schedule::FunctionPtr trace_function(std::string_view operation, std::span<const DType> parameters,
                                     const FunctionBody& body) {
  Tape tape(operation);
  record_body(tape, parameters, body);
  if (!tape.inputs.empty()) {
    fail<ValueError>("{}: its function cannot read captured arrays; apply map first", operation);
  }
  return find_function(tape, true)->function;
}

schedule::FunctionPtr trace_combiner(std::string_view operation, DType type,
                                     const detail::Combiner& combine) {
  return trace_function(operation, std::array{type, type}, [&](std::span<const Value> pair) {
    return Value(combine(pair[0].traced(), pair[1].traced()));
  });
}

Mapping::Mapping(std::string_view operation, std::span<const DType> parameters,
                 const FunctionBody& body) {
  Tape tape(operation);
  result_type_ = record_body(tape, parameters, body);
  const EntryPtr entry = find_function(tape, false);
  function_ = entry->function;
  inputs_.reserve(entry->bindings.size());
  for (const Binding binding : entry->bindings)
    inputs_.push_back((binding.is_input ? tape.inputs : tape.constants)[binding.position]);
  tables_ = std::move(tape.tables);
  const std::size_t count = parameters.size() + inputs_.size() + tables_.size();
  if (count > graph::max_operands) {
    fail<ValueError>("{}: its function takes {} arrays and numbers, and the limit is {}", operation,
                     count, graph::max_operands);
  }
  if (!function_->can_fault) return;
  raise_ = [name = std::string(operation), arrays = tape.array_names()](std::int64_t code) {
    fail_out_of_range(name, code, arrays[faulty_view(code)]);
  };
}

graph::Handle Mapping::apply(std::vector<graph::Operand> operands, const Shape& shape,
                             const graph::Place& place) && {
  operands.reserve(operands.size() + inputs_.size());
  for (const Constant& input : inputs_) operands.push_back({{}, input});
  for (graph::Handle& table : tables_) {
    const Layout first{graph::type_of(table), {}, {}, graph::layout_of(table).offset};
    table = graph::view(std::move(table), first);
  }
  return graph::call({std::move(function_), operands, tables_, std::move(raise_)}, result_type_,
                     shape, place);
}

}  // namespace kiln::trace
