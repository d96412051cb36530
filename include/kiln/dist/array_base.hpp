// What `dist::Array<T>` and `dist::AnyArray` share, and how their templates reach the library.
// Nothing in `dist::detail` is public, though the members that the two classes inherit are.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "kiln/array.hpp"
#include "kiln/dist/partition.hpp"

namespace kiln::dist {

class AnyArray;
template <class T>
class Array;

namespace detail {
// Argument-dependent lookup searches a base's namespace, so this one holds no function.
namespace bases {

class KILN_API ArrayBase {
 public:
  /// Throws `ValueError` if the array holds nothing, as do the others.
  const Partition& partition() const&;
  Partition partition() const&& { return partition(); }
  /// Of the whole array, as are `ndim` and `size`.
  const Shape& shape() const& { return partition().shape(); }
  Shape shape() const&& { return shape(); }
  int ndim() const { return static_cast<int>(shape().size()); }
  std::int64_t size() const;
  DType dtype() const { return block().dtype(); }
  /// The axis that is split; absent if the array is replicated.
  std::optional<int> axis() const { return partition().axis(); }
  Communicator communicator() const { return partition().communicator(); }
  /// This rank's.
  Device device() const { return block().device(); }

  /// Lets go of the block, as the destructor would.
  void release() noexcept {
    block_.release();
    partition_.reset();
  }

 protected:
  ArrayBase() = default;
  ArrayBase(const Partition& partition, kiln::AnyArray block);
  ArrayBase(const ArrayBase&) = default;
  ArrayBase(ArrayBase&&) noexcept = default;
  ArrayBase& operator=(const ArrayBase&) = default;
  ArrayBase& operator=(ArrayBase&&) noexcept = default;
  ~ArrayBase() = default;

  const kiln::AnyArray& block() const;
  kiln::AnyArray take_block();

 private:
  std::shared_ptr<const Partition> partition_;
  kiln::AnyArray block_;
};

}  // namespace bases

using bases::ArrayBase;

template <class X>
concept Distributed = std::derived_from<std::remove_cvref_t<X>, ArrayBase>;

/// Maps each of kiln's array classes to its distributed one.
template <class Block>
struct Counterpart {};
template <class T>
struct Counterpart<kiln::Array<T>> {
  using Type = Array<T>;
};
template <>
struct Counterpart<kiln::AnyArray> {
  using Type = AnyArray;
};
template <class Block>
using Spread = typename Counterpart<std::remove_cvref_t<Block>>::Type;

/// One of kiln's own arrays, which as an operand counts as replicated.
template <class X>
concept Plain = requires { typename Spread<X>; };

template <class X>
struct LocalTraits {
  using Type = X;
};
template <Distributed X>
struct LocalTraits<X> {
  using Type = typename X::local_type;
};
/// What stands for an operand on one rank.
template <class X>
using Local = typename LocalTraits<std::remove_cvref_t<X>>::Type;

/// Gives an untyped array, distributed or not, the class that it is known to deserve.
template <class Result, class Untyped>
Result typed(Untyped&& array) {
  if constexpr (requires { typename Result::value_type; }) {
    return std::forward<Untyped>(array).template as<typename Result::value_type>();
  } else {
    return std::forward<Untyped>(array);
  }
}

/// Lets the other ranks hear once of an exception, however many calls it leaves.
class KILN_API Watch {
 public:
  Watch() noexcept;

  /// Of the exception that is being handled. Only a collective may wait for the others to hear.
  void announce(Channel& channel, bool waits) const noexcept;

 private:
  std::uint64_t earlier_announcements_;
};

/// The communicator is a copy, as the work may consume the array that it came from.
template <class Work>
auto locally(Communicator communicator, const Work& work) {  // NOLINT(*-unnecessary-value-param)
  const Watch watch;
  try {
    return work();
  } catch (...) {
    watch.announce(communicator.channel(), /*waits=*/false);
    throw;
  }
}

/// An integer of any type. One beyond `int64_t` saturates, so that it is never read as negative.
struct Integer {
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Integer(T number) : value(static_cast<std::int64_t>(number)) {
    if (number > 0 && value < 0) value = std::numeric_limits<std::int64_t>::max();
  }

  std::int64_t value;
};

using Index = std::variant<Integer, Slice, Ellipsis, NewAxis>;

/// Refers to an operand: a distributed array, a plain one, or neither.
struct Operand {
  template <class X>
  Operand(const X& operand) {
    if constexpr (Distributed<X>) {
      partition = &operand.partition();
      array = &operand;
    } else if constexpr (Plain<X>) {
      plain_shape = &operand.shape();
    }
  }

  const Partition* partition = nullptr;
  const ArrayBase* array = nullptr;
  const Shape* plain_shape = nullptr;
};

/// How the operands of an elementwise call line up with its result.
class KILN_API Alignment {
 public:
  /// Throws unless they broadcast, and those that are split are split alike.
  Alignment(std::string_view operation, std::initializer_list<Operand> operands);

  const Partition& partition() const { return partition_; }
  /// Throws unless the result can be written to this array, which is one of the operands.
  void check_destination(const ArrayBase& destination) const;

  /// What this rank needs of an operand.
  template <class X>
  Local<X> local(const X& operand) const {
    if constexpr (Distributed<X>) {
      return operand.axis() ? operand.local() : typed<Local<X>>(part_of(operand.local()));
    } else if constexpr (Plain<X>) {
      return typed<X>(part_of(operand));
    } else {
      return operand;
    }
  }

 private:
  kiln::AnyArray part_of(kiln::AnyArray whole) const;

  std::string_view operation_;
  Partition partition_;
  Device device_;
};

/// A temporary's handle must not outlive the call, or it would say that the value is needed again.
template <class X>
void consume(std::remove_reference_t<X>& operand) {
  if constexpr ((Distributed<X> || Plain<X>) && std::same_as<X, std::remove_cvref_t<X>>)
    operand.release();
}

/// A function may give several arrays, as a tuple or a pair.
template <class Blocks>
auto spread(const Partition& partition, Blocks blocks) {
  if constexpr (Plain<Blocks>) {
    return Spread<Blocks>(partition, std::move(blocks));
  } else {
    const auto each = [&](auto&... block) {
      return std::tuple(detail::spread(partition, std::move(block))...);
    };
    return std::apply(each, blocks);
  }
}

template <class Function, class... X>
auto elementwise(std::string_view operation, Function&& function, X&&... operands) {
  const Alignment alignment(operation, {Operand(operands)...});
  return locally(alignment.partition().communicator(), [&] {
    std::tuple<Local<X>...> blocks{alignment.local(operands)...};
    (consume<X>(operands), ...);
    return detail::spread(alignment.partition(), std::apply(function, std::move(blocks)));
  });
}

/// Calls `function(destination's block, source's)`.
template <class Destination, class Function, class Source>
void write(std::string_view operation, const Destination& destination, Function function,
           Source&& source) {
  const Alignment alignment(operation, {Operand(destination), Operand(source)});
  locally(alignment.partition().communicator(), [&] {
    alignment.check_destination(destination);
    Local<Destination> target = destination.local();
    Local<Source> values = alignment.local(source);
    if constexpr (Distributed<Source>) {
      // An array that is moved into itself must not be left empty.
      if (static_cast<const ArrayBase*>(&source) != &destination) consume<Source>(source);
    } else {
      consume<Source>(source);
    }
    function(target, std::move(values));
  });
}

KILN_API AnyArray view(AnyArray array, std::initializer_list<Index> indices);
/// Collective if the array is split.
KILN_API kiln::AnyArray whole(const AnyArray& array);
KILN_API kiln::AnyArray only_element(const AnyArray& array);

namespace bases {

/// The members whose types depend on the class.
template <class Self, class Block>
class ArrayMembers : public ArrayBase {  // NOLINT(bugprone-crtp-constructor-accessibility)
 public:
  using local_type = Block;

  /// This rank's block, which shares its elements; all of a replicated array.
  Block local() const& { return typed<Block>(block()); }
  Block local() && { return typed<Block>(take_block()); }

  /// A view, by integers, `slice`s, `ellipsis` and `newaxis`. No element moves, so the split axis
  /// takes only slices that go forwards, and the view's blocks may be uneven or empty.
  template <std::convertible_to<Index>... Indices>
  Self operator()(const Indices&... indices) const& {
    return typed<Self>(detail::view(self(), {Index(indices)...}));
  }
  template <std::convertible_to<Index>... Indices>
  Self operator()(const Indices&... indices) && {
    return typed<Self>(detail::view(std::move(static_cast<Self&>(*this)), {Index(indices)...}));
  }

  /// The same values in a storage of their own.
  Self copy() const {
    return locally(communicator(), [&] { return Self(partition(), local().copy()); });
  }

  /// Moves this rank's block to another device or kind of memory.
  Self to(const Placement& placement) const {
    return locally(communicator(), [&] { return Self(partition(), local().to(placement)); });
  }

  /// Writes a scalar, a replicated array or one that is split alike, broadcast and converted.
  template <class Source>
    requires requires(Block block, Local<Source> values) { block.assign(values); }
  void assign(Source&& source) {
    const auto assign_block = [](Block& block, auto&& values) {
      block.assign(std::forward<decltype(values)>(values));
    };
    detail::write("assign", self(), assign_block, std::forward<Source>(source));
  }

  template <class Value>
    requires requires(Block block, Value value) { block.fill(value); }
  void fill(const Value& value) {
    locally(communicator(), [&] { local().fill(value); });
  }

 protected:
  using ArrayBase::ArrayBase;

  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace bases

using bases::ArrayMembers;

}  // namespace detail
}  // namespace kiln::dist
