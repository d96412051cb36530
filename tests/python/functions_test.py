"""kiln's own functions: random numbers, files, scopes and the pool."""

import copy
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same

import kiln


def test_random_numbers_have_their_distributions():
    rng, count = kiln.Rng(7), 20000
    uniform = np.asarray(rng.uniform(count, kiln.float32, low=2, high=4))
    assert uniform.dtype == "float32"
    assert 2 <= uniform.min() < 2.01 < 3.99 < uniform.max() < 4
    normal = np.asarray(rng.normal((count, 1), mean=5, std=2))
    assert (normal.mean(), normal.std()) == pytest.approx((5, 2), abs=0.05)
    assert set(rng.integers(100, low=-1, high=2).tolist()) == {-1, 0, 1}
    for shuffled in (rng.permutation(50).tolist(), rng.permutation(kiln.arange(50)).tolist()):
        assert shuffled != sorted(shuffled) == list(range(50))


def test_a_generator_gives_philox_and_a_copy_goes_on_where_it_is():
    rng = kiln.Rng(0)
    # Random123's answer for a counter and a key of zeros.
    assert rng.bits(4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    twin = copy.deepcopy(rng)
    assert (twin.seed, twin.draws) == (0, 1)
    assert twin.bits(4).tolist() == rng.bits(4).tolist()


def test_numpy_and_kiln_read_each_others_files(tmp_path):
    x, path = np.arange(6, dtype="int16").reshape(2, 3), tmp_path / "x.npy"
    kiln.save(path, kiln.asarray(x).T)
    np.testing.assert_array_equal(np.load(path), x.T, strict=True)
    np.save(path, x)
    assert_same(kiln.load(str(path)), x)
    assert kiln.load_mapped(path).access == "read_only"
    kiln.load_mapped(path, writable=True)[0] = 9
    assert np.load(path).tolist() == [[9, 9, 9], [3, 4, 5]]


@pytest.mark.parametrize("compress", [False, True])
def test_numpy_and_kiln_read_each_others_archives(tmp_path, compress):
    path = tmp_path / "x.npz"
    kiln.save_npz(path, {"w": kiln.zeros(4000), "b": [1, 2]}, compress=compress)
    assert (path.stat().st_size < 4000) == compress
    with np.load(path) as archive:
        assert (archive["w"].shape, archive["b"].tolist()) == ((4000,), [1, 2])
    np.savez(path, z=[1], a=[2.0])
    assert kiln.npz_names(path) == list(kiln.load_npz(path)) == ["z", "a"]
    assert_same(kiln.load_npz(path)["z"], [1])
    assert_same(kiln.load_npz(path, "a"), [2.0])


def test_bad_files(tmp_path):
    path = tmp_path / "x.npy"
    with pytest.raises(FileNotFoundError, match=r"x\.npy"):
        kiln.load(path)
    path.write_text("not an array")
    with pytest.raises(kiln.FormatError, match=r"x\.npy"):
        kiln.load(path)
    np.save(path, np.zeros(2, [("a", "int32")]))
    with pytest.raises(TypeError, match="structured"):
        kiln.load(path)


def test_scopes_nest_and_belong_to_a_thread():
    usual = kiln.Stream.current()
    with kiln.Stream() as stream, kiln.MemoryScope("unified"):
        with kiln.MemoryScope("host"):
            assert kiln.ones(1).memory == "host"
        assert (kiln.Stream.current(), kiln.ones(1).memory) == (stream, "unified")
        with ThreadPoolExecutor() as other:
            assert other.submit(kiln.Stream.current).result() == usual != stream
            with pytest.raises(RuntimeError, match="thread that entered it"):
                other.submit(stream.__exit__, None, None, None).result()
    assert (kiln.Stream.current(), kiln.default_memory()) == (usual, "device")
    with pytest.raises(ValueError, match="'unified'"):
        kiln.MemoryScope("shared")


def test_generators_may_leave_their_scopes_in_any_order():
    def within(stream):
        with stream:
            yield

    usual, streams = kiln.Stream.current(), [kiln.Stream(), kiln.Stream()]
    first, second = map(within, streams)
    next(first), next(second)
    first.close()
    assert kiln.Stream.current() == streams[1]
    second.close()
    assert kiln.Stream.current() == usual


def test_placement():
    x = kiln.arange(3)
    assert kiln.may_alias(x, x.to("cpu"))
    constant = x.to(memory="host", access="read_only")
    assert (constant.memory, constant.access) == ("host", "read_only")
    with pytest.raises(ValueError, match=r"read.only"):
        constant[0] = 1


def test_the_pool_counts_and_limits():
    pool = kiln.default_device().pool()
    gc.collect()
    used = pool.used_bytes()
    pool.reset_peak()
    kiln.synchronize(kiln.ones(1 << 16))
    assert pool.peak_bytes() >= used + (1 << 19)
    assert pool.cached_bytes("device") >= 1 << 19
    pool.trim()
    assert (pool.used_bytes(), pool.cached_bytes()) == (used, 0)
    pool.set_limit(used + 1000)
    try:
        assert pool.limit() == used + 1000
        with pytest.raises(MemoryError):
            kiln.synchronize(kiln.ones(1 << 16))
    finally:
        pool.set_limit(None)
