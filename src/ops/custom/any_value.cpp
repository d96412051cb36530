// `map`, branches and loops over lists of values whose types are known at run time.
#include "kiln/any_value.hpp"

#include <utility>

#include "core/format.hpp"
#include "ops/checks.hpp"
#include "ops/custom/map.hpp"
#include "ops/custom/operand.hpp"
#include "trace/control.hpp"
#include "trace/tape.hpp"
#include "trace/view.hpp"

namespace kiln {
namespace {

using detail::Traced;

trace::Value traced(std::string_view operation, const AnyValue& x) {
  return ops::traced_as(operation, x, x.dtype());
}

trace::Value as_condition(std::string_view operation, const AnyValue& x) {
  return ops::traced_as(operation, x, DType::bool_);
}

trace::Value as_index(std::string_view operation, const AnyValue& x) {
  if (!is_integer(x.dtype())) {
    fail<TypeError>("{}: an index is an integer, not {}; / is true division, so use floor_divide",
                    operation, x.dtype());
  }
  return ops::traced_as(operation, x, DType::int64);
}

/// Carries values out of a branch. It is made before the branch, when their types are unknown.
class BranchResults {
 public:
  void set(AnyValues values) {
    values_ = std::move(values);
    std::vector<trace::Value> fields;
    for (const AnyValue& value : values_) {
      if (!value.is_weak()) fields.push_back(traced("cond", value));
    }
    if (fields.empty()) return;
    const trace::Value whole = trace::tuple(fields);
    variable_ = trace::Tape::current().retype(variable_, whole.type());
    trace::Variable{variable_} = whole;
  }

  /// After the branch.
  AnyValues get() const {
    AnyValues values = values_;
    std::size_t position = 0;
    for (AnyValue& value : values) {
      if (value.is_weak()) continue;
      value = AnyValue(trace::field_at(trace::Variable(variable_), position++).traced());
    }
    return values;
  }

 private:
  Traced variable_ = trace::Tape::current().append(trace::Kind::declare, DType::bool_);
  AnyValues values_;
};

bool fits(const AnyValue& value, DType type) {
  const DType given = value.dtype();
  if (is_record(given) || is_record(type)) return given == type;
  return detail::promote({given, value.is_weak()}, {type, false}).type == type;
}

/// The values that a loop carries from one turn to the next.
class LoopState {
 public:
  LoopState(std::string_view operation, const AnyValues& first) : operation_(operation) {
    variables_.reserve(first.size());
    for (const AnyValue& value : first)
      variables_.push_back(trace::Variable(traced(operation, value)).traced());
  }

  AnyValues get() const {
    AnyValues values;
    values.reserve(variables_.size());
    for (const Traced variable : variables_)
      values.emplace_back(trace::Variable(variable).get().traced());
    return values;
  }

  void set(const AnyValues& next) const {
    if (next.size() != variables_.size()) {
      fail<ValueError>("{}: the state has {} values, and the body returns {}", operation_,
                       variables_.size(), next.size());
    }
    for (std::size_t i = 0; i < next.size(); ++i) {
      const DType type = variables_[i].type;
      if (!fits(next[i], type)) {
        fail<TypeError>(
            "{}: value {} of the state is {}, and the body makes it {}; convert one of them with "
            "astype",
            operation_, i, type, next[i].dtype());
      }
      trace::Variable{variables_[i]} = ops::traced_as(operation_, next[i], type);
    }
  }

 private:
  std::string_view operation_;
  std::vector<Traced> variables_;
};

}  // namespace

Traced AnyValue::checked(DType type) const {
  if (dtype() != type) {
    fail<TypeError>("as: the value is {}, not {}; convert with astype", dtype(), type);
  }
  return traced("as", *this).traced();
}

AnyValue astype(const AnyValue& x, DType type) {
  return AnyValue(ops::traced_as("astype", x, type).traced());
}

AnyValue clip(const AnyValue& x, const std::optional<AnyValue>& low,
              const std::optional<AnyValue>& high) {
  const AnyValue& least = low ? *low : x;
  return high ? detail::traced_call<detail::signatures::clip>(x, least, *high)
              : detail::traced_call<detail::signatures::clip>(x, least);
}

AnyValue element_at(const AnyArray& array, const AnyValues& indices) {
  const trace::View table = trace::table(ops::checked("element_at", array.handle()));
  std::vector<trace::Value> position;
  position.reserve(indices.size());
  for (const AnyValue& index : indices) position.push_back(as_index("element_at", index));
  return AnyValue(trace::load(table.locate(position)).traced());
}

std::vector<AnyArray> map_any(const std::function<AnyValues(const AnyValues&)>& function,
                              std::vector<AnyArray> arrays) {
  if (arrays.empty()) fail<ValueError>("map: it takes at least one array");
  std::vector<detail::Operand> operands;
  std::vector<DType> types;
  operands.reserve(arrays.size());
  types.reserve(arrays.size());
  for (AnyArray& array : arrays) {
    types.push_back(graph::type_of(ops::checked("map", array.handle())));
    operands.emplace_back(std::move(array));
  }

  std::size_t count = 0;
  const auto body = [&](std::span<const Traced> elements) {
    const AnyValues results = function(AnyValues(elements.begin(), elements.end()));
    count = results.size();
    if (count == 0) fail<ValueError>("map: its function must return at least one value");
    std::vector<trace::Value> fields;
    fields.reserve(count);
    for (const AnyValue& result : results) fields.push_back(traced("map", result));
    return (count == 1 ? fields.front() : trace::tuple(fields)).traced();
  };
  detail::Handle whole = ops::map_to_tuples(operands, types, body);

  std::vector<detail::Handle> handles(count);
  ops::hand_out(std::move(whole), handles);
  std::vector<AnyArray> results;
  results.reserve(count);
  for (detail::Handle& handle : handles) results.emplace_back(std::move(handle));
  return results;
}

AnyValues cond(const AnyValue& condition, const std::function<AnyValues()>& if_true,
               const std::function<AnyValues()>& if_false) {
  const trace::Value holds = as_condition("cond", condition);
  BranchResults first;
  BranchResults second;
  trace::if_(holds, [&] { first.set(if_true()); }).else_([&] { second.set(if_false()); });

  AnyValues results = first.get();
  const AnyValues others = second.get();
  if (results.size() != others.size()) {
    fail<ValueError>("cond: one branch returns {} values, and the other {}", results.size(),
                     others.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    AnyValue& result = results[i];
    // Structs have no promotion, so `where` refuses them.
    result =
        is_record(result.dtype()) && result.dtype() == others[i].dtype()
            ? AnyValue(select(holds, traced("cond", result), traced("cond", others[i])).traced())
            : where(AnyValue(holds.traced()), result, others[i]);
  }
  return results;
}

AnyValues while_loop(const std::function<AnyValue(const AnyValues&)>& condition,
                     const std::function<AnyValues(const AnyValues&)>& body,
                     const AnyValues& state) {
  const LoopState carried("while_loop", state);
  trace::while_([&] { return as_condition("while_loop", condition(carried.get())); },
                [&] { carried.set(body(carried.get())); });
  return carried.get();
}

AnyValues for_loop(const AnyValue& begin, const AnyValue& end,
                   const std::function<AnyValues(const AnyValue&, const AnyValues&)>& body,
                   const AnyValues& state) {
  const trace::Value first = as_index("for_loop", begin);
  const trace::Value last = as_index("for_loop", end);
  const LoopState carried("for_loop", state);
  trace::for_(first, last, [&](trace::Value index) {
    carried.set(body(AnyValue(index.traced()), carried.get()));
  });
  return carried.get();
}

}  // namespace kiln
