// Describes a transform in a library's terms, and calls that.
#include "ops/fft/library_pass.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "graph/foreign.hpp"
#include "ops/library_call.hpp"

namespace kiln::ops {
namespace {

using library::Dimension;
using library::Signal;
using library::Transform;

Layout output_of(const Layout& input, const FourierPass& pass) {
  Shape shape = input.shape;
  std::int64_t& halved = shape[pass.axes.back()];
  if (pass.signal == Signal::real_output) {
    halved = pass.length;
    return row_major_layout(real_type(input.type), shape);
  }
  if (pass.signal == Signal::real_input) halved = (halved / 2) + 1;
  return row_major_layout(detail::complex_type(input.type), shape);
}

bool has_whole_positive_strides(const Layout& layout) {
  const std::int64_t bytes = itemsize(layout.type);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t stride = layout.strides[axis];
    if (layout.shape[axis] > 1 && (stride <= 0 || stride % bytes != 0)) return false;
  }
  return layout.offset % bytes == 0;
}

void add_to_batch(std::vector<Dimension>& batch, const Dimension& inner) {
  if (!batch.empty() && batch.back().input_stride == inner.extent * inner.input_stride &&
      batch.back().output_stride == inner.extent * inner.output_stride) {
    batch.back() = {batch.back().extent * inner.extent, inner.input_stride, inner.output_stride};
  } else if (inner.extent > 1) {
    batch.push_back(inner);
  }
}

std::optional<Transform> describe(const Layout& input, const Layout& output,
                                  const FourierPass& pass) {
  if (!has_whole_positive_strides(input)) return std::nullopt;
  const auto dimension = [&](std::int64_t axis) {
    return Dimension{std::max(input.shape[axis], output.shape[axis]),
                     input.strides[axis] / itemsize(input.type),
                     output.strides[axis] / itemsize(output.type)};
  };
  Transform transform{.signal = pass.signal,
                      .is_double = real_type(input.type) == DType::float64,
                      .is_inverse = pass.is_inverse,
                      .keeps_input = pass.keeps_input};
  transform.dimensions.reserve(pass.axes.size());
  for (const std::int64_t axis : pass.axes) transform.dimensions.push_back(dimension(axis));
  for (std::int64_t axis = 0; axis < std::ssize(input.shape); ++axis) {
    if (std::ranges::count(pass.axes, axis) == 0) add_to_batch(transform.batch, dimension(axis));
  }
  return transform;
}

}  // namespace

bool accepts(const library::Fourier& vendor, const Layout& input, const FourierPass& pass) {
  const std::optional<Transform> transform = describe(input, output_of(input, pass), pass);
  return transform && vendor.accepts(*transform);
}

std::optional<AnyArray> try_library(library::Fourier& vendor, const AnyArray& x,
                                    const FourierPass& pass) {
  if (graph::start_alignment(x.handle()) < itemsize(x.dtype())) return std::nullopt;
  const Layout input = graph::layout_of(x.handle());
  const Layout output = output_of(input, pass);
  std::optional<Transform> transform = describe(input, output, pass);
  if (!transform || !vendor.accepts(*transform)) return std::nullopt;

  graph::Handle result = graph::allocate(output.type, output.shape, graph::place_of(x.handle()));
  graph::Handle workspace;
  const std::array<graph::Use, 3> uses = {
      {{&x.handle(), pass.signal == Signal::real_output && !pass.keeps_input},
       {&result, true},
       {&workspace, true}}};
  std::optional<std::int64_t> workspace_bytes;
  call_library(std::span(uses).first(2), [&](const library::Queue& queue, auto memory) {
    transform->input = memory[0];
    transform->output = memory[1];
    workspace_bytes = vendor.prepare(queue, *transform);
    if (workspace_bytes == 0) vendor.run(queue, *transform);
  });
  if (!workspace_bytes) return std::nullopt;
  if (*workspace_bytes > 0) {
    workspace = graph::allocate(DType::uint8, {*workspace_bytes}, graph::device_of(result));
    call_library(uses, [&](const library::Queue& queue, auto memory) {
      transform->input = memory[0];
      transform->output = memory[1];
      transform->workspace = memory[2];
      vendor.run(queue, *transform);
    });
  }
  return AnyArray(std::move(result));
}

}  // namespace kiln::ops
