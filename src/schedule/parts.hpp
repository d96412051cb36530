// Lets the kernel that computes a piece of a join, or a roll's operand, put it in its place.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ir/term.hpp"
#include "schedule/dataflow.hpp"

namespace kiln::schedule {

/// A roll's operands for one axis. An element whose position is below the shift comes from `far`
/// bytes on, and any other from `near` bytes on.
enum class RollOperand : std::uint8_t { position, shift, far, near };
inline constexpr std::size_t roll_operands = 4;

/// Gives a part to each roll of a dense, lazy array, and lets a join's parts stand in for the rolls
/// that only they read.
void push_rolls(Dataflow& graph);

/// Stores a rolled part's element, through calls with a distance in bytes and a predicate.
/// `operands` are the roll's, and `extents` those of its axes.
void store_rolled(ir::Builder& builder, const ir::Values& operands, const ir::Values& extents,
                  const std::function<void(ir::Value distance, ir::Value predicate)>& store);

}  // namespace kiln::schedule
