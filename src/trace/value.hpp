// Values and variables of traced code, whose types are known at run time.
//
// This is the vocabulary of kiln's own kernels, and what the typed `kiln::Value` rests on. Its
// operators mean what the IR's do: integer `/` and `%` truncate, and are undefined by 0; a shift
// must be less than the width. Operands of two types meet in `result_type`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

#include "core/constant.hpp"
#include "ir/op.hpp"
#include "kiln/detail/traced.hpp"
#include "schedule/function.hpp"

namespace kiln::trace {

using detail::Traced;

/// A number or a record that the code being traced has computed. `=` only rebinds the C++ name. It
/// may be used until the branch or loop body that made it ends.
class Value {
 public:
  Value() = default;
  explicit Value(Traced traced) : traced_(traced) {}
  /// A C++ number, which takes the type of what it meets: on its own, bool, int64 or float64.
  template <class T>
    requires std::is_arithmetic_v<T>
  Value(T number) : is_literal_(true) {
    if constexpr (std::is_integral_v<T>) {
      traced_.type = std::is_same_v<T, bool> ? DType::bool_ : DType::int64;
      integer_ = static_cast<std::int64_t>(+number);
    } else {
      traced_.type = DType::float64;
      real_ = static_cast<double>(number);
    }
  }

  DType type() const { return traced_.type; }
  bool is_literal() const { return is_literal_; }
  /// Its place on the current tape.
  Traced traced() const;

  /// As `astype`: integers wrap, floats saturate, and what is not zero is true.
  Value cast(DType to) const;
  /// The number or record that starts at this byte.
  Value part(DType part, int offset) const;
  /// A copy in which `part` starts at this byte.
  Value with_part(Value part, int offset) const;

 private:
  Traced traced_;
  bool is_literal_ = false;
  std::int64_t integer_ = 0;
  double real_ = 0;
};

Value constant(const Constant& number);
/// A number or a record, from the bytes that an array would hold.
Value constant(DType type, const void* bytes);
/// Of any type, records too.
Value zero(DType type);
/// A value that changes from one trace to the next, and so is never compiled in.
Value input(const Constant& number);
Value input(DType type, const void* bytes);
/// The record of `tuple_type`, and one of a record's fields.
Value tuple(std::span<const Value> fields);
Value field_at(Value record, std::size_t position);

// A variant's or an optional's alternatives, by position. One that is not held reads as zero.
Value holds_alternative(Value whole, std::size_t position);
Value read_alternative(Value whole, std::size_t position);
Value make_alternative(DType type, std::size_t position, Value payload);

/// Any scalar operation of the IR whose type follows from its operands'.
Value apply(ir::Op op, Value a);
Value apply(ir::Op op, Value a, Value b);
Value apply(ir::Op op, Value a, Value b, Value c);

/// Calls a function without buffers on the leaves of up to three values.
Value call(const schedule::FunctionPtr& function, DType result,
           std::initializer_list<Value> arguments);

/// Takes records too. Both sides are computed.
Value select(Value condition, Value a, Value b);

inline Value operator+(Value a, Value b) { return apply(ir::Op::add, a, b); }
inline Value operator-(Value a, Value b) { return apply(ir::Op::subtract, a, b); }
inline Value operator*(Value a, Value b) { return apply(ir::Op::multiply, a, b); }
Value operator/(Value a, Value b);
inline Value operator%(Value a, Value b) { return apply(ir::Op::modulo, a, b); }
inline Value operator&(Value a, Value b) { return apply(ir::Op::bit_and, a, b); }
inline Value operator|(Value a, Value b) { return apply(ir::Op::bit_or, a, b); }
inline Value operator^(Value a, Value b) { return apply(ir::Op::bit_xor, a, b); }
/// A shift has the type of its left side, unless that is a C++ number.
Value operator<<(Value a, Value b);
Value operator>>(Value a, Value b);
inline Value operator-(Value a) { return apply(ir::Op::negate, a); }
inline Value operator~(Value a) { return apply(ir::Op::bit_not, a); }

inline Value operator==(Value a, Value b) { return apply(ir::Op::equal, a, b); }
inline Value operator!=(Value a, Value b) { return apply(ir::Op::not_equal, a, b); }
inline Value operator<(Value a, Value b) { return apply(ir::Op::less, a, b); }
inline Value operator<=(Value a, Value b) { return apply(ir::Op::less_equal, a, b); }
inline Value operator>(Value a, Value b) { return apply(ir::Op::less, b, a); }
inline Value operator>=(Value a, Value b) { return apply(ir::Op::less_equal, b, a); }

// These compute both sides; see `and_` and `or_`.
inline Value operator&&(Value a, Value b) { return a.cast(DType::bool_) & b.cast(DType::bool_); }
inline Value operator||(Value a, Value b) { return a.cast(DType::bool_) | b.cast(DType::bool_); }
inline Value operator!(Value a) { return ~a.cast(DType::bool_); }

inline Value minimum(Value a, Value b) { return apply(ir::Op::minimum, a, b); }
inline Value maximum(Value a, Value b) { return apply(ir::Op::maximum, a, b); }
inline Value fma(Value a, Value b, Value c) { return apply(ir::Op::fma, a, b, c); }

/// `+=` and the like, for a class with `=`.
#define KILN_TRACE_UPDATES(qualifier)                      \
  void operator+=(Value x) qualifier { set(get() + x); }   \
  void operator-=(Value x) qualifier { set(get() - x); }   \
  void operator*=(Value x) qualifier { set(get() * x); }   \
  void operator/=(Value x) qualifier { set(get() / x); }   \
  void operator&=(Value x) qualifier { set(get() & x); }   \
  void operator|=(Value x) qualifier { set(get() | x); }   \
  void operator^=(Value x) qualifier { set(get() ^ x); }   \
  void operator<<=(Value x) qualifier { set(get() << x); } \
  void operator>>=(Value x) qualifier { set(get() >> x); }

/// What an assignment within a branch or a loop changes for the code after it. It keeps its first
/// type, to which it casts what it is given. A copy is another variable.
class Variable {
 public:
  Variable(Value initial);
  /// Another name for a variable that exists.
  explicit Variable(Traced variable) : variable_(variable) {}
  Variable(DType type, Value initial) : Variable(initial.cast(type)) {}
  Variable(const Variable& other) : Variable(other.get()) {}
  ~Variable() = default;

  Variable& operator=(Value value) {
    set(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads before it writes.
  Variable& operator=(const Variable& other) { return *this = other.get(); }
  KILN_TRACE_UPDATES(&)

  DType type() const { return variable_.type; }
  Traced traced() const { return variable_; }
  /// What it holds at this point of the code.
  Value get() const;
  operator Value() const { return get(); }

 private:
  void set(Value value) const;

  Traced variable_;
};

}  // namespace kiln::trace
