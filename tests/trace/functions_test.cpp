// Every elementwise function gives a traced value the type and the bits that it gives an array.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "kiln/kiln.hpp"
#include "kiln/map.hpp"
#include "support/support.hpp"
#include "trace/value.hpp"

namespace kiln {
namespace {

using detail::Handle;
using detail::Operand;
using detail::Traced;
using detail::TracedOperand;

template <class X, class T>
constexpr bool gives = std::is_same_v<X, Value<T>>;

template <class T>
const Value<T>& some();

static_assert(gives<decltype(some<float>() * 0.5), float>);
static_assert(gives<decltype(some<std::uint8_t>() / 255.f), float>);
static_assert(gives<decltype(some<int>() / 2), double>);
static_assert(gives<decltype(some<std::int8_t>() + some<std::uint8_t>()), std::int16_t>);
static_assert(gives<decltype(abs(some<std::complex<float>>())), float>);
static_assert(gives<decltype(where(some<bool>(), 1.f, 0)), float>);
static_assert(gives<decltype(clip(some<std::int8_t>(), {}, some<int>())), std::int8_t>);
static_assert(gives<decltype(reinterpret<std::uint32_t>(some<float>())), std::uint32_t>);
static_assert(!Element<std::array<Value<float>, 2>>);
static_assert(!std::is_assignable_v<Value<float>&, Value<float>>);
static_assert(!std::is_convertible_v<Value<float>, Value<double>>);
static_assert(!std::is_convertible_v<double, Value<int>>);

struct Function {
  const detail::Signature* signature;
  std::size_t arity;
  Handle (*on_arrays)(std::span<const Operand> x);
};

#define KILN_ROW(name, arity, ...) \
  {&detail::signatures::name, arity, [](auto x) { return detail::untyped::name(__VA_ARGS__); }}
#define UNARY(name) KILN_ROW(name, 1, x[0])
#define BINARY(name) KILN_ROW(name, 2, x[0], x[1])
#define TERNARY(name) KILN_ROW(name, 3, x[0], x[1], x[2])

// clang-format off
const Function functions[] = {
    UNARY(negative), UNARY(positive), UNARY(abs), UNARY(square), UNARY(reciprocal), UNARY(sign),
    UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(round), UNARY(real), UNARY(imag), UNARY(conj),
    UNARY(sqrt), UNARY(exp), UNARY(expm1), UNARY(log), UNARY(log1p), UNARY(log2), UNARY(log10),
    UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh),
    UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf), UNARY(isnan),
    UNARY(isinf), UNARY(isfinite), UNARY(signbit), UNARY(logical_not), UNARY(bitwise_invert),
    BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide),
    BINARY(remainder), BINARY(pow), BINARY(atan2), BINARY(hypot), BINARY(logaddexp),
    BINARY(copysign), BINARY(nextafter), BINARY(equal), BINARY(not_equal), BINARY(less),
    BINARY(less_equal), BINARY(greater), BINARY(greater_equal), BINARY(maximum), BINARY(minimum),
    BINARY(logical_and), BINARY(logical_or), BINARY(logical_xor), BINARY(bitwise_and),
    BINARY(bitwise_or), BINARY(bitwise_xor), BINARY(bitwise_left_shift),
    BINARY(bitwise_right_shift),
    TERNARY(fma), TERNARY(where), TERNARY(clip),
};
// clang-format on

AnyArray samples(DType type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (!detail::is_inexact(type)) {
    return astype(array<std::int64_t>({0, 1, -1, 2, 7, -9, 64, 127, INT32_MIN, INT64_MAX}), type);
  }
  const auto reals = array<double>({0, -0.0, 1, -1, 0.5, 2.5, -7.25, 100, infinity, std::nan("")});
  if (!is_complex(type)) return astype(reals, type);
  return astype(reals + std::complex<double>(0, 1) * linspace<double>(-2, 2.5, 10), type);
}

bool same(long double a, long double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Compares all functions of `least_arity` or more that take `x`, `y` and `x` again, in one map.
/// `y` is an array or a scalar.
void compare(const AnyArray& x, const Operand& y, std::size_t least_arity) {
  const std::array<Operand, 3> operands{x, y, x};
  std::vector<const Function*> accepted;
  std::vector<AnyArray> expected;
  for (const Function& function : functions) {
    if (function.arity < least_arity) continue;
    try {
      expected.emplace_back(function.on_arrays(operands));
      accepted.push_back(&function);
    } catch (const Error&) {
      continue;
    }
  }
  const auto body = [&](std::span<const Traced> values) {
    const TracedOperand first = values[0];
    const TracedOperand second = y.array() != nullptr ? TracedOperand(values[1]) : y.scalar();
    std::vector<trace::Value> results;
    for (const Function* function : accepted) {
      const detail::Signature& signature = *function->signature;
      results.emplace_back(function->arity == 1 ? detail::tracing::apply(signature, {first})
                           : function->arity == 2
                               ? detail::tracing::apply(signature, {first, second})
                               : detail::tracing::apply(signature, {first, second, first}));
    }
    return trace::tuple(results).traced();
  };
  const DType y_type = y.array() != nullptr ? graph::type_of(*y.array()) : y.scalar().type;
  std::vector<Handle> handles(accepted.size());
  detail::untyped::map(std::span(operands).first(2), std::array{x.dtype(), y_type}, body, handles);
  std::vector<AnyArray> actual;
  actual.reserve(handles.size());
  for (Handle& handle : handles) actual.emplace_back(std::move(handle));
  eval(actual);
  eval(expected);

  ASSERT_GT(accepted.size(), 5U);
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    SCOPED_TRACE(testing::Message()
                 << accepted[i]->signature->name << " of " << x.dtype() << " and " << y_type);
    EXPECT_EQ(actual[i].dtype(), expected[i].dtype());
    EXPECT_TRUE(std::ranges::equal(test::numbers_of(actual[i]), test::numbers_of(expected[i]),
                                   [](test::Number a, test::Number b) {
                                     return same(a.real(), b.real()) && same(a.imag(), b.imag());
                                   }))
        << actual[i] << "\n"
        << expected[i];
  }
}

/// Every pair of samples.
void compare_pairs(DType left, DType right, std::size_t least_arity) {
  const auto spread = [](const AnyArray& x) {
    return reshape(broadcast_to(x, {10, 10}).copy(), {100});
  };
  const AnyArray x = spread(reshape(samples(left), {10, 1}));
  const AnyArray y = spread(samples(right));
  eval(x, y);
  compare(x, y, least_arity);
}

using TracedFunctions = test::CpuTest;

TEST_F(TracedFunctions, MatchArraysForEachKindOfType) {
  for (const DType type :
       {DType::bool_, DType::int32, DType::uint8, DType::float16, DType::float32, DType::complex64})
    compare_pairs(type, type, 1);
}

TEST_F(TracedFunctions, ClipLeavesBoundsOut) {
  const auto one_sided = [](Value<int> x) {
    return clip(x, {}, 2) * 100 + clip(x, 2) * 10 + clip(x);
  };
  EXPECT_THAT(map(one_sided, array<int>({1, 3})), test::HasValues<int>({121, 233}));
}

TEST_F(TracedFunctions, PromoteAsArraysDo) {
  compare_pairs(DType::int32, DType::uint64, 2);
  compare_pairs(DType::uint64, DType::int8, 2);
  compare_pairs(DType::int16, DType::bfloat16, 2);
}

TEST_F(TracedFunctions, TakeScalarsAsArraysDo) {
  compare(samples(DType::uint8), -1, 2);
  compare(samples(DType::int32), 0.5f, 2);
  compare(samples(DType::float32), -1, 2);
}

}  // namespace
}  // namespace kiln
