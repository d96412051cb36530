// `map` and `reduce`: their checks, and the graph's nodes for a traced lambda.
#include "ops/custom/map.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "ops/checks.hpp"
#include "ops/custom/operand.hpp"
#include "ops/scalar.hpp"
#include "trace/function.hpp"

namespace kiln::ops {
namespace {

using trace::Value;

/// The arrays among a call's operands, which share a device and broadcast together.
class Arrays {
 public:
  Arrays(std::string_view operation, std::span<const Operand> operands,
         std::span<const DType> types)
      : operation_(operation) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].array() == nullptr) continue;
      const Handle& array = peek(operation, operands[i]);
      if (graph::type_of(array) != types[i]) {
        fail<TypeError>("{}: operand {} holds {}, and its parameter takes {}; convert with astype",
                        operation, i, graph::type_of(array), types[i]);
      }
      if (!operands_.empty()) check_device(array);
      shape_ = broadcast_shapes(operation, shape_, graph::shape_of(array));
      operands_.push_back(&operands[i]);
      types_.push_back(types[i]);
    }
  }

  const Shape& shape() const { return shape_; }
  std::span<const DType> types() const { return types_; }
  runtime::Device& device() const { return graph::device_of(peek(operation_, *operands_.front())); }

  void check_device(const Handle& array) const {
    check_same_device(operation_, device(), graph::device_of(array));
  }

  std::vector<graph::Operand> take() && {
    std::vector<graph::Operand> taken(operands_.size());
    take_in_order(operands_,
                  [&](std::size_t i) { taken[i].array = ops::take(operation_, *operands_[i]); });
    return taken;
  }

 private:
  std::string_view operation_;
  std::vector<const Operand*> operands_;
  std::vector<DType> types_;
  Shape shape_;
};

Value scalar_input(std::string_view operation, const Scalar& scalar, DType type) {
  if (is_record(type)) return trace::input(type, scalar.record);
  return trace::input(to_constant(operation, scalar, type));
}

/// One for each leaf.
std::vector<Constant> identity_of(std::span<const Scalar> scalars, std::span<const DType> types) {
  std::vector<Constant> leaves;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!is_record(types[i])) {
      leaves.push_back(to_constant("reduce", scalars[i], types[i]));
      continue;
    }
    for (const Leaf leaf : leaves_of(types[i])) {
      std::memcpy(leaves.emplace_back(leaf.type).words.data(),
                  static_cast<const char*>(scalars[i].record) + leaf.offset, itemsize(leaf.type));
    }
  }
  return leaves;
}

Handle repeated(std::span<const Constant> leaves, DType type, const Shape& shape,
                runtime::Device& device) {
  const auto assemble = [&](std::span<const Value> /*none*/) {
    Value whole = trace::zero(type);
    for (std::size_t i = 0; i < leaves.size(); ++i)
      whole = whole.with_part(trace::input(leaves[i]), leaves_of(type)[i].offset);
    return whole;
  };
  return trace::Mapping("reduce", {}, assemble).apply({}, shape, device);
}

/// The one array, or the array of their tuples.
Handle zipped(Arrays arrays) {
  if (arrays.types().size() == 1) return std::move(std::move(arrays).take().front().array);
  trace::Mapping zip("reduce", arrays.types(), trace::tuple);
  const Shape shape = arrays.shape();
  runtime::Device& device = arrays.device();
  return std::move(zip).apply(std::move(arrays).take(), shape, device);
}

}  // namespace

void hand_out(Handle whole, std::span<Handle> results) {
  if (results.size() == 1) {
    results.front() = std::move(whole);
    return;
  }
  const Layout layout = graph::layout_of(whole);
  const std::vector<Field>& fields = record_of(layout.type).fields;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Field& field = fields[i];
    const Layout part{field.type, layout.shape, layout.strides, layout.offset + field.offset};
    results[i] = graph::copy(graph::view(whole, part), field.type);
  }
}

Handle map_to_tuples(std::span<const Operand> operands, std::span<const DType> types,
                     const detail::untyped::MapBody& body) {
  Arrays arrays("map", operands, types);
  const Shape shape = arrays.shape();
  runtime::Device& device = arrays.device();
  const auto with_scalars = [&](std::span<const Value> elements) {
    std::vector<Traced> values;
    values.reserve(operands.size());
    auto element = elements.begin();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool is_array = operands[i].array() != nullptr;
      values.push_back(
          (is_array ? *element++ : scalar_input("map", operands[i].scalar(), types[i])).traced());
    }
    return Value(body(values));
  };
  trace::Mapping mapping("map", arrays.types(), std::cref(with_scalars));
  for (const Handle& table : mapping.tables()) arrays.check_device(table);
  check_shape("map", shape, mapping.result_type());
  check_support("map", mapping.result_type(), device);
  return std::move(mapping).apply(std::move(arrays).take(), shape, device);
}

}  // namespace kiln::ops

namespace kiln::detail::untyped {

void map(std::span<const Operand> operands, std::span<const DType> types, const MapBody& body,
         std::span<Handle> results) {
  ops::hand_out(ops::map_to_tuples(operands, types, body), results);
}

void reduce(const Combiner& combine, std::span<const Scalar> identities,
            std::span<const Operand> operands, std::span<const DType> types, const Axes& axes,
            KeepDims keep, std::span<Handle> results) {
  ops::Arrays arrays("reduce", operands, types);
  const DType type = types.size() == 1 ? types.front() : tuple_type(types);
  check_shape("reduce", arrays.shape(), type);
  const ops::Reduced reduced("reduce", arrays.shape(), axes, keep);
  check_shape("reduce", reduced.shape, type);
  const std::vector<Constant> identity = ops::identity_of(identities, types);
  schedule::FunctionPtr function = trace::trace_combiner("reduce", type, combine);
  if (element_count(arrays.shape()) == 0) {
    return ops::hand_out(ops::repeated(identity, type, reduced.shape, arrays.device()), results);
  }
  Handle elements = ops::zipped(std::move(arrays));
  ops::hand_out(reduced.mask == 0 ? graph::copy(std::move(elements), type)
                                  : graph::reduce(std::move(function), identity,
                                                  std::move(elements), reduced.mask, reduced.shape),
                results);
}

}  // namespace kiln::detail::untyped
