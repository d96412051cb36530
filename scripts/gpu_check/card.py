"""Asks the CUDA driver itself about the first GPU, and times its copies; prints JSON."""

import ctypes
import json
import sys
from dataclasses import asdict, dataclass

from gpu_check.method import seconds_per_call


@dataclass
class Card:
    name: str
    memory_bytes: int
    simulated: bool
    # Bytes read and written per second by a copy within the card; None on the simulator.
    bandwidth: float | None = None


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")

    def __call__(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise OSError(f"{function} failed with error {status}")


def copy_bandwidth(cuda: Driver, device: ctypes.c_int, size: int) -> float:
    context, stream = ctypes.c_void_p(), ctypes.c_void_p()
    cuda("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    cuda("cuCtxPushCurrent_v2", context)
    cuda("cuStreamCreate", ctypes.byref(stream), 0)
    source, destination, length = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.c_size_t(size)
    cuda("cuMemAlloc_v2", ctypes.byref(source), length)
    cuda("cuMemAlloc_v2", ctypes.byref(destination), length)
    cuda("cuMemsetD8Async", source, ctypes.c_ubyte(0x5A), length, stream)
    seconds = seconds_per_call(
        lambda: cuda("cuMemcpyDtoDAsync_v2", destination, source, length, stream),
        lambda _: cuda("cuStreamSynchronize", stream),
    )
    return 2 * size / seconds


def inspect() -> Card:
    cuda = Driver()
    cuda("cuInit", 0)
    device, name, memory = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.c_size_t()
    cuda("cuDeviceGet", ctypes.byref(device), 0)
    cuda("cuDeviceGetName", name, len(name), device)
    cuda("cuDeviceTotalMem_v2", ctypes.byref(memory), device)
    simulated = hasattr(cuda.library, "kiln_simulator_control")
    # A rehearsal makes the same calls, but its time is nothing that a GPU did.
    bandwidth = copy_bandwidth(cuda, device, min(1 << (20 if simulated else 30), memory.value // 8))
    return Card(name.value.decode(), memory.value, simulated, None if simulated else bandwidth)


if __name__ == "__main__":
    try:
        print(json.dumps(asdict(inspect())))
    except OSError as error:
        sys.exit(str(error))
