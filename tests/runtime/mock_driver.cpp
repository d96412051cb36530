// Queues hold closures, which run only when the host, or a queue that is running, waits for them.
#include "runtime/mock_driver.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "kiln/error.hpp"

namespace kiln::runtime {

struct MockDriver::Block {
  std::vector<std::int32_t> words;
  std::int64_t bytes = 0;
  bool freed = false;
};

namespace {

using backend::Location;

struct Handle final : backend::Block {
  Handle(MockDriver::State& owner, MockDriver::Block& contents)
      : Block(contents.words.data(), 64), state(owner), record(contents) {}
  ~Handle() override {
    record.freed = true;
    state.room += record.bytes;
    --state.live_blocks;
  }

  MockDriver::State& state;
  MockDriver::Block& record;
};

/// A location that outlives its handle.
struct Place {
  Place(Location location)
      : block(&static_cast<Handle*>(location.block)->record), offset(location.offset) {}

  MockDriver::Block* block;
  std::int64_t offset;
};

std::int32_t* resolve(Place location) {
  MockDriver::Block* block = location.block;
  EXPECT_FALSE(block->freed) << "queued work reached freed memory";
  return &block->words.at(location.offset / 4);
}

struct MockKernel final : backend::Kernel {
  MockKernel(MockDriver::State& owner, std::string_view text)
      : state(owner), fills(text == "fill") {
    ++state.live_kernels;
  }
  ~MockKernel() override { --state.live_kernels; }

  MockDriver::State& state;
  bool fills;
};

/// A queue's work, which its events keep alive.
struct Commands {
  void run_until(std::size_t position) {
    for (; next < position; ++next) {
      std::exchange(list[next], nullptr)();
      ++state.commands_run;
    }
  }

  MockDriver::State& state;
  std::deque<std::function<void()>> list = {};
  std::size_t next = 0;
};

struct MockEvent final : backend::Event {
  explicit MockEvent(const std::shared_ptr<Commands>& queued)
      : commands(queued), position(queued->list.size()) {}
  bool has_passed() const override { return commands->next >= position; }
  void synchronize() const override { commands->run_until(position); }

  std::shared_ptr<Commands> commands;
  std::size_t position;
};

class MockQueue final : public backend::Queue {
 public:
  explicit MockQueue(MockDriver::State& state) : state_(state) { ++state.live_queues; }
  ~MockQueue() override { --state_.live_queues; }

  void upload(Location destination, const void* source, std::int64_t bytes) override {
    const std::string staged(static_cast<const char*>(source), bytes);
    commands_.emplace_back(
        [=, to = Place(destination)] { std::memcpy(resolve(to), staged.data(), bytes); });
  }
  void download(void* destination, Location source, std::int64_t bytes) override {
    synchronize();
    std::memcpy(destination, resolve(source), bytes);
  }
  void copy(Location destination, Location source, std::int64_t bytes) override {
    commands_.emplace_back([=, to = Place(destination), from = Place(source)] {
      std::memcpy(resolve(to), resolve(from), bytes);
    });
  }
  void launch(const backend::Kernel& kernel, codegen::Grid /*grid*/,
              std::span<const Location> buffers, std::span<const std::uint64_t> scalars) override {
    if (state_.fails) throw DeviceError("launch: the mock fails");
    const Place first = buffers[0];
    if (static_cast<const MockKernel&>(kernel).fills) {
      const auto value = static_cast<std::int32_t>(scalars[0]);
      commands_.emplace_back([=] { *resolve(first) = value; });
    } else {
      commands_.emplace_back(
          [first, second = Place(buffers[1])] { *resolve(first) += *resolve(second); });
    }
  }

  std::unique_ptr<backend::Event> record() override {
    ++state_.events;
    return std::make_unique<MockEvent>(shared_);
  }
  void wait(const backend::Event& event) override {
    const auto& point = static_cast<const MockEvent&>(event);
    commands_.emplace_back(
        [other = point.commands, end = point.position] { other->run_until(end); });
  }
  void synchronize() override { shared_->run_until(commands_.size()); }

 private:
  MockDriver::State& state_;
  std::shared_ptr<Commands> shared_ = std::make_shared<Commands>(Commands{state_});
  std::deque<std::function<void()>>& commands_ = shared_->list;
};

}  // namespace

MockDriver::MockDriver(State& state, backend::Description description)
    : state_(state), description_(std::move(description)) {}

MockDriver::~MockDriver() {
  for (const auto& block : blocks_) EXPECT_TRUE(block->freed) << "a block leaked";
}

std::unique_ptr<backend::Block> MockDriver::allocate(std::int64_t bytes, backend::Kind kind) {
  if (state_.fails) throw DeviceError("allocate: the mock fails");
  EXPECT_GT(bytes, 0);
  EXPECT_LE(bytes, description_.largest_allocation);
  if (bytes > state_.room) return nullptr;
  state_.room -= bytes;
  ++state_.allocations;
  ++state_.live_blocks;
  const std::int64_t backed = kind == backend::Kind::host ? bytes : State::backed_bytes;
  blocks_.push_back(std::make_unique<Block>(Block{std::vector<std::int32_t>(backed / 4), bytes}));
  return std::make_unique<Handle>(state_, *blocks_.back());
}

std::unique_ptr<backend::Kernel> MockDriver::compile(const codegen::Source& source,
                                                     std::string* binary) {
  ++state_.compilations;
  if (state_.on_compile) state_.on_compile(source.text);
  if (binary != nullptr) *binary = "binary of " + source.text;
  return std::make_unique<MockKernel>(state_, source.text);
}

std::unique_ptr<backend::Kernel> MockDriver::load(const codegen::Source& source,
                                                  std::string_view binary) {
  if (state_.refuses_binaries) throw DeviceError("load: the mock refuses");
  EXPECT_EQ(binary, "binary of " + source.text);
  return std::make_unique<MockKernel>(state_, source.text);
}

std::unique_ptr<backend::Queue> MockDriver::create_queue() {
  return std::make_unique<MockQueue>(state_);
}

std::unique_ptr<backend::Queue> MockDriver::borrow_queue(void* /*handle*/) {
  return create_queue();
}

}  // namespace kiln::runtime
