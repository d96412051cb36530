// Either an item takes one column of every row in turn, or one element of its own.
//
// In the second way, assignments to one row first elect the last among them.
#include "algorithms/scatter.hpp"

#include <algorithm>
#include <array>

#include "algorithms/vocabulary.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

/// Narrower rows would leave most of a CPU's lanes idle.
constexpr std::int64_t least_vector_width = 16;
constexpr std::int64_t cpu_group_size = 64;
/// A GPU item goes through this many rows sooner than two more kernels would run.
constexpr std::int64_t few_rows = 64;

struct Form {
  Scatter how = Scatter::assign;
  bool is_matrix = false;  ///< Whether the target has an axis of rows, and one of columns.
  bool is_column = false;  ///< Whether a row is one element.
  bool has_election = false;
};

trace::Element element_of(View target, Value row, Value column, Value width, const Form& form) {
  if (form.is_column) return target[row];
  return form.is_matrix ? target(row, column) : target[row * width + column];
}

void put(View target, View rows, View values, Value row, Value column, const Form& form) {
  const auto element = [&] {
    return element_of(target, rows[row], column, values.extent(1), form);
  };
  const Value value = values(row, column);
  if (form.how == Scatter::assign) {
    element() = value;
  } else {
    element() = is_bool(value.type()) ? element() | value : element() + value;
  }
}

void scatter_serially(Work /*work*/, View target, View rows, View values, Form form) {
  for_(0, rows.size(), [&](Value row) {
    if (form.is_column) {
      put(target, rows, values, row, 0, form);
    } else {
      for_(0, values.extent(1),
           [&](Value column) { put(target, rows, values, row, column, form); });
    }
  });
}

void scatter_columns(Work work, View target, View rows, View values, Form form) {
  if_(work.global_id() < values.extent(1), [&] {
    for_(0, rows.size(),
         [&](Value row) { put(target, rows, values, row, work.global_id(), form); });
  });
}

/// Only the places that rows name are touched, so the cost does not depend on the target's size.
void elect(Work work, View winners, View rows, bool is_clearing) {
  const Value row = work.global_id();
  if_(row < rows.size(), [&] {
    atomic(is_clearing ? ir::Atomic::exchange : ir::Atomic::maximum, winners[rows[row]],
           (is_clearing ? Value(0) : row).cast(DType::int32));
  });
}

void scatter_elements(Work work, View target, View rows, View values, View winners, Form form) {
  const Value width = values.extent(1);
  if_(work.global_id() < values.size(), [&] {
    const Value row = form.is_column ? work.global_id() : work.global_id() / width;
    const Value column = form.is_column ? Value(0) : work.global_id() - row * width;
    if (form.how == Scatter::add) {
      atomic_add(element_of(target, rows[row], column, width, form), values(row, column));
    } else {
      if_(form.has_election ? winners[rows[row]] == row : Value(true),
          [&] { put(target, rows, values, row, column, form); });
    }
  });
}

void store_picked(Work work, View target, View mask, View values, bool is_uniform) {
  const Value position = work.global_id();
  if_(position < target.size(), [&] {
    only_if(mask[position], target[position]) = values[is_uniform ? Value(0) : position];
  });
}

Launch items_on(const runtime::Device& device, std::int64_t count) {
  const std::int64_t size = device.target().is_cpu() ? cpu_group_size : device.target().group_size;
  return {.groups = divide_up(count, size), .group_size = size};
}

bool has_atomic_add(DType type) {
  return itemsize(type) >= 4 && (is_integer(type) || is_floating(type));
}

}  // namespace

void scatter(Scatter how, const Handle& target, const Handle& rows, const Handle& values,
             bool is_unique) {
  const std::int64_t count = graph::shape_of(values)[0];
  const std::int64_t width = graph::shape_of(values)[1];
  if (width == 0) {
    graph::evaluate(std::array{&rows});
    return;
  }
  const Shape& shape = graph::shape_of(target);
  runtime::Device& device = graph::device_of(target);
  const bool is_cpu = device.target().is_cpu();
  const auto items = [&](std::int64_t number) { return items_on(device, number); };
  Form form{how, shape.size() == 2 && shape[1] == width, width == 1};

  const bool can_part = how == Scatter::add ? has_atomic_add(graph::type_of(target))
                                            : is_unique || count <= INT32_MAX;
  if (is_cpu ? is_unique && form.is_column : can_part && count > few_rows) {
    form.has_election = how == Scatter::assign && !is_unique;
    const std::int64_t places = form.has_election ? element_count(shape) / width : 1;
    const Handle winners = graph::allocate(DType::int32, {places}, device);
    for (const bool is_clearing : {true, false}) {
      if (form.has_election)
        launch<elect>("scatter", items(count), out(winners), in(rows), is_clearing);
    }
    launch<scatter_elements>("scatter", items(count * width), out(target), in(rows), in(values),
                             in(winners), form);
  } else if (is_cpu && width < least_vector_width) {
    launch<scatter_serially>("scatter", {.groups = 1, .group_size = 1}, out(target), in(rows),
                             in(values), form);
  } else {
    launch<scatter_columns>("scatter", items(width), out(target), in(rows), in(values), form);
  }
}

void scatter_masked(const Handle& target, const Handle& mask, const Handle& values) {
  const Launch items = items_on(graph::device_of(target), size_of(target));
  const bool is_uniform = size_of(values) == 1;
  // A mask that is broadcast would take divisions for each element.
  const Handle flat = dense(mask, {size_of(target)});
  launch<store_picked>("scatter", items, out(target), in(flat), in(values), is_uniform);
}

}  // namespace kiln::algorithms
