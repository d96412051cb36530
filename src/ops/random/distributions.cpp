// Consecutive elements take consecutive words of the blocks. These formulas fix the stream that a
// seed gives, so they must never change.
#include "ops/random/distributions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <numbers>
#include <vector>

#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/random/philox.hpp"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Term;

/// Below this, a second form of each kernel is not worth compiling.
constexpr std::int64_t least_blocked_size = 1 << 12;

struct Variant {
  Distribution distribution = Distribution::bits;
  DType type = DType::uint32;
  /// Whether the block and the place within it are two axes. Then each block is computed once.
  bool is_blocked = false;

  friend auto operator<=>(const Variant&, const Variant&) = default;

  int elements_per_block() const {
    const int words = itemsize(type) == 8 ? 2 : 1;
    return 4 / (distribution == Distribution::below ? 2 * words : words);
  }
};

/// One element's view of its block.
class Words {
 public:
  Words(const PhiloxBlock& block, Term place) : block_(block), place_(place.cast(DType::int32)) {}

  Term place() const { return place_; }
  Term at(std::size_t position) const { return block_.at(position); }
  Term pair(std::size_t first) const {
    return at(first).cast(DType::uint64) | at(first + 1).cast(DType::uint64) << 32;
  }
  /// A word of the half of the block that this bit of the place names.
  Term in_half(int bit, std::size_t position) const {
    return select(equal(place_ & bit, 0), at(position), at(position + 2));
  }
  Term own(DType type) const {
    const Term is_even = equal(place_ & 1, 0);
    return itemsize(type) == 8 ? select(is_even, pair(0), pair(2))
                               : select(is_even, in_half(2, 0), in_half(2, 1));
  }

 private:
  PhiloxBlock block_;
  Term place_;
};

int precision_of(DType type) {
  switch (type) {
    case DType::float16: return 11;
    case DType::bfloat16: return 8;
    case DType::float32: return 24;
    default: return 53;
  }
}

/// The word's highest bits as a fraction. Signed integers convert faster.
Term fraction(Term word, int bits, DType type) {
  const bool is_wide = word.type() == DType::uint64;
  const Term top =
      (word >> ((is_wide ? 64 : 32) - bits)).cast(is_wide ? DType::int64 : DType::int32);
  return (top.cast(is_wide ? DType::float64 : DType::float32) * std::ldexp(1.0, -bits)).cast(type);
}

/// Box and Muller's transform. Two neighbours share a radius, and are a quarter turn apart.
Term normal(const Words& words, DType type) {
  const bool is_wide = type == DType::float64;
  const Term radial = is_wide ? words.pair(0) : words.in_half(2, 0);
  const Term angular = is_wide ? words.pair(2) : words.in_half(2, 1);
  const int bits = is_wide ? 64 : 32;
  const Term never_zero = fraction(radial, bits - 1, type) + std::ldexp(1.0, -bits);
  const Term radius = (-2.0 * never_zero.apply(Op::log)).apply(Op::sqrt);
  const Term turned = angular - ((words.place() & 1).cast(angular.type()) << (bits - 2));
  const Term angle = turned.cast(is_wide ? DType::int64 : DType::int32).cast(type) *
                     std::ldexp(2 * std::numbers::pi, -bits);
  return radius * angle.apply(Op::cos);
}

/// The whole part of `bound` times the fraction whose digits, the lowest first, are the words.
Term scale(const std::vector<Term>& words, Term bound) {
  const Term low = bound & 0xFFFFFFFF;
  const Term high = bound >> 32;
  Term carry = bound.like(0);
  for (const Term word : words) {
    const Term digit = word.cast(DType::uint64);
    carry = digit * high + (carry >> 32) + ((digit * low + (carry & 0xFFFFFFFF)) >> 32);
  }
  return carry;
}

Term below(const Words& words, Term bound, DType type) {
  if (type == DType::uint64)
    return scale({words.at(0), words.at(1), words.at(2), words.at(3)}, bound);
  return scale({words.in_half(1, 0), words.in_half(1, 1)}, bound).cast(type);
}

/// Takes the position, or the block and the place; then the draw's number, the seed and the bound.
ir::Kernel build_sample(const Variant& variant) {
  ir::Builder builder;
  const auto next = [&](DType type) { return Term(builder, builder.add_parameter(type)); };
  const Term position = next(DType::int64);
  const int count = variant.elements_per_block();
  const Term place = variant.is_blocked ? next(DType::int64) : position & (count - 1);
  const Term block =
      variant.is_blocked ? position : position >> std::countr_zero(static_cast<unsigned>(count));
  const Term number = next(DType::uint64);
  const Term seed = next(DType::uint64);
  const Words words(philox(block.cast(DType::uint64), number, seed), place);
  const DType type = variant.type;
  switch (variant.distribution) {
    case Distribution::bits: return builder.finish({words.own(type)});
    case Distribution::uniform:
      return builder.finish({fraction(words.own(type), precision_of(type), type)});
    case Distribution::normal: return builder.finish({normal(words, type)});
    default: return builder.finish({below(words, next(DType::uint64), type)});
  }
}

/// A run of elements that are adjacent in the whole, for each place in `starts`.
struct Runs {
  Shape starts;
  Shape strides;  ///< Of those places, in the whole's elements.
  std::int64_t first = 0;
  std::int64_t length = 1;

  Runs(const Shape& shape, const Window* window) {
    if (window == nullptr) {
      length = element_count(shape);
      return;
    }
    const Shape steps = row_major_strides(window->whole, 1);
    std::size_t outer = shape.size();
    while (outer > 0 && length == steps[outer - 1]) length *= shape[--outer];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      first += window->origin[axis] * steps[axis];
      if (axis >= outer || shape[axis] == 1) continue;
      starts.push_back(shape[axis]);
      strides.push_back(steps[axis]);
    }
  }

  bool are_made_of(int count) const {
    const auto divides = [&](std::int64_t number) { return number % count == 0; };
    return divides(first) && divides(length) && std::ranges::all_of(strides, divides);
  }

  /// The positions in the whole, in units of `count` elements. The runs lie along the grid's axis
  /// that follows those of `starts`.
  Handle positions(const Shape& grid, int count, const graph::Place& place) const {
    AnyArray total(positions_along(grid, starts.size(), place));
    for (std::size_t axis = 0; axis < starts.size(); ++axis) {
      total =
          std::move(total) + AnyArray(positions_along(grid, axis, place)) * (strides[axis] / count);
    }
    if (first != 0) total = std::move(total) + first / count;
    return std::move(total).handle();
  }
};

}  // namespace

Handle sample(Distribution distribution, DType type, const Draw& draw, const Shape& shape,
              const graph::Place& place) {
  static const schedule::FunctionFamily<Variant> functions(build_sample);
  Variant variant{distribution, type};
  const std::int64_t size = element_count(shape);
  const int count = variant.elements_per_block();
  const Runs runs(shape, size > 0 ? draw.window : nullptr);
  variant.is_blocked = count > 1 && size >= least_blocked_size && shape.back() % count == 0 &&
                       runs.are_made_of(count) && runs.starts.size() + 2 <= max_rank;
  const int unit = variant.is_blocked ? count : 1;
  Shape grid = runs.starts;
  grid.push_back(runs.length / unit);
  if (variant.is_blocked) grid.push_back(count);

  std::vector<graph::Operand> operands;
  operands.push_back({runs.positions(grid, unit, place)});
  if (variant.is_blocked) operands.push_back({positions_along(grid, grid.size() - 1, place)});
  operands.push_back({.constant = Constant::of(draw.number)});
  operands.push_back({.constant = Constant::of(draw.seed)});
  if (distribution == Distribution::below)
    operands.push_back({.constant = Constant::of(draw.bound)});
  Handle numbers = graph::call({functions(variant), operands}, type, grid, place);
  // A storage of the right shape, so that one shape's kernels serve whichever form lies below.
  return grid == shape ? numbers
                       : graph::copy(detail::untyped::reshape(std::move(numbers), shape), type);
}

}  // namespace kiln::ops
