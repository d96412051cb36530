// The rules that give each function's types, for templates and for the library alike.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "kiln/dtype.hpp"
#include "kiln/promotion.hpp"

namespace kiln::detail {

/// An array's type, or a scalar's, which is weak: it counts only if it is of a higher category.
struct OperandType {
  DType type = DType::bool_;
  bool weak = true;
};

/// The common types that a function accepts.
enum class Domain : std::uint8_t { all, numeric, real, real_numeric, integral };

/// The type in which a function computes, given its operands' common type.
enum class Computation : std::uint8_t {
  common,
  no_bool,         ///< int8 for bool.
  inexact,         ///< For integers, the smallest floating-point type that holds them.
  quotient,        ///< float64 for integers.
  widest_integer,  ///< int64 or uint64 for integers.
  comparison,      ///< uint64 for uint64 with a signed integer, whose sign is compared apart.
  boolean,
};

/// The type of a function's result, given the type in which it computes.
enum class Outcome : std::uint8_t {
  same,
  real,
  boolean,
  position,
  first,  ///< The first operand's, if that is of the same category.
};

struct Rule {
  Domain domain = Domain::all;
  Computation computation = Computation::common;
  Outcome outcome = Outcome::same;
  bool has_condition = false;  ///< The first operand takes no part in promotion.
};

struct Signature {
  std::string_view name;
  Rule rule;
};

struct Typing {
  bool accepted;
  DType common;
  DType computation;
  DType result;
};

/// Like `kind_of`, but all integers are one.
constexpr Kind category_of(DType type) {
  return is_integer(type) ? Kind::signed_integer : kind_of(type);
}

constexpr OperandType promote(OperandType a, OperandType b) {
  if (!a.weak && !b.weak) return {result_type(a.type, b.type), false};
  const bool weak = a.weak && b.weak;
  if (category_of(a.type) == category_of(b.type)) {
    if (!weak) return a.weak ? b : a;
    const DType both = result_type(a.type, b.type);
    return {category_of(both) == category_of(a.type) ? both : DType::uint64, true};
  }
  const bool ascending = category_of(a.type) < category_of(b.type);
  const OperandType low = ascending ? a : b;
  const OperandType high = ascending ? b : a;
  return {!low.weak && is_floating(low.type) ? complex_type(low.type) : high.type, weak};
}

constexpr bool contains(Domain domain, DType type) {
  switch (domain) {
    case Domain::all: return true;
    case Domain::numeric: return !is_bool(type);
    case Domain::real: return !is_complex(type);
    case Domain::real_numeric: return !is_bool(type) && !is_complex(type);
    case Domain::integral: return !is_inexact(type);
  }
  return false;
}

/// What all the operands' types have in common.
struct CommonType {
  OperandType promoted;
  bool exact = true;  ///< No operand is floating-point or complex, though `promoted` may be.
  DType widest_array = DType::bool_;

  constexpr void add(OperandType operand) {
    promoted = promote(promoted, operand);
    exact = exact && !is_inexact(operand.type);
    if (!operand.weak) widest_array = wider(operand.type, widest_array);
  }
};

constexpr DType computation_type(Computation computation, const CommonType& common) {
  const DType type = common.promoted.type;
  if (computation == Computation::boolean) return DType::bool_;
  if (!common.exact) return type;
  switch (computation) {
    case Computation::no_bool: return is_bool(type) ? DType::int8 : type;
    case Computation::inexact:
      // Each array is converted on its own, so that int8 with uint8 needs no more than float16.
      return inexact_type(is_bool(common.widest_array) ? type : common.widest_array);
    case Computation::quotient: return DType::float64;
    case Computation::widest_integer:
      return is_unsigned_integer(type) ? DType::uint64 : DType::int64;
    case Computation::comparison: return is_inexact(type) ? DType::uint64 : type;
    default: return type;
  }
}

constexpr DType outcome_type(Outcome outcome, DType computation, DType first) {
  switch (outcome) {
    case Outcome::same: return computation;
    case Outcome::real: return real_type(computation);
    case Outcome::boolean: return DType::bool_;
    case Outcome::position: return DType::int64;
    case Outcome::first:
      return category_of(first) == category_of(computation) ? first : computation;
  }
  return computation;
}

/// No rule accepts a struct or a union; the first of those is then given as the common type.
constexpr Typing resolve(Rule rule, std::initializer_list<OperandType> operands) {
  for (const OperandType operand : operands) {
    if (is_record(operand.type)) return {false, operand.type, DType::bool_, DType::bool_};
  }
  CommonType common;
  for (const auto* operand = operands.begin() + (rule.has_condition ? 1 : 0);
       operand != operands.end(); ++operand) {
    common.add(*operand);
  }
  const DType computation = computation_type(rule.computation, common);
  return {contains(rule.domain, common.promoted.type), common.promoted.type, computation,
          outcome_type(rule.outcome, computation, operands.begin()->type)};
}

/// What `astype` and assignment allow: among numbers, everything but dropping an imaginary part.
constexpr bool can_convert(DType from, DType to) {
  if (is_record(from) || is_record(to)) return from == to;
  return !is_complex(from) || is_complex(to) || is_bool(to);
}

/// What compound assignment allows: NumPy's "same_kind" rule.
constexpr bool can_update(DType from, DType to) { return kind_of(from) <= kind_of(to); }

namespace rules {

inline constexpr Rule any_type{};
inline constexpr Rule numeric{Domain::numeric};
inline constexpr Rule real{Domain::real};
inline constexpr Rule real_numeric{Domain::real_numeric};
inline constexpr Rule part{Domain::all, Computation::common, Outcome::real};
inline constexpr Rule power{Domain::all, Computation::no_bool};
inline constexpr Rule division{Domain::all, Computation::quotient};
inline constexpr Rule floor_division{Domain::real, Computation::no_bool};
inline constexpr Rule inexact{Domain::all, Computation::inexact};
inline constexpr Rule floating{Domain::real, Computation::inexact};
inline constexpr Rule bitwise{Domain::integral};
inline constexpr Rule shift{Domain::integral, Computation::no_bool};
inline constexpr Rule logical{Domain::all, Computation::boolean};
inline constexpr Rule predicate{Domain::all, Computation::comparison, Outcome::boolean};
inline constexpr Rule real_predicate{Domain::real, Computation::comparison, Outcome::boolean};
inline constexpr Rule selection{.has_condition = true};
inline constexpr Rule clipping{Domain::real, Computation::common, Outcome::first};
inline constexpr Rule accumulation{Domain::all, Computation::widest_integer};
inline constexpr Rule spread{Domain::all, Computation::quotient, Outcome::real};
inline constexpr Rule search{Domain::real, Computation::common, Outcome::position};

}  // namespace rules
}  // namespace kiln::detail
