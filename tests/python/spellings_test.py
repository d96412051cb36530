"""NumPy's calls that kiln has although the array API standard lacks them."""

import weakref

import numpy as np
import pytest
from support import ALL, assert_close, assert_same

import kiln

BLOCK = np.arange(24).reshape(2, 3, 4) % 5 + 1


@pytest.mark.parametrize("decimals", [-1, 0, 2])
@pytest.mark.parametrize(
    "values",
    [
        np.array([1.256, -14.994, 25, 0.125, np.inf, np.nan], "float32"),
        np.array([[1.256 + 35j, -2.5j], [0.004, 7]]).T,
        np.array([15, 25, -15, -25, 14, -16], "int16"),
    ],
    ids=lambda values: values.dtype.name,
)
def test_round_takes_decimals(values, decimals):
    assert_close(kiln.asarray(values).round(decimals), values.round(decimals), epsilons=1)


def test_round_keeps_what_scaling_would_lose():
    assert kiln.round(kiln.asarray([2**62 + 1]), -1).tolist() == [round(2**62 + 1, -1)]
    assert kiln.round(kiln.asarray([1e308, 0.0]), decimals=400).tolist() == [1e308, 0]
    assert kiln.round(kiln.asarray([1e308, kiln.inf]), -400).tolist() == [0, kiln.inf]
    assert kiln.round(kiln.asarray([1000.5], "float16"), 2).tolist() == [1000.5]
    with pytest.raises(OverflowError):
        kiln.asarray([1]).round(-19)


@pytest.mark.parametrize(
    ("a", "b"),
    [(BLOCK, BLOCK[0, 0, 1]), (BLOCK, BLOCK[0, 0]), (BLOCK, BLOCK[0].T), (BLOCK, BLOCK.mT)],
)
def test_dot(a, b):
    assert_same(kiln.dot(kiln.asarray(a), kiln.asarray(b)), np.dot(a, b))


def test_methods():
    x = kiln.asarray(BLOCK)
    assert_same(x[0, 0].dot(x[1, 1]), BLOCK[0, 0].dot(BLOCK[1, 1]))
    assert_same(x.cumsum(), BLOCK.cumsum())
    assert_same(x.cumprod(1, "float64"), BLOCK.cumprod(1, "float64"))
    assert_same(x.swapaxes(0, -1), BLOCK.swapaxes(0, -1))
    with pytest.raises(IndexError, match="swapaxes: axis 3"):
        x.swapaxes(0, 3)


def test_ddof_is_the_correction():
    x = kiln.asarray(BLOCK)
    assert_close(x.std(1, ddof=1), BLOCK.std(1, ddof=1))
    with pytest.raises(ValueError, match="give one"):
        kiln.var(x, ddof=1, correction=1)


def test_where_of_a_condition_alone_finds_indices():
    for ours, theirs in zip(kiln.where(kiln.asarray(BLOCK) > 4), np.where(BLOCK > 4), strict=True):
        assert_same(ours, theirs)


def test_a_code_stands_for_its_type():
    for name in ALL:
        code = np.dtype(name).str
        assert kiln.DType(code) is kiln.DType(code[1:]) is kiln.DType(name)
    for code in (np.dtype("f4").newbyteorder().str, "f3", "<", ""):
        with pytest.raises(TypeError):
            kiln.zeros(1, code)


def test_a_weak_reference_ends_with_its_array():
    x = kiln.ones(2)
    alive = weakref.ref(x)
    assert alive() is x
    del x
    assert alive() is None
