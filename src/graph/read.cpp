// Evaluates arrays on request, waits for them, and brings them to the host.
#include <array>

#include "graph/evaluation.hpp"
#include "graph/graph.hpp"
#include "graph/readers.hpp"
#include "graph/write.hpp"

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
  while (!try_finish_readers(lock, storage)) {
  }
  synchronize_aliases(lock, storage);
}

void download(const Handle& array, void* destination) {
  Node& storage = *array.node();
  const std::int64_t bytes = bytes_of(array);
  if (bytes == 0) return;
  const View* view = array.view();
  if (view != nullptr &&
      !(is_row_major(view->layout) && (bytes == storage.bytes() || is_ready(array)))) {
    download(scratch_copy(array), destination);
    return;
  }
  evaluate(std::array{&array});
  storage.device->current_stream().download(destination, *storage.buffer, argument_of(array).offset,
                                            bytes);
}

}  // namespace kiln::graph
