// Sizes nodes in instructions and in bytes of arguments.
#include "schedule/room.hpp"

#include <algorithm>

namespace kiln::schedule {
namespace {

int code_size_of(const Node& node) {
  constexpr int loop_size = 8;
  // However long a function is, it leaves room for some neighbours.
  constexpr int max_function_size = 200;
  const int size = node.kind == Kind::reduce ? loop_size : 1;
  if (node.function != nullptr) return size + std::min(node.function->code_size, max_function_size);
  if (node.kind != Kind::elementwise) return size;
  if (is_record(node.type)) return static_cast<int>(leaves_of(node.type).size());
  return (is_complex(node.operands[0].type) ? 4 : 1) * schedule::code_size_of(node.op);
}

int constant_bytes_of(const Node& node) {
  int bytes = 0;
  for (const Edge& edge : node.operands) {
    if (edge.is_constant()) bytes += std::max(itemsize(edge.type), 8);
  }
  return bytes;
}

}  // namespace

bool has_room(const Draft& kernel, const Node& node, int copies, const FusionLimits& limits) {
  const auto arrays =
      static_cast<int>(std::ranges::count(node.operands, false, &Edge::is_constant));
  // Computing such a node takes no more than loading it.
  if (arrays == 0 && node.kind != Kind::call) return true;
  const int arguments = constant_bytes_of(node) + copies * arrays * access_bytes;
  return kernel.code_size + copies * code_size_of(node) <= limits.code_size &&
         kernel.argument_bytes + arguments <= limits.argument_bytes;
}

bool is_over_half_full(const Draft& kernel, const FusionLimits& limits) {
  return 2 * kernel.code_size > limits.code_size ||
         2 * kernel.argument_bytes > limits.argument_bytes;
}

void take_room(Draft& kernel, const Instance& instance, const Node& node) {
  kernel.code_size += code_size_of(node) * std::max(instance.table_reads, 1);
  kernel.argument_bytes += constant_bytes_of(node) - (instance.stored_in < 0 ? access_bytes : 0);
}

}  // namespace kiln::schedule
