// Checks a sampler's image and coordinates, and hands them to traced code or to the hardware.
#include "kiln/sampler.hpp"

#include <optional>
#include <vector>

#include "core/format.hpp"
#include "ops/checks.hpp"
#include "ops/custom/operand.hpp"
#include "ops/lazy.hpp"
#include "ops/sampling/interpolation.hpp"
#include "ops/sampling/texture.hpp"
#include "ops/scalar.hpp"

namespace kiln::detail {

class SamplerState {
 public:
  Handle image;
  DType type = DType::float32;
  SamplerOptions options;
  std::optional<ops::Texture> texture;
};

namespace {

constexpr std::string_view name = "Sampler";

void check_options(DType type, const SamplerOptions& options) {
  if (options.filter > Filter::linear || options.edge > Edge::constant)
    fail<ValueError>("Sampler: there is no such filter or edge");
  if (options.filter == Filter::linear && !is_inexact(type))
    fail<TypeError>("Sampler: a linear filter cannot give {}; ask for floats, or for the nearest",
                    type);
  if (!options.hardware) return;
  if (type != DType::float32)
    fail<TypeError>("Sampler: texture hardware gives float32, not {}", type);
  if (options.edge == Edge::constant && options.constant != 0)
    fail<ValueError>("Sampler: texture hardware has only the constant 0, not {}", options.constant);
}

const SamplerState& checked(const SamplerState* sampler, std::size_t coordinates) {
  if (sampler == nullptr) fail<ValueError>("Sampler: it has been moved from");
  const Shape& shape = graph::shape_of(sampler->image);
  if (coordinates != shape.size()) {
    fail<ShapeError>("Sampler: an image of shape {} takes {} coordinates, not {}", shape,
                     shape.size(), coordinates);
  }
  return *sampler;
}

/// The type of positions, once one more coordinate is among them.
DType widened(DType positions, DType coordinate, bool is_weak, const SamplerState& sampler) {
  if (is_record(coordinate) || is_complex(coordinate))
    fail<TypeError>("Sampler: coordinates are real numbers, not {}", coordinate);
  const bool may_widen =
      !is_weak && (graph::device_of(sampler.image).target().has_float64 || !is_integer(coordinate));
  return may_widen ? result_type(positions, coordinate) : positions;
}

Handle sample_texture(const ops::Texture& texture, const Handle& image,
                      std::span<const Operand> coordinates, const Shape& shape) {
  std::vector<Handle> arrays;
  arrays.reserve(coordinates.size());
  for (const Operand& coordinate : coordinates) {
    arrays.push_back(coordinate.array() != nullptr
                         ? ops::peek(name, coordinate)
                         : ops::filled(ops::to_constant(name, coordinate.scalar(), DType::float32),
                                       {}, graph::device_of(image)));
  }
  check_shape(name, shape, DType::float32);
  return texture.sample(arrays, shape);
}

}  // namespace

namespace untyped {

std::shared_ptr<const SamplerState> sampler(const Handle& image, DType type,
                                            const SamplerOptions& options) {
  const Shape& shape = graph::shape_of(ops::checked(name, image));
  if (shape.empty() || shape.size() > 3 || element_count(shape) == 0)
    fail<ShapeError>("Sampler: an image has one to three axes, none empty, but not shape {}",
                     shape);
  ops::check_number(name, graph::type_of(image));
  ops::check_conversion(name, graph::type_of(image), type);
  ops::check_support(name, type, graph::device_of(image));
  check_options(type, options);
  auto state = std::make_shared<SamplerState>(SamplerState{image, type, options});
  if (options.hardware) state->texture.emplace(image, options);
  return state;
}

Traced sample(const SamplerState* sampler, std::span<const TracedOperand> coordinates) {
  const SamplerState& state = checked(sampler, coordinates.size());
  if (state.texture)
    fail<ValueError>(
        "Sampler: texture hardware takes arrays of coordinates; in a lambda, leave that option "
        "off");
  DType type = DType::float32;
  for (const TracedOperand& coordinate : coordinates)
    type = widened(type, ops::type_of(coordinate), !coordinate.is_traced, state);
  std::vector<trace::Value> values;
  values.reserve(coordinates.size());
  for (const TracedOperand& coordinate : coordinates)
    values.push_back(ops::traced_as(name, coordinate, type));
  return ops::interpolate(state.image, state.type, state.options, values).traced();
}

Handle sample(const SamplerState* sampler, std::span<const Operand> coordinates) {
  const SamplerState& state = checked(sampler, coordinates.size());
  DType positions = DType::float32;
  std::vector<DType> types;
  Shape shape;
  for (const Operand& coordinate : coordinates) {
    const bool is_scalar = coordinate.array() == nullptr;
    types.push_back(ops::type_of(name, coordinate));
    positions = widened(positions, types.back(), is_scalar, state);
    if (is_scalar) continue;
    ops::check_same_device(name, graph::device_of(state.image),
                           graph::device_of(*coordinate.array()));
    shape = broadcast_shapes(name, shape, graph::shape_of(*coordinate.array()));
  }
  if (state.texture) return sample_texture(*state.texture, state.image, coordinates, shape);

  for (std::size_t i = 0; i < types.size(); ++i) {
    if (coordinates[i].array() == nullptr) types[i] = positions;
  }
  const auto body = [&](std::span<const Traced> values) {
    return sample(sampler, std::vector<TracedOperand>(values.begin(), values.end()));
  };
  Handle samples;
  map(coordinates, types, body, {&samples, 1});
  return samples;
}

}  // namespace untyped
}  // namespace kiln::detail
