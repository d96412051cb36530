"""Python's own protocols, and objects that only look like arrays."""

import collections
import copy
import inspect
import math
import pickle
import signal

import numpy as np
import pytest
import scipy.sparse

import kiln

COPIES = [
    copy.deepcopy,
    kiln.Array.copy,
    kiln.Array.flatten,
    lambda x: kiln.asarray(x, copy=True),
    lambda x: x.astype(x.dtype),
    lambda x: x.astype(kiln.float32),
    lambda x: x.reshape(3, copy=True),
    lambda x: kiln.reshape(x, 3, copy=True),
]


@pytest.mark.parametrize("make_copy", COPIES)
def test_a_copy_escapes_outside_writes(make_copy):
    theirs, ours = np.ones(3), kiln.ones(3)
    for array, outside in ((kiln.from_dlpack(theirs), theirs), (ours, np.asarray(ours))):
        snapshot = make_copy(array)
        outside[:] = 5
        assert snapshot.tolist() == [1, 1, 1]


def test_a_copy_of_private_memory_stays_lazy():
    assert not kiln.asarray([1.0, 2.0]).copy().is_ready()


def test_a_signal_stops_a_loop_in_c():
    def interrupt(*_):
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    rows = iter(kiln.broadcast_to(kiln.zeros(()), (3_000_000,)))
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            collections.deque(rows, maxlen=0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert next(rows, None) is not None


def test_functions_pickle_and_have_signatures():
    for function in (kiln.sum, kiln.tanh, kiln.linalg.inv, kiln.fft.fft, kiln.Array.sum):
        assert pickle.loads(pickle.dumps(function)) is function
        assert copy.deepcopy(function) is function
    assert pickle.loads(pickle.dumps(kiln.arange(4).sum))().item() == 6
    assert list(inspect.signature(kiln.clip).parameters) == ["x", "min", "max"]
    assert list(inspect.signature(kiln.ones(1).clip).parameters) == ["min", "max"]


@pytest.mark.parametrize(
    "thing",
    [
        np.datetime64("2020-01-01"),
        np.timedelta64(5, "s"),
        collections.UserDict({1: 2}),
        scipy.sparse.eye(2, format="csr"),
    ],
    ids=lambda thing: type(thing).__name__,
)
def test_what_holds_no_plain_numbers_is_refused(thing):
    for given in (thing, [thing]):
        with pytest.raises(TypeError):
            kiln.asarray(given)


@pytest.mark.parametrize("place", [(), (1,), (2**40, 0), None])
def test_a_malformed_dlpack_device_is_refused(place):
    class Producer:
        def __dlpack__(self, **keywords):
            return np.ones(1).__dlpack__(**keywords)

        def __dlpack_device__(self):
            return place

    with pytest.raises(TypeError, match="__dlpack_device__"):
        kiln.from_dlpack(Producer())


def test_integers_beyond_64_bits_compare_exactly():
    top, bottom = kiln.asarray([2**64 - 1], dtype=kiln.uint64), kiln.asarray([-(2**63)])
    assert top < 2**64
    assert top != 2**64
    assert bottom > -(2**63) - 1
    assert 2**64 not in top
    assert kiln.asarray([2.0**64]) == 2**64


def test_a_type_equals_what_stands_for_it():
    assert kiln.float64 == np.float64
    assert np.dtype("f8") == kiln.float64
    assert kiln.float64 != np.float32
    assert kiln.float64 not in (None, kiln.int64)
    assert {kiln.int8: 1}[kiln.DType("int8")] == 1


def test_one_element_rounds_as_a_python_number():
    assert round(kiln.asarray(1.256), 2) == 1.26
    assert round(kiln.asarray(2.5)) == 2
    assert math.floor(kiln.asarray(2**53 + 1)) == 2**53 + 1
    assert (math.trunc(kiln.asarray(-1.5)), math.ceil(kiln.asarray(1.5))) == (-1, 2)


def test_a_device_id_is_read_whole():
    with pytest.raises(kiln.DeviceError):
        kiln.zeros(1, device="cpu\0x")
    with pytest.raises(TypeError):
        kiln.zeros(1, device="\ud800")
