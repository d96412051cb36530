// What goes between an array's parentheses when arrays are among the indices.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <utility>

#include "kiln/detail/export.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/index.hpp"

namespace kiln::ops {
class Selection;
}

namespace kiln::detail {

/// An index of any kind, or none.
struct Subscript {
  Subscript() = default;
  template <IndexLike T>
  Subscript(const T& plain) : index(plain) {}
  template <ArrayLike A>
    requires Untyped<A> || (is_bool(static_type<A>)) || (is_integer(static_type<A>))
  Subscript(A&& positions) : array(std::forward<A>(positions).handle()) {}

  std::optional<Index> index;
  std::optional<Handle> array;
};

/// Indexing by arrays gives a copy, yet `a(mask) = 0` writes to `a`. The indexing call has one of
/// these as a default argument, which lasts until its statement ends: for so long, and no longer,
/// the copy remembers where it came from.
class KILN_API Statement {
 public:
  Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  Handle select(const Handle& array, std::initializer_list<const Subscript*> subscripts);

  /// The origin of a temporary that this thread's statements in progress have selected, if any. It
  /// is given only once.
  static std::unique_ptr<ops::Selection> take_origin(const Handle& temporary);

 private:
  Statement* outer_ = nullptr;
  Handle result_;
  std::unique_ptr<ops::Selection> origin_;
};

namespace untyped {

/// `assign`, or for a temporary that indexing by arrays gave, a write to what was indexed.
KILN_API void assign_temporary(const char* operation, Handle&& destination, const Operand& source);
/// After such a temporary has been updated, writes it to what was indexed. Others are left alone.
KILN_API void write_back(const Handle& temporary);

}  // namespace untyped
}  // namespace kiln::detail
