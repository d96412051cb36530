// The counted reference to a storage, and to a view of it, that every array holds.
#pragma once

#include <utility>

#include "kiln/detail/export.hpp"

namespace kiln::graph {
struct Node;
struct View;
}  // namespace kiln::graph

namespace kiln::detail {

class KILN_API Handle {
 public:
  Handle() = default;
  /// Adopts one reference to each.
  Handle(graph::Node* node, const graph::View* view) noexcept : node_(node), view_(view) {}
  Handle(const Handle& other) noexcept : node_(other.node_), view_(other.view_) {
    if (node_ != nullptr) retain();
  }
  Handle(Handle&& other) noexcept
      : node_(std::exchange(other.node_, nullptr)), view_(std::exchange(other.view_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(node_, other.node_);
    std::swap(view_, other.view_);
    return *this;
  }
  ~Handle() {
    if (node_ != nullptr) release();
  }

  explicit operator bool() const noexcept { return node_ != nullptr; }
  graph::Node* node() const noexcept { return node_; }
  /// Null when the array is its whole storage, in row-major order.
  const graph::View* view() const noexcept { return view_; }

  /// Leaves both references to the caller.
  void detach() noexcept {
    node_ = nullptr;
    view_ = nullptr;
  }

 private:
  void retain() const noexcept;
  void release() noexcept;

  graph::Node* node_ = nullptr;
  const graph::View* view_ = nullptr;
};

}  // namespace kiln::detail
