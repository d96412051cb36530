// An array's members that describe its storage, or give addresses in it.
#include <algorithm>

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "kiln/array.hpp"
#include "ops/checks.hpp"
#include "ops/index.hpp"
#include "ops/memory/given_layout.hpp"

namespace kiln::detail {
namespace {

using ops::checked;

/// Counting from the last, which is 1: the only axis that has several elements. Else 0.
std::int64_t vector_axis(const Shape& shape) {
  const auto* const longest = std::ranges::max_element(shape);
  const bool is_vector = longest != shape.end() && *longest > 1 && *longest == element_count(shape);
  return is_vector ? shape.end() - longest : 0;
}

void check_host_visible(std::string_view operation, const Handle& array) {
  if (graph::memory_of(array) != Memory::device) return;
  fail<ValueError>(
      "{}: the array is in device memory of {}, which the host cannot address; use to_vector(), or "
      "move it with .to({{.memory = Memory::unified}})",
      operation, graph::device_of(array).id());
}

void* host_address_of(std::string_view operation, const Handle& array, const Layout& part) {
  std::byte* const start = graph::expose_to_host(operation, array);
  if (element_count(part.shape) == 0) return nullptr;
  ops::check_aligned(operation, start + part.offset, part, "use a copy()");
  return start + part.offset;
}

}  // namespace

Memory ArrayBase::memory() const { return graph::memory_of(checked("memory", handle_)); }

Access ArrayBase::access() const {
  const Access access = graph::state_of(checked("access", handle_)).access;
  return access == Access::read_write && graph::is_read_only(handle_) ? Access::read_only : access;
}

Placement ArrayBase::placement() const {
  return {.device = Device(graph::device_of(checked("placement", handle_))), .memory = memory()};
}

bool ArrayBase::is_empty() const {
  return element_count(graph::shape_of(checked("is_empty", handle_))) == 0;
}

bool ArrayBase::is_scalar() const {
  return element_count(graph::shape_of(checked("is_scalar", handle_))) == 1;
}

bool ArrayBase::is_vector() const {
  return vector_axis(graph::shape_of(checked("is_vector", handle_))) != 0;
}

bool ArrayBase::is_row() const {
  return vector_axis(graph::shape_of(checked("is_row", handle_))) == 1;
}

bool ArrayBase::is_column() const {
  return vector_axis(graph::shape_of(checked("is_column", handle_))) == 2;
}

bool ArrayBase::is_contiguous() const {
  return is_row_major(graph::layout_of(checked("is_contiguous", handle_)));
}

int ArrayBase::element_size() const {
  return itemsize(graph::type_of(checked("element_size", handle_)));
}

std::int64_t ArrayBase::offset() const {
  return graph::layout_of(checked("offset", handle_)).offset;
}

std::int64_t ArrayBase::allocated_bytes() const {
  return graph::state_of(checked("allocated_bytes", handle_)).allocated_bytes;
}

int ArrayBase::use_count() const { return handle_ ? graph::state_of(handle_).handles : 0; }

bool ArrayBase::owns_memory() const {
  return !graph::state_of(checked("owns_memory", handle_)).is_borrowed;
}

void* ArrayBase::device_address() const {
  graph::synchronize(checked("device_ptr", handle_));
  return is_empty() ? nullptr : graph::expose("device_ptr", handle_) + offset();
}

void* ArrayBase::base_address() const {
  graph::synchronize(checked("base_ptr", handle_));
  return graph::expose("base_ptr", handle_);
}

void* ArrayBase::host_address(const char* operation) const {
  check_host_visible(operation, checked(operation, handle_));
  const Layout layout = graph::layout_of(handle_);
  if (!is_row_major(layout)) {
    fail<ValueError>("{}: shape {} with strides {} is not contiguous; use at(), or a copy()",
                     operation, layout.shape, layout.strides);
  }
  return host_address_of(operation, handle_, layout);
}

void* ArrayBase::element_address(std::span<const Index> indices) const {
  check_host_visible("at", checked("at", handle_));
  const Layout layout = graph::layout_of(handle_);
  if (indices.size() != layout.shape.size()) {
    fail<IndexError>("at: shape {} takes {} indices, not {}", layout.shape, layout.shape.size(),
                     indices.size());
  }
  return host_address_of("at", handle_, ops::indexed(layout, indices));
}

}  // namespace kiln::detail
