// Kinds of memory, access modes, and the host's own access to elements.
#include "kiln/indexing.hpp"
#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

using ::testing::ElementsAre;

KILN_DEVICE_SUITE(Kinds);

TEST_P(Kinds, AreChosenForEachArrayAndKeptByWhatFollows) {
  for (const Memory kind : every_kind()) {
    const Placement placement{.memory = kind};
    auto a = from_host(counting(4), placement);
    for (const AnyArray& made : std::vector<AnyArray>{a,
                                                      zeros<float>({2}, placement),
                                                      empty<float>({0}, placement),
                                                      arange<float>(3, placement),
                                                      linspace<float>(0, 1, 3, placement),
                                                      eye<float>(2, placement),
                                                      a + 1,
                                                      -a,
                                                      a > 1,
                                                      sum(a),
                                                      a.copy(),
                                                      a(slice(1, 3)),
                                                      astype<float>(a),
                                                      zeros_like(a),
                                                      empty_like(a),
                                                      full_like<float>(a, {2, 2}, 3),
                                                      a(slice(0)) + 1,
                                                      isnan(a),
                                                      sum(a(slice(0))),
                                                      take(a, a)}) {
      EXPECT_EQ(made.memory(), kind) << made.shape();
    }
    a.resize(9);
    EXPECT_EQ(a.memory(), kind);
    EXPECT_EQ(zeros<float>({1}, a.placement()).memory(), kind);
  }
}

TEST_P(Kinds, ResultsComeFromThePoolOfTheirKind) {
  const Pool pool = default_device().pool();
  for (const Memory kind : every_kind()) {
    const auto a = from_host(counting(4), {.memory = kind});
    const std::int64_t before = pool.used_bytes(kind);
    const auto b = a + 1;
    EXPECT_THAT(b, HasValues(counting(4, 1)));
    EXPECT_EQ(pool.used_bytes(kind) - before, b.allocated_bytes());
  }
}

TEST_P(Kinds, UnifiedPrevailsOverDeviceAndThatOverHost) {
  const auto on_device = from_host(counting(4));
  const auto pinned = from_host(counting(4), {.memory = Memory::host});
  EXPECT_EQ((on_device + pinned).memory(), Memory::device);
  EXPECT_EQ((pinned + on_device).memory(), Memory::device);
  EXPECT_THAT(pinned + on_device, HasValues<std::int32_t>({0, 2, 4, 6}));
  if (!default_device().supports(Memory::unified)) return;
  const auto unified = from_host(counting(4), {.memory = Memory::unified});
  for (const auto& mixed :
       {unified + pinned, pinned + unified, unified + on_device, on_device + unified}) {
    EXPECT_EQ(mixed.memory(), Memory::unified);
  }
}

TEST_P(Kinds, TheDefaultAppliesOnlyWhereNothingElseDecides) {
  const auto earlier = from_host(counting(4));
  const MemoryScope scope(Memory::host);
  EXPECT_EQ(ones<float>({2}).memory(), Memory::host);
  EXPECT_EQ(zeros_like(earlier).memory(), Memory::device);
  EXPECT_EQ((earlier + 1).memory(), Memory::device);
}

TEST_P(Kinds, OneThatTheDeviceLacksIsRefusedAtTheCall) {
  if (default_device().supports(Memory::unified)) GTEST_SKIP() << "the device has every kind";
  KILN_EXPECT_ERROR(zeros<float>({2}, {.memory = Memory::unified}), DeviceError, "zeros: ");
}

TEST_P(Kinds, ToSharesWhatIsThereAndCopiesTheRest) {
  for (const Memory from : every_kind()) {
    const auto a = from_host(counting(4), {.memory = from});
    EXPECT_TRUE(may_alias(a, a.to(a.device())));
    for (const Memory kind : every_kind()) {
      const auto b = a.to({.memory = kind});
      EXPECT_EQ(b.memory(), kind);
      EXPECT_EQ(may_alias(a, b), kind == from);
      EXPECT_THAT(b, HasValues(counting(4)));
    }
  }
}

KILN_DEVICE_SUITE(AccessModes);

TEST_P(AccessModes, KernelsCannotWriteAReadOnlyArray) {
  auto a = from_host(counting(4), {.access = Access::read_only});
  KILN_EXPECT_ERROR(a.fill(9), ValueError, "read-only");
  KILN_EXPECT_ERROR(a(0) = 9, ValueError, "read-only");
  KILN_EXPECT_ERROR(a += 1, ValueError, "read-only");
  KILN_EXPECT_ERROR((void)a.lock(Stream(), Access::read_write), ValueError, "lock: ");
  EXPECT_THAT(a, HasValues(counting(4)));
  EXPECT_THAT(a + 1, HasValues(counting(4, 1)));
  EXPECT_EQ((a + 1).access(), Access::read_write);
  EXPECT_EQ(a.copy().access(), Access::read_write);
}

TEST_P(AccessModes, KernelsCannotReadAWriteOnlyArray) {
  auto a = zeros<std::int32_t>({4}, {.access = Access::write_only});
  auto other = from_host(counting(4));
  a.assign(other + 1);
  KILN_EXPECT_ERROR(a + 1, ValueError, "add: the array of shape (4,) is write-only");
  KILN_EXPECT_ERROR(sum(a(slice(2))), ValueError, "write-only");
  KILN_EXPECT_ERROR(astype<float>(a), ValueError, "astype: ");
  KILN_EXPECT_ERROR(take(a, other), ValueError, "write-only");
  KILN_EXPECT_ERROR(a += 1, ValueError, "write-only");
  KILN_EXPECT_ERROR(other.assign(a), ValueError, "write-only");
  KILN_EXPECT_ERROR((void)a.lock(Stream(), Access::read_only), ValueError, "lock: ");
  EXPECT_THAT(other, HasValues(counting(4)));
  EXPECT_EQ(a.to_vector(), counting(4, 1));
}

TEST_P(AccessModes, AllowCopiesAndSurviveResizesAndMoves) {
  for (const Access access : {Access::read_only, Access::write_only}) {
    auto a = empty<std::int32_t>({4}, {.access = access});
    copy(a, counting(4));
    a.resize(5);
    a.append(7);
    EXPECT_EQ(a.access(), access);
    EXPECT_EQ(a.to({.memory = Memory::host}).access(), access);
    EXPECT_THAT(a.to({.access = Access::read_write}), HasValues<std::int32_t>({0, 1, 2, 3, 0, 7}));
  }
}

TEST_F(CpuTest, ArraysMadeInSeveralStepsTakeTheirAccessLast) {
  for (const Access access : {Access::read_only, Access::write_only}) {
    const Placement placement{.access = access};
    const auto range = arange<float>(1, 7, 2, placement);
    const auto spaced = linspace<float>(0, 1, 3, placement);
    const auto identity = eye<float>(2, placement);
    EXPECT_THAT((std::array{range.access(), spaced.access(), identity.access()}),
                ::testing::Each(access));
    EXPECT_THAT(range.to_vector(), ElementsAre(1, 3, 5));
    EXPECT_THAT(spaced.to_vector(), ElementsAre(0, 0.5, 1));
    EXPECT_THAT(transpose(identity).to_vector(), ElementsAre(1, 0, 0, 1));
  }
  EXPECT_EQ(broadcast_to(ones<float>({1}), {3}).access(), Access::read_only);
}

KILN_VARIED_SUITE(HostAccess);

TEST_P(HostAccess, WaitsForWritersAndRunsReadersFirst) {
  for (const Memory kind : host_visible_kinds()) {
    const auto a = from_host(counting(4), {.memory = kind}) + 1;
    const auto reader = a + 1;
    const std::span<std::int32_t> elements = a.host_span();
    EXPECT_THAT(elements, ElementsAre(1, 2, 3, 4));
    elements[0] = 50;
    EXPECT_THAT(reader, HasValues(counting(4, 2)));
    EXPECT_THAT(a + 1, HasValues<std::int32_t>({51, 3, 4, 5}));
  }
}

TEST_P(HostAccess, ReachesSingleElementsOfAnyViewInPlace) {
  for (const Memory kind : host_visible_kinds()) {
    const auto a = from_host(counting(6), {2, 3}, {.memory = kind});
    const AllocationCounter allocations;
    const LaunchCounter launches;
    EXPECT_EQ(transpose(a).at(2, -1), 5);
    flip(a).at(0, 1) = 40;
    EXPECT_EQ(&a.at(1, 1), &a(1).host_span()[1]);
    EXPECT_EQ(allocations.count() + launches.count(), 0);
    EXPECT_THAT(a, HasValues<std::int32_t>({0, 1, 2, 3, 40, 5}));
  }
}

TEST_P(HostAccess, IsRefusedWithAReason) {
  const auto a = from_host(counting(6), {2, 3});
  KILN_EXPECT_ERROR(a.host_span(), ValueError, "host_span: the array is in device memory");
  KILN_EXPECT_ERROR(a.at(0, 0), ValueError, "at: the array is in device memory");
  EXPECT_THAT(a, HasValues(counting(6)));

  const auto pinned = a.to({.memory = Memory::host});
  KILN_EXPECT_ERROR(transpose(pinned).host_span(), ValueError, "not contiguous");
  KILN_EXPECT_ERROR(pinned.at(1), IndexError, "takes 2 indices, not 1");
  KILN_EXPECT_ERROR(pinned.at(0, 3), IndexError, "3");
  const auto odd = reinterpret<std::uint16_t>(reinterpret<std::uint8_t>(pinned)(0, slice(1, 5)));
  KILN_EXPECT_ERROR(odd.host_span(), ValueError, "misaligned");
  EXPECT_TRUE(pinned(slice(0)).host_span().empty());
}

}  // namespace
}  // namespace kiln::test
