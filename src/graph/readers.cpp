// Computes a storage's readers, or gives them a copy of it and leaves them lazy.
#include "graph/readers.hpp"

#include <algorithm>
#include <array>

#include "graph/aliases.hpp"
#include "graph/evaluation.hpp"
#include "graph/wide.hpp"
#include "graph/write.hpp"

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

bool try_finish_aliases(Lock& lock, const Node& storage) {
  return std::ranges::all_of(aliases_of(storage),
                             [&](Node* alias) { return try_finish_readers(lock, *alias); });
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

}  // namespace kiln::graph
