// Pins the nodes of an evaluation so that it can run outside the graph's lock.
#include "graph/evaluation.hpp"

#include <algorithm>
#include <memory>
#include <ranges>

#include "graph/failures.hpp"
#include "graph/fill.hpp"
#include "graph/graph.hpp"
#include "graph/limits.hpp"
#include "graph/pressure.hpp"

namespace kiln::graph {
namespace {

/// Everything that an evaluation would otherwise allocate.
struct Workspace {
  Survey survey;
  std::vector<runtime::BufferPtr> slots;
  std::vector<runtime::BufferArgument> buffers;
  std::vector<std::uint64_t> scalars;
  Workspace* next = nullptr;
};

/// Guarded by the graph's lock. There are as many as there have been evaluations at one time.
constinit Workspace* idle_workspaces = nullptr;

/// Fusing many results makes the temporaries of all of them live together.
bool takes_too_much(const schedule::Plan& plan, const runtime::Device& device) {
  constexpr int irreducible = 3;  // Two operands and a result.
  return plan.peak_temporaries > irreducible * plan.largest_temporary &&
         plan.peak_temporaries > memory_allowance(plan.largest_temporary, device);
}

/// Null if it asks for nothing.
runtime::Device* device_of(const Request& request) {
  if (request.destination != nullptr) return request.destination->node()->device;
  if (!request.required.empty()) return request.required.front()->device;
  return request.wanted.empty() ? nullptr : request.wanted.front()->device;
}

class Evaluation {
 public:
  Evaluation(Lock& lock, const Request& request)
      : lock_(lock),
        request_(request),
        destination_(request.destination != nullptr ? request.destination->node() : nullptr),
        work_(idle_workspaces != nullptr ? *std::exchange(idle_workspaces, idle_workspaces->next)
                                         : *new Workspace) {}
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  ~Evaluation() {
    if (!lock_.owns_lock()) lock_.lock();
    if (is_pinned_) unpin();
    work_.slots.clear();
    work_.next = std::exchange(idle_workspaces, &work_);
  }

  Outcome run(schedule::Grain grain) {
    work_.survey.take(request_);
    if (entries().empty()) return schedule::Miss::none;
    if (std::ranges::any_of(entries(),
                            [&](const Survey::Entry& entry) { return is_busy(entry); })) {
      wait_for_evaluation(lock_);
      return std::nullopt;
    }
    if (work_.survey.has_failures()) check_inputs_exist();
    pin();
    runtime::Device& device = *entries().front().node->device;

    lock_.unlock();
    const schedule::Lookup found = find_executable(work_.survey.description(), device, grain);
    if (takes_too_much(found.executable->plan, device) && choose_part(found.executable->plan)) {
      return std::nullopt;
    }
    launch(*found.executable, device.current_stream());
    lock_.lock();

    commit(found.executable->plan);
    return found.miss;
  }

  /// What to compute first, if the request was too large.
  Handle take_part() { return std::move(part_); }

 private:
  /// The deepest node of the earlier half that is no larger than a temporary: in a running total,
  /// the total halfway through.
  bool choose_part(const schedule::Plan& plan) {
    lock_.lock();
    Node* best = nullptr;
    for (const Survey::Entry& entry : entries().first(entries().size() / 2)) {
      const bool is_deeper = best == nullptr || entry.node->depth >= best->depth;
      if (!entry.is_input && is_deeper && entry.node->bytes() <= plan.largest_temporary)
        best = entry.node;
    }
    if (best != nullptr) part_ = new_handle(*best);
    lock_.unlock();
    return best != nullptr;
  }

  std::span<const Survey::Entry> entries() const { return work_.survey.entries(); }

  /// Many may read a buffer at once, but only one may compute a node or write to it.
  bool is_busy(const Survey::Entry& entry) const {
    const bool is_exclusive = !entry.is_input || entry.node == destination_;
    return entry.node->is_being_written || (is_exclusive && entry.node->pins > 0);
  }

  void check_inputs_exist() const {
    for (const Survey::Entry& entry : entries()) {
      if (!entry.node->buffer) throw_failure(*entry.node);
    }
  }

  /// Temporaries are in device memory, whatever the kind of their nodes.
  Memory kind_of(const schedule::Plan& plan, int slot) const {
    if (slot >= std::ssize(entries())) return Memory::device;
    const Memory kind = entries()[slot].node->kind();
    const auto is_slot = [slot](const auto& result) { return result.node == slot; };
    const bool is_kept = kind != Memory::device && std::ranges::any_of(plan.results, is_slot);
    return is_kept ? kind : Memory::device;
  }

  void pin() noexcept {
    for (const Survey::Entry& entry : entries()) ++entry.node->pins;
    if (destination_ != nullptr) destination_->is_being_written = true;
    is_pinned_ = true;
  }

  void unpin() noexcept {
    if (destination_ != nullptr) destination_->is_being_written = false;
    for (const Survey::Entry& entry : std::views::reverse(entries())) {
      --entry.node->pins;
      settle(*entry.node);
    }
    announce_evaluation();
  }

  bool replaces_destination() const { return destination_ != nullptr && destination_->is_lazy(); }

  void launch(const schedule::Executable& executable, runtime::Stream& stream) {
    const schedule::Plan& plan = executable.plan;
    std::vector<runtime::BufferPtr>& slots = work_.slots;
    slots.resize(plan.slot_count);
    if (replaces_destination())
      slots[entries().size() - 1] = stream.allocate(destination_->bytes(), destination_->kind());
    const bool may_fail = plan.fault_count > 0 || work_.survey.has_failures();
    if (plan.fault_count > 0) clear_faults(plan, stream);

    for (std::size_t i = 0; i < plan.steps.size(); ++i) {
      const schedule::Step& step = plan.steps[i];
      if (may_fail && destination_ != nullptr && i + 1 == plan.steps.size()) {
        read_faults(plan, stream);
        if (const auto& failure = failures_[work_.survey.source()]) std::rethrow_exception(failure);
      }
      for (const auto [slot, bytes] : step.allocations)
        slots[slot] = stream.allocate(bytes, kind_of(plan, slot));
      bind_arguments(step);
      stream.launch(*executable.programs[i], step.grid, work_.buffers, work_.scalars);
      for (const int slot : step.releases) slots[slot].reset();
    }
    if (may_fail && destination_ == nullptr) read_faults(plan, stream);
  }

  void clear_faults(const schedule::Plan& plan, runtime::Stream& stream) {
    codes_.resize(plan.fault_count);
    runtime::BufferPtr& faults = work_.slots[plan.fault_slot];
    faults = stream.allocate(fault_bytes());
    stream.upload(*faults, 0, codes_.data(), fault_bytes());
  }

  void read_faults(const schedule::Plan& plan, runtime::Stream& stream) {
    if (!codes_.empty())
      stream.download(codes_.data(), *work_.slots[plan.fault_slot], 0, fault_bytes());
    failures_ = find_failures(work_.survey, codes_);
  }

  std::int64_t fault_bytes() const { return std::ssize(codes_) * itemsize(DType::int64); }

  void bind_arguments(const schedule::Step& step) {
    work_.buffers.clear();
    for (const auto [slot, offset, written] : step.buffers) {
      if (work_.slots[slot]) {
        work_.buffers.push_back({work_.slots[slot].get(), offset, written});
      } else {
        const Survey::Entry& input = entries()[slot];
        work_.buffers.push_back({input.node->buffer.get(), input.offset + offset, written});
      }
    }
    work_.scalars.assign(step.scalars.begin(), step.scalars.end());
    for (const auto [scalar, word, shift] : step.constants) {
      work_.scalars[scalar] = work_.survey.constants()[word] >> shift;
    }
  }

  void commit(const schedule::Plan& plan) noexcept {
    const bool replaces = replaces_destination();
    for (const int number : plan.computed) {
      std::uint8_t& times = entries()[number].node->header.times_computed;
      if (times < schedule::NodeHeader::max_times_computed) ++times;
    }
    for (const auto [number, is_loop_state] : plan.results) {
      Node& node = *entries()[number].node;
      node.is_loop_state = is_loop_state;
      if (!failures_.empty()) node.failure = failures_[number];
      materialise(node, std::move(work_.slots[number]));
    }
    if (destination_ != nullptr && request_.destination->view() == nullptr)
      destination_->failure = nullptr;
    if (replaces) materialise(*destination_, std::move(work_.slots[entries().size() - 1]));
  }

  Lock& lock_;
  const Request& request_;
  Node* destination_;
  Workspace& work_;
  bool is_pinned_ = false;
  Handle part_;
  std::vector<std::int64_t> codes_;
  std::vector<std::exception_ptr> failures_;  ///< By entry, if there may be any.
};

}  // namespace

Outcome try_evaluate(Lock& lock, const Request& request, schedule::Grain grain) {
  runtime::Device* const device = device_of(request);
  Handle part;
  try {
    Evaluation evaluation(lock, request);
    if (const Outcome outcome = evaluation.run(grain)) return outcome;
    part = evaluation.take_part();
  } catch (const OutOfMemory&) {
    const Unlocked unlocked(lock);
    if (!relieve_pressure(*device)) throw;
  }
  if (!part) return std::nullopt;
  // Dropping a handle takes the lock, so the part is evaluated under one of its own.
  const Unlocked unlocked(lock);
  const Handle held = std::move(part);
  Lock inner = lock_graph();
  try_evaluate(inner, {.required = std::array{held.node()}, .is_exact = true}, grain);
  return std::nullopt;
}

void evaluate_held(Lock& lock, std::span<Node* const> nodes) {
  // Among other results, a constant stays one for them, and shares their kernel.
  if (std::ranges::none_of(nodes,
                           [](Node* node) { return node->is_lazy() && !is_constant(*node); })) {
    for (Node* node : nodes) try_fill(lock, *node);
  }
  while (!nodes.empty()) {
    if (nodes.front()->is_lazy()) {
      try_evaluate(lock, {.required = nodes});
    } else {
      nodes = nodes.subspan(1);
    }
  }
}

std::vector<Nodes> by_device(std::span<const Handle* const> arrays) {
  std::vector<Nodes> groups;
  for (const Handle* array : arrays) {
    auto group = std::ranges::find(groups, &device_of(*array),
                                   [](const Nodes& nodes) { return nodes.front()->device; });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(array->node());
  }
  return groups;
}

}  // namespace kiln::graph
