// Checks layouts over users' memory, and makes host views.
#include "ops/memory/given_layout.hpp"

#include <cstdint>

#include "core/format.hpp"
#include "core/record.hpp"
#include "kiln/copy.hpp"
#include "ops/index.hpp"

namespace kiln::ops {
namespace {

/// More than any address space, and safe to add to.
constexpr std::int64_t farthest = std::int64_t{1} << 56;

void check_reach(std::string_view operation, const Layout& layout) {
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(layout.shape[axis], layout.strides[axis], &reach) ||
        reach > farthest || reach < -farthest) {
      fail<ShapeError>("{}: shape {} with strides {} spans more bytes than memory has", operation,
                       layout.shape, layout.strides);
    }
  }
}

}  // namespace

Layout given_layout(std::string_view operation, const void* first, DType type, const Shape& shape,
                    const Strides& strides) {
  check_shape(operation, shape, type);
  if (!strides.empty() && strides.size() != shape.size()) {
    fail<ShapeError>("{}: strides {} do not fit shape {}; give one for each axis, in bytes",
                     operation, strides, shape);
  }
  Layout layout{type, shape, strides.empty() ? row_major_strides(shape, itemsize(type)) : strides};
  check_reach(operation, layout);
  if (first == nullptr && element_count(shape) > 0) {
    fail<ValueError>("{}: the pointer is null, and shape {} has elements", operation, shape);
  }
  return layout;
}

void check_aligned(std::string_view operation, const void* first, const Layout& layout,
                   std::string_view remedy) {
  if (element_count(layout.shape) == 0) return;
  const int alignment = alignment_of(layout.type);
  if (reinterpret_cast<std::uintptr_t>(first) % static_cast<std::uintptr_t>(alignment) != 0) {
    fail<ValueError>("{}: address {} is misaligned: {} needs a multiple of {}; {}", operation,
                     first, layout.type, alignment, remedy);
  }
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] == 1 || layout.strides[axis] % alignment == 0) continue;
    fail<ValueError>("{}: strides {} are misaligned: {} needs multiples of {} bytes; {}", operation,
                     layout.strides, layout.type, alignment, remedy);
  }
}

}  // namespace kiln::ops

namespace kiln::detail::untyped {

HostLayout host_view(const char* operation, HostLayout given, std::int64_t count) {
  check_shape(operation, given.shape, given.type);
  if (count >= 0 && count != element_count(given.shape)) {
    fail<ShapeError>("{}: shape {} takes {} elements, and the range has {}", operation, given.shape,
                     element_count(given.shape), count);
  }
  given.strides =
      ops::given_layout(operation, given.data, given.type, given.shape, given.strides).strides;
  return given;
}

HostLayout index(const HostLayout& view, std::span<const Index> indices) {
  Layout part = ops::indexed({view.type, view.shape, view.strides}, indices);
  return {static_cast<const std::byte*>(view.data) + part.offset, part.type, std::move(part.shape),
          std::move(part.strides)};
}

}  // namespace kiln::detail::untyped
