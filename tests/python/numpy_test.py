"""Compares kiln with NumPy on generated arrays. Each example compiles a kernel, so they are few."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import ALL, COMPLEX, FLOATS, INTEGERS, REAL, assert_close, assert_same

import kiln

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

WIDE = ["float32", "float64"]
NUMBERS = REAL + COMPLEX
BITS = ["bool", *INTEGERS]
SHAPES = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9)
FULL_SHAPES = hnp.array_shapes(max_dims=3, max_side=9)


def arrays(types, shapes=SHAPES, *, tame=False):
    """Tame floats, and the parts of complex numbers, are finite and neither huge nor tiny."""

    def of_type(name):
        dtype = np.dtype(name)
        eighths = st.integers(-64, 64).map(lambda count: count / 8)
        elements = None
        if dtype.kind == "c":
            elements = st.builds(complex, eighths, eighths)
        elif dtype.kind == "f" and tame:
            elements = eighths
        return hnp.arrays(dtype, shapes, elements=elements)

    return st.sampled_from(types).flatmap(of_type)


@st.composite
def pairs(draw, types):
    shapes = draw(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=9))
    return [draw(arrays(types, shape)) for shape in shapes.input_shapes]


def axes_of(x):
    return st.none() | hnp.valid_tuple_axes(x.ndim)


def axis_of(x):
    return st.integers(-x.ndim, x.ndim - 1)


def compare(function, *operands, check=assert_same):
    """Calls `function(xp, *operands)` with each library."""
    expected = function(np, *operands)
    check(function(kiln, *map(kiln.asarray, operands)), expected)


def table(*rows):
    return [pytest.param(name, types, id=name) for names, types in rows for name in names.split()]


@pytest.mark.parametrize(
    ("name", "types"),
    table(
        ("negative positive square conj real imag round isnan isinf isfinite", NUMBERS),
        ("abs sign floor ceil trunc signbit", REAL),
        ("sqrt reciprocal", FLOATS),
        ("logical_not", ALL),
        ("bitwise_invert", BITS),
    ),
)
@settings(max_examples=10)
@given(data=st.data())
def test_exact_unary_functions(name, types, data):
    compare(lambda xp, x: getattr(xp, name)(x), data.draw(arrays(types)))


@pytest.mark.parametrize(
    ("name", "types"),
    table(
        ("exp sin cos sinh cosh tanh", WIDE + COMPLEX),
        ("expm1 log log1p log2 log10 tan asin acos atan asinh acosh atanh", [*WIDE, "int32"]),
    ),
)
@settings(max_examples=10)
@given(data=st.data())
def test_math_functions(name, types, data):
    compare(lambda xp, x: getattr(xp, name)(x), data.draw(arrays(types)), check=assert_close)


@pytest.mark.parametrize(
    ("name", "types"),
    table(
        ("add subtract multiply divide maximum minimum less greater_equal", REAL),
        ("equal not_equal logical_and logical_or logical_xor", ALL),
        ("floor_divide remainder", INTEGERS + WIDE),
        ("copysign nextafter", WIDE),
        ("bitwise_and bitwise_or bitwise_xor", BITS[:-1]),
        ("bitwise_left_shift bitwise_right_shift", INTEGERS[:-1]),
    ),
)
@settings(max_examples=15)
@given(data=st.data())
def test_exact_binary_functions(name, types, data):
    compare(lambda xp, x, y: getattr(xp, name)(x, y), *data.draw(pairs(types)))


@pytest.mark.parametrize("name", ["atan2", "hypot", "pow"])
@settings(max_examples=15)
@given(pairs(WIDE))
def test_binary_math_functions(name, pair):
    compare(lambda xp, x, y: getattr(xp, name)(x, y), *pair, check=assert_close)


@settings(max_examples=80)
@given(
    arrays(REAL),
    st.sampled_from([operator.add, operator.mul, operator.sub, operator.truediv, operator.lt]),
    st.integers(0, 127) | st.floats(-100, 100),
    st.booleans(),
)
def test_python_numbers_are_weak(x, operation, number, is_first):
    compare(lambda _, x: operation(number, x) if is_first else operation(x, number), x)


@settings(max_examples=60)
@given(arrays(["bool", *REAL], tame=True), st.sampled_from(ALL))
def test_astype(x, name):
    if x.dtype.kind == "f" and name.startswith("u"):
        x = np.asarray(abs(x))  # NumPy leaves the rest to the processor.
    compare(lambda xp, x: xp.astype(x, getattr(xp, name)), x)


@pytest.mark.parametrize(
    ("name", "types"),
    table(("sum", ALL), ("prod", INTEGERS), ("any all count_nonzero", ALL), ("min max", REAL)),
)
@settings(max_examples=20)
@given(data=st.data(), keepdims=st.booleans())
def test_exact_reductions(name, types, data, keepdims):
    types = [each for each in types if each != "float16"]
    x = data.draw(arrays(types, FULL_SHAPES, tame=name == "sum"))
    axis = data.draw(axes_of(x))
    compare(lambda xp, x: getattr(xp, name)(x, axis=axis, keepdims=keepdims), x)


@pytest.mark.parametrize("name", ["mean", "var", "std"])
@settings(max_examples=15)
@given(data=st.data())
def test_statistics(name, data):
    x = data.draw(arrays(WIDE, FULL_SHAPES, tame=True))
    axis = data.draw(axes_of(x))
    expected = getattr(np, name)(x.astype("float64"), axis=axis).astype(x.dtype)
    assert_close(getattr(kiln, name)(kiln.asarray(x), axis=axis), expected, 32, scale=8)


ALONG_AN_AXIS = {
    "argmin": lambda xp, x, axis: xp.argmin(x, axis=axis),
    "argmax": lambda xp, x, axis: xp.argmax(x, axis=axis),
    "sort": lambda xp, x, axis: xp.sort(x, axis=axis),
    "argsort": lambda xp, x, axis: xp.argsort(x, axis=axis, stable=True),
    "diff": lambda xp, x, axis: xp.diff(x, axis=axis),
    "flip": lambda xp, x, axis: xp.flip(x, axis=axis),
    "roll": lambda xp, x, axis: xp.roll(x, -11, axis=axis),
    "repeat": lambda xp, x, axis: xp.repeat(x, 3, axis=axis),
    "concat": lambda xp, x, axis: xp.concat([x, xp.flip(x), x], axis=axis),
    "stack": lambda xp, x, axis: xp.stack([x, xp.flip(x)], axis=axis),
    "moveaxis": lambda xp, x, axis: xp.reshape(xp.moveaxis(x, axis, 0), (-1,)),
    "take": lambda xp, x, axis: xp.take(x, xp.asarray([-1, 0, 0]), axis=axis),
}


@pytest.mark.parametrize("name", ALONG_AN_AXIS)
@settings(max_examples=12)
@given(data=st.data())
def test_functions_along_an_axis(name, data):
    x = data.draw(arrays(["int8", "uint64", *WIDE], FULL_SHAPES))
    axis = data.draw(axis_of(x))
    compare(lambda xp, x: ALONG_AN_AXIS[name](xp, x, axis), x)


@settings(max_examples=15)
@given(data=st.data())
def test_cumulative_sum(data):
    x = data.draw(arrays(INTEGERS + WIDE, FULL_SHAPES, tame=True))
    axis = data.draw(axis_of(x))
    compare(lambda xp, x: xp.cumulative_sum(x, axis=axis, include_initial=True), x)


@settings(max_examples=15)
@given(arrays(["int16", "float32"], FULL_SHAPES, tame=True))
def test_sets_and_searches(x):
    mine = kiln.asarray(x)
    values, *others = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    for actual, expected in zip(kiln.unique_all(mine), [values, *others], strict=True):
        assert_same(actual, expected)
    for actual, expected in zip(kiln.nonzero(mine), np.nonzero(x), strict=True):
        assert_same(actual, expected)
    compare(lambda xp, x, y: xp.searchsorted(x, y, side="right"), values, x)


def subscripts(shape):
    masks = st.integers(1, len(shape)).flatmap(lambda rank: hnp.arrays(bool, shape[:rank]))
    return hnp.basic_indices(shape, allow_newaxis=True) | hnp.integer_array_indices(shape) | masks


@settings(max_examples=120)
@given(FULL_SHAPES, st.data())
def test_reading_by_subscripts(shape, data):
    x = np.arange(np.prod(shape), dtype="int32").reshape(shape)
    index = data.draw(subscripts(shape))
    compare(lambda _, x: (x + 1)[index], x)


@settings(max_examples=80)
@given(FULL_SHAPES, st.data())
def test_writes_do_not_reach_earlier_results(shape, data):
    x = np.arange(np.prod(shape), dtype="int32").reshape(shape)
    index = data.draw(subscripts(shape))

    def program(xp, x):
        x = xp.asarray(x, copy=True)
        before = x * 2
        x[index] = xp.flip(x)[index] + 100
        x[index] += 1
        return before + 1000 * x

    compare(program, x)


@settings(max_examples=25)
@given(
    hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=1, max_side=9),
    st.data(),
)
def test_matmul(shapes, data):
    types = ["int32", *WIDE, *COMPLEX]
    x, y = (data.draw(arrays(types, shape, tame=True)) for shape in shapes.input_shapes)
    compare(lambda _, x, y: x @ y, x, y)


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "eigvalsh", "svdvals", "pinv"])
@settings(max_examples=6)
@given(st.integers(1, 6).flatmap(lambda n: arrays(["float64", "complex128"], (2, n, n), tame=True)))
def test_linear_algebra(name, root):
    x = root @ root.mT.conj() / 64 + np.eye(root.shape[-1])
    expected = getattr(np.linalg, name)(x)
    assert_close(getattr(kiln.linalg, name)(kiln.asarray(x)), expected, 256, abs(expected).max())


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@settings(max_examples=10)
@given(data=st.data(), n=st.integers(2, 12), norm=st.sampled_from(["backward", "ortho", "forward"]))
def test_fourier_transforms(name, data, n, norm):
    x = data.draw(arrays(WIDE if name == "rfft" else COMPLEX, FULL_SHAPES, tame=True))
    options = {"n": n, "axis": data.draw(axis_of(x)), "norm": norm}
    expected = getattr(np.fft, name)(x, **options)
    assert_close(getattr(kiln.fft, name)(kiln.asarray(x), **options), expected, 16, scale=64)
