// The graph's lock, and the lifetimes of its nodes.
#include "graph/node.hpp"

#include <algorithm>
#include <condition_variable>

#include "graph/aliases.hpp"

namespace kiln::graph {
namespace {

// Nothing here has a destructor that matters, since static arrays may outlive it.
struct Shared {
  std::mutex mutex;
  int waiters = 0;
  std::uint64_t last_stamp = 0;
  Orphans orphans;
};

constinit Shared shared;

std::condition_variable& evaluation_ended() {
  static auto* const condition = new std::condition_variable;
  return *condition;
}

void drop_operands(Node& node) noexcept {
  for (Edge& edge : node.operands()) {
    if (edge.node == nullptr) continue;
    Node& operand = *edge.node;
    unlink(edge);
    release(std::exchange(edge.view, nullptr));
    settle(operand);
  }
  node.header.operand_count = 0;
  node.call.reset();
}

void add_orphan(Node& node) noexcept {
  Orphans& all = shared.orphans;
  node.was_orphaned = true;
  node.next_orphan = std::exchange(all.first, &node);
  node.previous_orphan = &all.first;
  if (node.next_orphan != nullptr) node.next_orphan->previous_orphan = &node.next_orphan;
  all.bytes += node.bytes();
  all.largest = std::max(all.largest, node.bytes());
}

}  // namespace

void release(const View* view) noexcept {
  if (view != nullptr && view->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete view;
}

Lock lock_graph() { return Lock(shared.mutex); }

void wait_for_evaluation(Lock& lock) {
  ++shared.waiters;
  evaluation_ended().wait(lock);
  --shared.waiters;
}

void announce_evaluation() noexcept {
  if (shared.waiters > 0) evaluation_ended().notify_all();
}

std::uint64_t new_stamp() noexcept { return ++shared.last_stamp; }

void link(Edge& edge, Node& reader, Node& operand) noexcept {
  edge.node = &operand;
  edge.reader = &reader;
  edge.next = std::exchange(operand.readers, &edge);
  edge.previous = &operand.readers;
  if (edge.next != nullptr) edge.next->previous = &edge.next;
  ++operand.reader_count;
}

void unlink(Edge& edge) noexcept {
  *edge.previous = edge.next;
  if (edge.next != nullptr) edge.next->previous = edge.previous;
  --std::exchange(edge.node, nullptr)->reader_count;
}

void measure_depth(Node& node) noexcept {
  int depth = 0;
  int reductions = 0;
  for (const Edge& edge : node.operands()) {
    if (edge.node == nullptr) continue;
    depth = std::max(depth, edge.node->depth);
    reductions = std::max(reductions, edge.node->reduction_depth);
  }
  node.depth = depth + 1;
  node.reduction_depth = reductions + (node.header.kind == schedule::Kind::reduce ? 1 : 0);
}

void materialise(Node& node, runtime::BufferPtr buffer) noexcept {
  node.buffer = std::move(buffer);
  node.depth = node.reduction_depth = 0;
  drop_operands(node);
}

void settle(Node& node) noexcept {
  if (node.pins > 0 || node.handles.load(std::memory_order_acquire) > 0) return;
  if (node.readers == nullptr) {
    forget_orphan(node);
    if (node.known_address != 0) forget_address(node);
    drop_operands(node);
    delete &node;
  } else if (!node.is_lazy() && !node.was_orphaned) {
    add_orphan(node);
  }
}

const Orphans& orphans() noexcept { return shared.orphans; }

void forget_orphan(Node& node) noexcept {
  if (node.previous_orphan == nullptr) return;
  if (node.next_orphan != nullptr) node.next_orphan->previous_orphan = node.previous_orphan;
  *std::exchange(node.previous_orphan, nullptr) = node.next_orphan;
  shared.orphans.bytes -= node.bytes();
  if (shared.orphans.first == nullptr) shared.orphans.largest = 0;
}

void HeldReaders::add_those_of(const Node& node) {
  for (const Edge* edge = node.readers; edge != nullptr && nodes_.size() < most_;
       edge = edge->next) {
    Node& reader = *edge->reader;
    if (std::exchange(reader.walk_stamp, stamp_) == stamp_) continue;
    if (is_held(reader, consumed_)) {
      nodes_.push_back(&reader);
    } else {
      add_those_of(reader);
    }
  }
}

}  // namespace kiln::graph
