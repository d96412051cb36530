// An owning pointer for the handles of C libraries.
#pragma once

#include <memory>
#include <type_traits>

namespace kiln::backend {

template <auto release>
struct Release {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    release(handle);
  }
};

/// Calls `release(handle)` when it is destroyed.
template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<release>>;

}  // namespace kiln::backend
