// DLPack tensors: what kiln's say, what it makes of others', and how work on them is ordered.
#include "kiln/dlpack.hpp"

#include <algorithm>
#include <memory>

#include "backends/cuda_calls.hpp"
#include "cuda_simulator/control.hpp"
#include "memory/memory_support.hpp"
#include "ops/dlpack/abi.hpp"

namespace kiln::test {
namespace {

struct Delete {
  void operator()(DLManagedTensorVersioned* tensor) const { delete_dlpack(tensor); }
};
using Owned = std::unique_ptr<DLManagedTensorVersioned, Delete>;

const dlpack::Tensor& tensor_of(const Owned& owned) { return dlpack::opened(owned.get())->tensor; }
std::uint64_t flags_of(const Owned& owned) { return dlpack::opened(owned.get())->flags; }

/// A tensor as another library would make it.
struct Foreign {
  explicit Foreign(const dlpack::Tensor& tensor) {
    managed.tensor = tensor;
    managed.context = &deletions;
    managed.deleter = [](DLManagedTensorVersioned* self) {
      ++*static_cast<int*>(dlpack::opened(self)->context);
    };
  }
  DLManagedTensorVersioned* get() { return reinterpret_cast<DLManagedTensorVersioned*>(&managed); }

  dlpack::Versioned managed;
  int deletions = 0;
};

constexpr dlpack::ElementType int32_code{0, 32, 1};

KILN_DEVICE_SUITE(Dlpack);

TEST_P(Dlpack, AViewOfEachKindGoesOutAndComesBackUncopied) {
  for (const Memory kind : every_kind()) {
    const auto a = from_host(counting(6), {2, 3}, {.memory = kind});
    const Owned owned(to_dlpack(a(slice({}, {}, -1), slice(1, 3))));
    const dlpack::Tensor& tensor = tensor_of(owned);
    const int cuda_type = kind == Memory::device ? 2 : kind == Memory::host ? 3 : 13;
    EXPECT_EQ(tensor.device.type, on_cpu() ? 1 : GetParam().starts_with("cuda") ? cuda_type : 4);
    EXPECT_EQ(tensor.type, int32_code);
    EXPECT_EQ(Shape(std::span(tensor.strides, tensor.rank)), (Shape{-3, 1}));
    EXPECT_EQ(flags_of(owned), 0);

    Foreign foreign(tensor);
    AnyArray back = from_dlpack(foreign.get());
    EXPECT_EQ(back.device(), a.device());
    EXPECT_THAT(back, IsArray<std::int32_t>({2, 2}, {4, 5, 1, 2}));
    copy(back(0), Ints{40, 50});
    EXPECT_EQ(foreign.deletions, 0);
    back.release();
    EXPECT_EQ(foreign.deletions, 1);
    EXPECT_THAT(a, HasValues<std::int32_t>({0, 1, 2, 3, 40, 50}));
  }
}

TEST_P(Dlpack, KilnsOwnTensorGivesTheStorageBack) {
  const auto a = from_host(counting(4));
  EXPECT_TRUE(may_alias(from_dlpack(to_dlpack(a, Stream())), a));
  EXPECT_TRUE(may_alias(from_dlpack(to_legacy_dlpack(a)), a));
  EXPECT_EQ(a.use_count(), 1);
}

TEST_P(Dlpack, AnEmptyArrayHasNoData) {
  const Owned owned(to_dlpack(empty<float>({0, 3})));
  EXPECT_EQ(tensor_of(owned).data, nullptr);
  Foreign foreign(tensor_of(owned));
  EXPECT_EQ(from_dlpack(foreign.get()).shape(), (Shape{0, 3}));
  EXPECT_EQ(foreign.deletions, 1);
}

TEST_F(CpuTest, DlpackFlagsSayWhatTheConsumerMayDo) {
  const auto a = from_host(counting(3));
  const auto before = a + 1;
  const Owned shared(to_dlpack(a));
  static_cast<std::int32_t*>(tensor_of(shared).data)[0] = 9;
  EXPECT_THAT(before, HasValues(counting(3, 1)));
  EXPECT_EQ(flags_of(Owned(to_dlpack(a.copy()))), 2);

  const Owned wide(to_dlpack(broadcast_to(a, {2, 3})));
  EXPECT_EQ(flags_of(wide), 1);
  KILN_EXPECT_ERROR((void)to_legacy_dlpack(broadcast_to(a, {2, 3})), ValueError, "read-only");

  Foreign constant(tensor_of(shared));
  constant.managed.flags = 1;
  KILN_EXPECT_ERROR(from_dlpack(constant.get()).fill(0), ValueError, "read-only");
  EXPECT_THAT(a, HasValues<std::int32_t>({9, 1, 2}));
}

TEST_F(CpuTest, DlpackTakesAnOffsetAndNoStrides) {
  Ints host = counting(7);
  Shape shape{2, 3};
  Foreign foreign({host.data(), {1, 0}, 2, int32_code, shape.begin(), nullptr, 4});
  int calls = 0;
  EXPECT_THAT(from_dlpack(foreign.get(), {.deleter = [&] { ++calls; }}),
              IsArray({2, 3}, counting(6, 1)));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(foreign.deletions, 0);
}

TEST_F(CpuTest, ARefusedTensorStaysTheCallers) {
  Ints host = counting(4);
  Shape shape{2};
  Strides huge{std::int64_t{1} << 62};
  const auto refuse = [&](auto change) {
    Foreign foreign({host.data(), {1, 0}, 1, int32_code, shape.begin()});
    foreign.managed.deleter = [](DLManagedTensorVersioned*) { ADD_FAILURE() << "it was deleted"; };
    change(foreign.managed);
    from_dlpack(foreign.get());
  };
  using Managed = dlpack::Versioned;
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.major = 2; }), ValueError, "DLPack 2.0");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.type.lanes = 4; }), TypeError, "4 lanes");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.device.type = 10; }), DeviceError, "type 10");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.offset = 1; }), ValueError, "misaligned");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.offset = ~0ULL; }), ValueError, "leaves");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.data = nullptr; }), ValueError, "null");
  KILN_EXPECT_ERROR(refuse([](Managed& m) { m.tensor.rank = 33; }), ShapeError, "33");
  KILN_EXPECT_ERROR(refuse([&](Managed& m) { m.tensor.strides = huge.begin(); }), ShapeError,
                    "more bytes than memory has");

  const auto bytes = zeros<std::uint8_t>({2, 5});
  KILN_EXPECT_ERROR((void)to_dlpack(reinterpret<std::uint16_t>(bytes(0, slice(1, 5)))), ValueError,
                    "misaligned");
  KILN_EXPECT_ERROR((void)to_dlpack(reinterpret<std::uint16_t>(bytes(slice(), slice(0, 4)))),
                    ValueError, "not multiples");
}

/// The simulator runs queued work as late as it may, so a missing wait gives stale values.
class DlpackStreams : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_simulated()) GTEST_SKIP() << "only the simulator shows what has not run";
    scope_.emplace(device("cuda:0"));
  }

  static void fill_outside(const dlpack::Tensor& tensor, std::int32_t value, const Stream& stream) {
    backend::call_driver("cuCtxPushCurrent_v2", default_device().native_context());
    backend::call_driver("cuMemsetD32Async", tensor.data, value, std::size_t{2}, stream.native());
    backend::call_driver("cuCtxPopCurrent_v2", static_cast<void**>(nullptr));
  }

  static std::int64_t queued() { return simulator::control()->census().queued_operations; }

 private:
  std::optional<DeviceScope> scope_;
};

TEST_F(DlpackStreams, AnExportOrdersTheConsumersStreamWithoutWaiting) {
  const Stream consumer;
  const auto a = from_host(counting(4)) + 1;
  const Owned owned(to_dlpack(a, consumer));
  EXPECT_GT(queued(), 0);
  fill_outside(tensor_of(owned), 7, consumer);
  EXPECT_THAT(a, HasValues<std::int32_t>({7, 7, 3, 4}));
}

TEST_F(DlpackStreams, EveryStreamWaitsForTheProducer) {
  const Stream producer;
  void* memory = nullptr;
  backend::call_driver("cuCtxPushCurrent_v2", default_device().native_context());
  backend::call_driver("cuMemAlloc_v2", &memory, std::size_t{8});
  Shape shape{2};
  Foreign foreign({memory, {2, 0}, 1, int32_code, shape.begin()});
  foreign.managed.flags = 1;
  fill_outside(foreign.managed.tensor, 7, producer);
  {
    const AnyArray a = from_dlpack(foreign.get(), {.stream = producer});
    EXPECT_GT(queued(), 0);
    EXPECT_THAT(a, HasValues(Ints(2, 7)));
  }
  KILN_EXPECT_ERROR(from_dlpack(foreign.get(), {.stream = Stream(device("cuda:1"))}), DeviceError,
                    "the tensor is on cuda:0, and the stream on cuda:1");
  backend::call_driver("cuMemFree_v2", memory);
  backend::call_driver("cuCtxPopCurrent_v2", static_cast<void**>(nullptr));
}

}  // namespace
}  // namespace kiln::test
