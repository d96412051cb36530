// Evaluates arrays on request, waits for them, and brings them to the host.
#include <array>

#include "graph/evaluation.hpp"
#include "graph/graph.hpp"

namespace kiln::graph {

void evaluate(std::span<const Handle* const> arrays) {
  Lock lock = lock_graph();
  if (arrays.size() == 1) {
    evaluate_held(lock, std::array{arrays.front()->node()});
  } else {
    for (const Nodes& nodes : by_device(arrays)) evaluate_held(lock, nodes);
  }
  for (const Handle* array : arrays) throw_failure(*array->node());
}

void synchronize(const Handle& array) {
  Node& storage = *array.node();
  Lock lock = lock_graph();
  evaluate_held(lock, std::array{&storage});
  throw_failure(storage);
  while (storage.readers != nullptr || storage.pins > 0) {
    HeldReaders readers;
    readers.add_those_of(storage);
    if (readers.nodes().empty()) {
      wait_for_evaluation(lock);
    } else {
      try_evaluate(lock, {.required = readers.nodes()});
    }
  }
  lock.unlock();
  runtime::synchronize(*storage.buffer);
}

void download(const Handle& array, void* destination) {
  Node& storage = *array.node();
  const std::int64_t bytes = element_count(shape_of(array)) * itemsize(type_of(array));
  if (bytes == 0) return;
  const View* view = array.view();
  if (view != nullptr &&
      !(is_row_major(view->layout) && (bytes == storage.bytes() || is_ready(array)))) {
    download(copy(array, type_of(array)), destination);
    return;
  }
  evaluate(std::array{&array});
  storage.device->current_stream().download(destination, *storage.buffer,
                                            view != nullptr ? view->layout.offset : 0, bytes);
}

}  // namespace kiln::graph
