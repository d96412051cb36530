// Runs the threads of a block in turns, in an order that exposes missing synchronization.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "execution/host_compiler.hpp"
#include "execution/races.hpp"

namespace kiln::simulator {

/// Each warp runs as far as it can before the next starts, and each thread as far as it can before
/// the next in its warp. Every other block takes them backwards.
class Block {
 public:
  Block(const HostKernel& kernel, void* const* arguments, unsigned size,
        unsigned dynamic_shared_bytes);

  /// Runs all the threads to their end, from garbage in shared memory.
  void run(bool backwards);

  // For the thread that is running.
  unsigned thread() const { return running_; }
  bool is_on_stack(std::uintptr_t address) const;
  /// False if the range is not in shared memory.
  bool access_shared(Access access, std::uintptr_t address, std::size_t bytes);
  void barrier(int line);
  void warp_barrier(unsigned mask);
  std::uint64_t shuffle(unsigned mask, std::uint64_t bits, unsigned source);
  unsigned ballot(unsigned mask, bool vote);

 private:
  enum class State : std::uint8_t { ready, barrier, warp_barrier, shuffle, ballot, done };

  struct Thread {
    /// The thread while it waits, and the scheduler while it runs.
    boost::context::fiber other_side;
    std::uintptr_t stack_top = 0;
    State state = State::ready;
    int line = 0;
    unsigned mask = 0;
    unsigned source = 0;
    std::uint64_t offered = 0;
    std::uint64_t received = 0;
  };

  void run_body();
  void resume(unsigned index);
  void wait(State state);
  std::uint64_t meet(State state, unsigned mask, std::uint64_t offered, unsigned source);
  void run_warp(unsigned warp, bool backwards);
  bool release_lanes(unsigned warp, const Thread& first);
  bool release_barrier();
  std::span<Thread> lanes_of(unsigned warp);

  const HostKernel& kernel_;
  void* const* arguments_;
  std::span<std::byte> dynamic_shared_;
  RaceDetector races_;
  std::vector<Thread> threads_;
  unsigned running_ = 0;
  std::exception_ptr fault_;
};

}  // namespace kiln::simulator
