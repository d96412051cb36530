// Moves arrays to other placements, alone or as the parts of a structure.
#include <unordered_map>

#include "graph/foreign.hpp"
#include "graph/layout_pair.hpp"
#include "graph/transfer.hpp"
#include "kiln/memory.hpp"
#include "ops/checks.hpp"

namespace kiln::detail {
namespace {

graph::Place destination_of(std::string_view operation, const Handle& array,
                            const Placement& placement) {
  graph::Place place =
      ops::place(operation, graph::shape_of(array), graph::type_of(array), placement, array);
  place.access = placement.access.value_or(graph::state_of(array).access);
  return place;
}

bool asks_to_write(const Placement& placement) {
  return placement.access && placement.access != Access::read_only;
}

bool is_at(const Handle& array, const graph::Place& place, const Placement& asked) {
  if (asks_to_write(asked) && graph::is_read_only(array)) return false;
  return &graph::device_of(array) == place.device && graph::memory_of(array) == place.memory &&
         graph::state_of(array).access == place.access;
}

}  // namespace

Handle untyped::to(const Operand& array, const Placement& placement) {
  const Handle& source = ops::peek("to", array);
  const graph::Place place = destination_of("to", source, placement);
  if (is_at(source, place, placement)) return ops::take("to", array);
  Handle result = graph::allocate(graph::type_of(source), graph::shape_of(source), place);
  graph::copy_elements(result, ops::take("to", array));
  return result;
}

struct Relocator::Copies {
  /// The original is held, so that no other storage takes its address.
  struct Entry {
    Handle original;
    Handle copy;
  };

  std::unordered_map<const graph::Node*, Entry> by_storage;
};

Relocator::Relocator(const Placement& placement, bool always_copies)
    : placement_(placement), always_copies_(always_copies), copies_(std::make_unique<Copies>()) {}

Relocator::~Relocator() = default;

Handle Relocator::operator()(const Handle& array) {
  if (!array) return {};
  const graph::Place place =
      destination_of(always_copies_ ? "deep_copy" : "adapt", array, placement_);
  if (!always_copies_ && is_at(array, place, placement_)) return array;
  auto& [original, copy] = copies_->by_storage[array.node()];
  if (!copy) {
    original = graph::storage_of(array);
    Handle made = graph::allocate(graph::type_of(original), graph::shape_of(original), place);
    graph::copy_elements(made, original);
    copy = std::move(made);
  }
  Layout layout = graph::layout_of(array);
  const bool stays_frozen = !graph::accepts_copies(array) &&
                            (!asks_to_write(placement_) || graph::may_repeat_bytes(layout));
  return graph::view(copy, std::move(layout), stays_frozen);
}

}  // namespace kiln::detail
