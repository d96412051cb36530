// The scheduler: from the description of a graph to the kernels that evaluate it.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/mapping.hpp"
#include "schedule/description.hpp"
#include "schedule/kernel_writer.hpp"

namespace kiln::schedule {

/// One launch. Memory is named by *slot*: a node's number, or a higher one for scratch memory.
struct Step {
  struct Allocation {
    int slot = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Allocation> allocations;  ///< Made before the launch.
  std::vector<int> releases;            ///< The slots that nothing needs after it.

  codegen::Grid grid;
  std::vector<BufferBinding> buffers;
  std::vector<std::uint64_t> scalars;  ///< Complete once `constants` are filled in.
  std::vector<ConstantBinding> constants;

  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
};

struct Plan {
  /// A node whose slot holds its value at the end.
  struct Result {
    int node = 0;
    bool is_loop_state = false;
  };

  std::vector<Step> steps;
  std::vector<Result> results;
  std::vector<int> computed;  ///< The other nodes that some step computes.
  int slot_count = 0;
  /// The caller provides this slot, with a zeroed int64 for each call that can fault. A write's
  /// last step then does nothing but write, so that it can be called off.
  int fault_slot = 0;
  int fault_count = 0;

  /// In bytes, of the slots that are no results: the most at one time, and the largest one.
  std::int64_t peak_temporaries = 0;
  std::int64_t largest_temporary = 0;
};

struct MappedKernel {
  ir::Kernel kernel;
  codegen::GroupShape shape;
};

struct Schedule {
  Plan plan;
  std::vector<MappedKernel> kernels;  ///< One for each step.
};

/// How much one kernel may hold. Tiny kernels come from a small set, which is soon compiled.
enum class Grain : std::uint8_t { fused, tiny };

/// A pure function of its arguments.
Schedule make_schedule(const Description& description, const codegen::Target& target, Grain grain);

}  // namespace kiln::schedule
