// Lays out a sort's arrays, and chooses its method from the target.
#include "algorithms/sort.hpp"

#include <array>
#include <utility>

#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"
#include "trace/function.hpp"

namespace kiln::algorithms {
namespace {

/// Any byte but 0 is true, so a bool's bits are not its key.
Handle canonical(Handle array) {
  if (!is_bool(graph::type_of(array))) return array;
  return graph::copy(std::move(array), DType::uint8);
}

void place_values(Work work, View values, View positions, View result, int per_item) {
  const Value first = work.group_id() * (per_item * work.group_size());
  for_(first + work.local_id(), minimum(first + per_item * work.group_size(), values.size()),
       work.group_size(), [&](Value k) { result[positions[k]] = values[k]; });
}

}  // namespace

Sorted sort_rows(Handle array, SortRequest request) {
  const Shape shape = graph::shape_of(array);
  const DType type = graph::type_of(array);
  const graph::Place place = graph::place_of(array);
  const std::int64_t size = element_count(shape);
  Sorted sorted{graph::allocate(type, shape, place),
                graph::allocate(DType::int64, request.wants_positions ? shape : Shape{0}, place)};
  if (size == 0) return sorted;

  const SortJob job{Order(type, request.descending),
                    size / shape.back(),
                    shape.back(),
                    bits_of(dense(canonical(std::move(array)), {size})),
                    bits_of(dense(sorted.values, {size})),
                    dense(sorted.positions, {size_of(sorted.positions)})};
  if (!target_of(job.source).is_cpu()) {
    merge_sort(job);
  } else if (suits_network(job)) {
    network_sort(job);
  } else {
    radix_sort(job);
  }
  return sorted;
}

Handle sort_keys(Handle array, bool descending) {
  const Order order(graph::type_of(array), descending);
  const DType type = order.flip.type;
  const auto body = [&](std::span<const Value> given) {
    return Keys{given[1], given[2], order.is_floating}(given[0]);
  };
  const Shape shape = graph::shape_of(array);
  const graph::Place place = graph::place_of(array);
  std::array<graph::Operand, 3> operands{
      {{bits_of(canonical(std::move(array)))}, {{}, order.flip}, {{}, order.infinity}}};
  return graph::call({trace::trace_function("sort", std::array{type, type, type}, body), operands},
                     type, shape, place);
}

Handle unsort(const Handle& values, const Handle& positions) {
  const codegen::Target& target = target_of(values);
  const int items = target.is_cpu() ? 1 : target.group_size;
  const int per_item = target.is_cpu() ? 1 << 13 : 1;
  const std::int64_t size = size_of(values);
  Handle result = graph::allocate(graph::type_of(values), {size}, graph::place_of(values));
  launch<place_values>("unique_inverse", {divide_up(size, std::int64_t{items} * per_item), items},
                       in(values), in(positions), out(result), per_item);
  return result;
}

}  // namespace kiln::algorithms
