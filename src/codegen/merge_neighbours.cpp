// Groups a region's accesses by all but the constant of their offsets, and merges adjacent ones.
#include "codegen/merge_neighbours.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "codegen/cpu_memory.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

/// Accesses to adjacent values, in the order of their addresses.
struct Run {
  std::vector<const Instruction*> members;
  /// Where they all happen: at the first load, or at the last store.
  const Instruction* place = nullptr;
};

class RunFinder {
 public:
  explicit RunFinder(const ir::Kernel& kernel)
      : signature_(&kernel.signature), definitions_(kernel) {
    search(kernel.body);
  }

  /// By each member.
  std::map<const Instruction*, Run>& runs() { return runs_; }

 private:
  /// The buffer, the stride, the type, the predicate, and the values that the offset adds up.
  using Key =
      std::tuple<std::uint32_t, std::int32_t, DType, std::uint32_t, std::vector<std::uint32_t>>;
  using Groups = std::map<Key, std::map<std::int64_t, const Instruction*>>;

  void search(const ir::Region& region) {
    Groups loads;
    Groups stores;
    for (const Instruction& instruction : region.body) {
      for (const ir::Region& inner : instruction.regions) search(inner);
      const bool reads_written =
          instruction.op == Op::load && signature_->buffers[instruction.access.buffer].written;
      // Stores wait for their last, and so must not pass what might read or write the same bytes.
      const bool touches_memory = instruction.op == Op::atomic || reads_written ||
                                  (instruction.op == Op::store && !may_wait(stores, instruction)) ||
                                  (!instruction.regions.empty() && touches_written(instruction));
      if (touches_memory) close(stores);
      if (is_strided(instruction) && !reads_written)
        add(instruction.op == Op::load ? loads : stores, instruction);
    }
    close(loads);
    close(stores);
  }

  bool touches_written(const Instruction& control) const {
    return any_instruction(control, [&](const Instruction& inner) {
      return is_access(inner.op) && signature_->buffers[inner.access.buffer].written;
    });
  }

  static bool is_strided(const Instruction& access) {
    if (access.op != Op::load && access.op != Op::store) return false;
    const Values fields = fields_of(access);
    return fields.size() == 1 && fields[0].lanes > 1 && access.operands[0].lanes == 1 &&
           access.access.lane_stride > itemsize(fields[0].type);
  }

  /// Whether the store is to other bytes than those that wait.
  bool may_wait(const Groups& stores, const Instruction& store) const {
    if (!is_strided(store)) return false;
    const auto [key, constant] = locate(store);
    const auto is_apart = [&, &key = key, constant = constant](const auto& group) {
      if (std::get<0>(group.first) != store.access.buffer) return true;
      const auto is_in_row = [&](const auto& member) {
        return member.first != constant &&
               std::abs(member.first - constant) < store.access.lane_stride;
      };
      return group.first == key && std::ranges::all_of(group.second, is_in_row);
    };
    return std::ranges::all_of(stores, is_apart);
  }

  std::pair<Key, std::int64_t> locate(const Instruction& access) const {
    std::vector<std::uint32_t> terms;
    std::uint64_t constant = 0;
    for (Values pending{access.operands[0]}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      const Instruction* definition = definitions_.of(value);
      constexpr std::size_t most_terms = 64;  // Shared sums could unfold without end.
      if (definition != nullptr && definition->op == Op::constant) {
        constant += static_cast<std::uint64_t>(signed_value(*definition));
      } else if (definition != nullptr && definition->op == Op::add && terms.size() < most_terms) {
        pending = joined(pending, definition->operands);
      } else {
        terms.push_back(value.id);
      }
    }
    std::ranges::sort(terms);
    return {{access.access.buffer, access.access.lane_stride, fields_of(access)[0].type,
             access.operands[1].id, std::move(terms)},
            static_cast<std::int64_t>(constant)};
  }

  void add(Groups& groups, const Instruction& access) const {
    auto [key, constant] = locate(access);
    groups[std::move(key)].emplace(constant, &access);
  }

  void close(Groups& groups) {
    for (const auto& [key, members] : groups) {
      const int size = itemsize(std::get<DType>(key));
      Run run;
      for (const auto& [constant, access] : members) {
        run.members.push_back(access);
        if (members.contains(constant + size) && std::ssize(run.members) * size < std::get<1>(key))
          continue;
        const auto [first, last] = std::ranges::minmax(run.members, std::less());
        run.place = access->op == Op::load ? first : last;
        for (const Instruction* member : run.members) {
          if (run.members.size() > 1) runs_[member] = run;
        }
        run = {};
      }
    }
    groups.clear();
  }

  const ir::Signature* signature_;
  ir::Definitions definitions_;
  std::map<const Instruction*, Run> runs_;
};

class Merger final : public ir::Rewriter {
 public:
  Merger(const ir::Kernel& kernel, const std::map<const Instruction*, Run>& runs)
      : Rewriter(kernel), runs_(runs) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const auto found = runs_.find(&instruction);
    if (found == runs_.end()) return copy(instruction);
    if (&instruction == found->second.place) transfer(found->second);
    return mapped(instruction.results);
  }

  /// The last block overlaps the one before, where the row is no whole number of them.
  void transfer(const Run& run) {
    const Instruction& place = *run.place;
    const Value like = fields_of(place)[0];
    const std::ptrdiff_t size = itemsize(like.type);
    const std::ptrdiff_t count = std::ssize(run.members);
    const bool is_whole = place.operands[1].lanes > 1 || count <= max_shuffled_fields;
    const std::ptrdiff_t width = is_whole ? count : std::min(count, transposed_bytes / size);
    const auto own = std::ranges::find(run.members, &place) - run.members.begin();
    for (std::ptrdiff_t next = 0; next < count; next += width) {
      const std::ptrdiff_t first = std::min(next, count - width);
      const Value offset = term(mapped(place.operands[0])) + (first - own) * size;
      const Value predicate = mapped(place.operands[1]);
      Values fields;
      if (place.op == Op::load) {
        fields = builder().load(place.access, like.type, static_cast<int>(width), like.lanes,
                                offset, predicate);
      }
      for (std::ptrdiff_t field = 0; field < width; ++field) {
        const Instruction& member = *run.members[first + field];
        if (place.op == Op::load) {
          map(member.results, {fields[field]});
        } else {
          fields.push_back(mapped(member.operands[2]));
        }
      }
      if (place.op == Op::store) builder().store(place.access, offset, fields, predicate);
    }
  }

  const std::map<const Instruction*, Run>& runs_;
};

}  // namespace

std::optional<ir::Kernel> merge_neighbours(const ir::Kernel& kernel) {
  RunFinder finder(kernel);
  if (finder.runs().empty()) return std::nullopt;
  return Merger(kernel, finder.runs()).run();
}

}  // namespace kiln::codegen
