// What every backend promises the runtime.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "backends/harness.hpp"
#include "kiln/error.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace kiln::backend {
namespace {

using testing::Each;
using testing::ElementsAre;

class Backends : public testing::TestWithParam<Configuration> {
 protected:
  static std::unique_ptr<runtime::Device> open(const std::string& cache = "") {
    return open_device(GetParam().backend, GetParam().variable, GetParam().value, cache);
  }
  std::shared_ptr<const runtime::Program> affine() {
    return device_->program(affine_source(device_->target()));
  }

  std::unique_ptr<runtime::Device> device_ = open();
  runtime::Stream& stream_ = device_->current_stream();
};

INSTANTIATE_TEST_SUITE_P(All, Backends, testing::ValuesIn(configurations()),
                         testing::PrintToStringParamName());

TEST_P(Backends, CopiesTouchExactlyTheirRanges) {
  for (const std::int64_t bytes : {1, 61, 300'001, 3'000'017}) {
    std::string pattern(bytes, '\0');
    for (std::int64_t i = 0; i < bytes; ++i) pattern[i] = static_cast<char>('a' + (i % 23));
    const auto first = stream_.allocate(bytes + 3);
    const auto second = stream_.allocate(bytes + 9);
    stream_.upload(*second, 0, std::string(bytes + 9, '.').data(), bytes + 9);
    stream_.upload(*first, 3, pattern.data(), bytes);
    stream_.copy(*second, 5, *first, 3, bytes);
    std::string result(bytes + 6, '#');
    stream_.download(&result[1], *second, 3, bytes + 4);
    EXPECT_TRUE(result == "#.." + pattern + "..#") << bytes << " bytes";
  }
}

TEST_P(Backends, AKernelGetsItsOffsetsAndScalars) {
  const auto in = upload(stream_, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  const auto out = upload(stream_, Words(10, -1));
  launch_affine(stream_, *affine(), {out.get(), 4}, {in.get(), 8}, 8, -3, 100'000);
  EXPECT_THAT(download(stream_, *out),
              ElementsAre(-1, 99994, 99991, 99988, 99985, 99982, 99979, 99976, 99973, -1));
}

TEST_P(Backends, AnUploadOnABusyStreamHasReadItsSource) {
  const auto program = affine();
  const auto busy = upload(stream_, Words(1 << 18));
  launch_affine(stream_, *program, {busy.get()}, {busy.get()}, 1 << 18, 1, 1);
  Words host{4};
  const auto buffer = upload(stream_, host);
  host[0] = 9;
  EXPECT_THAT(download(stream_, *buffer), ElementsAre(4));
}

TEST_P(Backends, ALongQueueRunsInOrder) {
  const auto x = upload(stream_, Words(4));
  const auto program = affine();
  std::int32_t expected = 0;
  for (int i = 0; i < 2000; ++i) {
    launch_affine(stream_, *program, {x.get()}, {x.get()}, 4, -1, i);
    expected = i - expected;
  }
  EXPECT_THAT(download(stream_, *x), Each(expected));
}

TEST_P(Backends, TrimmingThePoolWaitsForWorkOnADroppedBuffer) {
  const auto program = affine();
  auto in = upload(stream_, {1, 2, 3, 4});
  const auto out = stream_.allocate(16);
  launch_affine(stream_, *program, {out.get()}, {in.get()}, 4, 2, 1);
  in.reset();
  device_->pool().trim();
  EXPECT_EQ(download(stream_, *out), (Words{3, 5, 7, 9}));
}

TEST_P(Backends, StreamsTakeTurnsOnOneBuffer) {
  constexpr int count = 1 << 16;
  const auto program = affine();
  runtime::Stream other(*device_);
  const auto x = upload(stream_, Words(count, 1));
  for (int i = 0; i < 10; ++i) {
    launch_affine(stream_, *program, {x.get()}, {x.get()}, count, 2, 0);
    launch_affine(other, *program, {x.get()}, {x.get()}, count, 1, 1);
  }
  EXPECT_TRUE(download(stream_, *x) == Words(count, 2047));
}

TEST_P(Backends, ThreadsShareAStreamAProgramAndThePool) {
  std::vector<std::jthread> threads;
  for (int id = 1; id <= 4; ++id) {
    threads.emplace_back([this, id] {
      const auto program = affine();
      auto x = upload(stream_, Words(256));
      for (int i = 0; i < 300; ++i) {
        auto next = stream_.allocate(x->size());
        launch_affine(stream_, *program, {next.get()}, {x.get()}, 256, 1, id);
        x = std::move(next);
      }
      EXPECT_THAT(download(stream_, *x), Each(300 * id));
    });
  }
  threads.clear();
  EXPECT_EQ(device_->stats().launches, 1200);
  EXPECT_EQ(device_->stats().compilations, 1);
  EXPECT_EQ(device_->pool().usage().used_bytes, 0);
}

TEST_P(Backends, ACachedBinaryRunsOnANewInstanceWithoutCompiling) {
  const test::ScratchFolder cache;
  const codegen::Source source = affine_source(device_->target());
  open(cache.path())->program(source);
  const auto later = open(cache.path());
  runtime::Stream& stream = later->current_stream();
  const auto x = upload(stream, {1, 2, 3, 4});
  launch_affine(stream, *later->program(source), {x.get()}, {x.get()}, 4, 2, 1);
  EXPECT_THAT(download(stream, *x), ElementsAre(3, 5, 7, 9));
  EXPECT_EQ(later->stats().compilations, 0);
  EXPECT_EQ(later->stats().cache_hits, 1);
}

TEST_P(Backends, ABinaryThatTheDeviceRefusesIsReplaced) {
  const test::ScratchFolder cache;
  const codegen::Source source = affine_source(device_->target());
  open(cache.path())->program(source);
  const std::string name = cache.files().at(0).filename();
  const runtime::Digest key{std::stoull(name.substr(0, 16), nullptr, 16),
                            std::stoull(name.substr(16, 16), nullptr, 16)};
  runtime::DiskCache(cache.path()).store(key, std::string(1000, 'x'));
  for (const int compilations : {1, 0}) {
    const auto later = open(cache.path());
    later->program(source);
    EXPECT_EQ(later->stats().compilations, compilations);
  }
}

TEST_P(Backends, BadTextGivesTheCompilersWordsAndTheNextKernelWorks) {
  const char* text = device_->target().is_cpu() ? "define i32 @kiln_kernel() { ret i32 %misspelt }"
                                                : "void kiln_kernel() { misspelt = 1; }";
  EXPECT_THAT([&] { device_->program({text}); },
              testing::ThrowsMessage<DeviceError>(testing::HasSubstr("misspelt")));
  EXPECT_NE(affine(), nullptr);
}

TEST_P(Backends, MoreThanTheDeviceHasIsOutOfMemory) {
  EXPECT_THROW(stream_.allocate(device_->description().memory_bytes + 1), OutOfMemory);
  EXPECT_THAT(download(stream_, *upload(stream_, {5})), ElementsAre(5));
}

/// Works on its buffer once more while the process exits, as a static array's owner might.
struct Straggler {
  runtime::Stream* stream;
  std::shared_ptr<const runtime::Program> program;
  runtime::BufferPtr buffer;

  void step() const {
    launch_affine(*stream, *program, {buffer.get()}, {buffer.get()}, buffer->size() / 4, 1, 1);
  }
  ~Straggler() {
    step();
    std::cerr << "reached " << download(*stream, *buffer).back();
    step();
  }
};

TEST_P(Backends, ExitIsCleanWithWorkQueuedAndStaticBuffersAlive) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    static const Straggler straggler{&stream_, affine(), upload(stream_, Words(1 << 16))};
    for (int i = 0; i < 20; ++i) straggler.step();
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "reached 21");
}

}  // namespace
}  // namespace kiln::backend
