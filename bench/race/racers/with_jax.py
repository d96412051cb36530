"""jax.jit, around an iterative program's step or a `fori_loop` of it."""

from functools import partial
from importlib import import_module

from race.racers import Call
from race.workload import Array, Arrays, Step, Workload, as_tuple, iterate

jax = import_module("jax")
jnp = import_module("jax.numpy")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")


def upload(array: Array) -> Array:
    return jax.device_put(array).block_until_ready()


def waiting(function: Step, arguments: Arrays) -> Call:
    def call() -> Arrays:
        results = as_tuple(function(*arguments))
        for each in results:
            each.block_until_ready()
        return results

    return call


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    step = partial(workload.compute, jnp)

    def loop(*given: Array) -> Array:
        count = len(as_tuple(jax.eval_shape(step, *given)))
        state, constants = given[:count], given[count:]
        return jax.lax.fori_loop(
            0, workload.steps, lambda _, old: as_tuple(step(*old, *constants)), state
        )

    ways = {"jit": jax.jit(step)}
    if workload.steps > 1:
        # An unrolled loop is no faster than these, and XLA takes minutes or more over a stencil's.
        stepping = partial(iterate, ways["jit"], workload.steps)
        ways = {"step by step": stepping, "fori_loop": jax.jit(loop)}
    return {name: waiting(function, arguments) for name, function in ways.items()}


def load_compiler() -> None:
    """Much of it is set up on first use."""
    jax.jit(jnp.negative).lower(1.0).compile()


def compile_step(workload: Workload, arguments: Arrays) -> None:
    """The least that JAX must compile to run the workload."""
    jax.jit(partial(workload.compute, jnp)).lower(*arguments).compile()
