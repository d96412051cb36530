// Typed pointers, allocation by hand, and copies through pointers.
#include "kiln/pointer.hpp"

#include <gmock/gmock.h>

#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "kiln/error.hpp"
#include "support/fixture.hpp"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class To, class From>
concept Copies = requires(To to, From from) { copy(to, from, 1); };

static_assert(Copies<DevicePtr<int>, const int*> && Copies<int*, DevicePtr<const int>>);
static_assert(!Copies<DevicePtr<const int>, int*> && !Copies<DevicePtr<int>, float*>);
static_assert(!Copies<int*, int*>);
// Not `std::copy`, which would give an iterator.
static_assert(std::is_void_v<decltype(copy(DevicePtr<std::byte>(), DevicePtr<std::byte>(), 1))>);
static_assert(std::is_convertible_v<DevicePtr<int>, DevicePtr<const void>>);
static_assert(!std::is_convertible_v<DevicePtr<int>, DevicePtr<float>>);
static_assert(!std::is_constructible_v<DevicePtr<int>, DevicePtr<const int>>);
static_assert(!std::is_convertible_v<int*, DevicePtr<int>>);

std::vector<int> read(DevicePtr<const int> pointer, std::size_t count) {
  std::vector<int> values(count);
  copy(values.data(), pointer, count);
  return values;
}

TEST(DevicePointers, CountInElementsAndCast) {
  DevicePtr<double> p(0x1000U);
  EXPECT_EQ((p + 2).address(), 0x1010U);
  EXPECT_EQ((2 + p) - (p - 1), 3);
  EXPECT_EQ(p - (p + 4), -4);
  EXPECT_EQ(static_cast<unsigned long long>(p++), 0x1000U);
  EXPECT_EQ((DevicePtr<char>(p) + 1).address(), 0x1009U);
  EXPECT_EQ(DevicePtr<double>(DevicePtr<void>(--p)).address(), 0x1000U);
  EXPECT_EQ(DevicePtr<double>(p.get()), p);
  EXPECT_TRUE(p < p + 1 && p != nullptr && p == DevicePtr<const double>(p));
  EXPECT_TRUE(!DevicePtr<int>() && DevicePtr<int>() == nullptr);
}

KILN_DEVICE_SUITE(Pointers);

TEST_P(Pointers, KnowTheirDeviceAndKindAndAreNullOnceFreed) {
  const Device owner = default_device();
  const DeviceScope elsewhere(device("cpu"));
  for (const Memory kind : {Memory::device, Memory::unified, Memory::host}) {
    const std::int64_t before = owner.pool().used_bytes(kind);
    auto p = allocate<int>(32, {.device = owner, .memory = kind});
    EXPECT_EQ(owner.pool().used_bytes(kind) - before, 128);
    EXPECT_EQ(p.address() % 64, 0U);
    EXPECT_EQ(DevicePtr<int>(p.get() + 31).device(), owner);
    EXPECT_EQ(p.memory(), kind);
    deallocate(p);
    EXPECT_EQ(p, nullptr);
    deallocate(p);
    EXPECT_EQ(owner.pool().used_bytes(kind), before);
  }
  EXPECT_EQ(allocate<int>(0, owner), nullptr);
}

TEST_P(Pointers, CopiesInferTheirDirection) {
  const std::vector values{1, 2, 3, 4};
  const Allocation<int> a(4);
  const Allocation<int> b(4, {.device = device("cpu")});
  copy(a.get(), values.data(), 4);
  copy(a.get() + 1, a.get(), 3);
  copy(b.get(), a.get(), values.size());
  copy(a.get(), DevicePtr<int>(b.get().get() + 3), 1);
  EXPECT_THAT(read(b.get(), 4), ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(read(a.get(), 4), ElementsAre(3, 1, 2, 3));
}

TEST_P(Pointers, PitchedCopiesMoveOnlyTheRows) {
  std::vector<int> values(12);
  std::iota(values.begin(), values.end(), 0);
  auto image = allocate_pitched<int>(3, 4);
  EXPECT_EQ(image.pitch, 256);
  copy_pitched(image.data, image.pitch, values.data(), 16, 3, 4);
  EXPECT_THAT(read(image.row(2), 4), ElementsAre(8, 9, 10, 11));
  copy_pitched(image.data + 2, image.pitch, image.row(1), image.pitch, 2, 2);
  std::vector<int> corner(6, -1);
  copy_pitched(corner.data(), 12, image.data + 1, image.pitch, 2, 2);
  EXPECT_THAT(corner, ElementsAre(1, 4, -1, 5, 8, -1));
  EXPECT_THROW(copy_pitched(image.data, image.pitch, values.data(), 4, 3, 2), ValueError);
  EXPECT_THROW(copy_pitched(image.data, image.pitch, values.data(), 4, 4, 1), IndexError);
  deallocate(image);
  EXPECT_EQ(image.data, nullptr);
}

TEST_P(Pointers, BadCopiesChangeNothing) {
  const std::vector values{1, 2, 3, 4, 5};
  const Allocation<int> a(4);
  const DevicePtr<int> raw(a.get().get());
  copy(a.get(), values.data(), 4);
  EXPECT_THAT([&] { copy(a.get() + 2, values.data(), 3); },
              ThrowsMessage<IndexError>(HasSubstr("12 bytes at offset 8 do not lie in the "
                                                  "allocation of 16 bytes")));
  EXPECT_THROW(copy(raw, values.data(), 5), IndexError);
  EXPECT_THROW(copy(a.get() - 1, values.data(), 2), IndexError);
  EXPECT_THROW(copy(a.get(), values.data(), std::numeric_limits<std::size_t>::max()), IndexError);
  EXPECT_THROW(copy(a.get(), values.data(), -1), ValueError);
  EXPECT_THROW(copy(DevicePtr<int>(), values.data(), 1), ValueError);
  EXPECT_THROW(copy(DevicePtr<int>(0x1000U), values.data(), 1), ValueError);
  EXPECT_THROW(copy(a.get(), static_cast<int*>(nullptr), 1), ValueError);
  if (!on_cpu()) {
    EXPECT_THAT([&] { copy(a.get(), raw.get() + 1, 1); },
                ThrowsMessage<ValueError>(HasSubstr("pass it as a DevicePtr")));
    EXPECT_THAT([&] { copy(a.get(), DevicePtr<const int>(values.data()), 1); },
                ThrowsMessage<ValueError>(HasSubstr("are not memory of")));
  }
  EXPECT_THAT(read(a.get(), 4), ElementsAre(1, 2, 3, 4));
}

TEST_P(Pointers, ADoubleFreeIsCaughtEvenOnceTheBlockIsReused) {
  const auto says_freed = ThrowsMessage<ValueError>(HasSubstr("freed already"));
  const DevicePtr<int> stale = allocate<int>(4);
  deallocate(stale);
  EXPECT_THAT([&] { deallocate(DevicePtr<int>(stale.get())); }, says_freed);
  const Allocation<int> next(4);
  ASSERT_EQ(next.get(), stale);
  const int seven = 7;
  const int eight = 8;
  copy(next.get(), &seven, 1);
  EXPECT_THAT([&] { deallocate(stale); }, says_freed);
  EXPECT_THAT([&] { copy(stale, &eight, 1); }, says_freed);
  EXPECT_NE(Allocation<int>(4).get(), next.get());
  EXPECT_THAT(read(next.get(), 1), ElementsAre(7));
}

TEST_P(Pointers, OnlyWhatAllocateGaveCanBeFreed) {
  const Allocation<int> a(4);
  const std::int64_t used = default_device().pool().used_bytes();
  int local = 0;
  EXPECT_THAT([&] { deallocate(DevicePtr<int>(&local)); },
              ThrowsMessage<ValueError>(HasSubstr("did not come from allocate")));
  EXPECT_THAT([&] { deallocate(a.get() + 1); },
              ThrowsMessage<ValueError>(HasSubstr("not the start")));
  EXPECT_EQ(default_device().pool().used_bytes(), used);
}

TEST_P(Pointers, AScopeFreesWhatItStillOwns) {
  const Pool pool = default_device().pool();
  const std::int64_t before = pool.used_bytes();
  DevicePtr<char> kept;
  {
    Allocation<char> a(64);
    Allocation<char> b(128);
    a = std::move(b);
    EXPECT_EQ(pool.used_bytes() - before, 128);
    kept = Allocation<char>(256).release();
  }
  EXPECT_EQ(pool.used_bytes() - before, 256);
  deallocate(kept);
}

TEST_P(Pointers, AbsurdSizesAreRefused) {
  EXPECT_THROW(Allocation<int>(-1), ValueError);
  EXPECT_THROW(Allocation<int>(std::int64_t{1} << 62), OutOfMemory);
  EXPECT_THROW(Allocation<int>(allocate_pitched<int>(1LL << 40, 1LL << 40).data), OutOfMemory);
}

}  // namespace
}  // namespace kiln
