// Chooses the pending work whose evaluation frees memory.
#include "graph/pressure.hpp"

#include <array>

#include "graph/evaluation.hpp"
#include "kiln/error.hpp"

namespace kiln::graph {
namespace {

/// The arrays that keep these buffers alive, unless they would take more room than the buffers do.
std::vector<Handle> take_readers(std::span<Node* const> buffers) {
  HeldReaders readers;
  std::int64_t gain = 0;
  for (const Node* buffer : buffers) {
    readers.add_those_of(*buffer);
    gain += buffer->bytes();
  }
  for (const Node* reader : readers.nodes()) gain -= reader->bytes();
  std::vector<Handle> held;
  if (gain < 0 || readers.nodes().empty()) return held;
  held.reserve(readers.nodes().size());
  for (Node* reader : readers.nodes()) held.push_back(new_handle(*reader));
  for (Node* buffer : buffers) forget_orphan(*buffer);
  return held;
}

/// Those of one orphan if that pays, or else of all the device's together.
std::vector<Handle> choose_readers(const runtime::Device& device) {
  const Lock lock = lock_graph();
  Nodes all;
  for (Node* orphan = orphans().first; orphan != nullptr; orphan = orphan->next_orphan) {
    if (orphan->device != &device) continue;
    std::vector<Handle> readers = take_readers(std::array{orphan});
    if (!readers.empty()) return readers;
    all.push_back(orphan);
  }
  return take_readers(all);
}

bool compute(Node& node) {
  try {
    Lock lock = lock_graph();
    while (node.is_lazy()) try_evaluate(lock, {.required = std::array{&node}, .is_exact = true});
    return true;
  } catch (const Error&) {
    return false;  // It stays lazy, and the error belongs to whoever reads it.
  }
}

/// Marks the thread, whose evaluations then do not try to make room in their turn.
class Relief {
 public:
  Relief() { is_under_way = true; }
  Relief(const Relief&) = delete;
  Relief& operator=(const Relief&) = delete;
  ~Relief() { is_under_way = false; }

  static inline thread_local bool is_under_way = false;
};

[[maybe_unused]] const bool serves_manual_allocations = [] {
  runtime::set_pressure_handler(&relieve_pressure);
  return true;
}();

}  // namespace

bool relieve_pressure(runtime::Device& device) {
  if (Relief::is_under_way) return false;
  const Relief relief;
  bool has_computed = false;
  for (;;) {
    const std::vector<Handle> readers = choose_readers(device);
    if (readers.empty()) return has_computed;
    // One at a time, since each may need the room that the last one made.
    for (const Handle& reader : readers) has_computed = compute(*reader.node()) || has_computed;
  }
}

runtime::BufferPtr allocate_for(const Node& node) {
  for (;;) {
    try {
      return node.device->current_stream().allocate(node.bytes(), node.kind());
    } catch (const OutOfMemory&) {
      if (!relieve_pressure(*node.device)) throw;
    }
  }
}

}  // namespace kiln::graph
