"""A slice of everything on the devices in KILN_TEST_DEVICES, and CUDA's own protocols."""

import ctypes
import os
import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import programs
import pytest
from support import assert_close, assert_same, run_python

import kiln

DEVICES = [
    name for name in os.environ.get("KILN_TEST_DEVICES", "opencl:0").split(",") if name != "cpu"
]
X = np.linspace(-2, 2, 12, dtype="float32").reshape(3, 4)


@pytest.fixture(params=DEVICES)
def device(request):
    with kiln.device(request.param) as chosen:
        yield chosen


class Other:
    """Shows a kiln array through DLPack alone, and notes what it is asked."""

    def __init__(self, inner):
        self.inner = inner
        self.__dlpack_device__ = inner.__dlpack_device__

    def __dlpack__(self, **options):
        self.options = options
        return self.inner.__dlpack__(**options)


def test_expressions_and_traced_functions(device):
    def softmax(xp, x):
        e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
        return e / xp.sum(e, axis=1, keepdims=True)

    def halvings(x):
        return kiln.while_loop(lambda x, n: abs(x) > 0.25, lambda x, n: (x / 2, n + 1), x, 0)[1]

    x = kiln.asarray(X)
    assert (X * x).device == x.device == device
    assert_close(softmax(kiln, X * x), softmax(np, X * X))
    assert_same(kiln.map(halvings, x), np.maximum(np.ceil(np.log2(abs(X) * 4)), 0).astype("int64"))
    assert_same(kiln.Rng(1).bits(8), kiln.Rng(1).bits(8, device="cpu"))


def test_the_host_gets_copies_and_only_when_it_may(device):
    x = kiln.asarray(X)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), X)
    assert np.sum(x) == X.sum()
    with pytest.raises(ValueError, match="copy is False"):
        np.asarray(x, copy=False)
    with pytest.raises(BufferError, match="copy is False"):
        np.from_dlpack(x, device="cpu", copy=False)
    with pytest.raises(BufferError, match=device.id):
        memoryview(x)
    with pytest.raises(ValueError, match=r"read.only"):
        np.copyto(x, 0)


def test_arrays_arrive_in_the_devices_own_memory(device, tmp_path):
    kiln.save(tmp_path / "x.npy", kiln.asarray(X))
    for x in (
        kiln.from_dlpack(X, device=device),
        kiln.from_dlpack(np.broadcast_to(X, X.shape)).to_device(device),
        kiln.asarray(Other(X)),
        kiln.load(tmp_path / "x.npy"),
        pickle.loads(pickle.dumps(kiln.asarray(X))),
    ):
        assert (x.device, x.memory, x.access) == (device, "device", "read_write")
        assert_same(x, X)
    with pytest.raises(BufferError, match="copy is False"):
        kiln.from_dlpack(X, device=device, copy=False)


@pytest.mark.parametrize("memory", ["device", "unified", "host"])
def test_dlpack_shares_each_kind(device, memory):
    x = kiln.asarray(X).to(memory=memory)
    back = kiln.from_dlpack(Other(x[1]))
    assert (back.device, back.memory) == (device, memory)
    assert kiln.may_alias(back, x)
    assert_same(back, X[1])


def test_streams_and_events(device):
    first, second = kiln.Stream(), kiln.Stream(device)
    with first:
        x = kiln.asarray(X) + 1
        kiln.eval(x)
    event = first.record()
    second.wait(event)
    with kiln.Stream.borrow(device, second.handle):
        assert_same(x + 1, X + 1 + 1)
    event.synchronize()
    second.synchronize()
    assert event.query()
    assert second.query()


@pytest.mark.parametrize(
    ("program", "output"),
    [
        pytest.param(programs.MULTIPROCESSING, "[2, 4, 6, 8] [1, 2, 3, 4]", id="fork"),
        pytest.param(programs.INTERRUPT, "1", id="interrupt"),
        pytest.param(programs.EXIT, "done", id="exit"),
    ],
)
def test_a_whole_process(device, program, output, tmp_path):
    assert run_python(program.format(device=device, method="fork"), tmp_path) == output


class Cuda:
    """Calls the driver as another library would. The simulator runs its work as late as it may, so
    a missing wait shows as stale values."""

    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")

    def call(self, name, *arguments):
        words = (ctypes.c_size_t(each) if isinstance(each, int) else each for each in arguments)
        assert getattr(self.driver, name)(*words) == 0, name

    def make(self, name, argument):
        result = ctypes.c_size_t()
        self.call(name, ctypes.byref(result), argument)
        return result.value

    def fill(self, address, value, count, stream):
        self.call("cuMemsetD32Async", address, value, count, stream)

    def read(self, address, count, stream):
        values = (ctypes.c_int32 * count)()
        self.call("cuMemcpyDtoHAsync_v2", values, address, 4 * count, stream)
        self.call("cuStreamSynchronize", stream)
        return list(values)


@pytest.fixture
def cuda():
    if "cuda:0" not in DEVICES:
        pytest.skip("it takes cuda:0")
    with kiln.device("cuda:0"):
        calls = Cuda()
        calls.call("cuCtxPushCurrent_v2", calls.make("cuDevicePrimaryCtxRetain", 0))
        non_blocking = 1
        calls.stream = calls.make("cuStreamCreate", non_blocking)
        yield calls
        calls.call("cuStreamDestroy_v2", calls.stream)
        calls.call("cuCtxPopCurrent_v2", 0)
        calls.call("cuDevicePrimaryCtxRelease_v2", 0)


def lazy_counting():
    return kiln.asarray([0, 1, 2, 3], "int32") + 1


def address_in(capsule):
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    return ctypes.c_size_t.from_address(get(capsule, b"dltensor")).value


def test_dlpack_orders_the_consumers_stream(cuda):
    for number in (None, 1, 2, cuda.stream):
        capsule = lazy_counting().__dlpack__(stream=number)
        assert cuda.read(address_in(capsule), 4, number or 1) == [1, 2, 3, 4]
    x = lazy_counting()
    capsule = x.__dlpack__()
    cuda.fill(address_in(capsule), 7, 2, 1)
    assert x.tolist() == [7, 7, 3, 4]
    with pytest.raises(ValueError, match="stream must be"):
        x.__dlpack__(stream=0)


@pytest.mark.usefixtures("cuda")
def test_from_dlpack_names_kilns_stream():
    other = Other(lazy_counting())
    with kiln.Stream() as stream:
        assert kiln.from_dlpack(other).tolist() == [1, 2, 3, 4]
    assert other.options == {"stream": stream.handle, "max_version": (1, 0)}
    assert other.__dlpack_device__() == (2, 0)


@pytest.mark.usefixtures("cuda")
@pytest.mark.parametrize("memory", ["unified", "host"])
def test_numpy_shares_memory_that_the_host_can_address(memory):
    x = lazy_counting().to(memory=memory)
    np.from_dlpack(x)[0] = 9
    assert x.tolist() == [9, 2, 3, 4]


def test_cuda_array_interface_describes_an_array(cuda):
    x = lazy_counting()
    interface = x[::-2].__cuda_array_interface__
    address, is_read_only = interface.pop("data")
    assert interface == {
        "version": 3,
        "shape": (2,),
        "typestr": "<i4",
        "strides": (-8,),
        "stream": 1,
    }
    assert (cuda.read(address, 1, 1), is_read_only) == ([4], False)
    assert x[:0].__cuda_array_interface__["data"] == (0, False)
    assert not hasattr(x.to("cpu"), "__cuda_array_interface__")


@pytest.mark.parametrize("is_read_only", [False, True])
def test_cuda_array_interface_is_read_after_its_stream(cuda, is_read_only):
    class Theirs:
        pass

    address = cuda.make("cuMemAlloc_v2", 16)
    interface = {"version": 3, "shape": (2,), "typestr": "<i4", "strides": (8,)}
    interface |= {"data": (address, is_read_only), "stream": cuda.stream}
    theirs = Theirs()
    theirs.__cuda_array_interface__ = interface
    alive = weakref.ref(theirs)
    cuda.fill(address, 7, 4, cuda.stream)
    with kiln.device("cpu"):
        copied = kiln.asarray(theirs)
    cuda.fill(address, 8, 4, cuda.stream)
    shared = kiln.asarray(theirs, copy=False)
    del theirs
    assert (copied.device, copied.tolist(), shared.tolist()) == ("cuda:0", [7, 7], [8, 8])
    assert (shared.access == "read_only") == is_read_only
    assert alive() is not None
    del shared
    assert alive() is None
    for change in ({"mask": 1}, {"typestr": ">i4"}, {"shape": (3,)}, {"stream": 0}):
        with pytest.raises((TypeError, ValueError), match=r"mask|typestr|allocation|ambiguous"):
            kiln.asarray(SimpleNamespace(__cuda_array_interface__=interface | change))
    cuda.call("cuMemFree_v2", address)
