// Writes into a storage, once nothing lazy still needs what it holds.
#include "graph/write.hpp"

#include <array>

#include "graph/evaluation.hpp"
#include "graph/graph.hpp"

namespace kiln::graph {
namespace {

/// Readers this many times larger than the storage are given a copy of it, and stay lazy.
constexpr std::int64_t copy_ratio = 4;

bool outweigh(const Nodes& readers, const Node& storage) {
  std::int64_t bytes = 0;
  for (const Node* reader : readers) bytes += reader->bytes();
  return bytes / copy_ratio >= storage.bytes();
}

void move_readers_to_copy(Node& storage) {
  const Handle old_values = copy(new_handle(storage), storage.header.type);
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

bool try_clear_readers(Lock& lock, Node& storage, const Node* consumed) {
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

// NOLINTNEXTLINE(performance-unnecessary-value-param): the source must end with the write.
void write(const Handle& destination, Handle source) {
  if (element_count(shape_of(destination)) == 0) return;
  Node& storage = *destination.node();
  Lock lock = lock_graph();
  for (;;) {
    if (storage.is_lazy() && destination.view() != nullptr) {
      try_evaluate(lock, {.required = std::array{&storage}});
    } else if (try_clear_readers(lock, storage, source.node()) &&
               try_evaluate(lock, {.destination = &destination, .source = &source})) {
      return;
    }
  }
}

}  // namespace kiln::graph
