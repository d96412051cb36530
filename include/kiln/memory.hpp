// Who shares an array's storage, and copies that keep that sharing.
#pragma once

#include <memory>

#include "kiln/array.hpp"

namespace kiln {

/// False only if no byte belongs to both arrays, even through wrapped memory.
KILN_API bool may_alias(const AnyArray& a, const AnyArray& b);

/// Whether the elements lie in wrapped memory. It takes no lock, and is false for an array that
/// holds nothing.
KILN_API bool is_wrapped(const AnyArray& array) noexcept;

/// Whether the storage is wrapped memory, or its address has been given out. A lazy result of such
/// an array, even `copy()`, follows outside writes until it has been computed.
KILN_API bool is_exposed(const AnyArray& array);

namespace detail {

/// Moves the arrays of one structure, so that those that shared a storage still do.
class KILN_API Relocator {
 public:
  /// Unless it `always_copies`, a storage that is already in place is shared.
  Relocator(const Placement& placement, bool always_copies);
  Relocator(const Relocator&) = delete;
  Relocator& operator=(const Relocator&) = delete;
  ~Relocator();

  Handle operator()(const Handle& array);

 private:
  struct Copies;

  Placement placement_;
  bool always_copies_;
  std::unique_ptr<Copies> copies_;
};

}  // namespace detail

/// Copies the arrays of one structure. Each storage is copied once and whole, and each array is
/// given the same view of the copy, so arrays that shared elements still do.
class DeepCopier {
 public:
  /// What the placement leaves out is kept.
  explicit DeepCopier(const Placement& placement = {}) : relocator_(placement, true) {}

  /// An array that holds nothing gives another.
  template <detail::ArrayLike A>
  A operator()(const A& array) {
    return A(relocator_(array.handle()));
  }

 private:
  detail::Relocator relocator_;
};

}  // namespace kiln
