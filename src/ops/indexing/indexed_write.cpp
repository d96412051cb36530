// The ways to write through arrays of indices.
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/indexing.hpp"
#include "kiln/manipulation.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/selection.hpp"

namespace kiln::detail {
namespace {

using algorithms::Scatter;

/// The newest of this thread's statements that has selected something.
thread_local Statement* innermost = nullptr;

}  // namespace

Statement::Statement() = default;

Statement::~Statement() {
  Statement** link = &innermost;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link != nullptr) *link = outer_;
}

Handle Statement::select(const Handle& array, std::initializer_list<const Subscript*> subscripts) {
  std::vector<Subscript> given;
  given.reserve(subscripts.size());
  for (const Subscript* subscript : subscripts) {
    if (subscript->index || subscript->array) given.push_back(*subscript);
  }
  origin_ = std::make_unique<ops::Selection>("index", array, given);
  Handle result = origin_->read();
  if (result.node() == array.node()) return result;  // No array was among them: it is a view.
  outer_ = std::exchange(innermost, this);
  return result_ = std::move(result);
}

std::unique_ptr<ops::Selection> Statement::take_origin(const Handle& temporary) {
  for (Statement* statement = innermost; statement != nullptr; statement = statement->outer_) {
    const Handle& result = statement->result_;
    if (result && result.node() == temporary.node() && result.view() == temporary.view()) {
      statement->result_ = {};
      return std::move(statement->origin_);
    }
  }
  return nullptr;
}

namespace untyped {

void assign_temporary(const char* operation, Handle&& destination, const Operand& source) {
  const std::unique_ptr<ops::Selection> origin = Statement::take_origin(destination);
  if (!origin) {
    assign(operation, destination, source);
    return;
  }
  // A copy that is still held would have to be computed before the write.
  destination = {};
  origin->write(Scatter::assign, source);
}

void write_back(const Handle& temporary) {
  if (const auto origin = Statement::take_origin(temporary))
    origin->write(Scatter::assign, temporary);
}

void put_along_axis(const Handle& x, const Operand& indices, const Operand& values, Integer axis) {
  constexpr std::string_view name = "put_along_axis";
  const Shape& shape = graph::shape_of(ops::checked(name, x));
  const Handle& positions = ops::peek(name, indices);
  ops::check_index_type(name, positions);
  const std::size_t along = ops::resolve_axes(name, axis.value, shape.size())[0];
  if (graph::shape_of(positions).size() != shape.size()) {
    fail<ShapeError>("{}: the array has shape {}, so its indices need {} axes, but have shape {}",
                     name, shape, shape.size(), graph::shape_of(positions));
  }
  std::vector<Subscript> subscripts(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i)
    subscripts[i].array =
        i == along ? positions : ops::positions_along(shape, i, graph::place_of(x));
  ops::Selection(name, x, subscripts).write(Scatter::assign, values);
}

void scatter_add(const Handle& x, const Operand& indices, const Operand& values, Integer axis) {
  constexpr std::string_view name = "scatter_add";
  const std::size_t rank = graph::shape_of(ops::checked(name, x)).size();
  const Handle& positions = ops::peek(name, indices);
  ops::check_index_type(name, positions);
  const DType type = graph::type_of(x);
  const DType given = ops::type_of(name, values);
  if (is_record(type) || is_record(given) ||
      !can_update(promote({type, false}, {given, values.array() == nullptr}).type, type)) {
    fail<TypeError>("{}: {} cannot be added to {}; convert with astype", name, given, type);
  }
  std::vector<Subscript> subscripts(ops::resolve_axes(name, axis.value, rank)[0], slice());
  subscripts.emplace_back().array = positions;
  ops::Selection(name, x, subscripts).write(Scatter::add, values);
}

}  // namespace untyped
}  // namespace kiln::detail
