// Turns reported codes into exceptions, and hands each on to the nodes that read its node.
#include "graph/failures.hpp"

namespace kiln::graph {
namespace {

std::exception_ptr exception_for(const Application& call, std::int64_t code) {
  try {
    call.raise(code);
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

std::vector<std::exception_ptr> find_failures(const Survey& survey,
                                              std::span<const std::int64_t> codes) {
  std::vector<std::exception_ptr> failures;
  failures.reserve(survey.entries().size());
  auto next_code = codes.begin();
  for (const Survey::Entry& entry : survey.entries()) {
    const Node& node = *entry.node;
    std::exception_ptr failure = node.failure;
    for (const int operand : survey.operands_of(entry)) {
      if (!failure && operand >= 0) failure = failures[operand];
    }
    if (!entry.is_input && node.call && node.call->function->can_fault) {
      const std::int64_t code = *next_code++;
      if (!failure && code != 0) failure = exception_for(*node.call, code);
    }
    failures.push_back(std::move(failure));
  }
  return failures;
}

}  // namespace kiln::graph
