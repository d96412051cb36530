// Views arrays in the forms that kernels take.
#include "algorithms/vocabulary.hpp"

#include <utility>

namespace kiln::algorithms {

Handle dense(Handle array, const Shape& shape) {
  const DType type = graph::type_of(array);
  if (!is_row_major(graph::layout_of(array))) array = graph::copy(std::move(array), type);
  Layout layout = row_major_layout(type, shape);
  layout.offset = graph::layout_of(array).offset;
  return graph::view(std::move(array), std::move(layout));
}

DType unsigned_type(DType type) {
  switch (itemsize(type)) {
    case 1: return DType::uint8;
    case 2: return DType::uint16;
    case 4: return DType::uint32;
    default: return DType::uint64;
  }
}

Handle bits_of(Handle array) {
  Layout layout = graph::layout_of(array);
  if (is_complex(layout.type) || is_record(layout.type)) return array;
  layout.type = unsigned_type(layout.type);
  return graph::view(std::move(array), std::move(layout));
}

}  // namespace kiln::algorithms
