// Samples an image in traced code, with arithmetic that every device does alike.
#pragma once

#include <span>

#include "kiln/sampler.hpp"
#include "trace/view.hpp"

namespace kiln::ops {

/// The coordinates are all float32 or all float64. The image is not empty.
trace::Value interpolate(const detail::Handle& image, DType type, const SamplerOptions& options,
                         std::span<const trace::Value> coordinates);

}  // namespace kiln::ops
