// Views arrays in the forms that kernels take.
#include "algorithms/vocabulary.hpp"

#include <utility>

#include "core/record.hpp"

namespace kiln::algorithms {

Handle dense(Handle array, const Shape& shape) {
  const DType type = graph::type_of(array);
  if (!is_row_major(graph::layout_of(array))) array = graph::copy(std::move(array), type);
  Layout layout = row_major_layout(type, shape);
  layout.offset = graph::layout_of(array).offset;
  return graph::view(std::move(array), std::move(layout));
}

Handle bits_of(Handle array) {
  Layout layout = graph::layout_of(array);
  if (is_complex(layout.type) || is_record(layout.type)) return array;
  layout.type = word_type(itemsize(layout.type));
  return graph::view(std::move(array), std::move(layout));
}

}  // namespace kiln::algorithms
