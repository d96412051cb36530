"""`map` over Python functions."""

import math

import numpy as np
import pytest
from support import assert_close, assert_same

import kiln


def test_every_elementwise_function_means_what_it_does_for_arrays():
    unary = (
        "abs acos acosh asin asinh atan atanh ceil conj cos cosh erf exp expm1 floor imag isfinite "
        "isinf isnan log log10 log1p log2 logical_not negative positive real reciprocal round sign "
        "signbit sin sinh sqrt square tan tanh trunc"
    )
    binary = (
        "add atan2 copysign divide equal floor_divide greater greater_equal hypot less less_equal "
        "logaddexp logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal "
        "pow remainder subtract"
    )

    def function(x, n):
        return (
            *(getattr(kiln, name)(x) for name in unary.split()),
            *(getattr(kiln, name)(x, n) for name in binary.split()),
            *(kiln.where(x > 0, x, 2), kiln.fma(x, x, 1), kiln.astype(x, kiln.int8)),
            *(kiln.clip(x, 0, 1), kiln.clip(x, max=1), kiln.clip(x, min=n)),
            *(n & 1, 1 | n, n ^ n, ~n, n << 2, 64 >> n, -x, abs(x), 2**x, *divmod(n, 2)),
            *(np.float64(2) * x, x * np.float64(2), x * 10**30),
        )

    operands = kiln.asarray([-1.5, 0.25, 2], "float32"), kiln.asarray([1, 2, 3], "int16")
    results, expected = kiln.map(function, *operands), function(*operands)
    kiln.eval(results, expected)
    for actual, wanted in zip(results, expected, strict=True):
        assert_same(actual, wanted)


def test_operands_broadcast_and_numbers_are_passed_on():
    def function(x, y, scale, n):
        for _ in range(n):
            x += y
        return x * scale

    x, y = np.array([[1], [2]], "float32"), np.array([1, 2, 3], "int8")
    assert_same(kiln.map(function, kiln.asarray(x), y, 0.5, 2), (x + 2 * y) * 0.5)
    compilations = kiln.stats().compilations
    assert_same(kiln.map(function, kiln.asarray(x), y, 1.5, 2), (x + 2 * y) * 1.5)
    assert kiln.stats().compilations == compilations


def test_a_loop_fuses_with_its_neighbours():
    def steps(c):
        return kiln.while_loop(
            lambda z, n: (abs(z) <= 2) & (n < 20), lambda z, n: (z * z + c, n + 1), c, 0
        )[1]

    def expected(c):
        z, n = c, 0
        while abs(z) <= 2 and n < 20:
            z, n = z * z + c, n + 1
        return n

    points = np.linspace(-1.5 - 0.5j, 0.5 + 0.75j, 37)
    mine = kiln.asarray(points)
    launches = kiln.stats().launches
    assert int(kiln.sum(kiln.map(steps, mine * 2))) == sum(map(expected, points * 2))
    assert kiln.stats().launches == launches + 1


def test_counted_loops_branches_and_captured_arrays():
    table, offset = kiln.asarray([1.0, 2, 4], "float32"), kiln.asarray(0.5, "float32")

    def function(n):
        def first_few():
            return kiln.for_loop(0, n, lambda i, total: total + table[i], kiln.Value(0, "float32"))

        return kiln.cond(n <= 3, first_few, lambda: -1) + offset, table[-1 - n % 3]

    sums, ends = kiln.map(function, kiln.arange(5))
    assert_close(sums, np.array([0.5, 1.5, 3.5, 7.5, -0.5], "float32"))
    assert ends.tolist() == [4, 2, 1, 4, 2]
    with pytest.raises(IndexError, match="out of range"):
        kiln.map(lambda n: table[n], kiln.arange(4)).tolist()


@pytest.mark.parametrize(
    ("function", "error", "text"),
    [
        (lambda x: x if x > 0 else -x, TypeError, "use kiln.where, kiln.cond"),
        (lambda x: max(x, 0), TypeError, "not known until its kernel runs"),
        (math.sin, TypeError, "not a Python number"),
        (lambda x: range(x), TypeError, "kiln.for_loop for range"),
        (lambda x: x + kiln.ones(2), TypeError, "make an array an operand of map"),
        (lambda x: None, TypeError, "not NoneType"),
        (lambda x: (), ValueError, "at least one value"),
        (lambda x: x @ x, TypeError, "one element"),
        (lambda x: kiln.for_loop(0, 2, lambda i, n: n + x, 0), TypeError, "int64, and the body"),
        (lambda x: kiln.cond(x, lambda: {}["key"], lambda: x), KeyError, "key"),
    ],
)
def test_mistakes_are_named(function, error, text):
    with pytest.raises(error, match=text):
        kiln.map(function, kiln.ones(2))
    assert kiln.map(lambda x: x + 1, kiln.ones(2)).tolist() == [2, 2]


def test_a_value_is_of_no_use_after_its_function():
    kept = []
    kiln.map(lambda x: kept.append(x) or x, kiln.ones(1))
    with pytest.raises(ValueError, match="outside any"):
        kept[0] + 1
    with pytest.raises(ValueError, match="escaped"):
        kiln.map(lambda x: x + kept[0], kiln.ones(1))
