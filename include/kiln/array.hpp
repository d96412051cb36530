// The array classes: `AnyArray` knows its element type at run time, `Array<T>` at compile time.
//
// An array is a handle. Copying one shares its elements, and `const` protects only the handle. A
// default-constructed or moved-from array holds nothing, and using it throws `ValueError`.
#pragma once

#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/detail/array_base.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/detail/reflection.hpp"
#include "kiln/detail/storage_members.hpp"
#include "kiln/detail/subscript.hpp"
#include "kiln/device.hpp"
#include "kiln/dtype.hpp"
#include "kiln/index.hpp"
#include "kiln/placement.hpp"
#include "kiln/shape.hpp"

namespace kiln {
namespace detail {
namespace untyped {

KILN_API Handle index(const Operand& array, std::span<const Index> indices);
KILN_API Handle copy(const Operand& array);
KILN_API Handle to(const Operand& array, const Placement& placement);
KILN_API Handle as(const Operand& array, DType type);
KILN_API Handle as_record(const Operand& array, DType type);
KILN_API void assign(const char* operation, const Handle& destination, const Operand& source);

}  // namespace untyped

/// The members that return an array of the same class. Each hands a temporary on to its result.
template <class Self>
class ArrayMembers : public StorageMembers<Self> {
 public:
  /// A view, by integers (negative ones count from the end), `slice`s, `ellipsis` and `newaxis`.
  template <IndexLike... Indices>
  Self operator()(const Indices&... indices) const& {
    return view(this->handle(), {Index(indices)...});
  }
  template <IndexLike... Indices>
  Self operator()(const Indices&... indices) && {
    return view(std::move(*this).handle(), {Index(indices)...});
  }

  /// With arrays of integers or bools among up to eight indices, a copy of the elements that NumPy
  /// would pick. Assigning to it in the same statement, as `a(mask) = 0` does, writes to this
  /// array; of repeated indices, the last wins. A mask is counted at the call. See
  /// `kiln/indexing.hpp`.
  Self operator()(const Subscript& first, const Subscript& second = {}, const Subscript& third = {},
                  const Subscript& fourth = {}, const Subscript& fifth = {},
                  const Subscript& sixth = {}, const Subscript& seventh = {},
                  const Subscript& eighth = {}, Statement&& statement = {}) const& {
    return Self(statement.select(
        this->handle(), {&first, &second, &third, &fourth, &fifth, &sixth, &seventh, &eighth}));
  }

  /// The same values in a row-major storage of their own.
  Self copy() const& { return Self(untyped::copy(this->handle())); }
  Self copy() && { return Self(untyped::copy(std::move(*this).handle())); }

  /// Shares the elements if they are already there; else copies them through the host.
  Self to(const Placement& placement) const& {
    return Self(untyped::to(this->handle(), placement));
  }
  Self to(const Placement& placement) && {
    return Self(untyped::to(std::move(*this).handle(), placement));
  }

 private:
  friend Self;

  ArrayMembers() = default;
  explicit ArrayMembers(Handle&& handle) noexcept : StorageMembers<Self>(std::move(handle)) {}
  ArrayMembers(const ArrayMembers&) = default;
  ArrayMembers(ArrayMembers&&) noexcept = default;
  ArrayMembers& operator=(const ArrayMembers&) = default;
  ArrayMembers& operator=(ArrayMembers&&) noexcept = default;
  ~ArrayMembers() = default;

  static Self view(const Operand& array, std::initializer_list<Index> indices) {
    return Self(untyped::index(array, {indices.begin(), indices.size()}));
  }
};

}  // namespace detail

/// An array of `T`. It converts to `AnyArray`, and never to an array of another type.
template <class T>
class Array : public detail::ArrayMembers<Array<T>> {
  // Were this a constraint, Clang would not say why a function that returns the array is refused.
  static_assert(Element<T>, "arrays cannot hold this type");

 public:
  using value_type = T;

  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;
  /// For kiln's own use.
  explicit Array(detail::Handle&& handle) noexcept
      : detail::ArrayMembers<Array>(std::move(handle)) {}

  /// On a named array, `=` rebinds the handle.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;

  /// On a temporary, as in `a(0) = 1`, `=` is `assign`.
  template <detail::ConvertibleTo<T> Source>
  Array& operator=(Source&& source) && {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      std::forward<Source>(source));
    return *this;  // NOLINT(bugprone-use-after-move)
  }

  /// Writes an array or a scalar, broadcast and converted, for every handle that shares the
  /// elements. A source that overlaps them is read first.
  template <detail::ConvertibleTo<T> Source>
  void assign(Source&& source) & {
    detail::untyped::assign("assign", this->handle(), std::forward<Source>(source));
  }
  template <detail::ConvertibleTo<T> Source>
  void assign(Source&& source) && {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      std::forward<Source>(source));
  }

  /// `assign`, of one number.
  template <detail::ScalarOperand Value>
    requires detail::ConvertibleTo<Value, T>
  void fill(Value value) & {
    detail::untyped::assign("fill", this->handle(), value);
  }
  template <detail::ScalarOperand Value>
    requires detail::ConvertibleTo<Value, T>
  void fill(Value value) && {
    detail::untyped::assign_temporary("fill", std::move(*this).handle(), value);
  }

  // The same three for a struct or a union, or for what converts to one, such as `std::nullopt`.

  Array& operator=(const T& value) &&
    requires detail::RecordElement<T>
  {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      detail::record_scalar(value));
    return *this;  // NOLINT(bugprone-use-after-move)
  }

  void assign(const T& value) &
    requires detail::RecordElement<T>
  {
    detail::untyped::assign("assign", this->handle(), detail::record_scalar(value));
  }
  void assign(const T& value) &&
    requires detail::RecordElement<T>
  {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      detail::record_scalar(value));
  }

  void fill(const T& value) &
    requires detail::RecordElement<T>
  {
    detail::untyped::assign("fill", this->handle(), detail::record_scalar(value));
  }
  void fill(const T& value) &&
    requires detail::RecordElement<T>
  {
    detail::untyped::assign_temporary("fill", std::move(*this).handle(),
                                      detail::record_scalar(value));
  }

  /// The only element; waits for it.
  T item() const { return this->template read_item<T>(); }

  /// `item()`, so that `if (any(a))` works.
  explicit operator bool() const
    requires std::is_same_v<T, bool>
  {
    return item();
  }

  /// The elements in row-major order; waits for them.
  std::vector<T> to_vector() const { return this->template read_vector<T>(); }
};

/// An array of any element type. Every function takes it, and then checks types at run time and
/// returns an `AnyArray`. Its members mean what `Array`'s do.
class AnyArray : public detail::ArrayMembers<AnyArray> {
 public:
  AnyArray() = default;
  AnyArray(const AnyArray&) = default;
  AnyArray(AnyArray&&) noexcept = default;
  ~AnyArray() = default;
  template <Element T>
  AnyArray(Array<T> array) noexcept : ArrayMembers(std::move(array).handle()) {}
  /// For kiln's own use.
  explicit AnyArray(detail::Handle&& handle) noexcept : ArrayMembers(std::move(handle)) {}

  AnyArray& operator=(const AnyArray&) & = default;
  AnyArray& operator=(AnyArray&&) & noexcept = default;

  template <detail::OperandLike Source>
  AnyArray& operator=(Source&& source) && {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      std::forward<Source>(source));
    return *this;  // NOLINT(bugprone-use-after-move)
  }

  template <detail::OperandLike Source>
  void assign(Source&& source) & {
    detail::untyped::assign("assign", handle(), std::forward<Source>(source));
  }
  template <detail::OperandLike Source>
  void assign(Source&& source) && {
    detail::untyped::assign_temporary("assign", std::move(*this).handle(),
                                      std::forward<Source>(source));
  }

  template <detail::ScalarOperand Value>
  void fill(Value value) & {
    detail::untyped::assign("fill", handle(), value);
  }
  template <detail::ScalarOperand Value>
  void fill(Value value) && {
    detail::untyped::assign_temporary("fill", std::move(*this).handle(), value);
  }

  template <detail::RecordElement T>
  void fill(const T& value) & {
    detail::untyped::assign("fill", handle(), detail::record_scalar(value));
  }
  template <detail::RecordElement T>
  void fill(const T& value) && {
    detail::untyped::assign_temporary("fill", std::move(*this).handle(),
                                      detail::record_scalar(value));
  }

  /// The same elements, typed. Like `item` and `to_vector`, it converts nothing, and throws
  /// `TypeError` unless they are `T`s, or a file's structs with the fields and layout of `T`.
  template <Element T>
  Array<T> as() const& {
    return typed<T>(handle());
  }
  template <Element T>
  Array<T> as() && {
    return typed<T>(std::move(*this).handle());
  }

  template <Element T>
  T item() const {
    if constexpr (detail::RecordElement<T>)
      return as<T>().item();
    else
      return read_item<T>();
  }

  explicit operator bool() const { return item<bool>(); }

  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (detail::RecordElement<T>)
      return as<T>().to_vector();
    else
      return read_vector<T>();
  }

 private:
  template <class T>
  static Array<T> typed(const detail::Operand& array) {
    constexpr auto check = detail::Number<T> ? detail::untyped::as : detail::untyped::as_record;
    return Array<T>(check(array, dtype_of<T>));
  }
};

}  // namespace kiln
