// The table of the IR's operations.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::ir {

// Scalar operations, as ROW(name, operands, result, cost). The operands of one operation have one
// type, except for `select`'s condition. Integers wrap. Cost is in multiples of an addition.

/// What every printer spells with an instruction or an operator.
#define KILN_NATIVE_OPS(ROW)                                                                     \
  ROW(add, 2, same, 1)                                                                           \
  ROW(subtract, 2, same, 1)                                                                      \
  ROW(multiply, 2, same, 1)                                                                      \
  ROW(divide, 2, same, 6)    /* floating point */                                                \
  ROW(quotient, 2, same, 20) /* integers, truncating; undefined by 0 and on overflow */          \
  ROW(modulo, 2, same, 20)   /* what `quotient` leaves */                                        \
  ROW(negate, 1, same, 1)                                                                        \
  ROW(abs, 1, real, 1)                                                                           \
  ROW(minimum, 2, same, 2) /* NaN if either is; of two zeros, either */                          \
  ROW(maximum, 2, same, 2)                                                                       \
  ROW(bit_and, 2, same, 1) /* the four bit operations take bool too */                           \
  ROW(bit_or, 2, same, 1)                                                                        \
  ROW(bit_xor, 2, same, 1)                                                                       \
  ROW(bit_not, 1, same, 1)                                                                       \
  ROW(shift_left, 2, same, 1)    /* undefined unless 0 <= count < width */                       \
  ROW(shift_right, 2, same, 1)   /* likewise; arithmetic for signed types */                     \
  ROW(multiply_high, 2, same, 3) /* integers: the upper half of the full product */              \
  ROW(population_count, 1, same, 3)                                                              \
  ROW(leading_zeros, 1, same, 3) /* of 0, the width */                                           \
  ROW(equal, 2, boolean, 1)                                                                      \
  ROW(not_equal, 2, boolean, 1) /* the one comparison that NaN satisfies */                      \
  ROW(less, 2, boolean, 1)                                                                       \
  ROW(less_equal, 2, boolean, 1)                                                                 \
  ROW(select, 3, last, 1)                                                                        \
  ROW(cast, 1, given, 1)    /* as in C, but a float out of an integer's range gives any value */ \
  ROW(bitcast, 1, given, 0) /* between types of one size, neither bool nor complex */            \
  ROW(fma, 3, same, 1)                                                                           \
  ROW(sqrt, 1, same, 8)                                                                          \
  ROW(rsqrt, 1, same, 8) /* 1 / sqrt to a few ULP; a subnormal may count as zero */              \
  ROW(floor, 1, same, 1)                                                                         \
  ROW(ceil, 1, same, 1)                                                                          \
  ROW(trunc, 1, same, 1)                                                                         \
  ROW(round, 1, same, 1) /* halves to even */                                                    \
  ROW(copysign, 2, same, 2)

/// What a math library provides for float32 and float64, under C's name for it.
#define KILN_LIBRARY_OPS(ROW) \
  ROW(exp, 1, same, 16)       \
  ROW(expm1, 1, same, 24)     \
  ROW(log, 1, same, 24)       \
  ROW(log1p, 1, same, 30)     \
  ROW(log2, 1, same, 26)      \
  ROW(log10, 1, same, 26)     \
  ROW(sin, 1, same, 24)       \
  ROW(cos, 1, same, 24)       \
  ROW(tan, 1, same, 32)       \
  ROW(asin, 1, same, 30)      \
  ROW(acos, 1, same, 30)      \
  ROW(atan, 1, same, 28)      \
  ROW(atan2, 2, same, 36)     \
  ROW(sinh, 1, same, 30)      \
  ROW(cosh, 1, same, 24)      \
  ROW(tanh, 1, same, 24)      \
  ROW(asinh, 1, same, 48)     \
  ROW(acosh, 1, same, 48)     \
  ROW(atanh, 1, same, 40)     \
  ROW(erf, 1, same, 40)       \
  ROW(pow, 2, same, 70)       \
  ROW(hypot, 2, same, 20)     \
  ROW(fmod, 2, same, 60)      \
  ROW(nextafter, 2, same, 12)

/// What `legalise` rewrites into the above. These have NumPy's meaning for every input.
#define KILN_DERIVED_OPS(ROW)                                                         \
  ROW(convert, 1, given, 2) /* between any types; floats saturate, and NaN gives 0 */ \
  ROW(floor_divide, 2, same, 30)                                                      \
  ROW(remainder, 2, same, 30)                                                         \
  ROW(saturating_shift_left, 2, same, 3)                                              \
  ROW(saturating_shift_right, 2, same, 3)                                             \
  ROW(make_complex, 2, complex, 0)                                                    \
  ROW(real, 1, real, 0)                                                               \
  ROW(imag, 1, real, 0)                                                               \
  KILN_RELAXED_OPS(ROW)

/// float32 and float64 arithmetic that may merge with its relaxed operands, and so round otherwise.
#define KILN_RELAXED_OPS(ROW)       \
  ROW(relaxed_add, 2, same, 1)      \
  ROW(relaxed_subtract, 2, same, 1) \
  ROW(relaxed_multiply, 2, same, 1) \
  ROW(relaxed_divide, 2, same, 6)   \
  ROW(relaxed_sqrt, 1, same, 8)     \
  ROW(relaxed_addend, 1, same, 0) /* its operand, which a plain `add` may take unrounded */

// clang-format off
/// Everything else, as ROW(name). `Builder` says what each means; `kernel.hpp`, how it is laid out.
#define KILN_STRUCTURAL_OPS(ROW)                             \
  ROW(constant) ROW(scalar) ROW(load) ROW(store) ROW(atomic) \
  ROW(loop) ROW(if_) ROW(while_)                             \
  ROW(parallel) ROW(reduce)                                  \
  ROW(group_id) ROW(item_id) ROW(barrier)                    \
  ROW(group_reduce) ROW(group_scan) ROW(group_broadcast)     \
  ROW(lane_id) ROW(shuffle_xor) ROW(first_lane)              \
  ROW(splat) ROW(any_lane)

enum class Op : std::uint8_t {
#define KILN_ROW(name, ...) name,
  KILN_NATIVE_OPS(KILN_ROW)
  KILN_LIBRARY_OPS(KILN_ROW)
  KILN_DERIVED_OPS(KILN_ROW)
  KILN_STRUCTURAL_OPS(KILN_ROW)
#undef KILN_ROW
};
// clang-format on

enum class OpClass : std::uint8_t { native, library, derived, structural };

/// How a scalar operation's result type follows from its operands'.
enum class ResultRule : std::uint8_t { same, last, boolean, real, complex, given };

struct OpInfo {
  std::string_view name;
  OpClass op_class = OpClass::structural;
  int arity = 0;
  ResultRule result = ResultRule::given;
  int cost = 0;
};

const OpInfo& info(Op op);

/// Whether the operation computes one value from its operands alone, lane by lane.
inline bool is_scalar_op(Op op) { return op < Op::constant; }

inline bool is_relaxed(Op op) { return op >= Op::relaxed_add && op <= Op::relaxed_addend; }

inline bool is_access(Op op) { return op == Op::load || op == Op::store || op == Op::atomic; }

/// A `parallel` or a `reduce`.
inline bool is_logical_loop(Op op) { return op == Op::parallel || op == Op::reduce; }
/// A `loop` or a `while_`.
inline bool is_serial_loop(Op op) { return op == Op::loop || op == Op::while_; }
/// A `quotient` or a `modulo`, which may trap.
inline bool is_integer_division(Op op) { return op == Op::quotient || op == Op::modulo; }
/// Whether the operation combines the values of all of a group's items.
inline bool is_group_op(Op op) {
  return op == Op::group_reduce || op == Op::group_scan || op == Op::group_broadcast;
}

/// How an `atomic` changes what memory holds. The first six apply the operation of their name.
enum class Atomic : std::uint8_t {
  add,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_exchange,
};

/// The operation that the atomic applies; nothing for the two that exchange.
std::optional<Op> operation_of(Atomic kind);

}  // namespace kiln::ir
