"""The fast-math context relaxes what its thread creates within it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import kiln


def test_division_is_by_the_reciprocal_only_within_the_context():
    x = kiln.asarray([49.0], dtype=kiln.float64)
    with kiln.fast_math():
        relaxed = x / 49
        with kiln.fast_math(False):
            exact = x / 49
    assert float(relaxed[0]) == 49 * (1 / 49) != 1
    assert float(exact[0]) == float((x / 49)[0]) == 1


def test_an_exception_ends_the_context():
    with pytest.raises(ZeroDivisionError), kiln.fast_math():
        raise ZeroDivisionError
    assert not kiln.fast_math_enabled()


def test_the_context_belongs_to_one_thread():
    context = kiln.fast_math()
    with context, ThreadPoolExecutor(1) as pool:
        assert not pool.submit(kiln.fast_math_enabled).result()
        with pytest.raises(Exception, match="not in that scope"):
            pool.submit(context.__exit__, None, None, None).result()
        assert kiln.fast_math_enabled()
