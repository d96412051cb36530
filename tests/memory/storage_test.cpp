// What an array says of its storage; release, resizing, fills, deep copies and memory pressure.
#include "kiln/structs.hpp"
#include "memory/memory_support.hpp"
#include "support/pool_limit.hpp"

namespace kiln::test {
namespace {

struct Triple {
  float x, y, z;
  friend bool operator==(const Triple&, const Triple&) = default;
};

KILN_DEVICE_SUITE(Storage);

TEST_P(Storage, IsDescribedByItsHandles) {
  const auto lazy = zeros<float>({1000});
  EXPECT_EQ(lazy.allocated_bytes(), 0);
  eval(lazy);
  EXPECT_THAT(lazy.allocated_bytes(), ::testing::AllOf(::testing::Ge(4000), ::testing::Le(4500)));

  const auto a = from_host(counting(12), {3, 4});
  EXPECT_EQ(a.use_count(), 1);
  const auto part = a(slice(1, 3), slice({}, {}, -1));
  EXPECT_EQ(a.use_count(), 2);
  EXPECT_EQ(part.offset(), 28);
  EXPECT_EQ(part.element_size(), 4);
  EXPECT_EQ(part.nbytes(), 32);
  EXPECT_EQ(part.allocated_bytes(), a.allocated_bytes());
  EXPECT_TRUE(part.owns_memory());
}

TEST_P(Storage, GivesAPointerToAnyElementOfAnyView) {
  KILN_NEEDS_POINTERS();
  const auto a = from_host(counting(12), {3, 4});
  const DevicePtr<std::int32_t> start = a.device_ptr();
  const auto element = flip(transpose(a), 0)(1, 2);
  EXPECT_EQ(element.device_ptr() - start, 10);
  EXPECT_EQ((element.base_ptr() + element.offset()).address(), (start + 10).address());
  EXPECT_EQ(reinterpret<std::uint8_t>(reshape(a, {-1}))(5).device_ptr().address(),
            start.address() + 5);
  EXPECT_EQ(AnyArray(a).device_ptr().get(), start.get());
  EXPECT_FALSE(a(slice(0)).device_ptr());
  std::int32_t value = 0;
  copy(&value, element.device_ptr(), 1);
  EXPECT_EQ(value, 10);
}

TEST_P(Storage, NeverMovesOnceItsAddressIsKnown) {
  KILN_NEEDS_POINTERS();
  auto a = from_host(counting(4));
  const auto pointer = a.device_ptr();
  const auto large_reader = broadcast_to(a, {50, 4}) + 1;
  a.assign(a + 1);
  a.fill(3);
  copy(a, counting(4, 20));
  EXPECT_EQ(a.device_ptr(), pointer);
  EXPECT_THAT(large_reader(49), HasValues(counting(4, 1)));
}

TEST_P(Storage, IsReleasedEarlyWithoutHarmToOtherViews) {
  const Pool pool = default_device().pool();
  const std::int64_t before = pool.used_bytes();
  auto a = from_host(counting(4));
  auto view = a(slice(2, 4));
  a.release();
  a.release();
  EXPECT_EQ(a.use_count(), 0);
  KILN_EXPECT_ERROR(a + 1, ValueError, "released");
  KILN_EXPECT_ERROR(a.resize(2), ValueError, "released");
  KILN_EXPECT_ERROR(copy(view, a), ValueError, "released");
  EXPECT_THAT(view, HasValues(counting(2, 2)));
  view.release();
  EXPECT_EQ(pool.used_bytes(), before);
}

TEST_P(Storage, IsFilledWithoutAKernelWhereThePatternAllows) {
  const LaunchCounter launches;
  auto a = zeros<std::int32_t>({2, 3});
  EXPECT_THAT(a, HasValues(Ints(6)));
  const auto before = a.copy();
  EXPECT_THAT(full({3}, 2.5F), HasValues<float>({2.5, 2.5, 2.5}));
  EXPECT_THAT(zeros<std::int64_t>({2}), HasValues<std::int64_t>({0, 0}));
  EXPECT_EQ(launches.count(), 0);
  eval(before);

  const LaunchCounter later;
  transpose(flip(a)).fill(7);
  a(1, slice(1, 3)) = -1;
  EXPECT_EQ(later.count(), 0);
  EXPECT_THAT(a, HasValues<std::int32_t>({7, 7, 7, 7, -1, -1}));
  EXPECT_THAT(before, HasValues(Ints(6)));
}

TEST_P(Storage, ConstantsStillFuseAndAnyPatternFills) {
  const auto constant = ones<std::int32_t>({4});
  EXPECT_THAT(from_host(counting(4)) + constant, HasValues(counting(4, 1)));
  EXPECT_FALSE(constant.is_ready());
  const std::int64_t wide = 0x0102030405060708;
  EXPECT_THAT(full({2}, wide), HasValues<std::int64_t>({wide, wide}));
  const auto bytes = from_host(std::vector<std::uint8_t>(6, 9));
  reinterpret<std::uint16_t>(bytes(slice(1, 5))).fill(0x0201);
  EXPECT_THAT(bytes, HasValues<std::uint8_t>({9, 1, 2, 1, 2, 9}));
}

TEST_P(Storage, DeepCopiesKeepSharedArraysShared) {
  auto matrix = from_host(counting(6), {2, 3}, {.memory = Memory::host});
  DeepCopier copier;
  auto whole = copier(matrix);
  const auto column = copier(transpose(matrix)(1));
  EXPECT_FALSE(may_alias(whole, matrix));
  EXPECT_EQ(whole.memory(), Memory::host);
  EXPECT_EQ(column.strides(), Strides{12});
  EXPECT_EQ(copier(Array<float>()).use_count(), 0);
  EXPECT_EQ(copier(broadcast_to(matrix, {2, 2, 3})).access(), Access::read_only);
  whole(1, 1) = 40;
  matrix(0, 1) = 10;
  EXPECT_EQ(column(0).item(), 1);
  EXPECT_EQ(column(1).item(), 40);
  EXPECT_THAT(matrix, HasValues<std::int32_t>({0, 10, 2, 3, 4, 5}));
}

TEST_P(Storage, PendingWorkIsComputedBeforeMemoryRunsOut) {
  constexpr std::int64_t count = 1 << 12;
  constexpr std::int64_t bytes = count * 4;
  const auto run_short = [&](const auto& allocate_more) {
    const auto total = sum(from_host(Ints(count, 2)));  // It alone keeps its input alive.
    const PoolLimit limit(bytes / 2);
    allocate_more();
    EXPECT_TRUE(total.is_ready());
    EXPECT_EQ(total.item(), 2 * count);
  };
  run_short([&] { empty<std::int32_t>({count}); });
  run_short([&] { eval(zeros<std::int32_t>({count})); });
  const auto input = from_host(counting(count));
  const auto result = input + 1;
  run_short([&] { eval(result); });
  EXPECT_THAT(result, HasValues(counting(count, 1)));
  if (default_device().has_pointers()) run_short([&] { Allocation<std::int32_t> block(count); });
}

TEST_P(Storage, WorkThatWouldFreeNothingStaysLazyWhenMemoryRunsOut) {
  const auto wide = broadcast_to(from_host(counting(4)), {50, 4}) + 1;
  const PoolLimit limit(4096);
  KILN_EXPECT_ERROR(empty<std::uint8_t>({8192}), OutOfMemory, "8192");
  EXPECT_FALSE(wide.is_ready());
}

TEST_F(CpuTest, ShapesAndTypesAnswerQueries) {
  const auto answers = [](const Shape& shape) {
    const auto a = zeros<float>(shape);
    return std::string(a.is_empty() ? "e" : "") + (a.is_scalar() ? "s" : "") +
           (a.is_vector() ? "v" : "") + (a.is_row() ? "r" : "") + (a.is_column() ? "c" : "");
  };
  EXPECT_EQ(answers({}), "s");
  EXPECT_EQ(answers({1, 1}), "s");
  EXPECT_EQ(answers({3, 0}), "e");
  EXPECT_EQ(answers({3}), "vr");
  EXPECT_EQ(answers({1, 3}), "vr");
  EXPECT_EQ(answers({3, 1}), "vc");
  EXPECT_EQ(answers({3, 1, 1}), "v");
  EXPECT_EQ(answers({3, 3}), "");

  const auto a = zeros<float>({2, 3});
  EXPECT_TRUE(a(1).is_contiguous());
  EXPECT_FALSE(transpose(a).is_contiguous());
  const auto traits = [](DType type) {
    return std::string(is_real(type) ? "r" : "") + (is_complex(type) ? "c" : "") +
           (is_floating(type) ? "f" : "") + (is_half(type) ? "h" : "") +
           (is_single(type) ? "s" : "") + (is_double(type) ? "d" : "") +
           (is_integer(type) ? "i" : "") + (is_bool(type) ? "b" : "");
  };
  EXPECT_EQ(traits(a.dtype()), "rfs");
  EXPECT_EQ(traits(DType::bfloat16), "rfh");
  EXPECT_EQ(traits(DType::complex128), "cd");
  EXPECT_EQ(traits(DType::uint8), "ri");
  EXPECT_EQ(traits(DType::bool_), "rb");
}

TEST_F(CpuTest, ArraysAreMadeLikeOthersWithAnotherShapeOrType) {
  const auto a = from_host(counting(4));
  EXPECT_THAT(ones_like<double>(a), IsArray<double>({4}, {1, 1, 1, 1}));
  EXPECT_THAT(zeros_like(a, {1, 2}), IsArray<std::int32_t>({1, 2}, {0, 0}));
  EXPECT_THAT(full_like<float>(AnyArray(a), {2}, 0.5), IsArray<float>({2}, {0.5, 0.5}));
  const Array<bool> flags = empty_like<bool>(a, {3, 3}, {.memory = Memory::host});
  EXPECT_EQ(flags.shape(), (Shape{3, 3}));
  EXPECT_EQ(flags.memory(), Memory::host);
}

KILN_DEVICE_SUITE(Resize);

TEST_P(Resize, KeepsThePrefixAndAddsZeros) {
  auto a = from_host(counting(4, 1));
  a.resize(6);
  EXPECT_THAT(a, HasValues<std::int32_t>({1, 2, 3, 4, 0, 0}));
  a.resize(2);
  a.resize({2, 2});
  EXPECT_THAT(a, IsArray<std::int32_t>({2, 2}, {1, 2, 0, 0}));
  a.resize(1);
  EXPECT_THAT(a, IsArray<std::int32_t>({1, 2}, {1, 2}));
  a.resize(0);
  EXPECT_EQ(a.shape(), (Shape{0, 2}));

  auto lazy = from_host(counting(4)) + 1;
  lazy.resize(5);
  EXPECT_THAT(lazy, HasValues<std::int32_t>({1, 2, 3, 4, 0}));
}

TEST_P(Resize, UnsharesAndSparesLazyReaders) {
  auto a = from_host(counting(4));
  const auto other = a;
  a.resize(4);
  a.fill(9);
  EXPECT_THAT(other, HasValues(counting(4)));

  const auto reader = a + 1;
  a.resize(1);
  a.resize(4);
  EXPECT_THAT(reader, HasValues(Ints(4, 10)));
  EXPECT_THAT(a, HasValues<std::int32_t>({9, 0, 0, 0}));
}

TEST_P(Resize, LeavesBorrowedMemoryAlone) {
  Ints host = counting(4);
  auto a = wrap_host(host);
  a.resize(3);
  a.append(8);
  a(0) = 7;
  EXPECT_TRUE(a.owns_memory());
  EXPECT_THAT(a, HasValues<std::int32_t>({7, 1, 2, 8}));
  EXPECT_EQ(host, counting(4));
}

TEST_P(Resize, ReservedRoomTakesAppendsInPlace) {
  auto a = from_host(counting(2), {1, 2});
  a.reserve(6);
  EXPECT_EQ(a.capacity(), 6);
  const auto rows = from_host(counting(4, 2), {2, 2});
  const AllocationCounter allocations;
  a.append(rows);
  a.append(rows(0));
  a.append(rows(slice(0)));
  EXPECT_EQ(allocations.count(), 0);
  EXPECT_THAT(a, IsArray<std::int32_t>({4, 2}, {0, 1, 2, 3, 4, 5, 2, 3}));
}

TEST_P(Resize, AppendsOneByOneInLinearSpace) {
  const int count = on_cpu() ? 100'000 : 2000;
  auto a = empty<std::int32_t>({0});
  const AllocatedBytesCounter bytes;
  for (int i = 0; i < count; ++i) a.append(i);
  // Each new block is written once, so this bounds the copying too.
  EXPECT_LE(bytes.count(), 5 * a.nbytes());
  EXPECT_EQ(a.to_vector(), counting(count));
}

TEST_F(CpuTest, ResizesViewsInRowMajorOrder) {
  auto a = transpose(from_host(counting(6), {2, 3}));
  a.resize({5});
  EXPECT_THAT(a, HasValues<std::int32_t>({0, 3, 1, 4, 2}));
  auto b = broadcast_to(from_host(counting(2)), {2, 2});
  b.resize(3);
  b(0, 0) = 5;
  EXPECT_THAT(b, HasValues<std::int32_t>({5, 1, 0, 1, 0, 0}));
}

TEST_F(CpuTest, AppendsItsOwnElementsOtherTypesAndStructs) {
  auto a = from_host(counting(2));
  a.append(a);
  a.append(2.9);
  a.append(from_host(std::vector{7.5F}));
  EXPECT_THAT(a, HasValues<std::int32_t>({0, 1, 0, 1, 2, 7}));
  const AllocatedBytesCounter bytes;
  for (int i = 0; i < 500; ++i) a.append(a(-1));
  EXPECT_LE(bytes.count(), 5 * a.nbytes());
  EXPECT_EQ(a(-1).item(), 7);

  auto triples = from_host(std::vector<Triple>{{1, 2, 3}});
  triples.append({4, 5, 6});
  triples.resize(3);
  EXPECT_EQ(triples.to_vector(), (std::vector<Triple>{{1, 2, 3}, {4, 5, 6}, {}}));
}

TEST_F(CpuTest, AResizeThatFailsChangesNothing) {
  auto a = from_host(counting(4096), {2048, 2});
  KILN_EXPECT_ERROR(a.resize(-1), ShapeError, "resize: shape (-1, 2) has a negative extent");
  KILN_EXPECT_ERROR(a.reserve(INT64_MAX), ShapeError, "too large");
  KILN_EXPECT_ERROR(a.append(1), ShapeError, "neither a row nor rows of shape (2048, 2)");
  KILN_EXPECT_ERROR(a.append(zeros<std::int32_t>({1, 3})), ShapeError, "append: shape (1, 3)");
  KILN_EXPECT_ERROR(a(0, 0).resize(2), ShapeError, "rank 0");
  const PoolLimit limit(20'000);
  EXPECT_THROW(a.resize(4000), OutOfMemory);
  EXPECT_THAT(a, IsArray({2048, 2}, counting(4096)));
  a.resize(2049);  // There is room for that, though not for the usual spare half.
  EXPECT_EQ(a.capacity(), 2049);
}

}  // namespace
}  // namespace kiln::test
