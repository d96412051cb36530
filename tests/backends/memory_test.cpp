// What every backend promises of memory and queues, with nothing of the runtime in between.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

#include "backends/harness.hpp"
#include "cuda_simulator/control.hpp"

namespace kiln::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Words count_from(int first, int count) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Words words_at(const std::byte* start, int count) {
  Words words(count);
  std::memcpy(words.data(), start, words.size() * 4);
  return words;
}

class Blocks : public testing::TestWithParam<Configuration> {
 protected:
  const Description& description() const { return device_->description(); }
  std::vector<Kind> kinds() const {
    if (description().has_unified_memory) return {Kind::device, Kind::host, Kind::unified};
    return {Kind::device, Kind::host};
  }

  /// A block of each kind, and one of shared memory, which all hold the words.
  std::vector<std::unique_ptr<Block>> every_block_of(const Words& words) {
    std::vector<std::unique_ptr<Block>> blocks;
    for (const Kind kind : kinds()) blocks.push_back(block_of(*device_, *queue_, words, kind));
    Words& host = shared_.emplace_back(words);
    blocks.push_back(device_->share(host.data(), std::ssize(host) * 4, true));
    return blocks;
  }

  void run_kernel(Location words, std::int64_t count) {
    if (!affine_) affine_ = device_->compile(affine_source(description().target), nullptr);
    double_and_increment(*queue_, *affine_, words, count);
  }

  std::vector<Words> shared_;
  std::unique_ptr<Device> device_ = open_driver(GetParam());
  std::unique_ptr<Queue> queue_ = device_->create_queue();
  std::unique_ptr<Kernel> affine_;
};

std::vector<Configuration> memory_models() {
  std::vector<Configuration> all = configurations();
  // opencl_interop_test.cpp answers for the driver.
  all.push_back({"opencl_coarse", "opencl", "KILN_TEST_SVM", "coarse"});
  all.push_back({"opencl_system", "opencl", "KILN_TEST_SVM", "system"});
  if (simulator::control() != nullptr) {
    all.push_back({.name = "cuda_hmm", .backend = "cuda", .ordinal = 1});
    all.push_back({.name = "cuda_exclusive", .backend = "cuda", .ordinal = 2});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(All, Blocks, testing::ValuesIn(memory_models()),
                         testing::PrintToStringParamName());

TEST_P(Blocks, TheHostAndKernelsTakeTurnsOnVisibleMemory) {
  for (const Kind kind : kinds()) {
    const auto block = device_->allocate(16, kind);
    EXPECT_EQ(block->alignment(), 64);
    if (kind == Kind::device && !description().is_immediate) {
      EXPECT_EQ(block->map(), nullptr);
      EXPECT_EQ(block->address() != nullptr, description().has_addresses);
      continue;
    }
    std::memcpy(block->map(), count_from(1, 4).data(), 16);
    run_kernel({block.get(), 0}, 4);
    queue_->synchronize();
    EXPECT_THAT(words_at(block->map(), 4), ElementsAre(3, 5, 7, 9));
    std::memset(block->map(), 0, 4);
    run_kernel({block.get(), 0}, 4);
    EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 4), ElementsAre(1, 11, 15, 19));
  }
  if (!description().has_unified_memory) {
    EXPECT_THAT([&] { device_->allocate(16, Kind::unified); },
                ThrowsMessage<DeviceError>(HasSubstr("no unified memory")));
  }
}

TEST_P(Blocks, VisibleMemoryStaysSoWhileKernelsWorkOnOtherBlocks) {
  const auto visible = block_of(*device_, *queue_, {5}, kinds().back());
  const auto other = block_of(*device_, *queue_, {1, 2, 3, 4});
  const std::byte* host = visible->map();
  run_kernel({other.get(), 0}, 4);
  EXPECT_THAT(words_at(host, 1), ElementsAre(5));
  queue_->synchronize();
}

TEST_P(Blocks, CopiesJoinEveryPairOfKinds) {
  for (const auto& source : every_block_of(count_from(1, 4))) {
    for (const auto& destination : every_block_of(Words(5, -1))) {
      queue_->copy({destination.get(), 8}, {source.get(), 4}, 8);
      EXPECT_THAT(read_words(*queue_, {destination.get(), 0}, 5), ElementsAre(-1, -1, 2, 3, -1));
    }
  }
}

TEST_P(Blocks, PitchedCopiesTouchOnlyTheirRows) {
  // The last row of each side ends with its memory.
  const Rectangle shape{.row_bytes = 8, .rows = 3, .destination_pitch = 12, .source_pitch = 16};
  const Words source = count_from(0, 11);
  const Words expected{-1, -1, 1, 2, -1, 5, 6, -1, 9, 10};
  for (const auto& from : every_block_of(source)) {
    Words host(10, -1);
    queue_->download_rows(&host[2], {from.get(), 4}, shape);
    EXPECT_EQ(host, expected);
    for (const auto& to : every_block_of(Words(10, -1))) {
      queue_->copy_rows({to.get(), 8}, {from.get(), 4}, shape);
      EXPECT_EQ(read_words(*queue_, {to.get(), 0}, 10), expected);
    }
  }
  for (const auto& to : every_block_of(Words(10, -1))) {
    queue_->upload_rows({to.get(), 8}, &source[1], shape);
    EXPECT_EQ(read_words(*queue_, {to.get(), 0}, 10), expected);
  }
}

TEST_P(Blocks, RowsOfOneBlockMayInterleave) {
  const auto block = block_of(*device_, *queue_, count_from(0, 6));
  queue_->copy_rows({block.get(), 4}, {block.get(), 0}, {4, 3, 8, 8});
  EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 6), ElementsAre(0, 0, 2, 2, 4, 4));
}

TEST_P(Blocks, LargeRectanglesAndFillsAreWhole) {
  constexpr int rows = 701;
  const Words source = count_from(0, rows * 512);
  const auto from = block_of(*device_, *queue_, source);
  const auto to = device_->allocate(rows * 640 * 4, Kind::device);
  const std::int32_t pattern = 0x01020304;
  queue_->fill({to.get(), 0}, std::as_bytes(std::span(&pattern, 1)), rows * 640 * 4);
  queue_->copy_rows({to.get(), 0}, {from.get(), 0}, {500 * 4, rows, 640 * 4, 512 * 4});
  Words expected(rows * 640, pattern);
  for (int row = 0; row < rows; ++row) std::copy_n(&source[row * 512], 500, &expected[row * 640]);
  EXPECT_TRUE(read_words(*queue_, {to.get(), 0}, rows * 640) == expected);
}

TEST_P(Blocks, FillsRepeatPatternsOfEveryWidth) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/";
  ASSERT_GE(description().widest_fill, 4);
  for (int width = 1; width <= description().widest_fill; width *= 2) {
    for (const auto& block : every_block_of(Words(112, 0x2E2E2E2E))) {
      if (width > block->alignment()) continue;
      queue_->fill({block.get(), width}, std::as_bytes(std::span(letters).first(width)), 5 * width);
      std::string expected(448, '.');
      for (int i = 0; i < 5 * width; ++i) expected[width + i] = letters[i % width];
      std::string found(448, '?');
      queue_->download(found.data(), {block.get(), 0}, 448);
      EXPECT_EQ(found, expected);
    }
  }
}

TEST_P(Blocks, SharedMemoryIsTheUsersOwn) {
  Words host = count_from(0, 6);
  auto block = device_->share(&host[1], 16, true);
  EXPECT_EQ(block->alignment(), 4);
  host[1] = 10;
  run_kernel({block.get(), 0}, 4);
  queue_->synchronize();
  EXPECT_EQ(block->map(), static_cast<void*>(&host[1]));
  EXPECT_THAT(host, ElementsAre(0, 21, 5, 7, 9, 5));
  run_kernel({block.get(), 0}, 4);
  queue_->synchronize();
  block.reset();
  EXPECT_THAT(host, ElementsAre(0, 43, 11, 15, 19, 5));
}

TEST_P(Blocks, APartOfSharedMemoryMayBeSharedAgainAndOutliveTheWhole) {
  Words host = count_from(0, 8);
  auto whole = device_->share(host.data(), 32, true);
  const auto part = device_->share(&host[2], 16, true);
  run_kernel({part.get(), 0}, 4);
  EXPECT_THAT(read_words(*queue_, {whole.get(), 0}, 8), ElementsAre(0, 1, 5, 7, 9, 11, 6, 7));
  whole.reset();
  run_kernel({part.get(), 0}, 4);
  queue_->synchronize();
  EXPECT_THAT(words_at(part->map(), 4), ElementsAre(11, 15, 19, 23));
}

TEST_P(Blocks, ConstantsMayBeShared) {
  static constexpr std::array<std::int32_t, 3> primes{2, 3, 5};
  const auto block = device_->share(const_cast<std::int32_t*>(primes.data()), 12, false);
  const auto copied = device_->allocate(12, Kind::device);
  queue_->copy({copied.get(), 0}, {block.get(), 0}, 12);
  EXPECT_THAT(read_words(*queue_, {copied.get(), 0}, 3), ElementsAre(2, 3, 5));
}

TEST_P(Blocks, AnAddressLeadsBackToItsMemory) {
  for (const Kind kind : kinds()) {
    auto block = block_of(*device_, *queue_, count_from(0, 8), kind);
    std::byte* start = block->address();
    if (start == nullptr) continue;
    auto part = device_->adopt(start + 8, 16);
    EXPECT_EQ(part->alignment(), 8);
    run_kernel({part.get(), 0}, 4);
    EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 8), ElementsAre(0, 1, 5, 7, 9, 11, 6, 7));
    part.reset();
    const auto found = device_->identify(start + 31);
    ASSERT_TRUE(found.has_value());
    if (description().is_immediate) continue;

    const bool is_pinned_instead = kind == Kind::unified && GetParam().ordinal == 2;
    EXPECT_EQ(found->kind, is_pinned_instead ? Kind::host : kind);
    EXPECT_EQ(found->start, start);
    EXPECT_EQ(found->bytes, 32);
    EXPECT_THROW(device_->adopt(start + 8, 28), ValueError);
    if (kind == Kind::device) {
      EXPECT_THROW(device_->share(start, 32, true), ValueError);
    } else {
      EXPECT_EQ(device_->share(start + 4, 4, true)->address(), start + 4);
    }
    block.reset();
    EXPECT_FALSE(device_->identify(start).has_value());
  }
  const Words foreign(4);
  EXPECT_EQ(device_->identify(foreign.data()).has_value(), description().is_immediate);
}

TEST_P(Blocks, AnEventOutlivesItsQueueAndTellsOfTheWorkBeforeIt) {
  const auto pinned = block_of(*device_, *queue_, Words(4), Kind::host);
  const auto block = block_of(*device_, *queue_, count_from(1, 4));
  for (const bool polls : {false, true}) {
    run_kernel({block.get(), 0}, 4);
    queue_->copy({pinned.get(), 0}, {block.get(), 0}, 16);
    const auto done = std::exchange(queue_, device_->create_queue())->record();
    if (!polls) done->synchronize();
    while (polls && !done->has_passed()) continue;
    EXPECT_TRUE(done->has_passed());
    EXPECT_EQ(words_at(pinned->map(), 4), polls ? Words({7, 11, 15, 19}) : Words({3, 5, 7, 9}));
  }
}

TEST_P(Blocks, AQueueWaitsForAnEventOfAnotherInstance) {
  const auto other = open_driver(GetParam());
  const auto their_queue = other->create_queue();
  const auto block = block_of(*device_, *queue_, count_from(1, 4), Kind::host);
  for (int round = 0; round < 3; ++round) run_kernel({block.get(), 0}, 4);
  their_queue->wait(*queue_->record());
  their_queue->record()->synchronize();
  EXPECT_THAT(words_at(block->map(), 4), ElementsAre(15, 23, 31, 39));
}

}  // namespace
}  // namespace kiln::backend
