// A device that puts all work off for as long as the backend interface allows.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "runtime/backend.hpp"

namespace kiln::runtime {

/// A kernel with the text "fill" sets the int32 at its buffer to its scalar; any other kernel adds
/// the int32 at its second buffer to that at its first. Work that reaches freed memory fails the
/// test. Compiling and loading are safe from any thread; the rest is for one thread.
class MockDriver final : public backend::Device {
 public:
  struct State {
    /// Large device blocks have only a small part behind them, so that tests can ask for gigabytes.
    static constexpr std::int64_t backed_bytes = 1024;

    std::int64_t room = std::int64_t{1} << 60;  ///< What `allocate` can still give.
    int allocations = 0;
    int live_blocks = 0;
    int live_queues = 0;
    int events = 0;
    int commands_run = 0;
    bool fails = false;  ///< Makes allocations and launches throw.
    bool refuses_binaries = false;
    std::atomic<int> compilations = 0;
    std::atomic<int> live_kernels = 0;
    std::function<void(const std::string& text)> on_compile;
  };

  explicit MockDriver(State& state,
                      backend::Description description = {.memory_bytes = std::int64_t{1} << 40});
  ~MockDriver() override;

  const backend::Description& description() const override { return description_; }
  std::unique_ptr<backend::Block> allocate(std::int64_t bytes, backend::Kind kind) override;
  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override;
  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override;
  std::unique_ptr<backend::Queue> create_queue() override;
  std::unique_ptr<backend::Queue> borrow_queue(void* handle) override;

  struct Block;

 private:
  State& state_;
  backend::Description description_;
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace kiln::runtime
