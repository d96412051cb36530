// Copies, fills and foreign memory on real backends: every kind, and every pair of devices.
#include "runtime/transfer.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "kiln/error.hpp"
#include "runtime/device.hpp"
#include "runtime/foreign.hpp"
#include "runtime/module_loader.hpp"
#include "runtime/outside_work.hpp"
#include "support/fixture.hpp"

namespace kiln::runtime {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Bytes = std::vector<std::uint8_t>;

constexpr const char* without_svm = "opencl_without_svm";

/// Of the simulated devices, 0 and 1 are peers, 1 has HMM, and 2 has neither.
std::vector<std::string> every_variant() {
  std::vector<std::string> ids = test::tested_devices();
  if (std::ranges::count(ids, "opencl:0") > 0) ids.emplace_back(without_svm);
  // This runs before every test, some of which need a process that has loaded no backend.
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  const bool is_simulated = libraries != nullptr && std::strstr(libraries, "cuda_simulator");
  if (is_simulated && std::ranges::count(ids, "cuda:0") > 0) {
    ids.insert(ids.end(), {"cuda:1", "cuda:2"});
  }
  return ids;
}

Device& variant(const std::string& id) {
  if (id != without_svm) return kiln::device(id).internal();
  static Device* const opened = [] {
    kiln::device("opencl:0");
    setenv("KILN_INTERNAL_OPENCL_NO_SVM", "1", 1);
    backend::Backend backend = open_backend("opencl", module_directories());
    unsetenv("KILN_INTERNAL_OPENCL_NO_SVM");
    return new Device(without_svm, std::move(backend.devices.at(0)), DiskCache(""));
  }();
  return *opened;
}

std::vector<Memory> kinds_of(const Device& device) {
  std::vector kinds{Memory::device, Memory::unified, Memory::host};
  std::erase_if(kinds, [&](Memory kind) { return !device.supports(kind); });
  return kinds;
}

Bytes random_bytes(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(count);
  // A period that no chunk's size is a multiple of.
  const std::size_t period = std::min<std::size_t>(count, 4099);
  for (std::size_t i = 0; i < period; ++i) bytes[i] = static_cast<std::uint8_t>(random() >> 8U);
  for (std::size_t i = period; i < count; i += period) {
    std::memcpy(&bytes[i], bytes.data(), std::min(period, count - i));
  }
  return bytes;
}

BufferPtr uploaded(Device& device, const Bytes& bytes, Memory kind = Memory::device) {
  BufferPtr buffer = device.current_stream().allocate(std::ssize(bytes), kind);
  device.current_stream().upload(*buffer, 0, bytes.data(), std::ssize(bytes));
  return buffer;
}

Bytes contents(Buffer& buffer) {
  Bytes bytes(buffer.size());
  buffer.device().current_stream().download(bytes.data(), buffer, 0, buffer.size());
  return bytes;
}

Bytes copied(Bytes to, std::int64_t to_offset, const Bytes& from, std::int64_t from_offset,
             std::int64_t bytes, Rows rows = {}) {
  for (std::int64_t row = 0; row < rows.count; ++row) {
    std::copy_n(&from[from_offset + (row * rows.source_pitch)], bytes,
                &to[to_offset + (row * rows.destination_pitch)]);
  }
  return to;
}

class Transfers : public testing::TestWithParam<std::string> {
 protected:
  void set(Stream& stream, const Position& place, std::int64_t bytes, std::uint8_t value) {
    stream.fill(*place.buffer, place.offset, bytes, std::as_bytes(std::span(&value, 1)));
  }

  Device& device_ = variant(GetParam());
  Stream& stream_ = device_.current_stream();
  Stream other_{device_};
};

INSTANTIATE_TEST_SUITE_P(, Transfers, testing::ValuesIn(every_variant()), test::backend_name);

TEST_P(Transfers, CopiesReachEveryKindOnEveryDeviceAndTouchNothingElse) {
  const Bytes before = random_bytes(200, 1);
  const Bytes data = random_bytes(200, 2);
  for (const std::string& id : every_variant()) {
    for (const Memory to_kind : kinds_of(variant(id))) {
      for (const Memory from_kind : kinds_of(device_)) {
        for (const Rows rows : {Rows{}, Rows{4, 40, 23}, Rows{3, 17, 17}}) {
          const auto to = uploaded(variant(id), before, to_kind);
          const auto from = uploaded(device_, data, from_kind);
          copy(*to, 5, *from, 3, 17, rows);
          set(other_, {from}, 200, 0);
          other_.synchronize();
          ASSERT_EQ(contents(*to), copied(before, 5, data, 3, 17, rows))
              << name(from_kind) << " to " << name(to_kind) << " of " << id << ", " << rows.count;
        }
      }
    }
  }
}

TEST_P(Transfers, LargeTransfersArriveWhole) {
  const Bytes data = random_bytes((2 * Staging::chunk_bytes) + 12345, 3);
  const auto from = stream_.allocate(std::ssize(data));
  set(stream_, {from}, from->size(), 1);
  Bytes scratch = data;
  stream_.upload(*from, 0, scratch.data(), from->size());
  std::memset(scratch.data(), 0, scratch.size());
  for (const std::string& id : every_variant()) {
    const auto to = variant(id).current_stream().allocate(from->size());
    copy(*to, 0, *from, 0, from->size());
    EXPECT_TRUE(contents(*to) == data) << "on " << id;
  }
}

TEST_P(Transfers, PitchedRowsTravelToAndFromTheHost) {
  const Bytes before = random_bytes(120, 4);
  const Bytes data = random_bytes(120, 5);
  const Rows rows{5, 20, 11};
  for (const Memory kind : kinds_of(device_)) {
    const auto buffer = uploaded(device_, before, kind);
    stream_.upload(*buffer, 2, data.data(), 7, rows);
    const Bytes expected = copied(before, 2, data, 0, 7, rows);
    EXPECT_EQ(contents(*buffer), expected);
    Bytes host = data;
    other_.download(host.data(), *buffer, 1, 7, rows);
    EXPECT_EQ(host, copied(data, 0, expected, 1, 7, rows));
    EXPECT_THROW(stream_.upload(*buffer, 34, data.data(), 7, rows), ValueError);
    EXPECT_THROW(stream_.upload(*buffer, 0, data.data(), 21, rows), ValueError);
  }
}

TEST_P(Transfers, AnOverlappingCopyReadsTheOldBytes) {
  const Bytes data = random_bytes(300, 6);
  for (const Rows rows : {Rows{}, Rows{3, 90, 80}}) {
    for (const auto [to, from] : {std::array{9, 0}, std::array{0, 9}}) {
      const auto buffer = uploaded(device_, data);
      copy(*buffer, to, *buffer, from, 70, rows);
      EXPECT_EQ(contents(*buffer), copied(data, to, data, from, 70, rows));
    }
  }
}

TEST_P(Transfers, FillsRepeatAnyPatternAtAnyOffset) {
  const Bytes before = random_bytes(150'000, 7);
  for (const Memory kind : kinds_of(device_)) {
    for (const int size : {1, 2, 3, 4, 8, 24, 256}) {
      for (const int offset : {0, 5}) {
        const Bytes pattern = random_bytes(size, size);
        const std::int64_t count = size == 24 ? 6000 : 9;
        const auto buffer = uploaded(device_, before, kind);
        stream_.fill(*buffer, offset, count * size, std::as_bytes(std::span(pattern)));
        ASSERT_TRUE(contents(*buffer) == copied(before, offset, pattern, 0, size, {count, size, 0}))
            << size << " bytes at " << offset << " of " << name(kind);
      }
    }
  }
  const std::array<std::int32_t, 3> alike{7, 7, 7};
  const std::array<std::int32_t, 3> unlike{7, 7, 8};
  EXPECT_TRUE(stream_.fills_natively(std::as_bytes(std::span(alike))));
  EXPECT_FALSE(stream_.fills_natively(std::as_bytes(std::span(unlike))));
}

TEST_P(Transfers, TheHostAndTheDeviceTakeTurns) {
  for (const Memory kind : kinds_of(device_)) {
    const auto buffer = stream_.allocate(4, kind);
    if (!buffer->is_host_visible()) {
      EXPECT_THAT([&] { host_access("host_span", buffer); },
                  ThrowsMessage<ValueError>(HasSubstr("host_span: the host cannot address")));
      continue;
    }
    set(other_, {buffer}, 4, 6);
    auto* host = static_cast<std::uint8_t*>(host_access("host_span", buffer));
    EXPECT_EQ(host[3], 6);
    host[0] = 1;
    EXPECT_EQ(wrap_host("wrap_host", host + 1, 3, {&device_}).buffer, buffer);
    const auto result = stream_.allocate(4);
    stream_.copy(*result, 0, *buffer, 0, 4);
    EXPECT_EQ(contents(*result), (Bytes{1, 6, 6, 6}));
  }
}

TEST_P(Transfers, WrappedHostMemoryIsUpToDateWhenItsDeleterRuns) {
  Bytes host(100, 1);
  Bytes seen;
  Position whole = wrap_host("wrap_host", &host[3], 90, {&device_, [&] { seen = host; }});
  Position part = wrap_host("wrap_host", &host[10], 20, {&device_});
  EXPECT_EQ(part.buffer, whole.buffer);
  EXPECT_EQ(part.offset, 7);
  EXPECT_EQ(whole.buffer->kind(), Memory::host);
  EXPECT_EQ(whole.buffer->alignment(), 1);
  set(stream_, whole, 90, 2);
  whole = {};
  EXPECT_THAT(seen, testing::IsEmpty()) << "a part is still wrapped";
  set(other_, part, 20, 3);
  part = {};
  EXPECT_EQ(seen, copied(copied(Bytes(100, 1), 3, Bytes(90, 2), 0, 90), 10, Bytes(20, 3), 0, 20));
}

TEST_P(Transfers, DroppingAWrapWaitsThoughAPartIsStillWrapped) {
  Bytes host(100, 1);
  Position whole = wrap_host("wrap_host", host.data(), 100, {&device_});
  const Position part = wrap_host("wrap_host", &host[10], 20, {&device_});
  const auto source = uploaded(device_, Bytes(100, 2));
  stream_.copy(*whole.buffer, 0, *source, 0, 100);
  whole = {};
  EXPECT_TRUE(device_.ordering().is_idle(*part.buffer));
  EXPECT_EQ(host, Bytes(100, 2));
}

TEST_P(Transfers, PartlyOverlappingWrapsAreOrderedOrRefused) {
  Bytes host(12, 0);
  const Position first = wrap_host("wrap_host", host.data(), 8, {&device_});
  if (device_.target().dialect == codegen::Dialect::opencl) {
    EXPECT_THROW(wrap_host("wrap_host", &host[4], 8, {&device_}), ValueError);
    return;
  }
  set(stream_, first, 8, 1);
  const Position second = wrap_host("wrap_host", &host[4], 8, {&device_});
  set(other_, second, 8, 2);
  synchronize(*first.buffer);
  EXPECT_EQ(host, (Bytes{1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2}));
}

TEST_P(Transfers, APointerIntoABufferResolvesToItUntilItIsDropped) {
  auto buffer = stream_.allocate(100);
  if (!device_.has_pointers()) {
    EXPECT_THAT([&] { expose("device_ptr", buffer); },
                ThrowsMessage<DeviceError>(HasSubstr("has no address")));
    return;
  }
  const detail::Address inside{static_cast<char*>(expose("device_ptr", buffer)) + 8};
  int deletions = 0;
  const Loan loan{.deleter = [&] { ++deletions; }};
  {
    const Position found = wrap("wrap", inside, 92, loan);
    EXPECT_EQ(found.buffer, buffer);
    EXPECT_EQ(found.offset, 8);
  }
  EXPECT_THAT([&] { wrap("wrap", inside, 93, loan); },
              ThrowsMessage<ValueError>(HasSubstr("93 bytes at offset 8 do not lie")));
  const detail::Address before{static_cast<const char*>(inside.pointer) - 12};
  for (const std::int64_t bytes : {8, 200}) {
    EXPECT_THROW(wrap("wrap", before, bytes, loan), ValueError);
  }
  Device& elsewhere = variant(GetParam() == "cpu" ? "opencl:0" : "cpu");
  EXPECT_THAT([&] { wrap("wrap", inside, 4, {&elsewhere}); },
              ThrowsMessage<ValueError>(HasSubstr("is on " + device_.id() + ", not")));
  buffer.reset();
  buffer = stream_.allocate(100);
  EXPECT_THAT([&] { wrap("wrap", inside, 4, loan); },
              ThrowsMessage<ValueError>(HasSubstr("was freed")));
  EXPECT_EQ(deletions, 1);
}

TEST_P(Transfers, MemoryThatOnlyTheDriverKnowsIsAdopted) {
  const auto block = device_.driver().allocate(64, backend::Kind::device);
  const Position found = device_.has_pointers()
                             ? wrap("wrap", {block->address() + 4}, 8, {&device_})
                             : wrap_buffer("wrap", block->native_buffer().handle, 8, {&device_});
  EXPECT_TRUE(found.buffer->is_foreign());
  EXPECT_EQ(found.buffer->kind(), Memory::device);
  EXPECT_EQ(found.buffer->alignment(), device_.has_pointers() ? 4 : 64);
  set(other_, found, 8, 5);
  EXPECT_EQ(contents(*found.buffer), Bytes(8, 5));
}

TEST_P(Transfers, NativeSourceRunsInOrderThroughTheCache) {
  if (device_.target().is_cpu() || !device_.has_pointers()) return;
  const bool is_cuda = device_.target().dialect == codegen::Dialect::cuda;
  const std::string text =
      is_cuda ? R"(extern "C" __global__ void add(char* x, char n) { x[threadIdx.x] += n; })"
              : "kernel void add(global char* x, char n) { x[get_global_id(0)] += n; }";
  const auto program = device_.program({.text = text, .native_entry = "add"});
  EXPECT_EQ(device_.program({.text = text, .native_entry = "add"}), program);
  const auto buffer = stream_.allocate(6);
  set(stream_, {buffer}, 6, 1);
  const char step = 2;
  const std::array<NativeArgument, 2> arguments{BufferArgument{buffer.get(), 1, true},
                                                std::as_bytes(std::span(&step, 1))};
  other_.launch_native(*program, {.group_size = {4, 1, 1}}, arguments);
  EXPECT_EQ(contents(*buffer), (Bytes{1, 3, 3, 3, 3, 1}));
}

TEST_P(Transfers, OutsideWorkGetsTheNativeHandles) {
  const auto buffer = stream_.allocate(16);
  with_outside_work(other_, std::array{BufferArgument{buffer.get(), 4}},
                    [&](const OutsideWork& work) {
                      const bool is_cpu = device_.target().is_cpu();
                      EXPECT_EQ(work.queue() == nullptr, is_cpu);
                      EXPECT_EQ(work.context() == nullptr, is_cpu);
                      EXPECT_EQ(work.address(0),
                                device_.has_pointers() ? buffer->block().address() + 4 : nullptr);
                      if (device_.target().dialect != codegen::Dialect::opencl) return;
                      EXPECT_NE(work.native_buffer(0).handle, nullptr);
                      EXPECT_EQ(work.native_buffer(0).offset, 4);
                    });
}

}  // namespace
}  // namespace kiln::runtime
