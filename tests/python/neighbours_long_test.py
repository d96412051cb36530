"""kiln beside JAX, Numba and PyTorch, each of which brings an LLVM, an OpenMP or a BLAS."""

from itertools import permutations

import pytest
from support import run_python

ORDERS = list(permutations(["kiln", "torch", "jax", "numba"]))

KERNELS = """
import numpy as np

def in_namespace(xp, **where):
    x = xp.ones((300, 300), dtype=xp.float32, **where)
    return float(xp.sum(xp.exp(x - 1) @ x[:, :1]))

def use_kiln():
    import kiln
    return min(in_namespace(kiln, device=device) for device in ("cpu", "opencl:0"))

def use_torch():
    import torch
    return in_namespace(torch)

def use_jax():
    import jax
    jax.config.update("jax_platforms", "cpu")
    return in_namespace(jax.numpy)

def use_numba():
    import numba
    return numba.njit(parallel=True)(lambda x: np.exp(x - 1).sum())(np.ones(90000))
"""


@pytest.mark.parametrize("order", ORDERS, ids="-".join)
def test_all_compute_in_any_order(order, tmp_path):
    program = KERNELS + "".join(f"print(use_{name}())\n" for name in order * 2)
    assert run_python(program, tmp_path).splitlines() == ["90000.0"] * 8


def test_exchange_with_jax(tmp_path):
    program = """
        import jax, kiln
        jax.config.update("jax_platforms", "cpu")
        for name in ("float32", "bfloat16"):
            theirs = jax.numpy.arange(3, dtype=name)
            for mine in (kiln.from_dlpack(theirs), kiln.asarray(theirs)):
                back = jax.numpy.from_dlpack(mine + 1)
                print(back.dtype == name, back.tolist())
    """
    assert run_python(program, tmp_path).splitlines() == ["True [1.0, 2.0, 3.0]"] * 4
