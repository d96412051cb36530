// Makes nodes over foreign memory, gives that memory back, and hands out addresses.
#include "graph/foreign.hpp"

#include "graph/aliases.hpp"
#include "graph/layout_pair.hpp"
#include "graph/readers.hpp"

namespace kiln::graph {
namespace {

void learn_address_of(const Handle& array) {
  const Lock lock = lock_graph();
  learn_address(*array.node());
}

}  // namespace

Handle adopt(Foreign memory, const Layout& layout) {
  runtime::Buffer& buffer = *memory.start.buffer;
  const Place place(buffer.device(), memory.kind, memory.access);
  // A node is dense, so other layouts are views of their bytes.
  Handle storage(is_row_major(layout)
                     ? new Node({.type = layout.type}, layout.shape, place)
                     : new Node({.type = DType::uint8}, {byte_range(layout).end}, place),
                 nullptr);
  Node& node = *storage.node();
  node.ownership = memory.has_deleter ? Ownership::given : Ownership::borrowed;
  node.origin = memory.start.offset;
  node.buffer = std::move(memory.start.buffer);
  {
    Lock lock = lock_graph();
    if (memory.handle != nullptr) learn_handle(node, memory.handle);
    learn_address(node);
    await_other_devices(lock, node);
  }
  return view(std::move(storage), layout, memory.is_constant || may_repeat_bytes(layout));
}

bool is_foreign(const Handle& array) noexcept { return array && array.node()->is_foreign(); }

bool is_exposed(const Handle& array) {
  const Lock lock = lock_graph();
  return array.node()->is_foreign() || array.node()->known_address != 0;
}

void release_foreign(Node& storage) noexcept {
  runtime::BufferPtr loan;  // Its end waits and runs the deleter, so it outlives the lock.
  Lock lock = lock_graph();
  try {
    while (storage.readers != nullptr || storage.pins > 0) {
      if (try_clear_own_readers(lock, storage)) wait_for_evaluation(lock);
    }
  } catch (...) {
    // The memory goes back all the same, and the readers report why they have no values.
    while (storage.pins > 0) wait_for_evaluation(lock);
    storage.failure = std::current_exception();
  }
  storage.handles.fetch_sub(1, std::memory_order_acq_rel);
  if (storage.known_address != 0) forget_address(storage);
  loan = std::move(storage.buffer);
  storage.was_orphaned = true;
  settle(storage);
}

std::byte* expose(std::string_view operation, const Handle& array) {
  const Node& storage = *array.node();
  if (storage.bytes() == 0) return nullptr;
  auto* const start = static_cast<std::byte*>(runtime::expose(operation, storage.buffer));
  learn_address_of(array);
  return start + storage.origin;
}

std::byte* expose_to_host(std::string_view operation, const Handle& array) {
  const Node& storage = *array.node();
  synchronize(array);
  if (storage.bytes() == 0) return nullptr;
  auto* const start = static_cast<std::byte*>(runtime::host_access(operation, storage.buffer));
  learn_address_of(array);
  return start + storage.origin;
}

int start_alignment(const Handle& array) {
  const Node& storage = *array.node();
  return storage.is_foreign() ? storage.buffer->alignment(storage.origin) : 64;
}

StorageState state_of(const Handle& array) {
  const Node& storage = *array.node();
  const Lock lock = lock_graph();
  StorageState state{.handles = storage.handles.load(std::memory_order_acquire),
                     .bytes = storage.bytes(),
                     .is_borrowed = storage.ownership == Ownership::borrowed,
                     .access = storage.access};
  if (storage.is_foreign()) {
    state.allocated_bytes = storage.bytes();
  } else if (!storage.is_lazy()) {
    state.allocated_bytes = storage.buffer->capacity();
    state.is_private = state.handles == 1 && aliases_of(storage).empty();
  }
  return state;
}

void await_other_devices(const Handle& array) {
  Lock lock = lock_graph();
  await_other_devices(lock, *array.node());
}

Handle storage_of(const Handle& array) { return new_handle(*array.node()); }

bool accepts_copies(const Handle& array) { return !is_frozen(array); }

}  // namespace kiln::graph
