// Writes into a storage, once nothing lazy still needs what it holds.
#include "graph/write.hpp"

#include <array>

#include "graph/evaluation.hpp"
#include "graph/fill.hpp"
#include "graph/readers.hpp"
#include "graph/wide.hpp"

namespace kiln::graph {

Handle scratch_copy(Handle array) {
  const DType type = type_of(array);
  const Shape shape = shape_of(array);
  const Place place(device_of(array), Memory::device);
  Operand operand{std::move(array)};
  return elementwise(ir::Op::convert, type, shape, place, {&operand, 1});
}

void write_unchecked(const Handle& destination, Handle source) {
  if (element_count(shape_of(destination)) == 0) return;
  if (is_wide(type_of(destination), shape_of(destination))) {
    write_unchecked(as_words(destination), as_words(std::move(source)));
    return;
  }
  Node& storage = *destination.node();
  // The scheduler sees overlap only within a storage. As a reader of an alias, the copy runs first.
  const bool has_foreign = storage.is_foreign() || source.node()->is_foreign();
  if (has_foreign && source.node() != &storage && may_alias(destination, source)) {
    source = scratch_copy(std::move(source));
  }
  Lock lock = lock_graph();
  if (try_fill(lock, destination, source)) return;
  if (destination.view() != nullptr) evaluate_held(lock, std::array{&storage});
  await_other_devices(lock, storage);
  while (!try_clear_readers(lock, storage, source.node()) ||
         !try_evaluate(lock, {.destination = &destination, .source = &source})) {
  }
  await_other_devices(lock, storage);
}

void write(const Handle& destination, Handle source) {
  check_writable("assign", destination);
  check_readable("assign", source);
  write_unchecked(destination, std::move(source));
}

}  // namespace kiln::graph
