// Messages and parts of files with more elements than MPI's counts can hold. It holds under 7 GiB.
#include "interposer.hpp"
#include "ranks.hpp"

namespace kiln::test {
namespace {

using Large = RanksTest;
using Bytes = dist::Array<std::uint8_t>;

constexpr std::int64_t length = (std::int64_t{1} << 31) + 1001;

/// A prime period, so that no misplaced chunk goes unseen.
Bytes pattern(const dist::Partition& partition) {
  const std::int64_t start = partition.origin().back();
  const Shape block = partition.block_shape();
  auto positions = broadcast_to(arange<std::int64_t>(start, start + block.back()), block);
  return {partition, astype<std::uint8_t>(std::move(positions) % 251)};
}

bool has_pattern(const Bytes& x) { return array_equal(x, pattern(x.partition())); }

TEST_F(Large, OneMessageAndOneRunOfAFile) {
  const dist::Communicator wide(MPI_COMM_WORLD, {.chunk_bytes = 1 << 30});
  traffic() = {};
  Bytes x =
      redistribute(pattern({wide, {length}, 0, {length, 0}}), {wide, {length}, 0, {0, length}});
  EXPECT_EQ(traffic().bytes, rank() == 0 ? length : 0);
  EXPECT_TRUE(has_pattern(x));
  x(slice(-1, {})) = 255;
  EXPECT_EQ(argmax(x).item(), length - 1);
  x(slice(-1, {})) = static_cast<std::uint8_t>((length - 1) % 251);

  save(folder_ / "a.npy", x);
  x.release();
  device("cpu").pool().trim();
  if (rank() == 0) {
    EXPECT_TRUE(has_pattern(
        dist::load<std::uint8_t>(folder_ / "a.npy", dist::Communicator(MPI_COMM_SELF))));
  }
  device("cpu").pool().trim();
}

TEST_F(Large, InterleavedRunsOfAFile) {
  save(folder_ / "a.npy", pattern({dist::world(), {2, length}, 1, {1, length - 1}}));
  device("cpu").pool().trim();
  EXPECT_TRUE(has_pattern(dist::load<std::uint8_t>(folder_ / "a.npy", {.axis = 1})));
}

}  // namespace
}  // namespace kiln::test
