// An image in a device's texture hardware.
#pragma once

#include <memory>
#include <span>

#include "graph/graph.hpp"
#include "kiln/sampler.hpp"

namespace kiln::ops {

class Texture {
 public:
  /// Copies the image, as float32. Throws unless the device's hardware can do what is asked.
  Texture(const detail::Handle& image, const SamplerOptions& options);

  /// The coordinates, one array for each axis, broadcast to the shape.
  detail::Handle sample(std::span<const detail::Handle> coordinates, const Shape& shape) const;

 private:
  Shape extents_;
  std::shared_ptr<const runtime::Program> program_;
  std::unique_ptr<backend::Texture> texture_;
  runtime::MarkPtr filled_;
};

}  // namespace kiln::ops
