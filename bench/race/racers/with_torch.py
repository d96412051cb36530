"""torch.compile, around an iterative program's step or its unrolled loop."""

import logging
from functools import partial
from importlib import import_module

from race.racers import Call, torch_namespace
from race.workload import Array, Arrays, Step, Workload, iterate

torch = import_module("torch")
logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # It misses a GPU.
# Once, rather than in each process that is forked from this one.
import_module("torch._inductor.compile_fx")
import_module("torch.utils.cpp_extension")

if not import_module("torch._inductor.cpu_vec_isa").pick_vec_isa():
    raise ImportError("torch.compile would emit scalar code: its vector probe fails to load")


def upload(array: Array) -> Array:
    return torch.tensor(array)


def compiled(function: Step) -> Step:
    return partial(torch.compile(function, fullgraph=True, dynamic=False), torch_namespace)


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    torch.compiler.reset()
    ways = {"one function": partial(compiled(workload.program), *arguments)}
    if workload.steps > 1:
        ways["step by step"] = partial(
            iterate, compiled(workload.compute), workload.steps, *arguments
        )
    return dict(ways)
