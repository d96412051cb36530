// Arrays over memory that others own, and the aliases that they make.
#include "cuda_simulator/control.hpp"
#include "memory/memory_support.hpp"
#include "support/pool_limit.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Wrap);

TEST_P(Wrap, FindsTheKindAndTheDeviceFromThePointer) {
  KILN_NEEDS_POINTERS();
  const Device here = default_device();
  for (const Memory kind : every_kind()) {
    const Allocation<std::int32_t> block(6, {.memory = kind});
    copy(block.get(), counting(6).data(), 6);
    const DeviceScope elsewhere(device("cpu"));
    const auto a = wrap(DevicePtr<std::int32_t>(block.get().get()) + 2, {4});
    EXPECT_EQ(a.device(), here);
    EXPECT_EQ(a.memory(), kind);
    EXPECT_FALSE(a.owns_memory());
    EXPECT_EQ(a.device_ptr(), block.get() + 2);
    EXPECT_THAT(a + 1, HasValues(counting(4, 3)));
  }
}

TEST_P(Wrap, TakesAnyStridesAndOffset) {
  KILN_NEEDS_POINTERS();
  const auto a = from_host(counting(8));
  const DevicePtr<std::int32_t> start = a.device_ptr();
  const auto backwards = wrap(start + 7, {2, 2}, {.strides = {-4, -16}});
  EXPECT_THAT(backwards, HasValues<std::int32_t>({7, 3, 6, 2}));
  EXPECT_EQ(backwards(1, 0).device_ptr(), start + 6);
  backwards(0, 1) = 30;
  copy(wrap(start, {2}), counting(2, 10));
  EXPECT_THAT(a, HasValues<std::int32_t>({10, 11, 2, 30, 4, 5, 6, 7}));

  EXPECT_EQ(wrap(start, {3, 2}, {.strides = {4, 4}}).access(), Access::read_only);
  EXPECT_THAT(wrap(DevicePtr<void>(start + 4), {2}, DType::uint32),
              HasValues<std::uint32_t>({4, 5}));
  const auto constant = wrap(DevicePtr<const std::int32_t>(start), {2});
  KILN_EXPECT_ERROR(constant(0) = 1, ValueError, "read-only");
  KILN_EXPECT_ERROR(copy(constant, counting(2)), ValueError, "read-only");
}

TEST_P(Wrap, WorksOffTheBoundariesOfVectors) {
  KILN_NEEDS_POINTERS();
  const auto a = from_host(counting(1025));
  auto shifted = wrap(a.device_ptr() + 1, {1024});
  shifted += 1;
  Ints expected = counting(1025, 1);
  expected[0] = 0;
  EXPECT_THAT(a, HasValues(expected));
}

TEST_P(Wrap, RunsItsDeleterOnceAfterTheLastReader) {
  KILN_NEEDS_POINTERS();
  int calls = 0;
  const DevicePtr<std::int32_t> block = allocate<std::int32_t>(4);
  copy(block, counting(4).data(), 4);
  auto a = wrap(block, {4}, {.deleter = [&](DevicePtr<std::int32_t> pointer) {
                  ++calls;
                  copy(pointer, Ints(4, -1).data(), 4);
                  deallocate(pointer);
                }});
  EXPECT_TRUE(a.owns_memory());
  const auto reader = a + 1;
  auto view = a(slice(1, 3));
  a.release();
  EXPECT_EQ(calls, 0);
  view.release();
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(reader, HasValues(counting(4, 1)));
  KILN_EXPECT_ERROR(deallocate(block), ValueError, "freed");
}

TEST_P(Wrap, ADeleterMayHoldAnArray) {
  KILN_NEEDS_POINTERS();
  const auto a = from_host(counting(4));
  auto keeper = std::make_unique<Array<std::int32_t>>(a);
  wrap(a.device_ptr(), {4}, {.deleter = [kept = std::move(keeper)](void*) {}});
  EXPECT_EQ(a.use_count(), 1);
  int calls = 0;
  EXPECT_TRUE(wrap(DevicePtr<float>(), {0}, {.deleter = [&] { ++calls; }}).is_empty());
  EXPECT_EQ(calls, 1);
}

TEST_P(Wrap, RefusesBadPointersAndKeepsNothing) {
  KILN_NEEDS_POINTERS();
  const auto a = from_host(counting(4));
  const DevicePtr<std::int32_t> start = a.device_ptr();
  int calls = 0;
  const WrapOptions<std::int32_t> owning{.deleter = [&] { ++calls; }};
  KILN_EXPECT_ERROR(wrap(DevicePtr<std::int32_t>(start.address() + 2), {2}, owning), ValueError,
                    "misaligned");
  KILN_EXPECT_ERROR(wrap(start, {2}, {.strides = {6}}), ValueError, "misaligned");
  KILN_EXPECT_ERROR(wrap(start + 1, {4}, owning), ValueError, "allocation");
  KILN_EXPECT_ERROR(wrap(DevicePtr<std::int32_t>(), {4}, owning), ValueError, "null");
  KILN_EXPECT_ERROR(wrap(DevicePtr<std::int32_t>(64), {4}, owning), ValueError, "not memory of");
  KILN_EXPECT_ERROR(wrap(start, {-1}, owning), ShapeError, "negative");
  if (!on_cpu()) {
    Ints host(4);
    KILN_EXPECT_ERROR(wrap(DevicePtr(host.data()), {4}, owning), ValueError, "use wrap_host");
    KILN_EXPECT_ERROR(wrap(start, {4}, {.device = device("cpu")}), ValueError, "not cpu");
  }
  EXPECT_EQ(calls, 0);
  EXPECT_THAT(a, HasValues(counting(4)));
}

KILN_DEVICE_SUITE(Aliases);

TEST_P(Aliases, AreFoundByAddress) {
  const auto a = from_host(counting(8), {2, 4});
  EXPECT_TRUE(may_alias(a, transpose(a)));
  EXPECT_FALSE(may_alias(a(0), a(1)));
  EXPECT_FALSE(may_alias(a(slice(), 0), a(slice(), 1)));
  EXPECT_FALSE(may_alias(a, a.copy()));
  EXPECT_FALSE(may_alias(a, a(slice(0))));

  KILN_NEEDS_POINTERS();
  const auto low = wrap(a.device_ptr(), {3});
  const auto high = wrap(a.device_ptr() + 3, {5});
  EXPECT_TRUE(may_alias(low, a));
  EXPECT_TRUE(may_alias(a(0), high));
  EXPECT_FALSE(may_alias(a(1), low));
  EXPECT_FALSE(may_alias(low, high));
}

TEST_P(Aliases, LazyReadersRunBeforeAWriteThroughTheOther) {
  KILN_NEEDS_POINTERS();
  auto a = from_host(counting(4));
  auto alias = wrap(a.device_ptr(), {4});
  const auto first = a + 1;
  alias.fill(5);
  const auto second = alias + 1;
  a += 1;
  const auto third = alias + 1;
  copy(a, counting(4, 20));
  const auto fourth = a + 1;
  copy(alias.device_ptr(), counting(4).data(), 4);
  EXPECT_THAT(first, HasValues(counting(4, 1)));
  EXPECT_THAT(second, HasValues(Ints(4, 6)));
  EXPECT_THAT(third, HasValues(Ints(4, 7)));
  EXPECT_THAT(fourth, HasValues(counting(4, 21)));

  a.resize(2);
  a.fill(9);
  EXPECT_THAT(alias, HasValues(counting(4)));
}

TEST_P(Aliases, OverlappingAssignmentReadsTheOldValues) {
  KILN_NEEDS_POINTERS();
  const std::int64_t count = on_cpu() ? 1 << 20 : 1 << 10;
  const auto a = from_host(counting(count + 1));
  auto low = wrap(a.device_ptr(), {count});
  auto high = wrap(a.device_ptr() + 1, {count});
  high.assign(low);
  EXPECT_EQ(high.to_vector(), counting(count));
  low.assign(high + 1);
  EXPECT_EQ(low.to_vector(), counting(count, 1));
  copy(high, a(slice(count)));
  EXPECT_EQ(high.to_vector(), counting(count, 1));
}

TEST_P(Aliases, OnTwoDevicesTakeTurns) {
  if (on_cpu()) GTEST_SKIP() << "it takes two devices";
  Ints host = counting(4);
  auto here = wrap_host(host);
  here += 1;
  auto there = wrap_host(host, device("cpu"));
  EXPECT_TRUE(may_alias(here, there));
  EXPECT_THAT(there, HasValues(counting(4, 1)));
  const auto reader = here + 1;
  there += 10;
  here += 1;
  EXPECT_THAT(there, HasValues(counting(4, 12)));
  EXPECT_THAT(reader, HasValues(counting(4, 2)));
}

KILN_VARIED_SUITE(WrapHost);

TEST_P(WrapHost, LetsTheDeviceUseTheMemoryItself) {
  Ints host = counting(4);
  auto a = wrap_host(std::span(host), {4});
  EXPECT_EQ(a.memory(), Memory::host);
  EXPECT_EQ(a.host_span().data(), host.data());
  a.assign(a + 1);
  synchronize(a);
  EXPECT_EQ(host, counting(4, 1));
  host[0] = 50;
  EXPECT_THAT(a + 1, HasValues<std::int32_t>({51, 3, 4, 5}));
}

TEST_P(WrapHost, DroppingTheLastHandleFinishesReadersAndWriters) {
  Ints host = counting(4);
  const auto from_temporary = wrap_host(host) + 1;
  Array<std::int32_t> reader;
  {
    auto a = wrap_host(host);
    a.assign(a + 1);
    reader = a + 1;
    EXPECT_FALSE(reader.is_ready());
  }
  EXPECT_EQ(host, counting(4, 1));
  host.assign(4, -1);
  EXPECT_THAT(from_temporary, HasValues(counting(4, 1)));
  EXPECT_THAT(reader, HasValues(counting(4, 2)));
}

TEST_P(WrapHost, TakesOverlappingAndConstantRanges) {
  Ints host = counting(8);
  const auto whole = wrap_host(host);
  const auto part = wrap_host(std::span(host).subspan(4));
  const auto constant = wrap_host(std::span<const std::int32_t>(host).first(4));
  const auto reader = part + 1;
  copy(whole, 2, constant, 0, 4);
  EXPECT_THAT(reader, HasValues(counting(4, 5)));
  EXPECT_THAT(part, HasValues<std::int32_t>({2, 3, 6, 7}));
  KILN_EXPECT_ERROR(constant(0) = 1, ValueError, "read-only");
}

TEST_P(WrapHost, LocksPagesOnlyWithoutHmmAndUnlocksThem) {
  if (!is_simulated() || !GetParam().starts_with("cuda")) GTEST_SKIP() << "it takes the simulator";
  const auto locked = [] { return simulator::control()->census().pinned_allocations; };
  const bool has_hmm = GetParam() == "cuda:1";
  const std::int64_t before = locked();
  Ints host = counting(4);
  auto a = wrap_host(host);
  EXPECT_EQ(locked() - before, has_hmm ? 0 : 1);
  a.release();
  EXPECT_EQ(locked(), before);
  if (has_hmm) {
    EXPECT_EQ(wrap_host(host, {.memory = Memory::unified}).memory(), Memory::unified);
  } else {
    KILN_EXPECT_ERROR(wrap_host(host, {.memory = Memory::unified}), DeviceError, "cannot page");
    EXPECT_EQ(locked(), before);
  }
}

TEST_F(CpuTest, WrapHostChecksWhatItIsGiven) {
  Ints host = counting(6);
  KILN_EXPECT_ERROR(wrap_host(host, {4, 2}), ShapeError, "wrap_host: shape (4, 2) takes 8");
  KILN_EXPECT_ERROR(wrap_host(host, {.memory = Memory::device}), ValueError, "from_host");
  KILN_EXPECT_ERROR(wrap_host(std::as_const(host), {.access = Access::read_write}), ValueError,
                    "const");
  EXPECT_THAT(wrap_host(host_view(host, {2, 3})(slice(), 2)), HasValues<std::int32_t>({2, 5}));
  EXPECT_EQ(wrap_host(std::span(host).first(1), {}).ndim(), 0);
  EXPECT_TRUE(wrap_host(std::span<float>()).is_empty());
  static_assert(!detail::LastingRange<Ints>);
}

TEST_F(CpuTest, ALargeReaderOfDroppedMemoryStaysLazyOverACopy) {
  Ints host = counting(4);
  const auto wide = broadcast_to(wrap_host(host), {50, 4}) + 1;
  host.assign(4, -1);
  EXPECT_FALSE(wide.is_ready());
  EXPECT_THAT(wide(49), HasValues(counting(4, 1)));
}

TEST_F(CpuTest, AReaderThatCannotRunBeforeTheMemoryGoesReportsWhy) {
  Array<std::int32_t> reader;
  {
    Ints host = counting(4096);
    const PoolLimit limit(1024);
    reader = wrap_host(host) + 1;
  }
  EXPECT_THROW(reader.to_vector(), OutOfMemory);
  EXPECT_THROW(sum(reader).item(), OutOfMemory);
  EXPECT_THAT(from_host(counting(4)) + 1, HasValues(counting(4, 1)));
}

}  // namespace
}  // namespace kiln::test
