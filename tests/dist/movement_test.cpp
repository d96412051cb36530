// Redistribution, halos and files: their values, their messages and their memory.
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

#include "interposer.hpp"
#include "ranks.hpp"

struct Reading {
  std::int8_t flag;
  double value;
};
KILN_STRUCT(Reading, flag, value);

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using dist::Partition;
using Movement = RanksTest;
using Files = RanksTest;

constexpr dist::Halo ring{.width = 1, .periodic = true};

Array<double> smooth(const Array<double>& u) { return roll(u, 1, 0) + 2 * u + 3 * roll(u, -1, 0); }

std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string saved(const AnyArray& array) {
  std::ostringstream bytes;
  save(bytes, array);
  return bytes.str();
}

void write_once(const fs::path& path, const std::string& bytes) {
  narrow().barrier();
  if (rank() == 0) std::ofstream(path, std::ios::binary) << bytes;
  narrow().barrier();
}

TEST_F(Movement, RedistributesBetweenAnyPartitionsInChunks) {
  const auto a = sample({5, 2, 7});
  std::vector<Partition> all{{narrow(), a.shape(), dist::replicated}};
  for (const int axis : {0, 1, 2})
    std::ranges::copy(partitions(a.shape(), axis), std::back_inserter(all));
  traffic() = {};
  for (const Partition& from : all) {
    for (const Partition& to : all) {
      const auto moved = redistribute(split(a, from), to);
      EXPECT_EQ(moved.partition(), to);
      EXPECT_TRUE(IsSame(moved, a)) << "from " << from;
    }
  }
  EXPECT_LE(traffic().longest, 64);
}

TEST_F(Movement, ScattersGathersAndJoins) {
  const int root = ranks() - 1;
  for (const auto& a : {sample({4, 5}), sample({}), sample({0, 3})}) {
    const auto x = dist::scatter(is_last() ? a : Array<double>(), root, {1, narrow()});
    EXPECT_TRUE(IsSame(x, a));
    EXPECT_TRUE(IsSame(gather(x), a));
    const auto whole = gather(x, root);
    EXPECT_TRUE(is_last() ? whole && IsSame(*whole, a) : !whole);
  }
  const auto a = sample({2, 6});
  const Partition lopsided = partitions(a.shape(), 1).back();
  const auto joined = dist::from_local(block_of(a, lopsided), dist::Distribution{1, narrow()});
  EXPECT_EQ(joined.partition(), lopsided);
  EXPECT_TRUE(IsSame(gather(joined), a));
  KILN_EXPECT_ERROR(gather(joined, ranks()), IndexError, "gather: there is no rank");
}

TEST_F(Movement, HalosMayBeWiderThanANeighboursBlock) {
  const auto a = sample({2, 5});
  for (const Partition& partition : partitions(a.shape(), 1)) {
    const auto x = split(a, partition);
    const std::int64_t start = partition.origin()[1];
    const std::int64_t stop = start + partition.block_shape()[1];
    for (const int width : {0, 1, 3, 7}) {
      const auto around = pad(a, {{0, 0}, {width, width}}, PadMode::wrap);
      eval(around);
      const auto expected = [&](const auto& whole, std::int64_t first, std::int64_t end) {
        return whole(slice(),
                     start == stop ? slice(0) : slice(std::max<std::int64_t>(first, 0), end));
      };
      EXPECT_TRUE(IsSame(with_halo(x, {width, true}), expected(around, start, stop + 2 * width)));
      EXPECT_TRUE(IsSame(with_halo(x, {width, false}), expected(a, start - width, stop + width)));
    }
    EXPECT_TRUE(IsSame(roll(x, {1, -8}, {0, 1}), roll(a, {1, -8}, {0, 1})));
  }
}

TEST_F(Movement, AStencilGivesWhatItsFunctionWouldOfTheWhole) {
  // The ends of the axis are the function's own business.
  const auto walled = [](const Array<double>& u, const Array<double>& source) {
    const auto wide = pad(u, {{2, 2}, {0, 0}}, PadMode::reflect);
    return std::pair(wide(slice(4, {})) - 2 * wide(slice(-4)) + source, u > 0);
  };
  for (const int rows : {3, 130}) {
    const auto a = sample({rows, 40});
    const auto source = sample({rows, 1}, 1);
    for (const Partition& partition : partitions(a.shape(), 0)) {
      const auto x = split(a, partition);
      EXPECT_TRUE(IsSame(stencil(smooth, ring, x), smooth(a)));
      const auto [next, mask] =
          stencil(walled, {.width = 2}, x, split(source, partition.reshaped({rows, 1}, 0)));
      EXPECT_TRUE(IsSame(next, walled(a, source).first));
      EXPECT_TRUE(IsSame(mask, a > 0));
    }
  }
  const auto a = sample({40, 130});
  const auto sideways = [](const Array<double>& u) { return u - roll(u, 1, 1); };
  const auto x = split(a, partitions(a.shape(), 1)[0]);
  EXPECT_TRUE(IsSame(stencil(sideways, ring, x), sideways(a)));
  EXPECT_TRUE(IsSame(stencil(sideways, ring, replicate(x)), sideways(a)));
  KILN_EXPECT_ERROR(stencil([](const auto& u) { return sum(u, 1); }, ring, x), ShapeError,
                    "along axis 1");
  KILN_EXPECT_ERROR(stencil(sideways, {.width = -1}, x), ValueError, "is negative");
}

TEST_F(Movement, AStencilMayShrinkAndWriteToAView) {
  const auto sums = [](const Array<double>& u) { return u(slice(-4)) - 3 * u(slice(4, {})); };
  constexpr dist::Halo halo{.width = 2, .shrinks = true};
  for (const int rows : {4, 5, 7, 130}) {
    const auto a = sample({rows, 40});
    auto expected = a.copy();
    expected(slice(2, -2)) = sums(a);
    for (const Partition& partition : partitions(a.shape(), 0)) {
      const auto x = split(a, partition);
      EXPECT_TRUE(IsSame(stencil(sums, halo, x), sums(a)));
      for (const auto& destination : {x.copy(), x}) {
        stencil_into(destination(slice(2, -2)), sums, halo, x);
        EXPECT_TRUE(IsSame(destination, expected));
      }
    }
  }
  const auto x = dist::ones<double>({9});
  KILN_EXPECT_ERROR(stencil_into(x.copy(), sums, halo, x), ShapeError, "cannot be written to (9,)");
  KILN_EXPECT_ERROR(stencil(sums, halo, x(slice(3))), ShapeError, "cannot shrink by 2");
  KILN_EXPECT_ERROR(stencil(sums, {2, true, true}, x), ValueError, "would lose its ends");
}

TEST_F(Movement, TheInteriorIsComputedWhileTheHalosTravel) {
  if (ranks() == 1) return;
  const auto a = sample({512 * ranks(), 1024});
  const auto x = split(a, partitions(a.shape(), 0, dist::world())[0]);
  traffic() = {};
  const auto y = stencil(smooth, ring, x);
  const std::int64_t start = traffic().launches_at_send;
  // MPI gets a turn before each of four bands.
  EXPECT_EQ(traffic().launches_at_tests, (std::vector{start, start + 1, start + 2, start + 3}));
  EXPECT_EQ(traffic().launches_at_wait, start + 4);
  EXPECT_EQ(traffic().messages, 2);
  EXPECT_EQ(traffic().bytes, 2 * 1024 * 8);
  EXPECT_EQ(traffic().votes, 2);
  EXPECT_TRUE(IsSame(y, smooth(a)));
}

TEST_F(Movement, NoRankHoldsMoreThanItsBlocks) {
  constexpr std::int64_t chunk = 16 << 10;
  const dist::Communicator bounded(MPI_COMM_WORLD, {.chunk_bytes = chunk});
  const Shape shape{600, 600};
  const std::int64_t block = 600 * 600 * 8 / ranks();
  const Pool pool = device("cpu").pool();
  const auto expect_at_most = [&](int blocks, const char* work, const std::function<void()>& call) {
    const std::int64_t before = pool.used_bytes();
    pool.reset_peak();
    call();
    // The pool rounds up by at most an eighth; the rest is for chunks and halos.
    EXPECT_LE(pool.peak_bytes() - before, blocks * block * 9 / 8 + 4 * chunk) << work;
  };
  dist::Array<double> x;
  for (const int axis : {1, 0}) {
    x.release();
    expect_at_most(1, "random",
                   [&] { eval(x = dist::Rng(1).normal<double>(shape, {axis, bounded})); });
    expect_at_most(0, "save", [&] { save(folder_ / "a.npy", x); });
    expect_at_most(1, "load", [&] { dist::load(folder_ / "a.npy", {axis, bounded}); });
    expect_at_most(1, "redistribute", [&] { redistribute(x, 1 - axis); });
  }
  expect_at_most(1, "linspace", [&] { eval(dist::linspace<double>(0, 1, 600 * 600, bounded)); });
  expect_at_most(0, "argmax", [&] { argmax(x).item(); });
  expect_at_most(0, "var", [&] { var(x).item(); });
  expect_at_most(1, "stencil", [&] { stencil(smooth, ring, x); });
  const auto next = dist::empty<double>(shape, bounded);
  expect_at_most(0, "stencil_into", [&] { stencil_into(next, smooth, ring, x); });
  expect_at_most(1, "roll", [&] { eval(roll(x, 1, 0) + roll(x, -1, 0)); });
  traffic() = {};
  redistribute(x, 1);
  EXPECT_EQ(traffic().bytes, block - block / ranks());
}

TEST_F(Files, AreThoseOfOneDevice) {
  const fs::path path = folder_ / "a: b.npy";
  for (const auto& a : {sample({5, 2, 23}), sample({23, 2, 2}), sample({3, 0, 2})}) {
    for (const int axis : {0, 1, 2}) {
      for (const Partition& partition : partitions(a.shape(), axis)) {
        save(path, split(a, partition));
        EXPECT_EQ(contents(path), saved(a)) << partition;
      }
      EXPECT_TRUE(IsSame(dist::load<double>(path, {axis, narrow()}), a));
    }
  }
  save(path, dist::full({}, 2.5));
  EXPECT_TRUE(IsSame(dist::load(path, {.placement = {.access = Access::read_only}}), array(2.5)));
}

TEST_F(Files, MayHoldStructsOrBeBigEndianAndColumnMajor) {
  const fs::path path = folder_ / "a.npy";
  std::vector<Reading> readings(9);
  std::ranges::fill(std::as_writable_bytes(std::span(readings)), std::byte{1});
  for (int i = 0; i < 9; ++i) readings[i].value = i;
  save(path, dist::scatter(from_host(readings), 0, narrow()));
  EXPECT_EQ(contents(path), saved(from_host(readings)));
  EXPECT_TRUE(IsSame(dist::load<Reading>(path, narrow()), load<Reading>(path)));

  std::string bytes = saved(sample({4, 5}) + 0.1);
  bytes.replace(bytes.find("<f8"), 1, ">").replace(bytes.find("False"), 5, "True ");
  write_once(path, bytes);
  for (const int axis : {0, 1}) {
    const dist::AnyArray x = dist::load(path, {axis, narrow()});
    EXPECT_EQ(x.axis(), axis);
    EXPECT_TRUE(IsSame(x, load(path)));
  }
}

TEST_F(Files, ThatAreMissingOrShortThrowOnEveryRank) {
  const fs::path path = folder_ / "a.npy";
  KILN_EXPECT_ERROR(dist::load(path), FormatError, "No such file");
  KILN_EXPECT_ERROR(save(path / "b.npy", dist::ones<int>({3})), FormatError, "save: cannot write");
  const std::string bytes = saved(sample({6}));
  write_once(path, bytes.substr(0, bytes.size() - 1));
  KILN_EXPECT_ERROR(dist::load(path), FormatError, "a.npy");
  write_once(path, bytes);
  KILN_EXPECT_ERROR(dist::load<float>(path), TypeError, "holds float64");
  KILN_EXPECT_ERROR(dist::load(is_last() ? folder_ / "b.npy" : path), FormatError, "b.npy");
}

TEST_F(Files, StayAsTheyWereIfOneRankCannotWrite) {
  const fs::path path = folder_ / "a.npy";
  write_once(path, "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const int axis : {0, 1}) {
    const auto x = dist::ones<double>({600, 600}, {.axis = axis});
    eval(x);
    for (const int full : {0, ranks() - 1}) {
      const rlimit tight{500'000, usual.rlim_max};
      if (rank() == full) setrlimit(RLIMIT_FSIZE, &tight);
      KILN_EXPECT_ERROR(save(path, x), FormatError, "save: cannot write") << axis << ' ' << full;
      setrlimit(RLIMIT_FSIZE, &usual);
      dist::world().barrier();
      EXPECT_EQ(contents(path).size(), 3);
      EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
      dist::world().barrier();
    }
  }
  std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace kiln::test
