// The checks that array functions share.
#include "ops/checks.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/record.hpp"

namespace kiln {

Device::operator Placement() const { return {.device = *this}; }

namespace ops {

void fail_unbound(std::string_view operation) {
  fail<ValueError>(
      "{}: the array is default-constructed or moved from, or was released; assign an array to it "
      "first",
      operation);
}

void check_same_device(std::string_view operation, const runtime::Device& a,
                       const runtime::Device& b) {
  if (&a == &b) return;
  fail<DeviceError>("{}: operands are on {} and {}; move one with .to(device)", operation, a.id(),
                    b.id());
}

void check_support(std::string_view operation, DType type, const runtime::Device& device) {
  if (device.target().has_float64 || !has_float64(type)) return;
  fail<DeviceError>("{}: {} does not support {}; use {}, or another device", operation, device.id(),
                    type, is_complex(type) ? DType::complex64 : DType::float32);
}

void check_floating(std::string_view operation, DType type) {
  if (!is_floating(type))
    fail<TypeError>("{}: gives real floating-point numbers, not {}", operation, type);
}

void check_conversion(std::string_view operation, DType from, DType to) {
  if (detail::can_convert(from, to)) return;
  if (is_record(from) || is_record(to)) {
    fail<TypeError>(
        "{}: {} does not convert to {}; reach a struct's or union's parts with field or get, and "
        "build one with from_fields or from_alternative",
        operation, from, to);
  }
  fail<TypeError>("{}: converting {} to {} would drop the imaginary part; use real() or abs()",
                  operation, from, to);
}

void check_broadcast(std::string_view operation, const Shape& from, const Shape& to) {
  const auto fits = [](std::int64_t extent, std::int64_t wanted) {
    return extent == 1 || extent == wanted;
  };
  if (from.size() <= to.size() &&
      std::equal(from.begin(), from.end(), to.end() - from.size(), fits)) {
    return;
  }
  fail<ShapeError>("{}: shape {} does not broadcast to {}", operation, from, to);
}

void check_rank(std::string_view operation, std::size_t rank) {
  if (rank <= max_rank) return;
  fail<ShapeError>("{}: the result would have {} axes, and an array has at most {}", operation,
                   rank, max_rank);
}

graph::Place place(std::string_view operation, const Shape& shape, DType type,
                   const Placement& placement, const Handle& model) {
  check_shape(operation, shape, type);
  runtime::Device& device = [&]() -> runtime::Device& {
    if (placement.device) return placement.device->internal();
    return model ? graph::device_of(model) : runtime::default_device();
  }();
  check_support(operation, type, device);
  const Memory kind = [&] {
    if (placement.memory) return *placement.memory;
    return model ? graph::memory_of(model) : default_memory();
  }();
  device.check_supports(operation, kind);
  return {device, kind, placement.access.value_or(Access::read_write)};
}

}  // namespace ops
}  // namespace kiln
