// Traced code whose types are known only at run time, as a binding to another language needs.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kiln/any_scalar.hpp"
#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/value_functions.hpp"

namespace kiln {

/// Is to `Value<T>` what `AnyArray` is to `Array<T>`. The operators and the elementwise functions
/// take it, check types at run time and return an `AnyValue`. `=` only rebinds the C++ name.
class KILN_API AnyValue {
 public:
  /// From a `Value`, or from what a `Var` holds now.
  template <detail::TracedLike X>
  AnyValue(const X& value) : operand_(value) {}
  /// A C++ number, which stays weak: it takes the type of what it meets.
  template <detail::ScalarLike X>
  AnyValue(X number) : operand_(number) {}
  AnyValue(const AnyScalar& number) : operand_(static_cast<const detail::Scalar&>(number)) {}

  DType dtype() const { return operand_.is_traced ? operand_.value.type : operand_.scalar.type; }
  /// Whether it is a C++ number, which has yet to meet a type.
  bool is_weak() const { return !operand_.is_traced; }

  /// The same value, typed. It converts nothing, and throws `TypeError` unless that is a `T`.
  template <Element T>
  Value<T> as() const {
    return Value<T>(checked(dtype_of<T>));
  }

  /// For kiln's own use, as is the conversion.
  explicit AnyValue(detail::Traced value) : operand_(value) {}
  operator const detail::TracedOperand&() const { return operand_; }

 private:
  detail::Traced checked(DType type) const;

  detail::TracedOperand operand_;
};

using AnyValues = std::vector<AnyValue>;

/// As for arrays, except that a weak integer out of range is a `ValueError`.
KILN_API AnyValue astype(const AnyValue& x, DType type);

/// As for arrays; `std::nullopt` leaves a bound out.
KILN_API AnyValue clip(const AnyValue& x, const std::optional<AnyValue>& low,
                       const std::optional<AnyValue>& high = std::nullopt);

/// Reads a captured array as `In` does, by an integer for each axis, from 0 up to its extent.
KILN_API AnyValue element_at(const AnyArray& array, const AnyValues& indices);

/// As the `map` of `kiln/map.hpp`. The function gets a value for each array, and the result has an
/// array for each value that it returns.
KILN_API std::vector<AnyArray> map_any(const std::function<AnyValues(const AnyValues&)>& function,
                                       std::vector<AnyArray> arrays);

// Branches and loops. Each function is called once, and what it does is recorded.

/// What one of the two functions returns; only that one runs on the device. They return equally
/// many values, which are promoted as by `where`.
KILN_API AnyValues cond(const AnyValue& condition, const std::function<AnyValues()>& if_true,
                        const std::function<AnyValues()>& if_false);

/// Replaces the state by `body(state)` while `condition(state)` holds, and returns the last. The
/// state keeps its first types: a body's value that they cannot hold is a `TypeError`.
KILN_API AnyValues while_loop(const std::function<AnyValue(const AnyValues&)>& condition,
                              const std::function<AnyValues(const AnyValues&)>& body,
                              const AnyValues& state);

/// The same with `body(index, state)`, for each int64 from `begin` up to, and not including, `end`.
KILN_API AnyValues for_loop(const AnyValue& begin, const AnyValue& end,
                            const std::function<AnyValues(const AnyValue&, const AnyValues&)>& body,
                            const AnyValues& state);

}  // namespace kiln
