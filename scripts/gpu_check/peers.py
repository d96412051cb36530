"""Times the workloads in one other library, printing a line of JSON for each."""

import argparse
import functools
import json
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any

from race.workload import Array, Workload

from gpu_check.method import Measurement, make_input, sample_of, seconds_per_call
from gpu_check.workloads import workloads

# The exit status for a library that is not installed, or cannot use the GPU.
ABSENT = 3

Compute = Callable[..., Any]


class UnusableError(Exception):
    pass


@dataclass
class Peer:
    version: str
    upload: Callable[[Array], Array]
    # Turns a workload into a function of its inputs alone.
    prepare: Callable[[Compute], Compute]
    wait: Callable[[Array], object]


def open_numpy(on_cpu: bool) -> Peer:
    if not on_cpu:
        raise UnusableError("NumPy has no GPU")
    np: Any = import_module("numpy")
    np.asin = np.arcsin  # Before NumPy 2 it had only the old name.
    return Peer(np.__version__, np.asarray, lambda f: functools.partial(f, np), lambda _: None)


def open_cupy(on_cpu: bool) -> Peer:
    cp: Any = import_module("cupy")
    if on_cpu:
        raise UnusableError("CuPy needs a real GPU")
    cp.asin = cp.arcsin  # Older versions have only NumPy's old name.
    device = cp.cuda.Device()

    def prepare(compute: Compute) -> Compute:
        cp.get_default_memory_pool().free_all_blocks()
        return functools.partial(compute, cp)

    return Peer(cp.__version__, cp.asarray, prepare, lambda _: device.synchronize())


def open_torch(on_cpu: bool) -> Peer:
    torch = import_module("torch")
    if not (on_cpu or torch.cuda.is_available()):
        raise UnusableError("this PyTorch has no GPU")

    # Its own `max` also returns indices.
    names = ("abs", "argmin", "asin", "cos", "exp", "log", "mean", "sin", "sqrt", "sum", "tanh")
    functions = {name: getattr(torch, name) for name in (*names, "where")} | {"max": torch.amax}
    namespace = type("Namespace", (), functions)

    def prepare(compute: Compute) -> Compute:
        torch.compiler.reset()
        return functools.partial(torch.compile(compute, fullgraph=True, dynamic=False), namespace)

    return Peer(
        torch.__version__,
        lambda array: torch.from_numpy(array).to("cpu" if on_cpu else "cuda"),
        prepare,
        lambda _: on_cpu or torch.cuda.synchronize(),
    )


def open_jax(on_cpu: bool) -> Peer:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    if on_cpu:
        jax.config.update("jax_platforms", "cpu")
    elif jax.default_backend() != "gpu":
        raise UnusableError("this JAX has no GPU")
    jnp = import_module("jax.numpy")
    return Peer(
        jax.__version__,
        jax.device_put,
        lambda compute: jax.jit(functools.partial(compute, jnp)),
        jax.block_until_ready,
    )


OPENERS = {
    "CuPy": open_cupy,
    "jax.jit": open_jax,
    "torch.compile": open_torch,
    "NumPy": open_numpy,
}


def measure(peer: Peer, workload: Workload) -> Measurement:
    inputs = [peer.upload(make_input(each, seed)) for seed, each in enumerate(workload.inputs)]
    call = functools.partial(peer.prepare(workload.compute), *inputs)
    results = call()
    samples = [sample_of(each) for each in (results if isinstance(results, tuple) else [results])]
    del results
    return Measurement(workload.name, seconds_per_call(call, peer.wait), samples)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=OPENERS)
    parser.add_argument("--shrink", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="for rehearsals")
    arguments = parser.parse_args()
    try:
        peer = OPENERS[arguments.peer](arguments.cpu)
    except (ImportError, UnusableError) as error:
        print(error)
        return ABSENT
    print(f"version {peer.version}")
    status = 0
    for workload in workloads(arguments.shrink):
        try:
            print(json.dumps(asdict(measure(peer, workload))), flush=True)
        except Exception:
            traceback.print_exc()
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
