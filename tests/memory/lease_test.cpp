// Arrays across streams, leases to outside work, and the view that a user's kernel takes.
#include <thread>

#include "backends/cuda_calls.hpp"
#include "cuda_simulator/control.hpp"
#include "kiln/device_view.hpp"
#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(AcrossStreams);

TEST_P(AcrossStreams, AnArrayNeedsNoManualWait) {
  const Stream first;
  const Stream second;
  Array<std::int32_t> a;
  Array<std::int32_t> lazy;
  Array<std::int32_t> started;
  {
    const StreamScope in(first);
    a = from_host(counting(4));
    a.assign(a + 1);
    lazy = a + 1;
  }
  {
    const StreamScope in(second);
    started = a + 1;
    eval(started);
  }
  a.fill(0);  // On a third, after both readers.
  const StreamScope in(second);
  EXPECT_THAT(a, HasValues(Ints(4)));
  EXPECT_THAT(lazy, HasValues(counting(4, 2)));
  EXPECT_THAT(started, HasValues(counting(4, 2)));
}

TEST_P(AcrossStreams, ABlockIsNotReusedWhileAnotherStreamReadsIt) {
  const Stream other;
  auto a = from_host(counting(4));
  const auto reader = a + 1;
  {
    const StreamScope in(other);
    eval(reader);
  }
  a.release();
  EXPECT_THAT(zeros<std::int32_t>({4}), HasValues(Ints(4)));
  EXPECT_THAT(reader, HasValues(counting(4, 1)));
}

TEST_P(AcrossStreams, ThreadsCopyToPartsOfOneArrayThroughAliases) {
  constexpr int threads = 4;
  Ints host(threads * 4);
  auto whole = wrap_host(host);
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int i = 0; i < threads; ++i) {
      workers.emplace_back([&, i] {
        const StreamScope in{Stream(whole.device())};
        for (int round = 20; round >= 0; --round) {
          const auto part = wrap_host(std::span(host).subspan(i * 4, 4), whole.device());
          const auto before = part + 1;
          const Ints expected = part.to_vector();
          copy(whole, i * 4, counting(4, i * 4 + round), 0, 4);
          EXPECT_EQ(before.to_vector()[0], expected[0] + 1);
        }
      });
    }
  }
  whole.release();
  EXPECT_EQ(host, counting(threads * 4));
}

class Leases : public DeviceTest {
 protected:
  void SetUp() override {
    if (GetParam().starts_with("opencl")) GTEST_SKIP() << "opencl_test.cpp has its outside work";
  }

  /// Work that kiln knows nothing of.
  void fill_outside(const Lease<std::int32_t>& lease, std::int32_t value) const {
    const auto count = static_cast<std::size_t>(lease.shape()[0]);
    if (on_cpu()) {
      std::fill_n(lease.get(), count, value);
      return;
    }
    backend::call_driver("cuCtxPushCurrent_v2", default_device().native_context());
    backend::call_driver("cuMemsetD32Async", lease.get(), value, count, lease.stream().native());
    backend::call_driver("cuCtxPopCurrent_v2", static_cast<void**>(nullptr));
  }
};
KILN_ON_EVERY_DEVICE(Leases);

TEST_P(Leases, OrderOutsideWorkBetweenKilns) {
  const Stream stream;
  const auto a = from_host(counting(4)) + 1;
  const auto before = a + 1;
  auto lease = a(slice(1, 3)).lock(stream);
  fill_outside(lease, 7);
  EXPECT_THAT(a, HasValues<std::int32_t>({1, 7, 7, 4}));
  fill_outside(lease, 8);
  lease.release();
  EXPECT_THAT(a + 1, HasValues<std::int32_t>({2, 9, 9, 5}));
  EXPECT_THAT(before, HasValues(counting(4, 2)));
  KILN_EXPECT_ERROR(lease.get(), ValueError, "the lease has ended");
}

TEST_P(Leases, HoldTheStorageUntilTheStreamHasPassed) {
  const Stream stream;
  {
    const auto lease = empty<std::int32_t>({4}).lock(stream);
    EXPECT_NE(empty<std::int32_t>({4}).device_ptr().get(), lease.get());
    fill_outside(lease, 7);
  }
  const auto next = from_host(counting(4));
  synchronize(next);
  stream.synchronize();
  EXPECT_THAT(next, HasValues(counting(4)));
}

TEST_P(Leases, NeverWaitForTheDevice) {
  if (!is_simulated() || on_cpu()) GTEST_SKIP() << "only the simulator shows what has not run";
  const Stream stream;
  const auto a = from_host(counting(4)) + 1;
  eval(a);
  const auto queued = [] { return simulator::control()->census().queued_operations; };
  const std::int64_t before = queued();
  fill_outside(a.lock(stream), 7);
  EXPECT_GT(before, 0);
  EXPECT_GT(queued(), before);
  EXPECT_THAT(a, HasValues(Ints(4, 7)));
}

TEST_P(Leases, ForReadingLeaveReadersLazy) {
  const auto a = from_host(counting(4));
  const auto reader = a + 1;
  const auto lease = a.lock(Stream(), Access::read_only);
  EXPECT_FALSE(reader.is_ready());
  EXPECT_EQ(a.use_count(), 2);
  EXPECT_EQ(AnyArray(a).lock().get(), lease.get());
  EXPECT_EQ(a(slice(0)).lock().get(), nullptr);
  KILN_EXPECT_ERROR(lease.native(), DeviceError, "only OpenCL");
}

TEST_F(CpuTest, ADeviceViewIndexesAnyStrides) {
  const auto a = from_host(counting(6), {2, 3});
  const auto lease = flip(transpose(a), 0).lock();
  const DeviceView<std::int32_t, 2> view = device_view<2>(lease);
  static_assert(std::is_trivially_copyable_v<DeviceView<std::int32_t, 2>>);
  const DeviceView<const std::int32_t, 2> constant = view;
  Ints linear;
  for (long long i = 0; i < constant.size(); ++i) linear.push_back(constant[i]);
  EXPECT_EQ(linear, (Ints{2, 5, 1, 4, 0, 3}));
  view(0, 1U) = 50;
  EXPECT_EQ(device_view<0>(a(1, 2).lock())(), 50);

  KILN_EXPECT_ERROR(device_view<1>(lease), ShapeError, "shape (3, 2) does not have rank 1");
  const auto odd = reinterpret<std::uint16_t>(reinterpret<std::uint8_t>(a)(0, slice(1, 5)));
  KILN_EXPECT_ERROR(device_view<1>(odd.lock()), ValueError, "misaligned");
}

}  // namespace
}  // namespace kiln::test
