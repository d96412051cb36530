// Kernels written as C++ lambdas for one work-item, which run on every device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/control.hpp"
#include "kiln/detail/lambda.hpp"
#include "kiln/launch.hpp"
#include "kiln/value_arrays.hpp"

namespace kiln {

/// An item's place in the grid, and what the items of a group do together. Axes count from 0, and
/// those that a launch leaves out have one item.
class KILN_API Work {
 public:
  /// `group_id(axis) * group_size(axis) + local_id(axis)`.
  Value<std::int64_t> global_id(int axis = 0) const;
  /// This item's place in its group, and that group's among the groups.
  Value<std::int64_t> local_id(int axis = 0) const;
  Value<std::int64_t> group_id(int axis = 0) const;
  /// The number of groups, and of the items in all of them.
  Value<std::int64_t> group_count(int axis = 0) const;
  Value<std::int64_t> global_size(int axis = 0) const;
  /// It is compiled in, so plain C++ may use it: to size a `Local`, or to unroll a loop.
  std::int64_t group_size(int axis = 0) const;

  // Every item of a group must reach the rest. If one lies in a branch or a loop whose condition
  // may differ between them, the launch throws `ValueError`.

  /// Waits for the group's other items, and makes what they have written visible.
  void barrier() const;

  /// Of all the group's values, in their own type; bools count in int64. Like those below, it is
  /// the same for every item, and is no barrier.
  template <detail::Condition X>
  auto group_sum(const X& x) const {
    return across<Summed<X>>(detail::Combination::add, x);
  }
  template <detail::Condition X>
  auto group_min(const X& x) const {
    return across<detail::HeldAs<X>>(detail::Combination::minimum, x);
  }
  template <detail::Condition X>
  auto group_max(const X& x) const {
    return across<detail::HeldAs<X>>(detail::Combination::maximum, x);
  }
  template <detail::Condition X>
  Value<bool> group_any(const X& x) const {
    return across<bool>(detail::Combination::bit_or, x);
  }
  template <detail::Condition X>
  Value<bool> group_all(const X& x) const {
    return across<bool>(detail::Combination::bit_and, x);
  }

  /// Folds the values, in the items' row-major order, with an associative lambda of two, which is
  /// called once for each level of a tree.
  template <class Lambda, detail::TracedLike X>
  auto group_reduce(Lambda&& combine, const X& x) const {
    using T = detail::TypeOf<X>;
    return Value<T>(
        detail::tracing::group_reduce(detail::combiner<T>("group_reduce", combine), x.traced()));
  }

  /// The value of the item at this row-major position, which is the same for all.
  template <detail::TracedLike X, detail::IndexValue Item>
  auto group_broadcast(const X& x, const Item& item) const {
    return Value<detail::TypeOf<X>>(detail::tracing::group_broadcast(x.traced(), item));
  }

  /// The sum over the items before this one, in row-major order.
  template <detail::Condition X>
  auto group_prefix_sum(const X& x) const {
    return Value<Summed<X>>(
        detail::tracing::group_prefix_sum(detail::traced_as<Summed<X>>("group_prefix_sum", x)));
  }

 private:
  template <class X>
  using Summed =
      std::conditional_t<std::is_same_v<detail::HeldAs<X>, bool>, std::int64_t, detail::HeldAs<X>>;

  template <class T, class X>
  static Value<T> across(detail::Combination combination, const X& x) {
    return Value<T>(detail::tracing::group_reduce(combination, detail::traced_as<T>("group", x)));
  }
};

namespace detail {

enum class Role : std::uint8_t { in, out, in_out, local, scalar };

struct KernelArgument {
  Role role;
  DType type;
  Operand given;  ///< An array, a local array's size, or a scalar.
};

/// A kernel's name, its lambda and what has been compiled from it.
class KernelState;

namespace untyped {

using KernelBody = std::function<void(std::span<const Traced>)>;

KILN_API std::shared_ptr<const KernelState> kernel(std::string name, KernelBody body);
KILN_API void launch(const KernelState* kernel, const Launch& launch,
                     std::span<const KernelArgument> arguments);

}  // namespace untyped

/// What a launch gives a parameter of this type.
template <class Parameter>
struct Passing {
  static_assert(
      never<Parameter>,
      "after Work, a kernel's parameters are In<T>, Out<T>, InOut<T>, Local<T> or Value<T>");
};

template <Role As, class T>
struct PassingArray {
  template <class X>
  static constexpr bool takes = std::is_same_v<X, Array<T>> || std::is_same_v<X, AnyArray>;
  static KernelArgument argument(const ArrayBase& array) {
    return {As, dtype_of<T>, array.handle()};
  }
};

template <class T>
struct Passing<In<T>> : PassingArray<Role::in, T> {};
template <class T>
struct Passing<Out<T>> : PassingArray<Role::out, T> {};
template <class T>
struct Passing<InOut<T>> : PassingArray<Role::in_out, T> {};

template <class T>
struct Passing<Local<T>> {
  template <class X>
  static constexpr bool takes = Integral<X>;
  static KernelArgument argument(Integer size) { return {Role::local, dtype_of<T>, size.value}; }
};

template <class T>
struct Passing<Value<T>> {
  template <class X>
  static constexpr bool takes = Fits<X, T>;
  template <class X>
  static KernelArgument argument(const X& x) {
    return {Role::scalar, dtype_of<T>, traced_operand(x).scalar};
  }
};

}  // namespace detail

/// What `kernel` returns. Copies share what has been compiled. Safe from any thread.
template <class... Parameters>
class Kernel {
 public:
  /// Errors start with the name, which need not be unique.
  template <class Lambda>
    requires std::is_invocable_v<const Lambda&, Work&, Parameters&...>
  Kernel(std::string name, Lambda lambda)
      : state_(detail::untyped::kernel(
            std::move(name), bind(std::move(lambda), std::index_sequence_for<Parameters...>()))) {}

  /// Queues the kernel on the device of its arrays, and is ordered like any other write to them.
  /// `In`, `Out` and `InOut` take any view of an array of their type; `Local` takes its size;
  /// `Value` takes a C++ number or a struct. An `In` holds the values from before the launch, so
  /// one that overlaps an output is copied first.
  template <class... Arguments>
    requires(sizeof...(Arguments) == sizeof...(Parameters)) &&
            (detail::Passing<Parameters>::template takes<Arguments> && ...)
  void launch(const Launch& launch, const Arguments&... arguments) const {
    detail::untyped::launch(state_.get(), launch,
                            std::array<detail::KernelArgument, sizeof...(Parameters)>{
                                detail::Passing<Parameters>::argument(arguments)...});
  }

 private:
  template <class Lambda, std::size_t... Positions>
  static auto bind(Lambda lambda, std::index_sequence<Positions...> /*positions*/) {
    static_assert(std::is_void_v<std::invoke_result_t<const Lambda&, Work&, Parameters&...>>,
                  "a kernel returns nothing; write its results to an Out");
    return [body = std::move(lambda)]([[maybe_unused]] std::span<const detail::Traced> traced) {
      std::tuple<Work, Parameters...> parameters{Work(), Parameters(traced[Positions])...};
      std::apply(body, parameters);
    };
  }

  std::shared_ptr<const detail::KernelState> state_;
};

namespace detail {

template <class Parameters>
struct KernelFor {
  static_assert(never<Parameters>, "a kernel's first parameter is Work");
};
template <class... Parameters>
  requires(std::is_empty_v<Passing<Parameters>> && ...)
struct KernelFor<std::tuple<Work, Parameters...>> : std::type_identity<Kernel<Parameters...>> {};

}  // namespace detail

/// Makes a kernel of a lambda that takes `Work` and then its parameters.
///
/// The kernel keeps the lambda, and runs it at the first launch with each device, group size and
/// kind of view. What it captures must live that long and stay the same, for it is compiled in:
/// pass numbers that change as arguments.
template <class Lambda>
auto kernel(std::string name, Lambda lambda) {
  static_assert(detail::DeclaresParameters<Lambda>,
                "a kernel's lambda declares its parameters' types, and so cannot take auto");
  return typename detail::KernelFor<detail::ParametersOf<Lambda>>::type(std::move(name),
                                                                        std::move(lambda));
}

template <class Lambda>
auto kernel(Lambda lambda) {
  return kiln::kernel("kernel", std::move(lambda));
}

}  // namespace kiln
