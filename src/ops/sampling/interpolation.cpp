// Finds each coordinate's neighbours along its axis, and blends them from the last axis outwards.
#include "ops/sampling/interpolation.hpp"

#include <algorithm>
#include <vector>

#include "ops/lazy.hpp"
#include "ops/scalar.hpp"
#include "trace/control.hpp"

namespace kiln::ops {
namespace {

using trace::Value;

/// Positions up to this are int32, with room for twice an extent. A float has no units there.
constexpr std::int64_t narrow_limit = std::int64_t{1} << 29;
constexpr std::int64_t wide_limit = std::int64_t{1} << 61;

struct Neighbour {
  Value index;  ///< Always within the axis.
  Value is_inside;
};

struct Neighbours {
  Neighbour before;
  Neighbour after;
  Value weight;  ///< Of the one after.
};

Neighbour fold(Value position, Value extent, Edge edge) {
  const Value is_inside = position >= 0 && position < extent;
  if (edge == Edge::clamp || edge == Edge::constant)
    return {minimum(maximum(position, 0), extent - 1), is_inside};
  // Most samples lie inside, and a remainder is dear.
  trace::Variable index = position;
  trace::if_(!is_inside, [&] {
    const Value period = edge == Edge::wrap ? extent : 2 * extent;
    const Value phase = apply(ir::Op::remainder, position, period);
    index = edge == Edge::wrap ? phase : minimum(phase, period - 1 - phase);
  });
  return {index, is_inside};
}

class Interpolation {
 public:
  Interpolation(const detail::Handle& image, DType type, const SamplerOptions& options)
      : image_(trace::table(image, /*is_trusted=*/true)),
        type_(working_type(type)),
        options_(options),
        is_small_(std::ranges::max(graph::shape_of(image)) < narrow_limit) {
    if (options.edge == Edge::constant)
      constant_ = trace::input(to_constant("Sampler", options.constant, type_));
  }

  void add_axis(Value coordinate) {
    const bool is_narrow = is_small_ && coordinate.type() == DType::float32;
    const DType position_type = is_narrow ? DType::int32 : DType::int64;
    const auto limit = static_cast<double>(is_narrow ? narrow_limit : wide_limit);
    const Value extent = image_.extent(static_cast<int>(axes_.size())).cast(position_type);
    const Value bounded = minimum(maximum(coordinate, -limit), limit);
    const Value whole = apply(ir::Op::floor, bounded);
    const Value weight = bounded - whole;
    Value position = whole.cast(position_type);
    if (options_.filter == Filter::nearest)
      position = position + (weight >= 0.5).cast(position_type);
    axes_.push_back(
        {fold(position, extent, options_.edge), fold(position + 1, extent, options_.edge), weight});
  }

  /// Blends the axes that have no index yet.
  Value blend(std::vector<Value> indices, Value is_inside) const {
    if (indices.size() == axes_.size()) {
      const Value element = trace::load(image_.locate(indices)).cast(type_);
      if (options_.edge != Edge::constant) return element;
      return select(is_inside, element, constant_);
    }
    const Neighbours& axis = axes_[indices.size()];
    const auto at = [&](const Neighbour& neighbour) {
      std::vector<Value> longer = indices;
      longer.push_back(neighbour.index);
      return blend(std::move(longer), is_inside && neighbour.is_inside);
    };
    const Value before = at(axis.before);
    if (options_.filter == Filter::nearest) return before;
    const Value after = at(axis.after);
    // An element is itself, even beside an infinity or a NaN.
    const Value between =
        before + axis.weight.cast(real_type(type_)).cast(type_) * (after - before);
    return select(axis.weight == 0, before, between);
  }

 private:
  trace::View image_;
  DType type_;
  SamplerOptions options_;
  bool is_small_;
  Value constant_;  ///< One argument serves all the corners.
  std::vector<Neighbours> axes_;
};

}  // namespace

Value interpolate(const detail::Handle& image, DType type, const SamplerOptions& options,
                  std::span<const Value> coordinates) {
  Interpolation interpolation(image, type, options);
  for (const Value coordinate : coordinates) interpolation.add_axis(coordinate);
  return interpolation.blend({}, true).cast(type);
}

}  // namespace kiln::ops
