// Estimates the instructions that each choice of lanes would issue, and takes the fewest.
#include "codegen/cpu_lanes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <ranges>
#include <set>

#include "codegen/cpu_memory.hpp"
#include "codegen/vectorise.hpp"
#include "core/arithmetic.hpp"

namespace kiln::codegen {
namespace {

using Binding = CpuPlan::Binding;

constexpr std::int64_t large_runs = 1 << 21;
/// The most that unrolling may cost, in additions.
constexpr std::int64_t max_unrolled_cost = 256;
/// Bodies up to these costs run four and two vectors at a time, to hide latency.
constexpr std::int64_t light_body = 24;
/// A body with few values alive at once has registers to spare, and the most latency to hide.
constexpr std::int64_t light_chain = 128;
constexpr int chain_width = 2;
/// An operation this dear becomes a formula or a call, which needs registers of its own.
constexpr int formula_cost = 12;
constexpr std::int64_t heavy_body = 400;

struct Choice {
  double cost = std::numeric_limits<double>::infinity();
  std::vector<std::pair<int, std::size_t>> lane_axes;  ///< Loops, and their axes.
};

/// Whether the region has only cheap operations, and keeps few of their results at a time.
bool is_narrow(const ir::Region& region) {
  std::set<std::uint32_t> computed;
  for (const ir::Instruction& instruction : region.body) {
    if (info(instruction.op).cost >= formula_cost || !instruction.regions.empty()) return false;
    for (const ir::Value result : instruction.results) computed.insert(result.id);
  }
  std::set<std::uint32_t> alive;
  for (const ir::Instruction& instruction : std::views::reverse(region.body)) {
    for (const ir::Value result : instruction.results) alive.erase(result.id);
    for (const ir::Value operand : instruction.operands) {
      if (computed.contains(operand.id)) alive.insert(operand.id);
    }
    if (alive.size() > chain_width) return false;
  }
  return true;
}

class Chooser {
 public:
  Chooser(const LoopNest& nest, const Target& target)
      : nest_(nest),
        vector_lanes_(target.vector_bytes / element_bytes(nest)),
        // A mask with more lanes than a register has bytes passes between blocks lane by lane.
        most_lanes_(nest.has_irregular_access() ? target.vector_bytes : max_lanes) {}

  CpuPlan run() {
    CpuPlan plan;
    for (const LoopNest::Loop& loop : nest_.loops()) plan.loops.emplace_back(loop.axes.size());
    Choice best;
    for (const int lanes : candidate_widths()) {
      lanes_ = lanes;
      Choice choice = choose(0);
      if (choice.cost >= best.cost) continue;
      best = std::move(choice);
      plan.lanes = best.lane_axes.empty() ? 1 : lanes;
    }
    // LLVM carries other vectors round a loop as scalars, but drops those that are masked for good.
    const auto is_narrow_access = [](const LoopNest::Access& access) { return access.bytes < 4; };
    if (std::ranges::any_of(nest_.loops(), &LoopNest::Loop::is_reduction) &&
        std::ranges::none_of(nest_.accesses(), is_narrow_access)) {
      plan.lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(plan.lanes)));
    }
    for (const auto& [loop, axis] : best.lane_axes) plan.loops[loop][axis].binding = Binding::lanes;
    for (int loop = 0; loop < std::ssize(nest_.loops()); ++loop) {
      if (is_unrollable(loop) && plan.loops[loop].back().binding == Binding::serial) {
        plan.loops[loop].back().binding = Binding::unrolled;
      }
    }
    return plan;
  }

 private:
  /// The widest data in the busiest loop. Indices mostly stay scalar, so they do not count.
  static int element_bytes(const LoopNest& nest) {
    const auto busiest = std::ranges::max_element(nest.loops(), {}, &LoopNest::Loop::runs);
    int bytes = 1;
    const auto include = [&](DType type) {
      bytes = std::max(bytes, is_half(type) ? 4 : itemsize(real_type(type)));
    };
    for (const ir::Value result : busiest->instruction->results) include(result.type);
    walk(busiest->instruction->regions[0], [&](const ir::Instruction& instruction) {
      // What a loop carries is a vector, whatever its type.
      const bool carries = is_serial_loop(instruction.op);
      for (const ir::Value result : instruction.results) {
        if (instruction.op == ir::Op::load || carries || !is_integer(result.type))
          include(result.type);
      }
    });
    for (const LoopNest::Access& access : nest.accesses()) {
      const bool is_fault = access.is_conditional && nest.offset(access).terms.empty();
      if (access.is_store() && !is_fault && busiest->runs <= nest.loops()[access.loop].runs)
        include(access.instruction->operands.back().type);
    }
    return bytes;
  }

  /// The widest that the body's size allows, one vector, and the whole of a short root axis.
  std::vector<int> candidate_widths() const {
    std::int64_t body = 0;
    bool is_chain = true;
    for (int loop = 0; loop < std::ssize(nest_.loops()); ++loop) {
      const LoopNest::Loop& subject = nest_.loops()[loop];
      body = std::max(body, subject.code * (is_unrollable(loop) ? subject.axes.back().extent : 1));
      is_chain = is_chain && is_narrow(subject.instruction->regions[0]);
    }
    int vectors = body <= heavy_body ? 2 : 1;
    if (is_chain && body <= light_chain) vectors = 8;
    // A loop runs until its last lane is done, and keeps all that it carries in registers.
    const bool iterates = std::ranges::any_of(nest_.loops(), &LoopNest::Loop::iterates);
    // A long launch has the time to compile a wide body, and mostly no tail besides.
    const bool is_long_map = is_large(nest_) && nest_.loops().size() == 1 && body <= heavy_body &&
                             !nest_.has_irregular_access();
    if ((body <= light_body || (is_long_map && vectors == 2)) && !iterates) vectors = 4;
    std::vector<int> widths{std::min(vectors * vector_lanes_, most_lanes_)};
    const auto is_short = [&](const LoopNest::Axis& axis) { return axis.extent < widths.front(); };
    const bool has_short_axis = std::ranges::any_of(nest_.loops(), [&](const LoopNest::Loop& loop) {
      return std::ranges::any_of(loop.axes, [&](const LoopNest::Axis& axis) {
        return axis.is_constant || (is_short(axis) && nest_.work() > 1 << 16);
      });
    });
    if (has_short_axis) widths.push_back(vector_lanes_);
    const std::vector<LoopNest::Axis>& root = nest_.root().axes;
    if (!root.empty() && root.back().is_constant)
      widths.push_back(static_cast<int>(root.back().extent));
    return widths;
  }

  bool is_unrollable(int number) const {
    const LoopNest::Loop& loop = nest_.loops()[number];
    return loop.children.empty() && !loop.axes.empty() && loop.axes.back().is_constant &&
           loop.axes.back().extent * loop.cost <= max_unrolled_cost * (is_large(nest_) ? 2 : 1);
  }

  /// The best of: lanes along one of the loop's axes, or along axes of the loops within it.
  Choice choose(int number) const {
    const LoopNest::Loop& loop = nest_.loops()[number];
    Choice best{static_cast<double>(loop.runs) * static_cast<double>(loop.cost + 1)};
    for (const int child : loop.children) {
      const Choice inner = choose(child);
      best.cost += inner.cost;
      best.lane_axes.insert(best.lane_axes.end(), inner.lane_axes.begin(), inner.lane_axes.end());
    }
    // Lanes are combined pairwise, so a reduction needs a power of two of them.
    if (loop.is_reduction() && !std::has_single_bit(static_cast<unsigned>(lanes_))) return best;
    for (std::size_t axis = loop.axes.size(); axis-- > 0;) {
      const double cost = cost_along(number, loop.axes[axis]);
      if (cost < best.cost) best = {cost, {{number, axis}}};
    }
    return best;
  }

  double cost_along(int number, const LoopNest::Axis& axis) const {
    const LoopNest::Loop& loop = nest_.loops()[number];
    const auto vectors = static_cast<double>(divide_up(lanes_, vector_lanes_));
    // A tail's masks cost about as much again as its work.
    const std::int64_t steps = axis.extent / lanes_ + (axis.extent % lanes_ != 0 ? 2 : 0);
    const double share = static_cast<double>(steps) / static_cast<double>(axis.extent);
    double cost = share * cost_within(number, axis, vectors);
    if (loop.is_reduction()) {
      const double entries = static_cast<double>(loop.runs) / static_cast<double>(loop.size);
      const auto combine = static_cast<double>(loop.instruction->regions[1].body.size() +
                                               loop.instruction->results.size());
      cost +=
          entries * combine * (vectors + 2 * std::bit_width(static_cast<unsigned>(vector_lanes_)));
    }
    return cost;
  }

  /// Of the loop and those within it, if every index of the axis took a step of its own.
  double cost_within(int number, const LoopNest::Axis& axis, double vectors) const {
    const LoopNest::Loop& loop = nest_.loops()[number];
    // One vector at a time leaves the processor waiting for each result.
    double cost = static_cast<double>(loop.runs) * static_cast<double>(loop.cost) * (vectors + 0.5);
    for (const LoopNest::Access& access : nest_.accesses()) {
      if (access.loop == number)
        cost += executions(access, axis) * vectors * surcharge(access, axis);
    }
    for (const int child : loop.children) cost += cost_within(child, axis, vectors);
    return cost;
  }

  /// What a vector access costs beyond a dense one.
  double surcharge(const LoopNest::Access& access, const LoopNest::Axis& axis) const {
    const std::int64_t distance = std::abs(nest_.stride(access, axis));
    if (distance <= access.bytes) return 0;
    const LoopNest::Loop& loop = nest_.loops()[access.loop];
    // Once a row is unrolled, its elements move together.
    if (is_unrollable(access.loop) && &loop.axes.back() != &axis && !access.is_conditional &&
        nest_.stride(access, loop.axes.back()) == access.bytes && distance != LoopNest::scattered) {
      return max_shuffled_fields;
    }
    const bool is_shuffled =
        !access.is_store() && distance <= std::int64_t{max_shuffled_fields} * access.bytes;
    return is_shuffled ? max_shuffled_fields : 3.0 * vector_lanes_;
  }

  /// A load in an unrolled loop leaves the loop around that one, if it does not depend on it.
  double executions(const LoopNest::Access& access, const LoopNest::Axis& lane_axis) const {
    const LoopNest::Loop& loop = nest_.loops()[access.loop];
    auto count = static_cast<double>(loop.runs);
    if (access.is_store() || loop.parent < 0 || loop.axes.size() > 1 ||
        !is_unrollable(access.loop)) {
      return count;
    }
    const LoopNest::Loop& outer = nest_.loops()[loop.parent];
    if (outer.axes.empty() || &outer.axes.back() == &lane_axis || &loop.axes.back() == &lane_axis) {
      return count;
    }
    if (nest_.stride(access, outer.axes.back()) == 0)
      count /= static_cast<double>(outer.axes.back().extent);
    return count;
  }

  const LoopNest& nest_;
  int vector_lanes_;
  int most_lanes_;
  int lanes_ = 1;
};

}  // namespace

bool is_large(const LoopNest& nest) {
  return std::ranges::max_element(nest.loops(), {}, &LoopNest::Loop::runs)->runs >= large_runs;
}

CpuPlan bind_axes(const LoopNest& nest, const Target& target) {
  return Chooser(nest, target).run();
}

}  // namespace kiln::codegen
