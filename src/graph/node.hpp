// Storages, lazy or in memory, and the links between them.
//
// One lock guards the whole graph. No path of lazy nodes is longer than `max_depth`, so walks may
// recurse.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/constant.hpp"
#include "core/gate.hpp"
#include "core/layout.hpp"
#include "graph/graph.hpp"
#include "runtime/device.hpp"
#include "schedule/description.hpp"

namespace kiln::graph {

inline constexpr int max_depth = 64;

/// Never changes once it is shared.
struct View {
  Layout layout;
  bool is_read_only = false;
  mutable std::atomic<int> references = 1;
};

void release(const View* view) noexcept;

struct Node;

/// An operand of a lazy node, and a link in the list of that operand's readers.
struct Edge {
  Node* node = nullptr;        ///< Null for a constant.
  const View* view = nullptr;  ///< Owned; null for the whole node.
  Node* reader = nullptr;
  Edge* next = nullptr;
  Edge** previous = nullptr;
  Constant constant;
};

/// What a lazy node with a function has, in place of its own few edges.
struct Application {
  schedule::FunctionPtr function;
  std::vector<Edge> edges;
  std::size_t first_table = 0;  ///< Among the edges.
  std::function<void(std::int64_t)> raise;
};

enum class Ownership : std::uint8_t {
  pool,
  borrowed,  ///< Foreign memory, which its owner frees.
  given,     ///< Foreign memory with a deleter.
};

/// A row-major array's worth of elements. It is lazy until it has a buffer, and from then on keeps
/// that buffer and has no operands. It lives while it has a handle, a reader or a pin.
struct Node {
  Node(schedule::NodeHeader node_header, const Shape& node_shape, const Place& place)
      : header(node_header),
        shape(node_shape),
        device(place.device),
        memory(place.memory),
        access(place.access) {}

  bool is_lazy() const { return !buffer && !failure; }
  Memory kind() const { return memory.value_or(Memory::device); }
  bool is_foreign() const { return ownership != Ownership::pool; }
  bool is_held() const { return handles.load(std::memory_order_relaxed) > 0; }
  std::int64_t bytes() const { return element_count(shape) * itemsize(header.type); }
  std::span<Edge> operands() {
    return {call ? call->edges.data() : edges.data(), header.operand_count};
  }
  bool has_table_at(std::size_t operand) const { return call && operand >= call->first_table; }

  schedule::NodeHeader header;  ///< Without flags.
  const Shape shape;
  runtime::Device* const device;
  std::optional<Memory> memory;
  Access access;
  /// Changes without the lock, except between 0 and 1.
  std::atomic<int> handles = 1;
  int pins = 0;  ///< Evaluations in progress that compute or read it.

  runtime::BufferPtr buffer;
  std::int64_t origin = 0;  ///< Where in the buffer it starts: 0, unless it is foreign.
  /// Its address once outside code knows that, and else 0.
  std::uintptr_t known_address = 0;
  Ownership ownership = Ownership::pool;
  /// Why the buffer's contents mean nothing. Whoever reads them gets this instead. Foreign memory
  /// that had to be given back before its readers could run has this and no buffer.
  std::exception_ptr failure;
  std::array<Edge, 3> edges;
  std::unique_ptr<Application> call;
  std::uint32_t axes = 0;  ///< As bits: those that a reduction folds, or a join or a roll moves.
  // The most nodes, and the most reductions, on a lazy path that ends here. Evaluating what lies
  // below leaves them too high.
  int depth = 0;
  int reduction_depth = 0;

  Edge* readers = nullptr;
  int reader_count = 0;

  bool is_being_written = false;
  /// It was stored because an iteration kept computing it again.
  bool is_loop_state = false;
  bool was_orphaned = false;
  Node* next_orphan = nullptr;
  Node** previous_orphan = nullptr;

  // Scratch for walks: each compares a stamp with its own.
  int entry = 0;
  std::uint64_t survey_stamp = 0;
  std::uint64_t walk_stamp = 0;
};

using Nodes = std::vector<Node*>;

/// Its thread stays inside the gate even while it is unlocked, as nodes may then be pinned.
class Lock : gate::Inside, public std::unique_lock<std::mutex> {
 public:
  explicit Lock(std::mutex& mutex) : unique_lock(mutex) {}
};

Lock lock_graph();

/// Gives up the lock until the scope ends.
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Gives up the lock until some evaluation has ended. Nodes without a handle may be gone after.
void wait_for_evaluation(Lock& lock);
void announce_evaluation() noexcept;

// The rest needs the lock.

/// One that no node has yet.
std::uint64_t new_stamp() noexcept;

/// Makes the edge, which belongs to `reader`, a reader of `operand`.
void link(Edge& edge, Node& reader, Node& operand) noexcept;
void unlink(Edge& edge) noexcept;

/// Sets a lazy node's depths from its operands'.
void measure_depth(Node& node) noexcept;

/// The caller must drop it without the lock.
inline detail::Handle new_handle(Node& node) noexcept {
  node.handles.fetch_add(1, std::memory_order_relaxed);
  return {&node, nullptr};
}

inline void throw_failure(const Node& node) {
  if (node.failure) std::rethrow_exception(node.failure);
}

/// At the first element of the view, once the storage is in memory.
inline runtime::BufferArgument argument_of(const Handle& array, bool written = false) {
  const Node& storage = *array.node();
  const View* view = array.view();
  return {storage.buffer.get(), storage.origin + (view != nullptr ? view->layout.offset : 0),
          written};
}

/// Whether no write of any kind may go through the view.
inline bool is_frozen(const Handle& array) {
  return array.view() != nullptr && array.view()->is_read_only;
}

/// Ends a node's laziness.
void materialise(Node& node, runtime::BufferPtr buffer) noexcept;

/// To be called when a node has lost a handle, a reader or a pin. May destroy it.
void settle(Node& node) noexcept;

/// Buffers that only lazy nodes keep alive.
struct Orphans {
  Node* first = nullptr;
  std::int64_t bytes = 0;
  std::int64_t largest = 0;  ///< Since there was last none.
};

const Orphans& orphans() noexcept;
/// Stops counting the node, for good.
void forget_orphan(Node& node) noexcept;

/// Finds the arrays that still depend on some nodes, without looking past those that it finds.
class HeldReaders {
 public:
  /// One handle to `consumed` does not count: it ends with the current operation. The search stops
  /// after the `most` newest.
  explicit HeldReaders(const Node* consumed = nullptr, std::size_t most = SIZE_MAX)
      : consumed_(consumed), most_(most) {}

  void add_those_of(const Node& node);

  const Nodes& nodes() const { return nodes_; }

 private:
  const Node* consumed_;
  std::size_t most_;
  std::uint64_t stamp_ = new_stamp();
  Nodes nodes_;
};

/// Whether the node has a handle, besides one to `consumed`.
inline bool is_held(const Node& node, const Node* consumed) {
  return node.handles.load(std::memory_order_relaxed) > (&node == consumed ? 1 : 0);
}

}  // namespace kiln::graph
