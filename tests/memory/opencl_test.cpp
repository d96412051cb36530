// Arrays among a user's own OpenCL calls: their context, queue and buffer, and the user's buffers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>

#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

class OpenClCalls : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(tested_devices(), "opencl:0") == 0) GTEST_SKIP() << "it takes opencl:0";
    scope_.emplace(device("opencl:0"));
  }

  /// Of a contiguous array, after `gate` if that is given.
  static void fill(const Lease<std::int32_t>& lease, std::int32_t value, cl_event gate = nullptr) {
    ASSERT_EQ(clEnqueueFillBuffer(lease.stream().native<cl_command_queue>(), lease.native<cl_mem>(),
                                  &value, sizeof value, lease.native_offset(),
                                  lease.shape()[0] * sizeof value, gate != nullptr ? 1 : 0,
                                  gate != nullptr ? &gate : nullptr, nullptr),
              CL_SUCCESS);
  }

  static cl_context context() { return default_device().native_context<cl_context>(); }

 private:
  std::optional<DeviceScope> scope_;
};

TEST_F(OpenClCalls, WorkOnALeaseOfEachKind) {
  for (const Memory kind : every_kind()) {
    const auto a = from_host(counting(4), {.memory = kind}) + 1;
    const auto before = a + 1;
    fill(a(slice(1, 3)).lock(Stream()), 7);
    EXPECT_THAT(a + 1, HasValues<std::int32_t>({2, 8, 8, 5}));
    EXPECT_THAT(before, HasValues(counting(4, 2)));
  }
}

TEST_F(OpenClCalls, ALeaseNeitherWaitsNorLetsItsBlockBeReusedEarly) {
  cl_event gate = clCreateUserEvent(context(), nullptr);
  const Stream first;
  const Stream second;
  auto a = from_host(counting(4));
  const auto kept = from_host(counting(4));
  fill(a.lock(first), 7, gate);
  {
    const StreamScope in(second);
    copy(kept, a);
  }
  fill(a.lock(second), 8);  // It would never return if it waited.
  a.release();
  const auto next = full({4}, 9);
  eval(next);
  EXPECT_FALSE(second.query());
  clSetUserEventStatus(gate, CL_COMPLETE);
  synchronize();
  clReleaseEvent(gate);
  EXPECT_THAT(kept, HasValues(Ints(4, 7)));
  EXPECT_THAT(next, HasValues(Ints(4, 9)));
}

TEST_F(OpenClCalls, AUsersBufferIsWrapped) {
  Ints values = counting(6);
  cl_mem buffer = clCreateBuffer(context(), CL_MEM_COPY_HOST_PTR, 24, values.data(), nullptr);
  KILN_EXPECT_ERROR(wrap_buffer<std::int32_t>(buffer, 2, {2}), ValueError, "misaligned");
  KILN_EXPECT_ERROR(wrap_buffer<std::int32_t>(buffer, -4, {2}), ValueError, "leaves the buffer");
  EXPECT_THROW(wrap_buffer<std::int32_t>(buffer, 4, {6}), ValueError);
  EXPECT_THROW(wrap_buffer<std::int32_t>(buffer, 0, {6}, {.device = device("cpu")}), ValueError);

  void* deleted = nullptr;
  auto low = wrap_buffer<std::int32_t>(buffer, 0, {4},
                                       {.deleter = [&](void* handle) { deleted = handle; }});
  {
    auto high = wrap_buffer<std::int32_t>(buffer, 8, {4});
    EXPECT_TRUE(may_alias(low, high));
    EXPECT_FALSE(may_alias(low(slice(2)), high));
    const auto reader = low + 1;
    high.assign(low);
    EXPECT_THAT(reader, HasValues(counting(4, 1)));
    EXPECT_THAT(high, HasValues(counting(4)));
  }
  EXPECT_EQ(low.lock().native<cl_mem>(), buffer);
  low.release();
  EXPECT_EQ(deleted, buffer);
  clReleaseMemObject(buffer);
}

}  // namespace
}  // namespace kiln::test
