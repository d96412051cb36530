// Searches in a number of steps that is the same for every value, so that lanes never part.
#include "algorithms/search.hpp"

#include <array>
#include <utility>
#include <vector>

#include "algorithms/vocabulary.hpp"
#include "trace/function.hpp"

namespace kiln::algorithms {
namespace {

Value sorts_before(Value a, Value b) {
  if (is_bool(a.type())) return !a && b;
  if (!is_floating(a.type())) return a < b;
  const auto is_nan = [](Value x) { return trace::apply(ir::Op::not_equal, x, x); };
  return a < b || (is_nan(b) && !is_nan(a));
}

Value search(View sorted, Value value, bool includes_equal) {
  const auto counts = [&](Value position) {
    const Value element = sorted[position].cast(value.type());
    return includes_equal ? !sorts_before(value, element) : sorts_before(element, value);
  };
  Variable first(DType::int64, 0);
  Variable left = sorted.size();
  while_([&] { return left > 1; },
         [&] {
           const Value half = left >> 1;
           first += select(counts(first + half - 1), half, 0);
           left -= half;
         });
  return first + counts(first);
}

}  // namespace

Handle count_before(Handle sorted, Handle values, bool includes_equal) {
  const Shape shape = graph::shape_of(values);
  const graph::Place place(graph::device_of(values));
  trace::Mapping mapping(
      "searchsorted", std::array{graph::type_of(values)}, [&](std::span<const Value> parameters) {
        return search(trace::table(std::move(sorted), true), parameters[0], includes_equal);
      });
  std::vector<graph::Operand> operands;
  operands.push_back({std::move(values)});
  return std::move(mapping).apply(std::move(operands), shape, place);
}

}  // namespace kiln::algorithms
