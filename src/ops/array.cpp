// An array's properties, its copies, and reading it on the host.
#include "kiln/array.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"

namespace kiln::detail {
namespace {

using ops::checked;

void check_type(std::string_view operation, const Handle& array, DType type) {
  const DType held = graph::type_of(checked(operation, array));
  if (held == type) return;
  fail<TypeError>("{}: the array holds {}, not {}; convert it with astype", operation, held, type);
}

}  // namespace

const Shape& ArrayBase::shape() const& { return graph::shape_of(checked("shape", handle_)); }

int ArrayBase::ndim() const {
  return static_cast<int>(graph::shape_of(checked("ndim", handle_)).size());
}

std::int64_t ArrayBase::size() const {
  return element_count(graph::shape_of(checked("size", handle_)));
}

DType ArrayBase::dtype() const { return graph::type_of(checked("dtype", handle_)); }

Strides ArrayBase::strides() const { return graph::layout_of(checked("strides", handle_)).strides; }

Device ArrayBase::device() const { return Device(graph::device_of(checked("device", handle_))); }

std::int64_t ArrayBase::nbytes() const { return graph::bytes_of(checked("nbytes", handle_)); }

bool ArrayBase::is_ready() const { return graph::is_ready(checked("is_ready", handle_)); }

void ArrayBase::to_bytes(std::span<std::byte> destination) const {
  checked("to_bytes", handle_);
  if (std::ssize(destination) != nbytes()) {
    fail<ShapeError>("to_bytes: shape {} of {} takes {} bytes, and the destination has {}", shape(),
                     dtype(), nbytes(), destination.size());
  }
  if (!destination.empty()) graph::download(handle_, destination.data());
}

void ArrayBase::read_item(DType type, void* destination) const {
  check_type("item", handle_, type);
  if (size() != 1) {
    fail<ValueError>(
        "item: an array of shape {} has {} elements, not one; index or reduce it first", shape(),
        size());
  }
  graph::download(handle_, destination);
  // `reinterpret` can put any byte in a bool array, and C++ allows only two.
  auto& first = *static_cast<unsigned char*>(destination);
  if (is_bool(type)) first = std::min<unsigned char>(first, 1);
}

std::size_t ArrayBase::count_elements_of(DType type) const {
  check_type("to_vector", handle_, type);
  return static_cast<std::size_t>(size());
}

namespace untyped {

Handle as(const Operand& array, DType type) {
  check_type("as", *array.array(), type);
  return ops::take("as", array);
}

Handle copy(const Operand& array) {
  const DType type = graph::type_of(ops::peek("copy", array));
  return graph::copy(ops::take("copy", array), type);
}

}  // namespace untyped
}  // namespace kiln::detail
