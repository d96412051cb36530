// Combines the ranks' partial results, so that each gets the same bits.
//
// These run within a collective. They agree on the vote first, and the caller agrees afterwards.
#pragma once

#include <cstdint>
#include <vector>

#include "channel.hpp"
#include "kiln/array.hpp"

namespace kiln::dist {

enum class Combination : std::uint8_t { sum, prod, min, max };

/// The type in which values of this one are combined. It holds them all exactly.
DType combining_type(DType type);

/// Combines the ranks' arrays element by element. NaN propagates.
kiln::AnyArray combine(Channel& channel, const Vote& vote, Combination combination,
                       kiln::AnyArray partial);

/// The position of a rank that has no element.
inline constexpr std::int64_t nowhere = INT64_MAX;

/// For each element, the position of the ranks' least or greatest value. NaN wins, and among
/// equals, the lowest position.
std::vector<std::int64_t> choose(Channel& channel, const Vote& vote, Combination extreme,
                                 kiln::AnyArray values, std::vector<std::int64_t> positions);

}  // namespace kiln::dist
