// Ranks that disagree, fail or evaluate at different moments; communicators; and devices.
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "interposer.hpp"
#include "ranks.hpp"

namespace kiln::test {
namespace {

using Ranks = RanksTest;

/// Of two ranks or more.
class Disagreement : public RanksTest {
 protected:
  static int odd() { return is_last() ? 1 : 0; }
};

Array<double> shifted(const Array<double>& u) { return u - roll(u, 1, 0); }

std::vector<std::string> tested_devices() {
  const char* setting = std::getenv("KILN_TEST_DEVICES");
  std::istringstream list(setting == nullptr ? "cpu,opencl:0" : setting);
  std::vector<std::string> ids;
  for (std::string id; std::getline(list, id, ',');) ids.push_back(id);
  return ids;
}

bool has_cuda() { return std::ranges::count(tested_devices(), "cuda:0") > 0; }

TEST_F(Ranks, MayEvaluateInAnyOrder) {
  const auto a = sample({6, 4});
  const auto x = split(a, partitions(a.shape(), 0)[0]) * 2;
  if (rank() == 0) eval(x);
  const auto first = sum(x, 0) + 1;
  const auto second = roll(x, 1, 0);
  const auto third = x - max(x);
  traffic() = {};
  const std::vector<std::function<void()>> reads{
      [&] { EXPECT_TRUE(IsSame(first, sum(a * 2, 0) + 1)); },
      [&] { EXPECT_TRUE(IsSame(second, roll(a * 2, 1, 0))); },
      [&] { EXPECT_TRUE(IsSame(third, a * 2 - max(a * 2))); }};
  for (int i = 0; i <= rank(); ++i) reads[(rank() + i) % 3]();
  EXPECT_EQ(traffic().votes + traffic().messages, 0);
}

TEST_F(Disagreement, ThrowsOnEveryRank) {
  if (ranks() == 1) return;
  KILN_EXPECT_ERROR(dist::zeros<float>({6, 3 + odd()}), ShapeError, "is at zeros, float32 (6, 4)");
  KILN_EXPECT_ERROR(dist::ones({6}, is_last() ? DType::int8 : DType::uint8), TypeError, "disagree");
  KILN_EXPECT_ERROR(dist::empty<float>({6, 6}, {.axis = odd()}), ShapeError, "along axis 1");
  KILN_EXPECT_ERROR(dist::arange<int>(5 + odd()), ShapeError, "(6,)");
  KILN_EXPECT_ERROR(dist::Rng(odd()).uniform<float>({6}), ValueError, "seed 1 after 0 draws");
  KILN_EXPECT_ERROR(dist::from_local(zeros<float>({2, 3 + odd()})), ShapeError, "(-1, 4)");
  KILN_EXPECT_ERROR(dist::Communicator(MPI_COMM_WORLD, {64 + odd()}), ValueError, "chunk_bytes 65");
  const auto x = dist::ones<double>({6, 6});
  KILN_EXPECT_ERROR(is_last() ? max(x) : sum(x), ValueError, "is at max");
  KILN_EXPECT_ERROR(var(x, 0, VarianceOptions{.correction = 1.0 * odd()}), ValueError,
                    "correction 1");
  KILN_EXPECT_ERROR(redistribute(x, odd()), ShapeError, "disagree");
  KILN_EXPECT_ERROR(stencil(shifted, {.width = 1 + odd()}, x), ValueError, "halo");
  KILN_EXPECT_ERROR(gather(x, odd()), ShapeError, "root 1");
  EXPECT_EQ(sum(x).item(), 36);
}

TEST_F(Disagreement, InALazyCallReachesTheOthersAtTheirNextCollective) {
  const auto x = dist::ones<double>({6, 3});
  KILN_EXPECT_ERROR(sum(x + zeros<double>({3 + odd()})), ShapeError,
                    is_last() ? "(4,) do not broadcast" : "has 3 and 4 (on rank ");
  KILN_EXPECT_ERROR(sum(dist::ones<std::int8_t>({6}) + (127 + odd())), OverflowError, "128");
  // The same failure of the same array is told each time.
  const auto bad = x + take(ones<double>({3}), array<int>({0, 1, 2 + odd()}), 0);
  for (int attempt = 0; attempt < 2; ++attempt) KILN_EXPECT_ERROR(sum(bad), IndexError, "take");
  EXPECT_EQ(sum(x).item(), 18);
}

TEST_F(Ranks, AllThrowIfOneRunsOutOfMemory) {
  const auto x = dist::ones<double>({60, 60});
  eval(x);
  const Pool pool = x.device().pool();
  if (is_last()) pool.set_limit(pool.used_bytes());
  KILN_EXPECT_ERROR(sum(x, 0), OutOfMemory, "");
  KILN_EXPECT_ERROR(redistribute(x, 1), OutOfMemory, "");
  KILN_EXPECT_ERROR(stencil(shifted, {}, x), OutOfMemory, "");
  KILN_EXPECT_ERROR(save(folder_ / "a.npy", x + 1), OutOfMemory, "");
  KILN_EXPECT_ERROR(dist::empty<double>({60, 60}), OutOfMemory, "");
  pool.set_limit(std::nullopt);
  EXPECT_EQ(sum(x).item(), 3600);
}

TEST_F(Ranks, AllThrowIfAStencilsFunctionDoesOnOne) {
  const auto x = dist::ones<double>({60, 6000});
  const auto faulty = [](const Array<double>& u) {
    if (is_last()) throw ValueError("no such physics");
    return shifted(u);
  };
  KILN_EXPECT_ERROR(stencil(faulty, {.periodic = true}, x), ValueError, "no such physics");
  EXPECT_EQ(max(stencil(shifted, {.periodic = true}, x)).item(), 0);
}

TEST_F(Ranks, DoNotWaitForOneThatHasLetGoOfTheCommunicator) {
  std::optional<dist::Communicator> shared(std::in_place, MPI_COMM_WORLD);
  if (is_last()) {
    shared.reset();
    // Communicators that nobody holds are closed when the next is made, or when MPI ends.
    const dist::Communicator next(MPI_COMM_SELF);
  } else {
    KILN_EXPECT_ERROR(shared->barrier(), ValueError, "the end of its calls");
  }
}

TEST_F(Ranks, MayUseTheirOwnCommunicatorAndKeepTheirOwnMessages) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  MPI_Request request = MPI_REQUEST_NULL;
  int letter = 0;
  MPI_Irecv(&letter, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
  const dist::Communicator some(half);
  EXPECT_EQ(some.size(), (ranks() + 1 - rank() % 2) / 2);
  const auto x = dist::arange<int>(4 + rank() % 2, some);
  EXPECT_TRUE(IsSame(gather(x), arange<int>(4 + rank() % 2)));
  MPI_Send(&some, 0, MPI_INT, some.rank(), 7, half);
  MPI_Status status{};
  MPI_Wait(&request, &status);
  EXPECT_EQ(status.MPI_TAG, 7);
  MPI_Comm_free(&half);
  EXPECT_EQ(max(x).item(), 3 + rank() % 2);
  KILN_EXPECT_ERROR(dist::Communicator{MPI_COMM_NULL}, ValueError, "MPI_COMM_NULL");
  KILN_EXPECT_ERROR(dist::Communicator(MPI_COMM_WORLD, {0}), ValueError, "chunk_bytes is 0");
}

TEST_F(Ranks, GetMpisErrorsAsExceptions) {
  const auto x = dist::ones<double>({6}, dist::Communicator(MPI_COMM_WORLD));
  traffic().fails_to_broadcast = true;
  KILN_EXPECT_ERROR(sum(x), dist::CommunicationError, "MPI_Bcast: ");
  traffic() = {};
  KILN_EXPECT_ERROR(sum(x), dist::CommunicationError, "sum: an earlier MPI call failed");
}

TEST(Node, IsSharedAmongItsRanks) {
  cpu_set_t mask;
  ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
  const char* threads = std::getenv("KILN_THREADS");
  EXPECT_EQ(threads == nullptr ? "" : threads,
            ranks() == 1 ? "" : std::to_string(std::max(CPU_COUNT(&mask) / ranks(), 1)));
  if (!has_cuda()) return;
  std::vector<Device> gpus = devices();
  std::erase_if(gpus, [](Device gpu) { return !gpu.id().starts_with("cuda"); });
  const auto x = dist::ones<float>({4});
  EXPECT_EQ(x.device(), gpus[rank() % gpus.size()]);
  EXPECT_EQ((x + ones<float>({4}, device("cuda:0"))).device(), x.device());
}

void move_every_way(const dist::Communicator& communicator) {
  const auto a = sample({80, 40});
  // Lazy, so that its kernel is still queued when the messages are made.
  const auto x = split(a, partitions(a.shape(), 0, communicator)[0]) * 2;
  const DeviceScope host(device("cpu"));
  const auto expected = sample({80, 40}) * 2;
  EXPECT_TRUE(IsSame(gather(x), expected));
  EXPECT_TRUE(IsSame(redistribute(x, 1), expected));
  EXPECT_TRUE(IsSame(stencil(shifted, {.periodic = true}, x), shifted(expected)));
  EXPECT_TRUE(IsSame(argmax(x, 0), argmax(expected, 0)));
}

TEST_F(Ranks, StageEachDevicesMemoryThroughTheHost) {
  const dist::Communicator staged(MPI_COMM_WORLD, {.chunk_bytes = 4096, .cuda_aware = false});
  for (const std::string& id : tested_devices()) {
    SCOPED_TRACE(id);
    const DeviceScope on(device(id));
    move_every_way(staged);
    const auto a = sample({80, 40});
    save(folder_ / "a.npy", split(a, partitions(a.shape(), 1, staged)[0]));
    const dist::AnyArray loaded = dist::load(folder_ / "a.npy", staged);
    EXPECT_EQ(loaded.device().id(), id);
    EXPECT_TRUE(IsSame(loaded, a));
  }
}

TEST_F(Ranks, GiveDeviceMemoryToACudaAwareMpi) {
  if (!has_cuda() || ranks() != 2) return;
  const DeviceScope on(device("cuda:0"));
  EXPECT_FALSE(dist::Communicator(MPI_COMM_WORLD).is_cuda_aware());
  traffic() = {.is_cuda_aware = true};
  const dist::Communicator direct(MPI_COMM_WORLD, {.chunk_bytes = 4096});
  EXPECT_TRUE(direct.is_cuda_aware());
  move_every_way(direct);
  EXPECT_GT(traffic().messages, 0);
  EXPECT_EQ(traffic().device_copies, 2 * traffic().messages);
  traffic() = {};
}

}  // namespace
}  // namespace kiln::test
