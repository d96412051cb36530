// Moves records of very many leaves as rows of words, which a kernel loops over.
//
// Held as leaves, an element of 2,000 takes seconds to compile, and the time grows faster than
// that.
#pragma once

#include <span>

#include "graph/graph.hpp"

namespace kiln::graph {

/// Whether an array of this type and shape should be moved as words.
bool is_wide(DType type, const Shape& shape);

/// The view with a last axis for the words of each element.
Handle as_words(Handle array);

/// `elementwise` for a wide result, which is a copy or a selection of arrays.
Handle elementwise_words(ir::Op op, DType type, const Shape& shape, const Place& place,
                         std::span<Operand> operands);

}  // namespace kiln::graph
