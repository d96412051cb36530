// The IR has no textures, so a few lines of each dialect read them.
#include "ops/sampling/texture.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "kiln/joining.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {
namespace {

// Both take the normalised coordinates as rows of `count`, the slowest axis first.
constexpr std::string_view cuda_text = R"(
extern "C" __global__ void sample(float* out, const float* at, long long count,
                                  cudaTextureObject_t texture) {{
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = tex{0}D<float>(texture, {1});
}})";

constexpr std::string_view opencl_text = R"(
kernel void sample(global float* out, global const float* at, long count,
                   read_only image{0}d_t texture, sampler_t sampler) {{
  long i = get_global_id(0);
  if (i < count) out[i] = read_imagef(texture, sampler, {2}({1}{3})).x;
}})";

codegen::Source source_for(std::size_t rank, codegen::Dialect dialect) {
  std::vector<std::string> coordinates;
  for (std::size_t axis = rank; axis-- > 0;)
    coordinates.push_back(fmt::format("at[{} * count + i]", axis));
  constexpr std::array vectors = {"", "(float2)", "(float4)"};
  return {.text = fmt::format(
              fmt::runtime(dialect == codegen::Dialect::cuda ? cuda_text : opencl_text), rank,
              fmt::join(coordinates, ", "), vectors.at(rank - 1), rank == 3 ? ", 0" : ""),
          .native_entry = "sample"};
}

backend::TextureFormat format_for(const Shape& shape, const SamplerOptions& options,
                                  const runtime::Device& device) {
  constexpr std::array edges = {backend::Edge::clamp, backend::Edge::wrap, backend::Edge::mirror,
                                backend::Edge::zero};
  backend::TextureFormat format{.axes = static_cast<int>(shape.size()),
                                .filter = options.filter == Filter::linear
                                              ? backend::Filter::linear
                                              : backend::Filter::nearest,
                                .edge = edges.at(static_cast<std::size_t>(options.edge))};
  std::ranges::reverse_copy(shape, format.extents.begin());
  const backend::Extents& largest = device.description().largest_textures.at(shape.size() - 1);
  if (largest[0] == 0)
    fail<DeviceError>("Sampler: {} has no texture hardware; leave that option off", device.id());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (format.extents.at(axis) <= largest.at(axis)) continue;
    fail<DeviceError>("Sampler: axis {} of shape {} is longer than {}'s textures, of {}",
                      shape.size() - 1 - axis, shape, device.id(), largest.at(axis));
  }
  return format;
}

}  // namespace

Texture::Texture(const Handle& image, const SamplerOptions& options)
    : extents_(graph::shape_of(image)) {
  runtime::Device& device = graph::device_of(image);
  const backend::TextureFormat format = format_for(extents_, options, device);
  program_ = device.program(source_for(extents_.size(), device.target().dialect));
  const Handle dense = graph::copy(image, DType::float32);
  graph::access(std::array{graph::Use{&dense}}, [&](runtime::Stream& stream, auto buffers) {
    stream.enqueue(buffers, [&](backend::Queue& queue) {
      texture_ = queue.create_texture({&buffers[0].buffer->block(), 0}, format);
    });
    filled_ = stream.record();
  });
}

Handle Texture::sample(std::span<const Handle> coordinates, const Shape& shape) const {
  Handle samples = graph::allocate(DType::float32, shape, graph::place_of(coordinates.front()));
  const std::int64_t count = element_count(shape);
  if (count == 0) return samples;
  std::vector<AnyArray> rows;
  rows.reserve(coordinates.size());
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    const AnyArray given(converted(coordinates[axis], DType::float32));
    rows.push_back(broadcast_to((given + 0.5) / extents_[axis], shape));
  }
  const Handle at = stack(rows).handle();
  const std::array uses = {graph::Use{&samples, true}, graph::Use{&at}};
  graph::access(uses, [&](runtime::Stream& stream, auto buffers) {
    const std::int64_t group_size = stream.device().target().group_size;
    const std::array<runtime::NativeArgument, 4> arguments = {
        buffers[0], buffers[1], std::as_bytes(std::span(&count, 1)), texture_.get()};
    stream.wait(filled_);
    stream.launch_native(*program_, {1, {divide_up(count, group_size), 1, 1}, {group_size, 1, 1}},
                         arguments);
  });
  return samples;
}

}  // namespace kiln::ops
