// Moves records of very many leaves as rows of words, which a kernel loops over.
#include "graph/wide.hpp"

#include "core/record.hpp"

namespace kiln::graph {
namespace {

constexpr int most_leaves = 128;
constexpr int widest_leaf = itemsize(DType::complex128);

/// A number, such as a condition, is one word, which broadcasts along the row.
Layout in_words(Layout layout) {
  const DType word = is_record(layout.type) ? word_type(alignment_of(layout.type)) : layout.type;
  layout.shape.push_back(itemsize(layout.type) / itemsize(word));
  layout.strides.push_back(itemsize(word));
  layout.type = word;
  return layout;
}

}  // namespace

bool is_wide(DType type, const Shape& shape) {
  if (!is_record(type) || shape.size() == max_rank) return false;
  // The size comes first, as it saves listing millions of leaves.
  return itemsize(type) > most_leaves * widest_leaf || leaves_of(type).size() > most_leaves;
}

Handle as_words(Handle array) {
  Layout layout = in_words(layout_of(array));
  return view(std::move(array), std::move(layout));
}

Handle elementwise_words(ir::Op op, DType type, const Shape& shape, const Place& place,
                         std::span<Operand> operands) {
  for (Operand& operand : operands) {
    if (operand.array) operand.array = as_words(std::move(operand.array));
  }
  Layout result = row_major_layout(type, shape);
  const Layout words = in_words(result);
  return view(elementwise(op, words.type, words.shape, place, operands), std::move(result));
}

}  // namespace kiln::graph
