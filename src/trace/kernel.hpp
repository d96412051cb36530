// Kernels that are written for items and groups, traced once for each variant, and launched.
//
//   void scale(Work work, View from, View to, Value factor, int per_item) {
//     for (int k = 0; k < per_item; ++k) {
//       const Value i = work.global_id() + k * work.global_size();
//       if_(i < from.size(), [&] { to[i] = from[i] * factor; });
//     }
//   }
//   launch<scale>("scale", {.groups = g, .group_size = 256}, in(a), out(b), 0.5f, 4);
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "kiln/launch.hpp"
#include "trace/arguments.hpp"
#include "trace/control.hpp"
#include "trace/view.hpp"
#include "trace/work.hpp"

namespace kiln::trace {

/// Safe from any thread.
class Kernel {
 public:
  /// Gets a view for each array, a value for each scalar, and nothing for what is fixed.
  using Body = std::function<void(std::span<const Traced> parameters)>;

  /// Errors start with the name.
  explicit Kernel(std::string name);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  const std::string& name() const { return name_; }

  /// Queues the kernel on the device of its arrays, ordered like any write. It calls the body, with
  /// one parameter for each argument, only for a variant that is new: so the body may depend on
  /// nothing but those, the fixed arguments, the group's size and the target.
  void launch(const Launch& launch, std::span<const Argument> given, const Body& body) const;

 private:
  struct Variants;

  std::string name_;
  std::unique_ptr<Variants> variants_;
};

/// The most items, and bytes of local memory, that one group may have.
int group_size_limit(const runtime::Device& device);
std::int64_t local_memory_limit(const runtime::Device& device);

/// How an argument reaches a parameter of this type. Any other than those below is fixed: an
/// integer, a bool, an enum such as `DType`, or a struct of them without padding.
template <class Parameter>
struct Passing {
  static_assert(std::has_unique_object_representations_v<Parameter>);

  static Argument argument(const Parameter& value) {
    return FixedArgument{{reinterpret_cast<const char*>(&value), sizeof value}};
  }
  /// A converted copy would not last until the launch.
  template <class Other>
  static Argument argument(const Other& value) = delete;
  static Parameter parameter(Traced /*none*/, const Parameter& value) { return value; }
};

/// Takes `in(array)`, `out(array)` or a `LocalArgument`.
template <>
struct Passing<View> {
  static Argument argument(const Argument& array) { return array; }
  static View parameter(Traced view, const Argument& /*array*/) { return View(view); }
};

/// Takes a number, which keeps its C++ type, a `Constant` or a `ScalarArgument`.
template <>
struct Passing<Value> {
  template <detail::Number T>
  static Argument argument(const T& number) {
    return ScalarArgument{dtype_of<T>, &number};
  }
  static Argument argument(const Constant& number) {
    return ScalarArgument{number.type, number.words.data()};
  }
  static Argument argument(ScalarArgument scalar) { return scalar; }
  template <class Given>
  static Value parameter(Traced value, const Given& /*scalar*/) {
    return Value(value);
  }
};

/// A function for `call` is fixed. It may be null.
template <>
struct Passing<schedule::FunctionPtr> {
  static Argument argument(const schedule::FunctionPtr& function) {
    return function ? Passing<runtime::Digest>::argument(function->digest) : FixedArgument{};
  }
  static const auto& parameter(Traced /*none*/, const schedule::FunctionPtr& function) {
    return function;
  }
};

template <class... Parameters, class... Given, std::size_t... Positions>
void launch_function(const Kernel& kernel, const Launch& launch, void (*body)(Work, Parameters...),
                     std::index_sequence<Positions...> /*positions*/, const Given&... given) {
  const std::array<Argument, sizeof...(Given)> arguments = {
      Passing<std::remove_cvref_t<Parameters>>::argument(given)...};
  const auto run = [&](std::span<const Traced> traced) {
    body({}, Passing<std::remove_cvref_t<Parameters>>::parameter(traced[Positions], given)...);
  };
  kernel.launch(launch, arguments, std::cref(run));
}

/// Launches the function `Body(Work, parameters…)`; `Passing` says what each parameter takes. The
/// first call's name stays.
template <auto Body, class... Given>
void launch(std::string_view name, const Launch& launch, const Given&... given) {
  // Never destroyed: static arrays may be used while the process ends.
  static const Kernel* const kernel = new Kernel(std::string(name));
  launch_function(*kernel, launch, +Body, std::index_sequence_for<Given...>(), given...);
}

}  // namespace kiln::trace
