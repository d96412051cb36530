// Chooses rows that fit a group's fastest axis, and rewrites what depends on an item's place.
#include "codegen/item_rows.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <vector>

#include "core/arithmetic.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// Rows shorter than this lose more than their gathers would cost.
constexpr int min_row = 4;

/// Finds the instructions that divide `item_id` by a constant.
class ItemDivisions {
 public:
  struct Division {
    std::int64_t divisor = 1;
    bool gives_remainder = false;
  };

  explicit ItemDivisions(const ir::Kernel& kernel)
      : is_item_(kernel.value_count), constants_(kernel.value_count) {
    walk(kernel.body, [&](const Instruction& instruction) {
      if (instruction.results.size() != 1) return;
      const Value result = instruction.results.front();
      if (!is_integer(result.type) || itemsize(result.type) < 4) return;
      const Op op = instruction.op;
      const bool converts = op == Op::cast || op == Op::convert || op == Op::bitcast;
      is_item_[result.id] = op == Op::item_id || (converts && is_item_[instruction.operands[0].id]);
      if (op == Op::constant && instruction.immediate < INT16_MAX) {
        constants_[result.id] = static_cast<int>(instruction.immediate);
      }
    });
  }

  std::optional<Division> of(const Instruction& instruction) const {
    const Values& operands = instruction.operands;
    if (operands.size() != 2 || !is_item_[operands[0].id]) return std::nullopt;
    const int number = constants_[operands[1].id];
    if (number == 0) return std::nullopt;
    switch (instruction.op) {
      case Op::quotient:
      case Op::floor_divide: return Division{number, false};
      case Op::modulo:
      case Op::remainder: return Division{number, true};
      case Op::shift_right:
      case Op::saturating_shift_right:
        return number < 16 ? std::optional(Division{1 << number, false}) : std::nullopt;
      case Op::bit_and:
        return (number & (number + 1)) == 0 ? std::optional(Division{number + 1, true})
                                            : std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  std::vector<bool> is_item_;
  std::vector<int> constants_;  ///< Small positive ones; otherwise 0.
};

class RowExposer final : public ir::Rewriter {
 public:
  RowExposer(const ir::Kernel& kernel, int lanes)
      : Rewriter(kernel),
        divisions_(kernel),
        lanes_(lanes),
        first_(builder().first_lane(builder().item_id())) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const auto division = divisions_.of(instruction);
    if (!division || division->divisor % lanes_ != 0) return copy(instruction);
    const Term result = division->gives_remainder
                            ? term(first_) % division->divisor + builder().lane_id()
                            : term(first_) / division->divisor;
    return {result.cast(instruction.results.front().type)};
  }

  ItemDivisions divisions_;
  int lanes_;
  Value first_;
};

ir::Signature with_local_buffers(ir::Signature signature, int items) {
  for (ir::Buffer& buffer : signature.buffers) {
    if (buffer.space != ir::Space::item) continue;
    buffer.space = ir::Space::local;
    buffer.bytes = round_up(buffer.bytes, sizeof(std::uint64_t)) * items;
  }
  return signature;
}

class Interleaver final : public ir::Rewriter {
 public:
  Interleaver(const ir::Kernel& kernel, int items)
      : Rewriter(kernel, with_local_buffers(kernel.signature, items)),
        items_(items),
        grains_(kernel.signature.buffers.size()) {
    walk(kernel.body, [&](const Instruction& instruction) {
      if (!is_own_access(instruction)) return;
      int& grain = grains_[instruction.access.buffer];
      grain = std::max(grain, itemsize(fields_of(instruction).front().type));
    });
  }

 private:
  bool is_own_access(const Instruction& instruction) const {
    return is_access(instruction.op) &&
           source().signature.buffers[instruction.access.buffer].space == ir::Space::item;
  }

  Values rewrite(const Instruction& instruction) override {
    if (!is_own_access(instruction)) return copy(instruction);
    const std::uint32_t buffer = instruction.access.buffer;
    const Value predicate = mapped(instruction.operands[1]);
    Term offset = term(mapped(instruction.operands[0]));
    Values results;
    for (const Value field : fields_of(instruction)) {
      const int size = itemsize(field.type);
      const Term within = size == grains_[buffer] ? index(0) : offset & (grains_[buffer] - 1);
      const Term place =
          (offset - within) * items_ + within + term(builder().item_id()) * grains_[buffer];
      if (instruction.op == Op::load) {
        results.push_back(builder().load(buffer, field.type, place, predicate));
      } else {
        builder().store(buffer, place, mapped(field), predicate);
      }
      offset = offset + size;
    }
    return results;
  }

  int items_;
  std::vector<int> grains_;  ///< By buffer: the size of its widest field.
};

}  // namespace

int lanes_for_items(const ir::Kernel& kernel, int items, const Target& target) {
  // Two registers of 32-bit values hide some latency; more would waste work where items diverge.
  const int most = std::min(items, target.vector_bytes / 2);
  const ItemDivisions divisions(kernel);
  std::int64_t row = 0;
  walk(kernel.body, [&](const Instruction& instruction) {
    const auto division = divisions.of(instruction);
    if (!division || items % division->divisor != 0) return;
    if (const std::int64_t common = std::gcd(row, division->divisor); common >= min_row)
      row = common;
  });
  // Shuffles take a power of two of lanes, and those of a scan must all be active.
  const bool scans = contains(kernel.body, Op::group_scan);
  const bool shuffles = scans || contains(kernel.body, Op::group_reduce);
  const auto is_allowed = [&](int lanes) {
    return (!shuffles || std::has_single_bit(static_cast<unsigned>(lanes))) &&
           (!scans || items % lanes == 0);
  };
  for (int lanes = most; lanes >= min_row; --lanes) {
    if (row % lanes == 0 && is_allowed(lanes)) return lanes;
  }
  int lanes = most;
  while (!is_allowed(lanes)) --lanes;
  return lanes;
}

ir::Kernel expose_rows(const ir::Kernel& kernel, int lanes) {
  return RowExposer(kernel, lanes).run();
}

ir::Kernel interleave_item_memory(const ir::Kernel& kernel, int items) {
  // A complex number is aligned only to its parts.
  const ir::Kernel real = ir::lower_complex(kernel);
  return Interleaver(real, items).run();
}

}  // namespace kiln::codegen
