// Runs fusion, kernel writing and mapping, and works out when each buffer lives.
#include "schedule/plan.hpp"

#include <algorithm>
#include <map>

#include "codegen/split_reduction.hpp"
#include "core/format.hpp"
#include "schedule/addressing.hpp"
#include "schedule/fusion.hpp"
#include "schedule/pruning.hpp"

namespace kiln::schedule {
namespace {

/// Compile time grows faster than kernels do beyond a few hundred instructions.
constexpr int max_code_size = 400;
constexpr int tiny_code_size = 2;
/// Beyond this, a kernel reads more streams than a device follows well.
constexpr int max_argument_bytes = 3072;
/// For extents, and for what splitting and mapping add.
constexpr int reserved_argument_bytes = 128;
/// Fixed for CPUs, so that results do not depend on the number of threads.
constexpr int min_parallel_rows = 16;

/// Whether the write would change something that its own kernel has still to read.
bool write_has_hazard(const Fusion& fusion, const Dataflow& graph) {
  if (graph.back().kind != Kind::write) return false;
  const std::vector<Instance>& instances = fusion.kernels.back().instances;
  const Instance& destination = instances[instances.front().operands[1]];
  return std::ranges::any_of(instances, [&](const Instance& instance) {
    return &instance != &destination && graph[instance.node].has(NodeHeader::overlaps);
  });
}

/// At most: a buffer may be a handle and an offset, and a scalar may be padded to a word.
std::int64_t argument_bytes(const Step& step) {
  return 16 * std::ssize(step.buffers) + 8 * std::ssize(step.scalars);
}

/// Takes accesses to one node to overlap, as a stencil's do.
void count_traffic(Step& step, const codegen::LoopNest& nest) {
  std::map<std::pair<int, bool>, std::int64_t> largest;
  for (const codegen::LoopNest::Access& access : nest.accesses()) {
    const int node = step.buffers[access.instruction->access.buffer].node;
    std::int64_t& bytes = largest[{node, access.is_store()}];
    bytes = std::max(bytes, nest.footprint(access));
  }
  for (const auto& [key, bytes] : largest)
    (key.second ? step.bytes_written : step.bytes_read) += bytes;
}

class Planner {
 public:
  Planner(const Dataflow& graph, const CostModel& costs, const codegen::Target& target)
      : graph_(graph), costs_(costs), target_(target) {
    for (const Node& node : graph) slot_bytes_.push_back(node.size * itemsize(node.type));
    slot_bytes_.push_back(0);  // The faults'.
  }

  Schedule run(Fusion fusion) {
    for (Draft& draft : fusion.kernels) {
      settle_addressing(draft, graph_);
      add_kernel(write_kernel(draft, graph_, target_));
    }
    Plan& plan = schedule_.plan;
    for (int node = 0; node < std::ssize(graph_); ++node) {
      const Fusion::Outcome outcome = fusion.nodes[node];
      if (outcome.is_stored && outcome.survives) {
        plan.results.push_back({node, costs_.is_loop_state(node)});
      } else if (outcome.is_computed && outcome.survives) {
        plan.computed.push_back(node);
      }
    }
    plan.slot_count = static_cast<int>(slot_bytes_.size());
    plan.fault_slot = fault_slot(graph_);
    plan.fault_count = fault_count(graph_);
    assign_lifetimes();
    return std::move(schedule_);
  }

 private:
  void add_kernel(WrittenKernel written) {
    std::optional<codegen::SplitReduction> split =
        codegen::split_reduction(written.problem, target_);
    if (!split) {
      add_step(written);
      return;
    }
    written.buffers.push_back({.node = static_cast<int>(slot_bytes_.size())});
    slot_bytes_.push_back(split->parts_bytes);
    for (codegen::Problem* half : {&split->first, &split->second}) {
      written.problem = std::move(*half);
      add_step(without_unused_arguments(written));
    }
  }

  void add_step(const WrittenKernel& written) {
    const codegen::Problem& problem = written.problem;
    codegen::Mapping mapping = target_.is_cpu() ? codegen::map_to_cpu(problem, target_)
                                                : codegen::map_to_gpu(problem, target_);
    Step step{.grid = mapping.grid, .buffers = written.buffers, .constants = written.constants};
    step.scalars.assign(problem.scalars.begin(), problem.scalars.end());
    step.scalars.insert(step.scalars.end(), mapping.added_scalars.begin(),
                        mapping.added_scalars.end());
    count_traffic(step, codegen::LoopNest(problem));
    schedule_.plan.steps.push_back(std::move(step));
    schedule_.kernels.push_back({std::move(mapping.kernel), mapping.shape});
  }

  void assign_lifetimes() {
    Plan& plan = schedule_.plan;
    std::vector<Step*> last_use(plan.slot_count);
    for (Step& step : plan.steps) {
      for (const BufferBinding& buffer : step.buffers) {
        const int slot = buffer.node;
        if (slot == plan.fault_slot ||
            (slot < std::ssize(graph_) && graph_[slot].kind == Kind::input))
          continue;
        if (last_use[slot] == nullptr) step.allocations.push_back({slot, slot_bytes_[slot]});
        last_use[slot] = &step;
      }
    }
    for (const Plan::Result result : plan.results) last_use[result.node] = nullptr;
    for (int slot = 0; slot < plan.slot_count; ++slot) {
      if (last_use[slot] != nullptr) last_use[slot]->releases.push_back(slot);
    }

    std::int64_t live = 0;
    for (const Step& step : plan.steps) {
      for (const auto [slot, bytes] : step.allocations) {
        if (last_use[slot] == nullptr) continue;
        live += bytes;
        plan.largest_temporary = std::max(plan.largest_temporary, bytes);
      }
      plan.peak_temporaries = std::max(plan.peak_temporaries, live);
      for (const int slot : step.releases) live -= slot_bytes_[slot];
    }
  }

  const Dataflow& graph_;
  const CostModel& costs_;
  const codegen::Target& target_;
  std::vector<std::int64_t> slot_bytes_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Description& description, const codegen::Target& target, Grain grain) {
  const Dataflow graph = read_dataflow(description);
  const CostModel costs(graph);
  FusionLimits limits{.code_size = grain == Grain::fused ? max_code_size : tiny_code_size,
                      .argument_bytes = std::min(target.argument_bytes, max_argument_bytes) -
                                        reserved_argument_bytes,
                      .parallel_rows = target.is_cpu()
                                           ? min_parallel_rows
                                           : std::max(min_parallel_rows, target.compute_units),
                      .stages_write = graph.back().kind == Kind::write && fault_count(graph) > 0};
  // Fusion only estimates arguments, and arrays of high rank can need many more.
  while (limits.argument_bytes > 0) {
    Fusion fusion = fuse(graph, costs, limits);
    if (!limits.stages_write && write_has_hazard(fusion, graph)) {
      limits.stages_write = true;
      continue;
    }
    Schedule schedule = Planner(graph, costs, target).run(std::move(fusion));
    const auto fits = [&](const Step& step) {
      return argument_bytes(step) <= target.argument_bytes;
    };
    if (std::ranges::all_of(schedule.plan.steps, fits)) return schedule;
    limits.argument_bytes /= 2;
  }
  fail<DeviceError>(
      "eval: one operation needs more than the device's {} bytes of kernel arguments; copy() its "
      "operands, so that their axes merge",
      target.argument_bytes);
}

}  // namespace kiln::schedule
