// The tests' helpers, and their program, which starts and ends MPI as a user's may.
#include "ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <complex>
#include <cstdlib>

namespace kiln::test {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

std::vector<std::byte> bytes_of(const AnyArray& array) {
  std::vector<std::byte> bytes(array.nbytes());
  array.to_bytes(bytes);
  return bytes;
}

bool are_close(const AnyArray& actual, const AnyArray& expected, double tolerance) {
  const auto numbers = [](const AnyArray& array) {
    const auto flat = from_bytes(bytes_of(array), {array.size()}, array.dtype(), device("cpu"));
    return astype<std::complex<double>>(flat).to_vector();
  };
  const auto is_close = [&](std::complex<double> a, std::complex<double> b) {
    return a == b || (std::isnan(std::abs(a)) && std::isnan(std::abs(b))) ||
           std::abs(a - b) <= tolerance * (1 + std::abs(b));
  };
  return std::ranges::equal(numbers(actual), numbers(expected), is_close);
}

/// An array outlives MPI: its block still works, and its collectives say why they do not.
bool outlives_mpi(const dist::Array<double>& ones) {
  const AssertionResult refuses = ThrowsError([&] { sum(ones); }, typeid(dist::CommunicationError),
                                              "sum: MPI has been finalized");
  const AssertionResult works = IsSame(ones + 1, full(ones.shape(), 2.0, ones.device()));
  if (!refuses || !works)
    std::cout << "after MPI: " << refuses.message() << works.message() << '\n';
  return refuses && works;
}

}  // namespace

const dist::Communicator& narrow() {
  static const dist::Communicator communicator(MPI_COMM_WORLD, {.chunk_bytes = 64});
  return communicator;
}

void RanksTest::SetUp() {
  int first = getpid();
  MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  folder_ = std::filesystem::temp_directory_path() / ("kiln-dist-" + std::to_string(first));
  if (rank() == 0) std::filesystem::create_directory(folder_);
  narrow().barrier();
}

void RanksTest::TearDown() {
  narrow().barrier();
  dist::world().barrier();
  if (rank() == 0) std::filesystem::remove_all(folder_);
}

std::vector<dist::Partition> partitions(const Shape& shape, int axis,
                                        const dist::Communicator& communicator) {
  std::vector<dist::Partition> all{{communicator, shape, axis}};
  if (ranks() == 1) return all;
  std::vector<std::int64_t> extents(ranks());
  extents.front() = ranks() > 2 ? std::min<std::int64_t>(shape[axis], 1) : 0;
  extents.back() = shape[axis] - extents.front();
  all.emplace_back(communicator, shape, axis, extents);
  return all;
}

AnyArray block_of(const AnyArray& whole, const dist::Partition& partition) {
  if (!partition.axis()) return whole;
  const int axis = *partition.axis();
  const Slice own = slice(partition.boundaries()[partition.communicator().rank()],
                          partition.boundaries()[partition.communicator().rank() + 1]);
  return moveaxis(moveaxis(whole, axis, 0)(own), 0, axis);
}

dist::AnyArray split(const AnyArray& whole, const dist::Partition& partition) {
  const AnyArray block = block_of(whole, partition);
  return {partition, from_bytes(bytes_of(block), block.shape(), block.dtype())};
}

Array<double> sample(const Shape& shape, int seed) {
  std::vector<double> values(zeros<bool>(shape).size());
  std::uint32_t state = seed + 1;
  for (double& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<int>((state >> 16) % 11) - 5;
  }
  return from_host(values, shape);
}

AssertionResult IsSame(const AnyArray& actual, const AnyArray& expected, double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return AssertionFailure() << actual.dtype() << actual.shape() << " is not " << expected.dtype()
                              << expected.shape();
  }
  if (bytes_of(actual) == bytes_of(expected)) return AssertionSuccess();
  if (tolerance > 0 && are_close(actual, expected, tolerance)) return AssertionSuccess();
  return AssertionFailure() << "rank " << rank() << " has\n" << actual << "\nnot\n" << expected;
}

AssertionResult IsSame(const dist::AnyArray& actual, const AnyArray& expected, double tolerance) {
  if (actual.shape() != expected.shape())
    return AssertionFailure() << actual.partition() << " is not " << expected.shape();
  eval(expected);
  return IsSame(actual.local(), block_of(expected, actual.partition()), tolerance)
         << "\nin " << actual.partition();
}

AssertionResult ThrowsError(const std::function<void()>& call, const std::type_info& type,
                            const std::string& text) {
  try {
    call();
  } catch (const std::exception& error) {
    if (typeid(error) == type && std::string(error.what()).find(text) != std::string::npos)
      return AssertionSuccess();
    return AssertionFailure() << "rank " << rank() << " throws " << typeid(error).name() << ": "
                              << error.what();
  }
  return AssertionFailure() << "rank " << rank() << " throws nothing";
}

}  // namespace kiln::test

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  ::testing::InitGoogleTest(&argc, argv);
  kiln::dist::world();
  const auto survivor = kiln::dist::ones<double>({5}, {.placement = kiln::device("cpu")});
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return kiln::test::outlives_mpi(survivor) ? status : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
