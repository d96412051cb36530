// Finds the conditions under which a value rises evenly from one lane to the next.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir/term.hpp"

namespace kiln::codegen {

/// An integer or a bool that is base + lane × stride. All lanes share the base.
struct Ramp {
  ir::Value base;
  std::int64_t stride = 0;
};

/// Builds the ramps of operations from those of their operands, and tests what it has to assume.
/// All that it builds is safe to run anywhere.
class RampBuilder {
 public:
  /// What it assumes is tested for `rows` rows on end, as if they were one.
  RampBuilder(ir::Builder& builder, int lanes, ir::Term rows)
      : builder_(&builder), lanes_(lanes), last_(rows * lanes - 1), holds_(builder.boolean(true)) {}

  /// The most lanes that those rows may have in all.
  static constexpr int max_length = 2048;

  /// Nothing if the result is no ramp, or too seldom one.
  std::optional<Ramp> apply(ir::Op op, DType type, std::span<const Ramp> operands);

  /// Whether all that was assumed holds in these rows.
  ir::Value holds() const { return holds_; }

 private:
  struct Ends {
    ir::Term lowest;
    ir::Term highest;
  };

  ir::Term term(ir::Value value) { return {*builder_, value}; }
  void assume(ir::Term condition) { holds_ = term(holds_) & condition; }
  Ends assume_no_wrap(Ramp ramp);
  std::optional<std::int64_t> stride_of(ir::Op op, DType type, std::span<const Ramp> operands);
  std::optional<std::int64_t> bound(ir::Op op, Ramp a, Ramp b);
  std::optional<std::int64_t> choose(std::span<const Ramp> operands);
  std::optional<Ramp> divide(Ramp dividend, Ramp divisor, bool gives_remainder);

  ir::Builder* builder_;
  int lanes_;
  ir::Term last_;
  ir::Value holds_;
};

}  // namespace kiln::codegen
