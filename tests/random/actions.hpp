// Everything that a program can do, as the C++ that both runs and is printed.
//
// In an expression, `x()`, `y()` and `z()` are a step's operands, `xs()` is all of them, and
// `target()` is the first as an lvalue. `axis` is the first of `axes`; the rest are `Step`'s
// fields.
#pragma once

#include <cstdint>

// clang-format off
#define KILN_SOURCES(ROW)                                                                 \
  ROW(upload, noise(type, list, n))                                                       \
  ROW(wrap, guarded_noise(type, list, n, flag))                                           \
  ROW(full, full(list, n, type))                                                          \
  ROW(arange, reshape(arange(0, size_of(list), 1, type), list))                           \
  ROW(eye, eye(list[0], list[1], n, type))                                                \
  ROW(linspace, linspace(-2, n, list[0], Endpoint::included, type))                           \
  ROW(uniform, Rng(n).uniform(list, type))

#define KILN_VIEWS(ROW)                                                                   \
  ROW(share, x())                                                                         \
  ROW(subscript, subscripted(x(), subscripts))                                            \
  ROW(permute_dims, permute_dims(x(), axes))                                              \
  ROW(transpose, transpose(x()))                                                          \
  ROW(moveaxis, moveaxis(x(), axis, n))                                                   \
  ROW(flip, flip(x(), axes))                                                              \
  ROW(expand_dims, expand_dims(x(), axis))                                                \
  ROW(squeeze, squeeze(x()))                                                              \
  ROW(reshape, reshape(x(), list))                                                        \
  ROW(broadcast_to, broadcast_to(x(), list))                                              \
  ROW(windows, sliding_window_view(x(), n, axis))

// With the number of operands, of which all but one may be scalars.
#define KILN_ELEMENTWISE(ROW)                                                             \
  ROW(add, 2) ROW(subtract, 2) ROW(multiply, 2) ROW(divide, 2) ROW(maximum, 2)            \
  ROW(minimum, 2) ROW(floor_divide, 2) ROW(remainder, 2) ROW(pow, 2) ROW(atan2, 2)        \
  ROW(hypot, 2) ROW(logaddexp, 2) ROW(copysign, 2) ROW(nextafter, 2) ROW(logical_and, 2)  \
  ROW(logical_or, 2) ROW(logical_xor, 2) ROW(bitwise_and, 2) ROW(bitwise_or, 2)           \
  ROW(bitwise_xor, 2) ROW(bitwise_left_shift, 2) ROW(bitwise_right_shift, 2)              \
  ROW(equal, 2) ROW(not_equal, 2) ROW(less, 2) ROW(less_equal, 2) ROW(greater, 2)         \
  ROW(greater_equal, 2)                                                                   \
  ROW(negative, 1) ROW(positive, 1) ROW(abs, 1) ROW(square, 1) ROW(reciprocal, 1)         \
  ROW(sign, 1) ROW(floor, 1) ROW(ceil, 1) ROW(trunc, 1) ROW(round, 1) ROW(real, 1)        \
  ROW(imag, 1) ROW(conj, 1) ROW(isnan, 1) ROW(isinf, 1) ROW(isfinite, 1) ROW(signbit, 1)  \
  ROW(logical_not, 1) ROW(bitwise_invert, 1) ROW(sqrt, 1) ROW(exp, 1) ROW(expm1, 1)       \
  ROW(log, 1) ROW(log1p, 1) ROW(log2, 1) ROW(log10, 1) ROW(sin, 1) ROW(cos, 1)            \
  ROW(tan, 1) ROW(asin, 1) ROW(acos, 1) ROW(atan, 1) ROW(sinh, 1) ROW(cosh, 1)            \
  ROW(tanh, 1) ROW(asinh, 1) ROW(acosh, 1) ROW(atanh, 1) ROW(erf, 1)                      \
  ROW(where, 3) ROW(fma, 3) ROW(clip, 3)

// These and the next have the rule that gives their types.
#define KILN_REDUCTIONS(ROW)                                                              \
  ROW(sum, accumulation, sum(x(), axes, KeepDims(flag)))                                  \
  ROW(prod, accumulation, prod(x(), axes, KeepDims(flag)))                                \
  ROW(min, real, min(x(), axes, KeepDims(flag)))                                          \
  ROW(max, real, max(x(), axes, KeepDims(flag)))                                          \
  ROW(argmin, search, argmin(x(), axes, KeepDims(flag)))                                  \
  ROW(argmax, search, argmax(x(), axes, KeepDims(flag)))                                  \
  ROW(mean, division, mean(x(), axes, KeepDims(flag)))                                    \
  ROW(var, spread, var(x(), axes, KeepDims(flag)))                                        \
  ROW(stddev, spread, stddev(x(), axes, KeepDims(flag)))                                  \
  ROW(nansum, accumulation, nansum(x(), axes, KeepDims(flag)))                            \
  ROW(nanprod, accumulation, nanprod(x(), axes, KeepDims(flag)))                          \
  ROW(nanmin, real, nanmin(x(), axes, KeepDims(flag)))                                    \
  ROW(nanmax, real, nanmax(x(), axes, KeepDims(flag)))                                    \
  ROW(nanargmin, search, nanargmin(x(), axes, KeepDims(flag)))                            \
  ROW(nanargmax, search, nanargmax(x(), axes, KeepDims(flag)))                            \
  ROW(nanmean, division, nanmean(x(), axes, KeepDims(flag)))                              \
  ROW(nanvar, spread, nanvar(x(), axes, KeepDims(flag)))                                  \
  ROW(nanstd, spread, nanstd(x(), axes, KeepDims(flag)))                                  \
  ROW(any, logical, any(x(), axes, KeepDims(flag)))                                       \
  ROW(all, logical, all(x(), axes, KeepDims(flag)))                                       \
  ROW(count_nonzero, counting, count_nonzero(x(), axes, KeepDims(flag)))                  \
  ROW(logsumexp, exponential, logsumexp(x(), axes, KeepDims(flag)))                       \
  ROW(median, order_statistic, median(x(), axes, KeepDims(flag)))                         \
  ROW(quantile, order_statistic, quantile(x(), n / 8.0, axes, KeepDims(flag)))            \
  ROW(reduce, bitwise, reduce_by_xor(x(), axes, KeepDims(flag)))

// Each makes a row from every row along an axis.
#define KILN_ROW_FUNCTIONS(ROW)                                                           \
  ROW(softmax, exponential, softmax(x(), axis))                                           \
  ROW(log_softmax, exponential, log_softmax(x(), axis))                                   \
  ROW(cumulative_sum, accumulation, cumulative_sum(x(), axis, {.include_initial = flag})) \
  ROW(cumulative_prod, accumulation, cumulative_prod(x(), axis, {.include_initial = flag})) \
  ROW(cumulative_max, real, cumulative_max(x(), axis))                                    \
  ROW(cumulative_min, real, cumulative_min(x(), axis))                                    \
  ROW(scan, bitwise, scan_for_last_odd(x(), axis))                                        \
  ROW(diff, any_type, diff(x(), axis))                                                    \
  ROW(sort, real, sort(x(), axis, {.descending = flag}))                                  \
  ROW(argsort, search, argsort(x(), axis, {.descending = flag}))                          \
  ROW(top_k, real, top_k(x(), n, axis, {.largest = flag}).values)                         \
  ROW(top_k_indices, search, top_k(x(), n, axis, {.largest = flag}).indices)

#define KILN_REARRANGEMENTS(ROW)                                                          \
  ROW(roll, roll(x(), list, axes))                                                        \
  ROW(roll_flat, roll(x(), n))                                                            \
  ROW(pad, pad(x(), PadWidths(list[0], list[1]), n))                                      \
  ROW(pad_by_mode, pad(x(), PadWidths(list[0], list[1]), PadMode(n)))                     \
  ROW(tile, tile(x(), list))                                                              \
  ROW(repeat, repeat(x(), n, axis))                                                       \
  ROW(repeat_each, repeat(x(), y(), axis))                                                \
  ROW(tril, tril(x(), n))                                                                 \
  ROW(triu, triu(x(), n))                                                                 \
  ROW(concat, concat(xs(), axis))                                                         \
  ROW(stack, stack(xs(), axis))                                                           \
  ROW(take, take(x(), y(), axis))                                                         \
  ROW(take_flat, take(x(), y()))                                                          \
  ROW(take_along_axis, take_along_axis(x(), y(), axis))                                   \
  ROW(select, x()(y()))                                                                   \
  ROW(pick, x()(y(), z()))

#define KILN_SEARCHES(ROW)                                                                \
  ROW(unique_values, unique_values(x()))                                                  \
  ROW(unique_counts, unique_counts(x()).counts)                                           \
  ROW(unique_inverse, unique_inverse(x()).inverse_indices)                                \
  ROW(unique_indices, unique_all(x()).indices)                                            \
  ROW(nonzero, nonzero(x())[axis])                                                        \
  ROW(bincount, bincount(x()))                                                            \
  ROW(histogram, histogram(x(), Bins(8, -4, 4)).counts)                                   \
  ROW(isin, isin(x(), y(), {.invert = flag}))                                             \
  ROW(searchsorted, searchsorted(sort(reshape(y(), {-1})), x(), {.side = SearchSide(flag)}))

#define KILN_PRODUCTS(ROW)                                                                \
  ROW(matmul, matmul(x(), y()))                                                           \
  ROW(vecdot, vecdot(x(), y()))                                                           \
  ROW(tensordot, tensordot(x(), y(), 1))                                                  \
  ROW(einsum, einsum("...ik,...jk->...ij", x(), y()))

#define KILN_CONVERSIONS(ROW)                                                             \
  ROW(copy, x().copy())                                                                   \
  ROW(astype, astype(x(), type))                                                          \
  ROW(reinterpret, reinterpret(x(), type).copy())                                         \
  ROW(regroup_bytes, reinterpret(x().copy(), type).copy())                                \
  ROW(isclose, isclose(x(), y()))                                                         \
  ROW(map_with_loop, map_with_loop(x(), n))                                               \
  ROW(map_to_pair, map_to_pair(x(), y(), flag))                                           \
  ROW(map_to_struct, map_to_struct(x(), y(), flag))                                       \
  ROW(kernel, reverse_in_groups(x()))

#define KILN_WRITES(ROW)                                                                  \
  ROW(assign, target().assign(y()))                                                       \
  ROW(add_assign, target() += y())                                                        \
  ROW(multiply_assign, target() *= y())                                                   \
  ROW(fill, target().fill(n))                                                             \
  ROW(increment, target() += n)                                                           \
  ROW(copy_range, copy(target(), list[0], y(), list[1], n))                               \
  ROW(put, target()(y()) = z())                                                           \
  ROW(put_along_axis, put_along_axis(target(), y(), z(), axis))                           \
  ROW(scatter_add, scatter_add(target(), y(), z(), axis))

#define KILN_CONTROLS(ROW)                                                                \
  ROW(drop, target().release())                                                           \
  ROW(eval, eval(xs()))                                                                   \
  ROW(synchronize, synchronize(x()))                                                      \
  ROW(synchronize_all, synchronize())                                                     \
  ROW(read, elements_of(x()))

#define KILN_ACTIONS(ROW)                                                                 \
  KILN_SOURCES(ROW) KILN_VIEWS(ROW) KILN_ELEMENTWISE(ROW) KILN_REDUCTIONS(ROW)            \
  KILN_ROW_FUNCTIONS(ROW) KILN_REARRANGEMENTS(ROW) KILN_SEARCHES(ROW) KILN_PRODUCTS(ROW)  \
  KILN_CONVERSIONS(ROW) KILN_WRITES(ROW) KILN_CONTROLS(ROW)
// clang-format on

namespace kiln::random_programs {

enum class Action : std::uint8_t {
#define KILN_ROW(name, ...) name,
  KILN_ACTIONS(KILN_ROW)
#undef KILN_ROW
};

/// The actions from one to another, both included.
struct Actions {
  Action first;
  Action last;

  constexpr bool has(Action action) const { return action >= first && action <= last; }
};

inline constexpr Actions sources{Action::upload, Action::uniform};
inline constexpr Actions views{Action::share, Action::windows};
inline constexpr Actions binary_functions{Action::add, Action::greater_equal};
inline constexpr Actions comparisons{Action::equal, Action::greater_equal};
inline constexpr Actions unary_functions{Action::negative, Action::erf};
inline constexpr Actions elementwise_functions{Action::add, Action::clip};
inline constexpr Actions reductions{Action::sum, Action::reduce};
inline constexpr Actions row_functions{Action::softmax, Action::top_k_indices};
inline constexpr Actions rearrangements{Action::roll, Action::pick};
inline constexpr Actions searches{Action::unique_values, Action::searchsorted};
inline constexpr Actions products{Action::matmul, Action::einsum};
inline constexpr Actions conversions{Action::copy, Action::kernel};
inline constexpr Actions writes{Action::assign, Action::scatter_add};
inline constexpr Actions controls{Action::drop, Action::read};

constexpr bool has_result(Action action) { return action < writes.first; }

}  // namespace kiln::random_programs
