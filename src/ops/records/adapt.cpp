// Converts and moves the arrays of a structure.
#include "kiln/adapt.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "graph/foreign.hpp"
#include "ops/checks.hpp"

namespace kiln::detail {
namespace {

constexpr std::string_view operation = "adapt";

/// The same positions, in elements of another type; if they are whole elements from the start.
std::optional<Layout> rescaled(Layout layout, DType type) {
  const std::int64_t size = itemsize(layout.type);
  bool is_whole = true;
  const auto rescale = [&](std::int64_t& bytes) {
    is_whole = is_whole && bytes % size == 0;
    bytes = bytes / size * itemsize(type);
  };
  rescale(layout.offset);
  std::ranges::for_each(layout.strides, rescale);
  layout.type = type;
  return is_whole ? std::optional(std::move(layout)) : std::nullopt;
}

/// Converts the view's elements alone, and keeps the order of its strides.
Handle converted_in_order(const Handle& array, DType type) {
  const Layout layout = graph::layout_of(array);
  Shape axes = ops::resolve_axes(operation, all_axes, layout.shape.size());
  std::ranges::sort(axes, {}, [&](std::int64_t axis) {
    return std::pair(-std::abs(layout.strides[axis]), axis);
  });
  Layout sorted{layout.type, {}, {}, layout.offset};
  for (const std::int64_t axis : axes) {
    sorted.shape.push_back(layout.shape[axis]);
    sorted.strides.push_back(layout.strides[axis]);
  }
  const Strides dense = row_major_strides(sorted.shape, itemsize(type));
  Layout result{type, layout.shape, dense};
  for (std::size_t i = 0; i < axes.size(); ++i) result.strides[axes[i]] = dense[i];
  return graph::view(graph::copy(graph::view(array, std::move(sorted)), type), std::move(result));
}

}  // namespace

struct ArrayAdapter::State {
  /// The original is held, so that no other storage takes its address.
  struct Conversion {
    Handle original;
    Handle converted;
  };

  State(const Placement& to, Retype change) : placement(to), retype(change), relocate(to, false) {}

  Handle convert(const Handle& array, DType type) {
    Handle storage = graph::storage_of(array);
    const std::optional<Layout> layout = rescaled(graph::layout_of(array), type);
    if (!layout || graph::type_of(storage) != graph::type_of(array))
      return converted_in_order(array, type);
    check_shape(operation, graph::shape_of(storage), type);
    Conversion& known = by_storage[array.node()];
    if (!known.converted) known = {storage, graph::copy(storage, type)};
    return graph::view(known.converted, *layout, !graph::accepts_copies(array));
  }

  Placement placement;
  Retype retype;
  Relocator relocate;
  std::unordered_map<const graph::Node*, Conversion> by_storage;
};

ArrayAdapter::ArrayAdapter(const Placement& placement, Retype retype)
    : state_(std::make_unique<State>(placement, retype)) {}

ArrayAdapter::~ArrayAdapter() = default;

Handle ArrayAdapter::move(const Handle& array) {
  if (!array) return {};
  const DType type = state_->retype(graph::type_of(array));
  if (type == graph::type_of(array)) return state_->relocate(array);
  ops::check_conversion(operation, graph::type_of(array), type);
  ops::check_support(operation, type, graph::device_of(array));
  graph::check_readable(operation, array);
  return state_->relocate(state_->convert(array, type));
}

Handle ArrayAdapter::upload(const void* data, DType type, const Shape& shape) {
  const DType wanted = state_->retype(type);
  const graph::Place place = ops::place(operation, shape, wanted, state_->placement);
  if (wanted == type) return graph::upload(data, type, shape, place);

  // Narrowing on the host halves the transfer, and needs no float64 on the device.
  std::vector<float> narrowed;
  if (is_double(type) && (is_single(wanted) || !place.device->target().has_float64)) {
    const auto* const parts = static_cast<const double*>(data);
    narrowed.assign(parts, parts + element_count(shape) * (is_complex(type) ? 2 : 1));
    data = narrowed.data();
    type = fast_type(type);
    if (wanted == type) return graph::upload(data, type, shape, place);
  }
  Handle stored = graph::upload(data, type, shape, place.unrestricted());
  return graph::with_access(graph::copy(std::move(stored), wanted), place.access);
}

}  // namespace kiln::detail
