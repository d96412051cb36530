// Orders work that the graph cannot see into among the reads and writes of its arrays.
#include <algorithm>

#include "graph/evaluation.hpp"
#include "graph/graph.hpp"
#include "graph/write.hpp"

namespace kiln::graph {
namespace {

/// Keeps other threads from writing the storages, and from reading the written ones.
class Claim {
 public:
  Claim(Lock& lock, std::span<const Use> uses) noexcept : lock_(lock), uses_(uses) {
    for (const Use use : uses_) {
      ++use.array->node()->pins;
      if (use.written) use.array->node()->is_being_written = true;
    }
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  ~Claim() {
    if (!lock_.owns_lock()) lock_.lock();
    for (const Use use : uses_) {
      --use.array->node()->pins;
      if (use.written) use.array->node()->is_being_written = false;
    }
    announce_evaluation();
  }

 private:
  Lock& lock_;
  std::span<const Use> uses_;
};

/// False if it had to give up the lock, so that everything must be looked at again.
bool try_prepare(Lock& lock, Use use) {
  Node& storage = *use.array->node();
  if (use.written && !try_clear_readers(lock, storage)) return false;
  if (storage.is_being_written || (use.written && storage.pins > 0)) {
    wait_for_evaluation(lock);
    return false;
  }
  throw_failure(storage);
  return true;
}

}  // namespace

void access(std::span<const Use> uses, const Work& work) {
  Nodes nodes;
  nodes.reserve(uses.size());
  for (const Use use : uses) nodes.push_back(use.array->node());

  Lock lock = lock_graph();
  evaluate_held(lock, nodes);
  while (!std::ranges::all_of(uses, [&](Use use) { return try_prepare(lock, use); })) {
  }
  const Claim claim(lock, uses);
  lock.unlock();

  std::vector<runtime::BufferArgument> buffers;
  buffers.reserve(uses.size());
  for (const auto [array, written] : uses) {
    const View* view = array->view();
    buffers.push_back(
        {array->node()->buffer.get(), view != nullptr ? view->layout.offset : 0, written});
  }
  work(nodes.front()->device->current_stream(), buffers);
}

}  // namespace kiln::graph
