// Finds out how many consecutive elements an item can move in one access.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "codegen/loop_nest.hpp"

namespace kiln::codegen {

/// The most that one access of a GPU moves.
inline constexpr int max_pack_bytes = 16;

/// A *pack* is `width` consecutive indices of an axis. An item takes `count` packs in one step, so
/// that all their loads are in flight together.
struct Packing {
  int width = 1;
  int count = 1;
  /// The loads and stores that move a pack in one aligned access. The others stay in place.
  std::vector<const ir::Instruction*> wide;
  /// Whether one step covers the axis, which then needs no loop.
  bool is_single_step = false;

  int elements() const { return width * count; }
};

/// What holds for a kernel's index expressions in this launch, as one axis advances.
class AxisFacts {
 public:
  AxisFacts(const Problem& problem, const LoopNest::Loop& loop, std::size_t axis);

  /// The extent, if it is the same wherever the loop runs.
  std::optional<std::int64_t> extent() const { return facts_[extent_.id].value; }

  enum class Tail : std::uint8_t { allowed, forbidden };

  /// One pack, as wide as the accesses allow. Unless all that move are dense and aligned, it has
  /// one element: so an expression has two forms, whatever the offsets of its operands.
  Packing widest_pack(std::span<const LoopNest::Access> accesses, int max_width, Tail tail) const;

 private:
  struct Fact {
    std::optional<std::int64_t> value;
    std::optional<std::int64_t> step = 0;  ///< Per index of the axis; nothing if it is uneven.
    int zeros = 0;                         ///< The low bits that are clear at the axis's start.
  };

  Fact derive(const ir::Instruction& instruction) const;
  bool moves(const LoopNest::Access& access) const;
  bool is_dense_and_aligned(const LoopNest::Access& access, int width) const;

  const Problem* problem_;
  ir::Value extent_;
  bool has_literal_extent_;
  std::vector<Fact> facts_;
};

}  // namespace kiln::codegen
