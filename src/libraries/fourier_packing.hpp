// Recognises the transforms whose two sides are dense.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/fourier.hpp"

namespace kiln::library {

/// Both sides are row-major arrays of shape `(outer, dimensions…, inner)`.
struct Packing {
  std::int64_t outer = 1;
  std::int64_t inner = 1;
};

inline std::optional<Packing> packing_of(const Transform& transform) {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::span<const Dimension> batch = transform.batch;
  const auto comes_next = [&](const Dimension& dimension) {
    return dimension.input_stride == input && dimension.output_stride == output;
  };

  Packing packing;
  if (!batch.empty() && comes_next(batch.back())) {
    input = output = packing.inner = batch.back().extent;
    batch = batch.first(batch.size() - 1);
  }
  for (std::size_t index = transform.dimensions.size(); index-- > 0;) {
    if (!comes_next(transform.dimensions[index])) return std::nullopt;
    const std::int64_t extent = transform.dimensions[index].extent;
    const std::int64_t terms = index + 1 == transform.dimensions.size() ? (extent / 2) + 1 : extent;
    input *= transform.signal == Signal::real_output ? terms : extent;
    output *= transform.signal == Signal::real_input ? terms : extent;
  }
  if (batch.empty()) return packing;
  if (batch.size() > 1 || !comes_next(batch.front())) return std::nullopt;
  packing.outer = batch.front().extent;
  return packing;
}

}  // namespace kiln::library
