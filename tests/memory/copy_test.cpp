// Copies among arrays, host views and ranges: their forms, their errors, and their order.
#include "cuda_simulator/control.hpp"
#include "kiln/indexing.hpp"
#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Copy);

TEST_P(Copy, MovesWholeArraysWithoutAKernel) {
  for (const Memory kind : every_kind()) {
    const LaunchCounter launches;
    const auto a = ones<std::int32_t>({2, 3}, {.memory = kind});
    const auto b = empty<std::int32_t>({2, 3});
    Ints host = counting(6);
    copy(a, std::span(host));
    host.assign(6, -1);
    copy(b, a);
    copy(std::span(host), b);
    EXPECT_EQ(host, counting(6));
    EXPECT_EQ(launches.count(), 0);
  }
}

TEST_P(Copy, TakesOffsetsAndACountInRowMajorOrder) {
  const auto a = from_host(counting(6), {2, 3});
  const auto b = zeros<std::int32_t>({4, 2});
  copy(b, 1, a, 0, 4);
  copy(b, 6, counting(5, 10), 3, 2);
  copy(b, 8, a, 6, 0);
  EXPECT_THAT(b, HasValues<std::int32_t>({0, 0, 1, 2, 3, 0, 13, 14}));
  copy(a, 1, a, 0, 5);
  EXPECT_THAT(a, HasValues<std::int32_t>({0, 0, 1, 2, 3, 4}));
}

TEST_P(Copy, MovesRectanglesAndColumns) {
  const auto a = zeros<std::int32_t>({3, 4});
  Ints host = counting(6, 1);
  const LaunchCounter launches;
  copy(a(slice(), 0), host_view(host.data(), {3}, {8}));
  copy(a(slice(1, 3), slice(2, 4)), host_view(host, {2, 3})(slice(), slice(1, 3)));
  EXPECT_THAT(a, HasValues<std::int32_t>({1, 0, 0, 0, 3, 0, 2, 3, 5, 0, 5, 6}));
  copy(host_view(host, {3, 2})(slice({}, {}, -1), 1), a(slice(), 0));
  EXPECT_EQ(host, (Ints{1, 5, 3, 3, 5, 1}));
  EXPECT_EQ(launches.count(), 0);
}

TEST_P(Copy, ConvertsOnlyOnRequest) {
  const auto a = from_host(counting(4));
  std::vector<float> floats{0.5, -1.5, 2.5, 1e20F};
  KILN_EXPECT_ERROR(copy(a, floats), TypeError, "holds float32, and the destination int32");
  EXPECT_THAT(a, HasValues(counting(4)));
  copy(a, floats, converting);
  EXPECT_THAT(a, HasValues<std::int32_t>({0, -1, 2, INT32_MAX}));
  std::vector<double> doubles(5, 9);
  copy(doubles, 1, a, 0, 4, converting);
  EXPECT_EQ(doubles, (std::vector<double>{9, 0, -1, 2, INT32_MAX}));
  KILN_EXPECT_ERROR(copy(a, zeros<std::complex<float>>({4}), converting), TypeError, "imaginary");
}

TEST_P(Copy, ThatIsRefusedChangesNothing) {
  const auto a = from_host(counting(6), {2, 3});
  const auto b = from_host(counting(6, 10), {3, 2});
  Ints host = counting(5, 20);
  KILN_EXPECT_ERROR(copy(a, b), ShapeError, "source has shape (3, 2), and the destination (2, 3)");
  KILN_EXPECT_ERROR(copy(host, a), ShapeError, "destination (5,)");
  KILN_EXPECT_ERROR(
      copy(a, 3, b, 0, 4), IndexError,
      "copy: 4 elements from offset 3 are out of range for the destination, which has 6");
  KILN_EXPECT_ERROR(copy(a, 0, host, 2, 4), IndexError, "the source, which has 5");
  EXPECT_THROW(copy(a, -1, b, 0, 1), IndexError);
  EXPECT_THROW(copy(a, 0, b, 0, -1), IndexError);
  EXPECT_THROW(copy(a, 1, b, 1, SIZE_MAX), IndexError);
  KILN_EXPECT_ERROR(copy(broadcast_to(a(0), {2, 3}), a), ValueError, "read-only");
  KILN_EXPECT_ERROR(copy(host_view(host.data(), {3}, {0}), a(0)), ValueError, "overlap");
  EXPECT_THAT(a, HasValues(counting(6)));
  EXPECT_THAT(b, HasValues(counting(6, 10)));
  EXPECT_EQ(host, counting(5, 20));
}

TEST_P(Copy, ComesAfterTheLazyReadersOfItsDestination) {
  const auto a = from_host(counting(4), {.memory = Memory::host});
  const auto first = a + 1;
  copy(a, counting(4, 10));
  const std::span<std::int32_t> elements = a.host_span();
  const auto second = a + 1;
  copy(elements, from_host(counting(4, 20)));
  copy(a, a + 1);
  EXPECT_THAT(first, HasValues(counting(4, 1)));
  EXPECT_THAT(second, HasValues(counting(4, 11)));
  EXPECT_THAT(a, HasValues(counting(4, 21)));

  const auto lazy = ones<std::int32_t>({4});
  const auto reader = lazy + a;
  copy(lazy, counting(4));
  EXPECT_THAT(reader, HasValues(counting(4, 22)));
}

TEST_P(Copy, AndEveryOtherWayOfReadingReportsABadIndex) {
  const auto table = from_host(counting(4), {.memory = Memory::host});
  const auto indices = from_host(Ints{0, 1, 9, 2}, {.memory = Memory::host});
  const auto destination = from_host(counting(4, 10));
  Ints host = counting(4, 20);
  const Device cpu = device("cpu");
  const std::vector<std::function<void(Array<std::int32_t>&)>> reads{
      [&](auto& bad) { copy(host, bad); },
      [&](auto& bad) { copy(destination, bad); },
      [&](auto& bad) { copy(destination, 0, bad, 0, 4); },
      [](auto& bad) { bad.host_span(); },
      [](auto& bad) { bad.at(2); },
      [](auto& bad) { bad.device_ptr(); },
      [](auto& bad) { (void)bad.lock(); },
      [&](auto& bad) { bad.to({.device = cpu, .memory = Memory::device}); },
      [](auto& bad) { DeepCopier()(bad); },
      [](auto& bad) { bad.resize(9); }};
  auto computed = take(table, indices);
  EXPECT_THROW(eval(computed), IndexError);
  for (const auto& read : reads) {
    auto lazy = take(table, indices);
    EXPECT_THROW(read(lazy), IndexError) << &read - reads.data();
    EXPECT_THROW(read(computed), IndexError) << &read - reads.data();
  }
  EXPECT_THAT(destination, HasValues(counting(4, 10)));
  EXPECT_EQ(host, counting(4, 20));
  copy(computed, host);
  EXPECT_THAT(computed, HasValues(host));
}

TEST_F(CpuTest, ConvertingBetweenSidesOfOneClassIsNotTakenForStdCopy) {
  using Complex = std::complex<float>;
  auto a = zeros<Complex>({2});
  const auto b = from_host(std::vector<Complex>{1, 2});
  copy(a, b, converting);
  copy(a(0), b(1), converting);
  EXPECT_THAT(a, HasValues<Complex>({2, 2}));
  Ints to(2);
  Ints from = counting(2);
  copy(to, from, converting);
  EXPECT_EQ(to, from);
}

TEST_F(CpuTest, AskingForWriteAccessGivesAWritableCopy) {
  const Ints host = counting(2);
  const Placement writable{.access = Access::read_write};
  auto spread = broadcast_to(from_host(host), {2, 2}).to(writable);
  auto own = DeepCopier(writable)(wrap_host(host));
  spread(0, 0) = 7;
  own(0) = 8;
  EXPECT_THAT(spread, HasValues<std::int32_t>({7, 1, 0, 1}));
  EXPECT_THAT(own, HasValues<std::int32_t>({8, 1}));
  EXPECT_EQ(host, counting(2));
}

TEST_F(CpuTest, HostViewsAreChecked) {
  Ints host(6);
  KILN_EXPECT_ERROR(host_view(host, {4, 2}), ShapeError, "takes 8 elements, and the range has 6");
  KILN_EXPECT_ERROR(host_view(host.data(), {2, 3}, {4}), ShapeError, "one for each axis");
  KILN_EXPECT_ERROR(host_view(host.data(), {3}, {INT64_MAX}), ShapeError, "spans more");
  KILN_EXPECT_ERROR(host_view(static_cast<float*>(nullptr), {1}), ValueError, "null");
  EXPECT_THROW(host_view(host, {2, 3})(2), IndexError);
  static_assert(detail::CopyDestination<std::span<float>>);
  static_assert(!detail::CopyDestination<HostView<const float>>);
  static_assert(!detail::CopyDestination<const Ints&>);
}

TEST_F(CpuTest, CopiesAMillionElementsAcrossThemselvesAndTransposed) {
  constexpr std::int64_t side = 1100;
  const Ints values = counting(side * side);
  Ints transposed(values.size());
  for (std::int64_t i = 0; i < side * side; ++i) transposed[i % side * side + i / side] = values[i];

  const auto a = empty<std::int32_t>({side, side});
  copy(transpose(a), values);
  EXPECT_EQ(a.to_vector(), transposed);
  copy(a, transpose(a));
  EXPECT_EQ(a.to_vector(), values);
  Ints host(values.size());
  copy(host, transpose(a));
  EXPECT_EQ(host, transposed);
  copy(a, 1, a, 0, side * side - 1);
  Ints shifted = counting(side * side, -1);
  shifted[0] = 0;
  EXPECT_EQ(a.to_vector(), shifted);
}

TEST_P(Copy, MigratesOnRequestAndOtherwiseNamesBothDevices) {
  if (on_cpu()) GTEST_SKIP() << "it takes two devices";
  auto here = from_host(counting(4), {.memory = Memory::host});
  auto there = (here + 1).to(device("cpu"));
  const std::string both = GetParam() + " and cpu";
  KILN_EXPECT_ERROR(here + there, DeviceError, both);
  KILN_EXPECT_ERROR(here.assign(there), DeviceError, both);
  KILN_EXPECT_ERROR(here.append(there), DeviceError, both);
  KILN_EXPECT_ERROR((void)here.lock(Stream(device("cpu"))), DeviceError, "the stream on cpu");
  EXPECT_THAT(here, HasValues(counting(4)));
  EXPECT_THAT(there, HasValues(counting(4, 1)));
  EXPECT_EQ(there.device().id(), "cpu");
  EXPECT_EQ(there.memory(), Memory::host);
}

class SimulatedCopy : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_simulated())
      GTEST_SKIP() << "it takes the simulator, whose work runs only when awaited";
  }

  static std::int64_t queued() { return simulator::control()->census().queued_operations; }
};

TEST_F(SimulatedCopy, IsAsynchronousWithPinnedMemory) {
  const DeviceScope on(device("cuda:0"));
  const auto pinned = from_host(counting(4), {.memory = Memory::host});
  const auto result = empty_like(pinned);
  const auto on_device = empty<std::int32_t>({4});
  synchronize();
  copy(on_device, pinned);
  copy(result, on_device);
  EXPECT_GE(queued(), 2);
  EXPECT_THAT(result.host_span(), ::testing::ElementsAre(0, 1, 2, 3));
}

TEST_F(SimulatedCopy, GoesStraightToAPeerAndThroughTheHostToOthers) {
  const auto a = from_host(counting(4), device("cuda:0"));
  synchronize();
  const auto on_peer = a.to(device("cuda:1"));
  EXPECT_GE(queued(), 1);
  EXPECT_TRUE(device("cuda:1").has_peer_access(a.device()));
  EXPECT_FALSE(device("cuda:2").has_peer_access(a.device()));
  const auto elsewhere = a.to(device("cuda:2"));
  a(slice()).fill(0);
  EXPECT_THAT(on_peer, HasValues(counting(4)));
  EXPECT_THAT(elsewhere, HasValues(counting(4)));
  KILN_EXPECT_ERROR(a + on_peer, DeviceError, "cuda:0 and cuda:1");
}

}  // namespace
}  // namespace kiln::test
