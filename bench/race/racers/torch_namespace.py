"""As much of the array API as the workloads use, in the calls that PyTorch's users would write."""

from functools import partial
from importlib import import_module
from typing import Any

from race.workload import Array

torch = import_module("torch")

max, min = torch.amax, torch.amin
std, var = partial(torch.std, correction=0), partial(torch.var, correction=0)
maximum = torch.clamp_min


def astype(x: Array, dtype: object) -> Array:
    return x.to(dtype)


def cumulative_sum(x: Array, axis: int = 0) -> Array:
    return torch.cumsum(x, axis)


def roll(x: Array, shift: object, axis: object) -> Array:
    return torch.roll(x, shift, axis)


def take_along_axis(x: Array, indices: Array, axis: int) -> Array:
    return torch.gather(x, axis, indices)


def __getattr__(name: str) -> Any:
    return getattr(torch, name)
