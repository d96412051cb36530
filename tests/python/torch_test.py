"""Exchange with PyTorch, and the two libraries' kernels in one process."""

import gc
import weakref

import numpy as np
import pytest
import torch
from support import ALL, assert_same, run_python

import kiln


@pytest.mark.parametrize("name", [*ALL, "bfloat16"])
def test_each_type_is_shared_both_ways(name):
    tensor = torch.arange(6).reshape(2, 3).to(getattr(torch, name)).T[1:]
    mine = kiln.from_dlpack(tensor)
    assert (mine.dtype, mine.tolist()) == (getattr(kiln, name), tensor.tolist())
    back = torch.from_dlpack(mine)
    assert back.dtype == tensor.dtype
    assert (back.data_ptr(), back.stride()) == (tensor.data_ptr(), tensor.stride())


def test_writes_are_seen_on_both_sides():
    mine = kiln.arange(3) + 1
    before = mine * 2
    tensor = torch.from_dlpack(mine)
    tensor[0] = 10
    mine[1] = 20
    assert tensor.tolist() == mine.tolist() == [10, 20, 3]
    assert_same(before, [2, 4, 6])


def test_each_side_keeps_the_others_memory_alive():
    owner = np.arange(3)
    alive = weakref.ref(owner)
    tensor = torch.from_dlpack(kiln.from_dlpack(torch.from_numpy(owner)))
    del owner
    assert alive() is not None
    assert tensor.tolist() == [0, 1, 2]
    del tensor
    gc.collect()  # PyTorch drops it without the GIL, so the rest waits for Python's next call.
    assert alive() is None


def test_asarray_copies_tensors():
    tensor = torch.arange(3.0)
    copies = (
        kiln.asarray(tensor),
        kiln.asarray([tensor, tensor])[1],
        kiln.zeros(3, "float32") + tensor,
    )
    shared = kiln.asarray(tensor, copy=False)
    tensor.zero_()
    for copy in copies:
        assert_same(copy, np.arange(3, dtype="float32"))
    assert shared.tolist() == [0, 0, 0]
    with pytest.raises(BufferError, match="detach"):
        kiln.asarray(torch.ones(1, requires_grad=True))
    with pytest.raises(BufferError, match="resolve_neg"):
        kiln.asarray(torch.tensor([1j]).conj().imag)


def test_a_legacy_capsule():
    assert_same(kiln.from_dlpack(torch.utils.dlpack.to_dlpack(torch.arange(2))), [0, 1])
    assert torch.from_dlpack(kiln.arange(2).__dlpack__()).tolist() == [0, 1]


@pytest.mark.parametrize("order", [("kiln", "torch"), ("torch", "kiln")], ids="-".join)
def test_both_compute_in_either_order(order, tmp_path):
    program = f"""
        import importlib
        for name in {order * 2}:
            xp = importlib.import_module(name)
            x = xp.ones((300, 300))
            inverse = xp.linalg.inv(xp.eye(300) * 2)
            print(float(xp.sum(xp.exp(x - 1) @ inverse)), float(xp.fft.rfft(x)[0, 0].real))
    """
    assert run_python(program, tmp_path).splitlines() == ["45000.0 300.0"] * 4
