// Follows errors in the data, such as an index out of range, to the arrays that depend on them.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "graph/survey.hpp"

namespace kiln::graph {

/// One for each of the survey's entries, whose nodes are pinned. `codes` has one for each call that
/// can fault, in order.
std::vector<std::exception_ptr> find_failures(const Survey& survey,
                                              std::span<const std::int64_t> codes);

}  // namespace kiln::graph
