"""Exchange with NumPy and with Python's buffers, on the CPU."""

import array
import gc
import io
import threading
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import ALL, address, assert_same

import kiln

SHARING_IMPORTS = [kiln.from_dlpack, lambda x: kiln.asarray(memoryview(x), copy=False)]


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


@settings(max_examples=60)
@given(st.sampled_from(ALL), hnp.array_shapes(min_dims=0, min_side=0), st.data())
def test_any_view_is_shared_both_ways(dtype, shape, data):
    whole = np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)
    index = data.draw(hnp.basic_indices(shape, allow_newaxis=True, allow_ellipsis=False))
    index = (*index, ...) if isinstance(index, tuple) else (index, ...)
    view = whole[index].T
    for share in SHARING_IMPORTS:
        for mine in (share(view), share(whole)[index].T):
            for back in (np.from_dlpack(mine), np.asarray(mine)):
                np.testing.assert_array_equal(back, view, strict=True)
                assert view.size == 0 or address(back) == address(view)


@pytest.mark.parametrize("share", [*SHARING_IMPORTS, lambda x: kiln.from_dlpack(Legacy(x))])
def test_writes_are_seen_on_both_sides_and_as_if_eager(share):
    theirs = np.arange(4.0)
    mine = share(theirs)
    before = mine + 1
    mine[0] = 10
    assert theirs[0] == 10
    between = mine * 2
    kiln.synchronize(mine)
    theirs[1] = 20
    assert_same(before, [1.0, 2, 3, 4])
    assert_same(between, [20.0, 2, 4, 6])
    assert_same(mine, [10.0, 20, 2, 3])


def test_asarray_copies_unless_told_not_to():
    theirs = np.arange(3)
    copies = [kiln.asarray(theirs), kiln.asarray(Legacy(theirs))]
    copies.append(kiln.from_dlpack(theirs, copy=True))
    theirs[:] = 0
    for copy in copies:
        assert_same(copy, [0, 1, 2])
    with pytest.raises(ValueError, match="copy is False"):
        kiln.asarray(theirs, dtype=kiln.float32, copy=False)


@pytest.mark.parametrize(
    "awkward",
    [
        np.arange(17, dtype="uint8")[1:].view("int32"),
        np.array([(1, 2), (3, 4)], dtype=[("a", "int8"), ("b", "int32")])["b"],
        np.arange(3, dtype=">i4"),
    ],
    ids=["misaligned", "packed", "big-endian"],
)
def test_what_cannot_be_shared_is_copied_or_refused(awkward):
    assert_same(kiln.asarray(awkward), awkward.astype("int32"))
    if awkward.dtype.isnative:
        assert_same(kiln.from_dlpack(awkward), awkward)
    with pytest.raises(BufferError):
        kiln.from_dlpack(awkward, copy=False)
    for source in (awkward, memoryview(awkward)):
        with pytest.raises(ValueError, match=r"copy is False|misaligned"):
            kiln.asarray(source, copy=False)


@pytest.mark.parametrize("share", SHARING_IMPORTS)
def test_read_only_memory_stays_so(share):
    theirs = np.arange(3)
    theirs.flags.writeable = False
    mine = share(theirs)
    with pytest.raises(ValueError, match=r"read.only"):
        mine[0] = 1
    with pytest.raises(ValueError, match=r"read.only"):
        mine[...] = kiln.zeros_like(mine)
    assert not np.from_dlpack(mine).flags.writeable
    assert not np.asarray(mine).flags.writeable
    for copy in (mine.copy(), kiln.from_dlpack(mine, copy=True), kiln.asarray(theirs)):
        copy[0] = 1
    assert theirs[0] == 0


def test_a_legacy_consumer_gets_a_copy_of_what_is_read_only():
    wide = kiln.broadcast_to(kiln.arange(2), (2, 2))
    assert np.from_dlpack(Legacy(wide)).tolist() == [[0, 1], [0, 1]]
    with pytest.raises(BufferError, match=r"read.only"):
        wide.__dlpack__(copy=False)


def test_the_arguments_of_dlpack():
    x = kiln.arange(3)
    assert x.__dlpack_device__() == (1, 0)
    assert '"dltensor"' in repr(x.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(x.__dlpack__(max_version=(2, 0), dl_device=(1, 0)))
    assert address(np.from_dlpack(x, copy=True)) != address(x)
    with pytest.raises(BufferError, match="device type 10"):
        x.__dlpack__(dl_device=(10, 0))
    with pytest.raises(ValueError, match="stream must be None"):
        x.__dlpack__(stream=1)


def test_a_capsule_is_consumed_once_or_freed():
    pool = kiln.device("cpu").pool()
    gc.collect()
    used = pool.used_bytes()
    capsule = kiln.arange(3).__dlpack__(max_version=(1, 0))
    assert pool.used_bytes() > used
    assert kiln.from_dlpack(capsule).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="consumed"):
        kiln.from_dlpack(capsule)
    kiln.arange(3).__dlpack__()
    assert pool.used_bytes() == used


def test_memory_leaves_an_unknown_device_only_when_asked():
    class OnRocm:
        def __dlpack_device__(self):
            return (10, 0)

        def __dlpack__(self, *, dl_device=None, **options):
            assert dl_device == (1, 0)
            return np.arange(2).__dlpack__(**options)

    with pytest.raises(BufferError, match="device type 10"):
        kiln.from_dlpack(OnRocm())
    assert_same(kiln.from_dlpack(OnRocm(), device="cpu"), [0, 1])


@pytest.mark.parametrize("share", SHARING_IMPORTS)
@pytest.mark.parametrize("in_thread", [False, True])
def test_borrowed_memory_lives_exactly_as_long_as_it_is_needed(share, in_thread):
    theirs = np.arange(3)
    alive = weakref.ref(theirs)
    held = [share(theirs)[1:]]
    result = held[0] + 1
    held.append(np.from_dlpack(held[0]))
    del theirs
    for _ in range(2):
        assert alive() is not None
        if in_thread:
            thread = threading.Thread(target=held.pop)
            thread.start()
            thread.join()
        else:
            held.pop(0)
    assert alive() is None
    assert_same(result, [2, 3])


def test_buffers():
    x = kiln.reshape(kiln.arange(6, dtype=kiln.int16), (2, 3))
    view = memoryview(x.T)
    assert (view.format, view.shape, view.strides, view.readonly) == ("h", (3, 2), (2, 6), False)
    assert x.T.tobytes() == array.array("h", [0, 3, 1, 4, 2, 5]).tobytes()
    io.BytesIO(bytes(2)).readinto(x[1])
    assert x.tolist() == [[0, 1, 2], [0, 4, 5]]
    with pytest.raises(BufferError, match="not adjacent"):
        io.BytesIO().write(x.T)

    growing = bytearray(b"ab")
    shared = kiln.asarray(growing, copy=False)
    with pytest.raises(BufferError):
        growing.append(0)
    shared += 1
    del shared
    growing.append(0)
    assert growing == b"bc\0"


def test_conversion_to_numpy():
    x = kiln.arange(3)
    assert address(np.array(x)) != address(x) == address(x.__array__(copy=False))
    assert address(x.__array__(copy=True)) != address(x)
    assert x.__array__("float32").dtype == "float32"
    assert np.array([x, x]).tolist() == [[0, 1, 2]] * 2
    with pytest.raises(TypeError, match="NumPy has no bfloat16"):
        np.asarray(kiln.astype(x, kiln.bfloat16))


def test_objects_that_only_numpy_understands():
    class Series:
        def __array__(self, dtype=None, copy=None):
            return np.arange(2)

    class Image:
        pixels = np.arange(2)
        __array_interface__ = pixels.__array_interface__

    assert_same(kiln.asarray([Series(), Image()]), [[0, 1], [0, 1]])


def test_operators_with_numpy_give_kiln_arrays():
    x, other = kiln.asarray([1, 2], dtype=kiln.float32), np.array([3, 4], "float32")
    for result in (x * other, other * x):
        assert_same(result, np.array([3, 8], "float32"))
    assert_same(other @ x, np.float32(11))
    assert_same(other > x, [True, True])
    assert_same(np.float64(2) * x, [2.0, 4.0])
    x += other
    assert_same(x, np.array([4, 6], "float32"))


def test_numpys_functions_give_numpy_arrays():
    x = kiln.asarray([1.0, 4.0])
    assert np.shape(x + 1) == (2,)
    results = [np.sqrt(x), np.concatenate([x[:1], x[:1] * 2]), np.sum(x[:, None] ** 0.5, axis=1)]
    total = alias = np.array([0.0, -2.0])
    total += x
    for result in (*results, total, alias):
        assert type(result) is np.ndarray
        assert result.tolist() == [1, 2]
