// The distributed array classes: each rank holds one block, or else all of a replicated array.
//
// They are handles, as kiln's own arrays are, and their members mean the same. array_base.hpp has
// those that the two classes share.
#pragma once

#include <iosfwd>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/dist/array_base.hpp"
#include "kiln/dist/partition.hpp"
#include "kiln/evaluation.hpp"

namespace kiln::dist {

/// An array of `T`. It converts to `dist::AnyArray`.
template <class T>
class Array : public detail::ArrayMembers<Array<T>, kiln::Array<T>> {
 public:
  using value_type = T;

  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;
  /// Shares this rank's block, which must have the partition's `block_shape()`.
  Array(const Partition& partition, kiln::Array<T> block)
      : detail::ArrayMembers<Array, kiln::Array<T>>(partition, std::move(block)) {}

  /// On a named array, `=` rebinds the handle.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;

  /// On a temporary, as in `a(slice(1)) = 0`, `=` is `assign`.
  template <class Source>
    requires requires(kiln::Array<T> block, detail::Local<Source> values) { block.assign(values); }
  Array& operator=(Source&& source) && {
    this->assign(std::forward<Source>(source));
    return *this;
  }

  /// The only element. Like `to_vector`, it is collective if the array is split.
  T item() const {
    const auto read = [&] { return detail::only_element(*this).template item<T>(); };
    return detail::locally(this->communicator(), read);
  }

  explicit operator bool() const
    requires std::is_same_v<T, bool>
  {
    return item();
  }

  /// The elements of the whole array, on every rank.
  std::vector<T> to_vector() const {
    const auto read = [&] { return detail::whole(*this).template to_vector<T>(); };
    return detail::locally(this->communicator(), read);
  }
};

/// An array of any element type. Its members mean what `Array`'s do.
class AnyArray : public detail::ArrayMembers<AnyArray, kiln::AnyArray> {
 public:
  AnyArray() = default;
  AnyArray(const AnyArray&) = default;
  AnyArray(AnyArray&&) noexcept = default;
  ~AnyArray() = default;
  AnyArray(const Partition& partition, kiln::AnyArray block)
      : ArrayMembers(partition, std::move(block)) {}
  template <class T>
  AnyArray(Array<T> array) noexcept {
    ArrayBase::operator=(std::move(array));
  }

  AnyArray& operator=(const AnyArray&) & = default;
  AnyArray& operator=(AnyArray&&) & noexcept = default;

  template <class Source>
    requires requires(kiln::AnyArray block, detail::Local<Source> values) { block.assign(values); }
  AnyArray& operator=(Source&& source) && {
    assign(std::forward<Source>(source));
    return *this;
  }

  /// The same elements, typed; throws `TypeError` unless they are `T`s.
  template <Element T>
  Array<T> as() const& {
    return AnyArray(*this).as<T>();
  }
  template <Element T>
  Array<T> as() && {
    Array<T> result(partition(), detail::locally(communicator(), [&] { return block().as<T>(); }));
    release();
    return result;
  }

  template <Element T>
  T item() const {
    return as<T>().item();
  }

  explicit operator bool() const { return item<bool>(); }

  template <Element T>
  std::vector<T> to_vector() const {
    return as<T>().to_vector();
  }
};

/// Prints a replicated array's elements, and of a split one its type and partition, so that one
/// rank can print alone.
KILN_API std::ostream& operator<<(std::ostream& out, const AnyArray& array);

/// Starts to compute this rank's blocks, and any plain arrays, together. Ranks may do so at
/// different moments, or not at all.
template <detail::Distributed First, class... Others>
void eval(const First& first, const Others&... others) {
  const auto block_of = []<class X>(const X& x) {
    if constexpr (detail::Distributed<X>) {
      return x.local();
    } else {
      return x;
    }
  };
  detail::locally(first.communicator(), [&] { kiln::eval(block_of(first), block_of(others)...); });
}

/// Computes this rank's block, and waits for it.
template <detail::Distributed X>
void synchronize(const X& array) {
  detail::locally(array.communicator(), [&] { kiln::synchronize(array.local()); });
}

}  // namespace kiln::dist

// Like every function that takes a distributed array, these answer to `kiln::` too.
namespace kiln {
using dist::eval;
using dist::synchronize;
}  // namespace kiln
