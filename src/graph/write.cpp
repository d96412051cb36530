// Writes into a storage, once nothing lazy still needs what it holds.
#include "graph/write.hpp"

#include <algorithm>
#include <array>

#include "graph/aliases.hpp"
#include "graph/evaluation.hpp"
#include "graph/fill.hpp"
#include "graph/graph.hpp"
#include "graph/wide.hpp"

namespace kiln::graph {
namespace {

/// Readers this many times larger than the storage are given a copy of it, and stay lazy.
constexpr std::int64_t copy_ratio = 4;

bool outweigh(const Nodes& readers, const Node& storage) {
  // A copy of wide records is a storage of words, which could not stand in for this one.
  if (is_wide(storage.header.type, storage.shape)) return false;
  std::int64_t bytes = 0;
  for (const Node* reader : readers) bytes += reader->bytes();
  return bytes / copy_ratio >= storage.bytes();
}

void move_readers_to_copy(Node& storage) {
  const Handle old_values = scratch_copy(new_handle(storage));
  Node& replacement = *old_values.node();
  Lock lock = lock_graph();
  // If another thread had it computed, that thread may have written the storage since.
  const bool is_current =
      replacement.is_lazy() && try_evaluate(lock, {.required = std::array{&replacement}});
  while (is_current && storage.readers != nullptr) {
    Edge& edge = *storage.readers;
    unlink(edge);
    link(edge, *edge.reader, replacement);
  }
}

}  // namespace

bool try_clear_own_readers(Lock& lock, Node& storage, const Node* consumed) {
  HeldReaders readers(consumed);
  readers.add_those_of(storage);
  if (readers.nodes().empty()) return true;
  if (outweigh(readers.nodes(), storage)) {
    const Unlocked unlocked(lock);
    move_readers_to_copy(storage);
  } else {
    try_evaluate(lock, {.required = readers.nodes()});
  }
  return false;
}

bool try_clear_readers(Lock& lock, Node& storage, const Node* consumed) {
  return try_clear_own_readers(lock, storage, consumed) && try_finish_aliases(lock, storage);
}

bool try_finish_readers(Lock& lock, Node& storage) {
  if (storage.readers == nullptr && storage.pins == 0) return true;
  HeldReaders readers;
  readers.add_those_of(storage);
  if (readers.nodes().empty()) {
    wait_for_evaluation(lock);
  } else {
    try_evaluate(lock, {.required = readers.nodes()});
  }
  return false;
}

bool try_finish_aliases(Lock& lock, const Node& storage) {
  return std::ranges::all_of(aliases_of(storage),
                             [&](Node* alias) { return try_finish_readers(lock, *alias); });
}

void await_other_devices(Lock& lock, const Node& storage) {
  const auto is_remote = [&](const Node* alias) { return alias->device != storage.device; };
  if (storage.known_address == 0 || std::ranges::none_of(aliases_of(storage), is_remote)) return;
  synchronize_aliases(lock, storage);
}

void synchronize_aliases(Lock& lock, const Node& storage) {
  while (!try_finish_aliases(lock, storage)) {
  }
  std::vector<runtime::BufferPtr> buffers{storage.buffer};
  for (const Node* alias : aliases_of(storage)) {
    if (alias->buffer != storage.buffer) buffers.push_back(alias->buffer);
  }
  const Unlocked unlocked(lock);
  // The last hold on foreign memory may be among these, and must not end under the lock.
  for (const runtime::BufferPtr& buffer : std::exchange(buffers, {})) runtime::synchronize(*buffer);
}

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
