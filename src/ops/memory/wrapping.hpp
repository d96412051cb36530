// The steps that every way of making an array over others' memory shares.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "kiln/wrap.hpp"
#include "ops/checks.hpp"
#include "ops/memory/given_layout.hpp"

namespace kiln::ops {

/// One call that wraps memory. Until it succeeds, the memory stays the caller's.
class Wrapping {
 public:
  Wrapping(std::string_view operation, const void* first, Layout layout,
           const detail::WrapTerms& terms)
      : operation_(operation),
        layout_(std::move(layout)),
        terms_(terms),
        access_(terms.placement.access.value_or(terms.is_constant ? Access::read_only
                                                                  : Access::read_write)) {
    if (terms.is_constant && access_ != Access::read_only) {
      fail<ValueError>("{}: the memory is const, so its access can only be read_only", operation);
    }
    check_aligned(operation, first, layout_, "wrap its bytes, and reinterpret them");
    const ByteRange range = byte_range(layout_);
    lowest_ = reinterpret_cast<std::uintptr_t>(first) + static_cast<std::uintptr_t>(range.begin);
    bytes_ = range.end - range.begin;
    layout_.offset = -range.begin;
  }

  /// The span of the elements.
  const void* lowest() const { return reinterpret_cast<const void*>(lowest_); }
  std::int64_t bytes() const { return bytes_; }

  runtime::Loan loan() const {
    const std::optional<Device>& device = terms_.placement.device;
    // Some checks need the buffer, so the deleter joins it only once they have passed.
    return {device ? &device->internal() : nullptr,
            [deleter = deleter_] {
              if (*deleter) (*deleter)();
            },
            terms_.is_constant};
  }

  Handle finish(runtime::Position start, Memory kind, const void* handle = nullptr) const {
    check_support(operation_, layout_.type, start.buffer->device());
    const bool has_deleter = static_cast<bool>(terms_.deleter);
    Handle array = graph::adopt(
        {std::move(start), kind, access_, terms_.is_constant, has_deleter, handle}, layout_);
    *deleter_ = terms_.deleter;
    return array;
  }

  /// An empty array needs no memory, so the deleter runs at once.
  Handle finish_empty(Memory kind) const {
    const Placement placement{terms_.placement.device, kind, access_};
    Handle array = graph::allocate(layout_.type, layout_.shape,
                                   place(operation_, layout_.shape, layout_.type, placement));
    if (terms_.deleter) terms_.deleter();
    return array;
  }

 private:
  std::string_view operation_;
  Layout layout_;
  const detail::WrapTerms& terms_;
  Access access_;
  std::uintptr_t lowest_ = 0;
  std::int64_t bytes_ = 0;
  std::shared_ptr<std::function<void()>> deleter_ = std::make_shared<std::function<void()>>();
};

}  // namespace kiln::ops
