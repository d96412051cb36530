// Schedules a block's threads on fibres, or in a plain loop if they never wait.
#include "execution/block.hpp"

#include <algorithm>
#include <boost/context/protected_fixedsize_stack.hpp>

#include "common/failure.hpp"
#include "execution/memory.hpp"

// Every `extern __shared__` array is this one. It is longer than any launch may ask for.
extern "C" {
alignas(16) [[gnu::visibility("default")]] std::byte kiln_simulator_dynamic_shared[256 << 10];
}

namespace kiln::simulator {
namespace {

namespace context = boost::context;

/// Lends each thread index the same stack in every block, as mapping one is slow.
struct KeptStack {
  context::stack_context allocate() const {
    // A thread's local memory is at most 512 KiB.
    constexpr std::size_t bytes = 640 << 10;
    static std::array<context::stack_context, 1024> stacks;
    if (stacks.at(index).sp == nullptr) {
      stacks[index] = context::protected_fixedsize_stack(bytes).allocate();
      // Stacks that start at one offset in their pages would compete for a few cache sets.
      stacks[index].sp = static_cast<char*>(stacks[index].sp) - (index % 16 * 256);
    }
    return stacks[index];
  }
  void deallocate(context::stack_context& /*stack*/) const noexcept {}

  unsigned index;
};

unsigned in_turn(unsigned step, std::size_t count, bool backwards) {
  return backwards ? static_cast<unsigned>(count) - 1 - step : step;
}

bool names(unsigned mask, unsigned lane) { return (mask >> lane & 1U) != 0; }

}  // namespace

Block::Block(const HostKernel& kernel, void* const* arguments, unsigned size,
             unsigned dynamic_shared_bytes)
    : kernel_(kernel),
      arguments_(arguments),
      dynamic_shared_(kiln_simulator_dynamic_shared, dynamic_shared_bytes),
      races_(kernel.shared_memory.size() + dynamic_shared_bytes),
      threads_(size) {}

void Block::run(bool backwards) {
  fill_with_garbage(kernel_.shared_memory);
  fill_with_garbage(dynamic_shared_);
  races_.block_barrier();
  if (!kernel_.synchronizes) {
    for (unsigned step = 0; step < threads_.size(); ++step) {
      running_ = in_turn(step, threads_.size(), backwards);
      run_body();
    }
    return;
  }
  for (Thread& thread : threads_) thread.state = State::ready;
  const std::size_t warps = (threads_.size() + warp_size - 1) / warp_size;
  do {
    for (unsigned step = 0; step < warps; ++step) {
      run_warp(in_turn(step, warps, backwards), backwards);
    }
  } while (release_barrier());
}

void Block::run_body() {
  threads_[running_].stack_top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  kernel_.run_thread(arguments_);
  threads_[running_].state = State::done;
}

void Block::resume(unsigned index) {
  running_ = index;
  Thread& thread = threads_[index];
  if (!thread.other_side) {
    thread.other_side = {std::allocator_arg, KeptStack{index}, [&](context::fiber&& scheduler) {
                           thread.other_side = std::move(scheduler);
                           try {
                             run_body();
                           } catch (const std::exception&) {
                             fault_ = std::current_exception();
                           }
                           return std::move(thread.other_side);
                         }};
  }
  thread.other_side = std::move(thread.other_side).resume();
  if (fault_) std::rethrow_exception(fault_);
}

void Block::wait(State state) {
  Thread& thread = threads_[running_];
  thread.state = state;
  thread.other_side = std::move(thread.other_side).resume();
}

std::span<Block::Thread> Block::lanes_of(unsigned warp) {
  const std::span rest = std::span(threads_).subspan(warp * warp_size);
  return rest.first(std::min<std::size_t>(rest.size(), warp_size));
}

void Block::run_warp(unsigned warp, bool backwards) {
  const std::span lanes = lanes_of(warp);
  for (bool released = true; released;) {
    for (unsigned step = 0; step < lanes.size(); ++step) {
      const unsigned lane = in_turn(step, lanes.size(), backwards);
      if (lanes[lane].state == State::ready) resume((warp * warp_size) + lane);
    }
    released = false;
    bool stuck = false;
    for (const Thread& lane : lanes) {
      if (lane.state == State::ready || lane.state == State::barrier) continue;
      if (lane.state != State::done) (release_lanes(warp, lane) ? released : stuck) = true;
    }
    require(released || !stuck, "not every lane in its mask reaches a shuffle, vote or __syncwarp",
            CUDA_ERROR_LAUNCH_FAILED);
  }
}

/// Completes the operation at which `first` waits, if all the lanes in its mask have come.
bool Block::release_lanes(unsigned warp, const Thread& first) {
  const std::span lanes = lanes_of(warp);
  const State state = first.state;
  unsigned votes = 0;
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    if (!names(first.mask, lane)) continue;
    if (lanes[lane].state != state || lanes[lane].mask != first.mask) return false;
    votes |= static_cast<unsigned>(lanes[lane].offered != 0) << lane;
  }
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    if (!names(first.mask, lane)) continue;
    Thread& thread = lanes[lane];
    thread.state = State::ready;
    if (state != State::shuffle) {
      thread.received = votes;
    } else if (thread.source < lanes.size() && names(first.mask, thread.source)) {
      thread.received = lanes[thread.source].offered;
    } else {
      fill_with_garbage(std::as_writable_bytes(std::span(&thread.received, 1)));
    }
  }
  if (state == State::warp_barrier) races_.warp_barrier(warp);
  return true;
}

/// False once the block has ended.
bool Block::release_barrier() {
  const State state = threads_[0].state;
  for (Thread& thread : threads_) {
    require(thread.state == state && (state == State::done || thread.line == threads_[0].line),
            "not every thread of the block reaches a __syncthreads", CUDA_ERROR_LAUNCH_FAILED);
    thread.state = State::ready;
  }
  races_.block_barrier();
  return state == State::barrier;
}

bool Block::is_on_stack(std::uintptr_t address) const {
  return address < threads_[running_].stack_top &&
         address >= reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

bool Block::access_shared(Access access, std::uintptr_t address, std::size_t bytes) {
  std::size_t first = 0;
  for (const std::span shared : {kernel_.shared_memory, dynamic_shared_}) {
    const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(shared.data());
    if (offset < shared.size() && bytes <= shared.size() - offset) {
      races_.note(access, running_, first + offset, bytes);
      return true;
    }
    first += shared.size();
  }
  return false;
}

void Block::barrier(int line) {
  threads_[running_].line = line;
  wait(State::barrier);
}

std::uint64_t Block::meet(State state, unsigned mask, std::uint64_t offered, unsigned source) {
  require(names(mask, running_ % warp_size), "a lane is absent from its own mask",
          CUDA_ERROR_LAUNCH_FAILED);
  Thread& thread = threads_[running_];
  thread.mask = mask;
  thread.offered = offered;
  thread.source = source;
  wait(state);
  return thread.received;
}

void Block::warp_barrier(unsigned mask) { meet(State::warp_barrier, mask, 0, 0); }

std::uint64_t Block::shuffle(unsigned mask, std::uint64_t bits, unsigned source) {
  return meet(State::shuffle, mask, bits, source);
}

unsigned Block::ballot(unsigned mask, bool vote) {
  return static_cast<unsigned>(meet(State::ballot, mask, vote ? 1 : 0, 0));
}

}  // namespace kiln::simulator
