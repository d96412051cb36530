// Lets IR be written as formulas.
#pragma once

#include <concepts>
#include <cstdint>

#include "ir/builder.hpp"

namespace kiln::ir {

/// A scalar value with its builder. A C++ number beside a term becomes a constant of its type.
///
/// C++ leaves the order of operands' evaluation open, so two compilers may number a formula's
/// values differently; one build always gives one kernel.
class Term {
 public:
  Term(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  operator Value() const { return value_; }
  DType type() const { return value_.type; }
  Builder& builder() const { return *builder_; }

  /// The argument as a term; a number takes this term's type.
  Term like(Value value) const { return {*builder_, value}; }
  Term like(double number) const { return like(builder_->real(type(), number)); }
  template <std::integral T>
  Term like(T number) const {
    return like(builder_->integer(type(), static_cast<std::int64_t>(number)));
  }

  /// `op(*this, others…)`.
  template <class... Others>
  Term apply(Op op, Others... others) const {
    return like(builder_->apply(op, value_, like(others)...));
  }
  Term cast(DType type) const { return like(builder_->apply(Op::cast, type, value_)); }
  Term bitcast(DType type) const { return like(builder_->apply(Op::bitcast, type, value_)); }

 private:
  Builder* builder_;
  Value value_;
};

template <class A, class B>
concept EitherIsTerm = std::same_as<A, Term> || std::same_as<B, Term>;

template <class A, class B>
  requires EitherIsTerm<A, B>
Term apply(Op op, A a, B b) {
  if constexpr (std::same_as<A, Term>) {
    return a.apply(op, b);
  } else {
    return b.like(a).apply(op, b);
  }
}

#define KILN_TERM_OPERATOR(symbol, expression) \
  template <class A, class B>                  \
    requires EitherIsTerm<A, B>                \
  Term operator symbol(A a, B b) {             \
    return expression;                         \
  }
KILN_TERM_OPERATOR(+, apply(Op::add, a, b))
KILN_TERM_OPERATOR(-, apply(Op::subtract, a, b))
KILN_TERM_OPERATOR(*, apply(Op::multiply, a, b))
KILN_TERM_OPERATOR(%, apply(Op::modulo, a, b))
KILN_TERM_OPERATOR(&, apply(Op::bit_and, a, b))
KILN_TERM_OPERATOR(|, apply(Op::bit_or, a, b))
KILN_TERM_OPERATOR(^, apply(Op::bit_xor, a, b))
KILN_TERM_OPERATOR(<<, apply(Op::shift_left, a, b))
KILN_TERM_OPERATOR(>>, apply(Op::shift_right, a, b))
KILN_TERM_OPERATOR(<, apply(Op::less, a, b))
KILN_TERM_OPERATOR(<=, apply(Op::less_equal, a, b))
KILN_TERM_OPERATOR(>, apply(Op::less, b, a))
KILN_TERM_OPERATOR(>=, apply(Op::less_equal, b, a))
#undef KILN_TERM_OPERATOR

/// Truncates integers.
template <class A, class B>
  requires EitherIsTerm<A, B>
Term operator/(A a, B b) {
  if constexpr (std::same_as<A, Term>) {
    return a.apply(is_integer(a.type()) ? Op::quotient : Op::divide, b);
  } else {
    return b.like(a) / b;
  }
}

inline Term operator-(Term a) { return a.apply(Op::negate); }
inline Term operator~(Term a) { return a.apply(Op::bit_not); }

// Named, because C++20 rewrites `==` and `!=` in terms of bool.
template <class B>
Term equal(Term a, B b) {
  return a.apply(Op::equal, b);
}
template <class B>
Term not_equal(Term a, B b) {
  return a.apply(Op::not_equal, b);
}

template <class A, class B>
  requires EitherIsTerm<A, B>
Term select(Term condition, A a, B b) {
  if constexpr (std::same_as<A, Term>) {
    return condition.apply(Op::select, a, a.like(b));
  } else {
    return condition.apply(Op::select, b.like(a), b);
  }
}

}  // namespace kiln::ir
