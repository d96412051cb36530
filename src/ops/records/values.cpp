// Records as whole values: arrays of one, and choosing between two.
#include "ops/records/values.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/wide.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/records/functions.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

std::vector<std::byte> bytes_of(std::string_view operation, const Scalar& value, DType type) {
  std::vector<std::byte> bytes(itemsize(type));
  if (is_integer(value.type) && value.integer == 0) return bytes;
  check_conversion(operation, value.type, type);
  std::memcpy(bytes.data(), value.record, bytes.size());
  return bytes;
}

Constant leaf_constant(Leaf leaf, std::span<const std::byte> bytes) {
  Constant constant{leaf.type};
  std::memcpy(constant.words.data(), &bytes[leaf.offset], itemsize(leaf.type));
  // An empty optional's payload can hold any byte.
  if (is_bool(leaf.type)) constant.words[0] = std::min<std::uint64_t>(constant.words[0], 1);
  return constant;
}

}  // namespace

Handle filled_with(std::string_view operation, const Scalar& value, DType type, const Shape& shape,
                   const graph::Place& place) {
  if (!is_record(type)) return filled(to_constant(operation, value, type), shape, place);
  const std::vector<std::byte> bytes = bytes_of(operation, value, type);
  if (graph::is_wide(type, shape) || leaves_of(type).size() > most_record_operands) {
    graph::Operand element{graph::upload(bytes.data(), type, {}, *place.device)};
    return graph::elementwise(ir::Op::convert, type, shape, place, {&element, 1});
  }
  std::vector<graph::Operand> constants;
  constants.reserve(leaves_of(type).size());
  for (const Leaf leaf : leaves_of(type)) constants.push_back({{}, leaf_constant(leaf, bytes)});
  return graph::call({record_function(RecordFunction::from_leaves, type), constants}, type, shape,
                     place);
}

Handle select_records(const Operand& x, const Operand& y, const Operand& z) {
  constexpr std::string_view name = "where";
  const DType type = type_of(name, y);
  if (type != type_of(name, z)) {
    fail<TypeError>("where: {} and {} have no common type; a struct or union meets only itself",
                    type, type_of(name, z));
  }
  check_conversion(name, type_of(name, x), DType::bool_);
  const std::array operands = {&x, &y, &z};
  runtime::Device* device = nullptr;
  Shape shape;
  for (const Operand* operand : operands) {
    if (operand->array() == nullptr) continue;
    if (device == nullptr) device = &graph::device_of(*operand->array());
    check_same_device(name, *device, graph::device_of(*operand->array()));
    shape = broadcast_shapes(name, shape, graph::shape_of(*operand->array()));
  }
  if (device == nullptr) fail<TypeError>("where: one of the operands must be an array");
  check_shape(name, shape, type);

  std::array<graph::Operand, 3> taken;
  take_in_order(operands, [&](std::size_t i) {
    const Operand& operand = *operands[i];
    if (operand.array() != nullptr) {
      taken[i].array = converted(take(name, operand), i == 0 ? DType::bool_ : type);
    } else if (i == 0) {
      taken[i].constant = to_constant(name, operand.scalar(), DType::bool_);
    } else {
      taken[i].array = filled_with(name, operand.scalar(), type, {}, *device);
    }
  });
  return graph::elementwise(ir::Op::select, type, shape, *device, taken);
}

}  // namespace kiln::ops
