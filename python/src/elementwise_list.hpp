// The elementwise functions of one and of two operands, each with its docstring.
#pragma once

// clang-format off
#define KILN_PYTHON_UNARY_FUNCTIONS(X) \
  X(abs, "The magnitude of each element.") \
  X(acos, "The inverse cosine, in radians.") \
  X(acosh, "The inverse hyperbolic cosine.") \
  X(asin, "The inverse sine, in radians.") \
  X(asinh, "The inverse hyperbolic sine.") \
  X(atan, "The inverse tangent, in radians.") \
  X(atanh, "The inverse hyperbolic tangent.") \
  X(bitwise_invert, "Flips every bit of integers, or negates bools.") \
  X(ceil, "Rounds up. Integers keep their type.") \
  X(conj, "The complex conjugate. Real numbers stay as they are.") \
  X(cos, "The cosine of angles in radians.") \
  X(cosh, "The hyperbolic cosine.") \
  X(erf, "The error function.") \
  X(exp, "e to the power of each element.") \
  X(expm1, "exp(x) - 1, accurate near 0.") \
  X(floor, "Rounds down. Integers keep their type.") \
  X(imag, "A copy of the imaginary parts.") \
  X(isfinite, "Whether each element is neither infinite nor NaN.") \
  X(isinf, "Whether each element, or one of its parts, is infinite.") \
  X(isnan, "Whether each element, or one of its parts, is NaN.") \
  X(log, "The natural logarithm.") \
  X(log10, "The logarithm to base 10.") \
  X(log1p, "log(1 + x), accurate near 0.") \
  X(log2, "The logarithm to base 2.") \
  X(logical_not, "Whether each element is false or zero.") \
  X(negative, "-x.") \
  X(positive, "+x, which is a copy.") \
  X(real, "A copy of the real parts.") \
  X(reciprocal, "1 / x. Integers give float64.") \
  X(round, "Rounds to the nearest whole number, and halves to the even one.") \
  X(sign, "-1, 0, 1 or NaN; for a complex number, x / abs(x) or 0.") \
  X(signbit, "Whether the sign bit is set, as it is for -0.") \
  X(sin, "The sine of angles in radians.") \
  X(sinh, "The hyperbolic sine.") \
  X(sqrt, "The principal square root.") \
  X(square, "x * x.") \
  X(tan, "The tangent of angles in radians.") \
  X(tanh, "The hyperbolic tangent.") \
  X(trunc, "Rounds towards zero. Integers keep their type.")

// The second column is a `HugeIntegers`.
#define KILN_PYTHON_BINARY_FUNCTIONS(X) \
  X(add, refused, "x1 + x2. Integers wrap.") \
  X(atan2, rounded, "The angle of the point (x2, x1), in radians.") \
  X(bitwise_and, refused, "x1 & x2.") \
  X(bitwise_left_shift, refused, "x1 << x2. A shift by the width or more leaves 0.") \
  X(bitwise_or, refused, "x1 | x2.") \
  X(bitwise_right_shift, refused, "x1 >> x2, which keeps the sign.") \
  X(bitwise_xor, refused, "x1 ^ x2.") \
  X(copysign, rounded, "The magnitude of x1 with the sign of x2.") \
  X(divide, rounded, "x1 / x2. Integers give float64.") \
  X(equal, compared, "x1 == x2. Integers of any two types are compared exactly.") \
  X(floor_divide, refused, "x1 // x2. An integer divided by 0 gives 0.") \
  X(greater, compared, "x1 > x2.") \
  X(greater_equal, compared, "x1 >= x2.") \
  X(hypot, rounded, "sqrt(x1**2 + x2**2), without overflow on the way.") \
  X(less, compared, "x1 < x2.") \
  X(less_equal, compared, "x1 <= x2.") \
  X(logaddexp, rounded, "log(exp(x1) + exp(x2)), without overflow on the way.") \
  X(logical_and, rounded, "Whether both are true or nonzero.") \
  X(logical_or, rounded, "Whether either is true or nonzero.") \
  X(logical_xor, rounded, "Whether exactly one is true or nonzero.") \
  X(maximum, refused, "The greater of each pair, or NaN if either is.") \
  X(minimum, refused, "The lesser of each pair, or NaN if either is.") \
  X(multiply, refused, "x1 * x2. Integers wrap.") \
  X(nextafter, rounded, "The neighbour of x1 in the direction of x2.") \
  X(not_equal, compared, "x1 != x2.") \
  X(pow, refused, "x1 ** x2.") \
  X(remainder, refused, "x1 % x2, which has the sign of x2.") \
  X(subtract, refused, "x1 - x2. Integers wrap.")
// clang-format on
