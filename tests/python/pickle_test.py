"""Pickling and copying."""

import copy
import pickle

import numpy as np
import pytest
from support import ALL, assert_same

import kiln


def pickled(version=1, device="cpu", data=b"\x01\x00\xfe\xff"):
    """The bytes in which format 1 was first written. Every release must read them."""
    return (
        b"\x80\x03ckiln._pickling\nrestore_array\n(K%bX\x05\0\0\0int16K\x01K\x02\x86C%b%b"
        b"X%b\0\0\0%bX\x06\0\0\0devicetR."
    ) % (bytes([version]), bytes([len(data)]), data, bytes([len(device)]), device.encode())


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_arrays_come_back_as_writable_copies(protocol):
    x = kiln.reshape(kiln.arange(6), (2, 3))
    originals = [kiln.astype(x, name) for name in (*ALL, "bfloat16")]
    originals += [x.T, x[0, 1], x[:0], kiln.broadcast_to(x[0], (2, 3)), x.to(memory="host")]
    for original, back in zip(
        originals, pickle.loads(pickle.dumps(originals, protocol)), strict=True
    ):
        assert (back.dtype, back.shape, back.memory) == (
            original.dtype,
            original.shape,
            original.memory,
        )
        assert (back.tolist(), back.access) == (original.tolist(), "read_write")
        assert not kiln.may_alias(back, original)


def test_elements_may_travel_out_of_band():
    buffers = []
    message = pickle.dumps(kiln.arange(1000), 5, buffer_callback=buffers.append)
    assert len(message) < 200
    assert_same(pickle.loads(message, buffers=buffers), np.arange(1000))


def test_the_first_format_is_still_read():
    assert_same(pickle.loads(pickled()), np.array([[1, -2]], "int16"))


def test_the_first_pickles_of_other_objects_are_still_read():
    assert pickle.loads(b"ckiln._core\nDType\n(Vint16\ntR.") is kiln.int16
    assert pickle.loads(b"ckiln._core\nDevice\n(Vcpu\ntR.") == kiln.device("cpu")
    assert pickle.loads(b"ckiln._core.linear\ninv\n.") is kiln.linalg.inv
    assert pickle.loads(b"ckiln._core.fourier\nfft\n.") is kiln.fft.fft
    rng = pickle.loads(b"ckiln._core\nRng\n(I7\nI2\ntR.")
    assert (rng.seed, rng.draws) == (7, 2)
    assert isinstance(pickle.loads(b"ckiln._core\nShapeError\n(Vwhy\ntR."), kiln.ShapeError)
    assert pickle.loads(b"ckiln._results\nTopKResult\n(I1\nI2\ntR.").indices == 2


def test_an_array_of_an_absent_device_goes_to_the_cpu():
    with pytest.warns(RuntimeWarning, match="cuda:99"):
        assert pickle.loads(pickled(device="cuda:99")).tolist() == [[1, -2]]


def test_bad_pickles():
    with pytest.raises(ValueError, match="upgrade kiln"):
        pickle.loads(pickled(version=99))
    with pytest.raises(ValueError, match="bytes"):
        pickle.loads(pickled(data=b"\0"))


def test_copies_share_nothing_with_the_original():
    x = kiln.arange(3)
    shallow, deep = copy.copy(x), copy.deepcopy({"a": x, "b": x, "rest": [x.dtype, x.device]})
    x[0] = 9
    assert shallow.tolist() == deep["a"].tolist() == [0, 1, 2]
    assert deep["a"] is deep["b"]
    assert deep["rest"] == [kiln.int64, kiln.device("cpu")]
