// Orders work that the graph cannot see into among the reads and writes of its arrays.
#include "graph/access.hpp"

#include <algorithm>
#include <array>

#include "graph/evaluation.hpp"
#include "graph/pressure.hpp"
#include "graph/readers.hpp"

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
  return true;
}

/// Calls `work`, which may give up the lock, once nothing stands in the way of the uses.
template <class Function>
void with_claim(Lock& lock, std::span<const Use> uses, const Function& work) {
  const auto await_written = [&] {
    for (const auto [array, written] : uses) {
      if (written) await_other_devices(lock, *array->node());
    }
  };
  await_written();
  while (!std::ranges::all_of(uses, [&](Use use) { return try_prepare(lock, use); })) {
  }
  {
    const Claim claim(lock, uses);
    work();
  }
  await_written();
}

runtime::BufferArgument start_of(const Node& storage) {
  return {storage.buffer.get(), storage.origin};
}

}  // namespace

void access(std::span<const Use> uses, const Work& work) {
  Nodes nodes;
  nodes.reserve(uses.size());
  for (const auto [array, written] : uses) {
    (written ? check_writable : check_readable)("eval", *array);
    nodes.push_back(array->node());
  }

  Lock lock = lock_graph();
  evaluate_held(lock, nodes);
  with_claim(lock, uses, [&] {
    for (const Node* node : nodes) throw_failure(*node);
    lock.unlock();
    std::vector<runtime::BufferArgument> buffers;
    buffers.reserve(uses.size());
    for (const auto [array, written] : uses) buffers.push_back(argument_of(*array, written));
    work(nodes.front()->device->current_stream(), buffers);
  });
}

void overwrite(const Handle& destination, const Handle* source, const Transfer& transfer) {
  Node& storage = *destination.node();
  const bool replaces = bytes_of(destination) == storage.bytes();
  const std::array<Use, 2> both{{{&destination, true}, {source}}};
  const std::span uses(both.data(), source != nullptr ? 2 : 1);

  Lock lock = lock_graph();
  if (source != nullptr) evaluate_held(lock, std::array{source->node()});
  if (!replaces) evaluate_held(lock, std::array{&storage});
  runtime::BufferPtr fresh;
  if (storage.is_lazy()) {
    const Unlocked unlocked(lock);
    fresh = allocate_for(storage);
  }
  with_claim(lock, uses, [&] {
    if (source != nullptr) throw_failure(*source->node());
    lock.unlock();
    transfer({storage.is_lazy() ? fresh.get() : storage.buffer.get(), storage.origin, true},
             source != nullptr ? start_of(*source->node()) : runtime::BufferArgument{});
    lock.lock();
    if (storage.is_lazy()) materialise(storage, std::move(fresh));
    if (replaces) storage.failure = nullptr;
  });
}

void read(const Handle& source, const std::function<void(runtime::BufferArgument)>& transfer) {
  const std::array uses{Use{&source}};
  Lock lock = lock_graph();
  evaluate_held(lock, std::array{source.node()});
  with_claim(lock, uses, [&] {
    throw_failure(*source.node());
    lock.unlock();
    transfer(start_of(*source.node()));
  });
}

}  // namespace kiln::graph
