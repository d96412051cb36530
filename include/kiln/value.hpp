// What the lambdas of `map`, `reduce` and `kernel` compute with.
//
// A lambda runs once on the host, and kiln records what it does with these. They exist only
// meanwhile: one that is used after its lambda, branch or loop body has ended throws `ValueError`.
#pragma once

#include <type_traits>

#include "kiln/detail/tracing.hpp"
#include "kiln/elementwise.hpp"

namespace kiln {

class AnyValue;  // kiln/any_value.hpp

namespace detail {

template <class... Operands>
concept HasAnyValue = (std::is_same_v<Operands, AnyValue> || ...);

template <const Signature& Function, class... Operands>
inline constexpr Typing traced_typing = resolve(Function.rule, {traced_type<Operands>...});

/// Whether the function takes these operands, by the rules for arrays, as far as their types tell.
template <const Signature& Function, class... Operands>
concept Traces = ((TracedOrScalar<Operands> || HasAnyValue<Operands>) && ...) &&
                 (HasAnyValue<Operands...> ||
                  ((TracedLike<Operands> || ...) && traced_typing<Function, Operands...>.accepted));

#define KILN_FOR_EACH_UPDATE(ROW) \
  ROW(+=, add)                    \
  ROW(-=, subtract)               \
  ROW(*=, multiply)               \
  ROW(/=, divide)                 \
  ROW(%=, remainder)              \
  ROW(&=, bitwise_and)            \
  ROW(|=, bitwise_or)             \
  ROW(^=, bitwise_xor)            \
  ROW(<<=, bitwise_left_shift)    \
  ROW(>>=, bitwise_right_shift)

}  // namespace detail

/// A number or a struct on the device. It has the operators and elementwise functions of arrays,
/// with their meaning and their promotion.
template <Element T>
class Value : public detail::TracedBase<T> {
 public:
  /// A C++ number of no higher category, or a struct.
  template <detail::Fits<T> X>
  Value(const X& x)
      : value_(detail::tracing::convert("Value", detail::traced_operand(x), dtype_of<T>)) {}
  /// A complex number, from its parts.
  template <detail::Condition Real, detail::Condition Imag>
    requires(is_complex(detail::static_dtype<T>))
  Value(const Real& real, const Imag& imag)
      : value_(detail::tracing::make_complex(
            detail::tracing::convert("Value", real, real_type(dtype_of<T>)),
            detail::tracing::convert("Value", imag, real_type(dtype_of<T>)))) {}
  /// For kiln's own use.
  explicit Value(detail::Traced value) : value_(value) {}
  Value(const Value&) = default;
  ~Value() = default;

  void operator=(const Value&) = delete;  // A Value cannot be assigned to; declare a Var.

#define KILN_ROW(symbol, name)                                                       \
  template <class X>                                                                 \
  void operator symbol(const X& /*x*/) const {                                       \
    static_assert(detail::never<X>,                                                  \
                  "a Value, or an element of an In, cannot be assigned to; declare " \
                  "a Var, or an InOut");                                             \
  }
  KILN_FOR_EACH_UPDATE(KILN_ROW)
#undef KILN_ROW

  /// For kiln's own use.
  detail::Traced traced() const { return value_; }

 private:
  detail::Traced value_;
};

namespace detail {

template <const Signature& Function, class... Operands>
auto traced_call(const Operands&... operands) {
  using Typed = Value<element_t<traced_typing<Function, Operands...>.result>>;
  return std::conditional_t<HasAnyValue<Operands...>, AnyValue, Typed>(
      tracing::apply(Function, {operands...}));
}

/// As for arrays, the result may be of no higher kind: `integer += 0.5` is an error.
template <const Signature& Function, class T, class X>
concept UpdatesTraced =
    Traces<Function, Value<T>, X> &&
    required(can_update(traced_typing<Function, Value<T>, X>.result, static_dtype<T>),
             "the result is of a higher kind than its destination; use astype");

}  // namespace detail

/// A value that can be assigned to, in branches and loops too. It converts what it is given, as
/// an array's `assign` does. A copy is another variable, so capture it by reference.
template <Element T>
class Var : public detail::TracedBase<T> {
 public:
  /// All its bytes are zero.
  Var() : target_(detail::tracing::declare(detail::tracing::zero(dtype_of<T>))) {}
  template <detail::Gives<T> X>
  Var(const X& initial)
      : target_(detail::tracing::declare(
            detail::tracing::convert("Var", detail::traced_operand(initial), dtype_of<T>))) {}
  Var(const Var& other)
      : detail::TracedBase<T>(other), target_(detail::tracing::declare(other.traced())) {}
  ~Var() = default;

  template <detail::Gives<T> X>
  Var& operator=(const X& x) {
    detail::tracing::store(target_, detail::traced_operand(x));
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads before it writes.
  Var& operator=(const Var& other) {
    detail::tracing::store(target_, other);
    return *this;
  }

#define KILN_ROW(symbol, name)                                              \
  template <class X>                                                        \
    requires detail::UpdatesTraced<detail::signatures::name, T, X>          \
  Var& operator symbol(const X & x) {                                       \
    return *this = detail::traced_call<detail::signatures::name>(*this, x); \
  }
  KILN_FOR_EACH_UPDATE(KILN_ROW)
#undef KILN_ROW

  Var& operator++() { return *this += 1; }
  Var& operator--() { return *this -= 1; }
  Value<T> operator++(int) { return step(1); }
  Value<T> operator--(int) { return step(-1); }

  /// What it holds at this point of the code.
  operator Value<T>() const { return Value<T>(traced()); }

  /// For kiln's own use.
  detail::Traced traced() const { return detail::tracing::load(target_); }
  const detail::VariablePart& target() const { return target_; }

 private:
  Value<T> step(int direction) {
    const Value<T> before = *this;
    direction > 0 ? ++*this : --*this;
    return before;
  }

  detail::VariablePart target_;
};

/// An element in memory, as in `a[i]`, or a field of one or of a `Var`. It is the value that was
/// there when it was named, so `auto old = a[i]` keeps that; and `a[i] = x` writes.
template <Element T, class Target = detail::Location>
class ElementReference : public Value<T> {
 public:
  /// For kiln's own use.
  explicit ElementReference(const Target& target)
      : Value<T>(detail::tracing::load(target)), target_(target) {}
  ElementReference(const ElementReference&) = default;
  ~ElementReference() = default;

  template <detail::Gives<T> X>
  void operator=(const X& x) && {
    detail::tracing::store(target_, detail::traced_operand(x));
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  void operator=(const ElementReference& other) && { detail::tracing::store(target_, other); }
  template <class X>
  void operator=(const X&) & = delete;  // A named element is a Value; write a[i] = x, or use a Var.

#define KILN_ROW(symbol, name)                                                                \
  template <class X>                                                                          \
    requires detail::UpdatesTraced<detail::signatures::name, T, X>                            \
  void operator symbol(const X& x)&& {                                                        \
    detail::tracing::store(target_, detail::traced_call<detail::signatures::name>(*this, x)); \
  }
  KILN_FOR_EACH_UPDATE(KILN_ROW)
#undef KILN_ROW

  /// For kiln's own use.
  const Target& target() const { return target_; }

 private:
  Target target_;
};

/// An element of an `In`.
template <Element T>
class InElement : public Value<T> {
 public:
  /// For kiln's own use.
  explicit InElement(const detail::Location& target) : Value<T>(detail::tracing::load(target)) {}
  explicit InElement(detail::Traced value) : Value<T>(value) {}
  InElement(const InElement&) = default;
  ~InElement() = default;

  template <class X>
  void operator=(const X&) = delete;          // An In cannot be written; declare an Out or InOut.
  void operator=(const InElement&) = delete;  // An In cannot be written; declare an Out or InOut.
};

/// An element of an `Out`.
template <Element T>
class OutElement {
 public:
  using value_type = T;

  /// For kiln's own use.
  explicit OutElement(const detail::Location& target) : target_(target) {}
  OutElement(const OutElement&) = default;
  ~OutElement() = default;

  template <detail::Gives<T> X>
  void operator=(const X& x) const {
    detail::tracing::store(target_, detail::traced_operand(x));
  }
  void operator=(const OutElement&) const = delete;  // An Out cannot be read; declare an InOut.

#define KILN_ROW(symbol, name)                                                  \
  template <class X>                                                            \
  void operator symbol(const X& /*x*/) const {                                  \
    static_assert(detail::never<X>, "an Out cannot be read; declare an InOut"); \
  }
  KILN_FOR_EACH_UPDATE(KILN_ROW)
#undef KILN_ROW

  /// For kiln's own use.
  const detail::Location& target() const { return target_; }

 private:
  detail::Location target_;
};

#undef KILN_FOR_EACH_UPDATE

}  // namespace kiln
