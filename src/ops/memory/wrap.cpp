// Makes arrays over memory that others own.
#include "kiln/wrap.hpp"

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "ops/checks.hpp"
#include "ops/memory/given_layout.hpp"
#include "ops/memory/wrapping.hpp"

namespace kiln::detail::untyped {
namespace {

using ops::Wrapping;

/// Host memory that a device pages in behaves as unified memory does, and may be called that.
Memory host_kind(const runtime::Buffer& buffer, std::optional<Memory> wanted) {
  const bool is_unified = buffer.kind() == Memory::unified;
  if (wanted != Memory::unified) return is_unified && !wanted ? Memory::unified : Memory::host;
  const Device device(buffer.device());
  if (!is_unified && !device.has_pageable_access()) {
    fail<DeviceError>(
        "wrap_host: {} cannot page the host's memory in, so that is not unified memory; leave the "
        "kind out",
        device.id());
  }
  buffer.device().check_supports("wrap_host", Memory::unified);
  return Memory::unified;
}

}  // namespace

Handle wrap(Address first, DType type, const Shape& shape, const Strides& strides,
            const WrapTerms& terms) {
  const Wrapping call("wrap", first.pointer,
                      ops::given_layout("wrap", first.pointer, type, shape, strides), terms);
  if (call.bytes() == 0) return call.finish_empty(Memory::device);
  runtime::Position start =
      runtime::wrap("wrap", {call.lowest(), first.allocation}, call.bytes(), call.loan());
  const Memory kind = start.buffer->kind();
  return call.finish(std::move(start), kind);
}

Handle wrap_buffer(void* buffer, std::int64_t offset, DType type, const Shape& shape,
                   const Strides& strides, const WrapTerms& terms) {
  const Layout layout = ops::given_layout("wrap_buffer", buffer, type, shape, strides);
  const ByteRange range = byte_range(layout);
  if (offset < -range.begin || offset > INT64_MAX - range.end) {
    fail<ValueError>("wrap_buffer: shape {} with strides {} at offset {} leaves the buffer", shape,
                     layout.strides, offset);
  }
  // A buffer starts on a boundary that suits every type, so an offset can stand for an address.
  const Wrapping call("wrap_buffer", reinterpret_cast<const void*>(offset), layout, terms);
  if (call.bytes() == 0) return call.finish_empty(Memory::device);
  runtime::Position start =
      runtime::wrap_buffer("wrap_buffer", buffer, offset + range.end, call.loan());
  start.offset += offset + range.begin;
  return call.finish(std::move(start), Memory::device, buffer);
}

Handle wrap_host(const HostLayout& view, const WrapTerms& terms) {
  const std::optional<Memory> wanted = terms.placement.memory;
  if (wanted == Memory::device) {
    fail<ValueError>(
        "wrap_host: the host's memory cannot be device memory; copy it with from_host");
  }
  const Wrapping call("wrap_host", view.data, {view.type, view.shape, view.strides}, terms);
  if (call.bytes() == 0) return call.finish_empty(wanted.value_or(Memory::host));
  runtime::Position start =
      runtime::wrap_host("wrap_host", call.lowest(), call.bytes(), call.loan());
  const Memory kind = host_kind(*start.buffer, wanted);
  return call.finish(std::move(start), kind);
}

}  // namespace kiln::detail::untyped
