// Finds out how each value of a scalar kernel differs from one lane, or item, to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"

namespace kiln::codegen {

enum class Variation : std::uint8_t {
  uniform,  ///< The same in all lanes that compute it.
  linear,   ///< An integer, base + lane × stride (wrapping), whose base and stride are uniform.
  varying,
};

/// Who is compared: the lanes of one row, or all the items of a group.
enum class Among : std::uint8_t { lanes, items };

/// Covers `lane_id` and `item_id` alike: both are linear. Where several linear values reach one
/// carried value or one result of an `if_`, it is linear only if they share their stride.
class Uniformity {
 public:
  explicit Uniformity(const ir::Kernel& kernel, Among among = Among::lanes);

  Variation of(ir::Value value) const { return facts_[value.id].variation; }
  bool is_uniform(ir::Value value) const { return of(value) == Variation::uniform; }

  /// Whether lanes may take different paths through a `loop`, an `if_` or a `while_`.
  bool diverges(const ir::Instruction& control) const;

 private:
  struct Fact {
    Variation variation = Variation::uniform;
    /// Of a linear value: the id of the value that first had its stride.
    std::uint32_t stride_origin = 0;

    friend bool operator==(Fact, Fact) = default;
  };
  static constexpr Fact varying{Variation::varying, 0};

  void analyse(const ir::Region& region);
  void analyse_if(const ir::Instruction& instruction);
  void analyse_loop(const ir::Instruction& instruction);
  Fact derive(const ir::Instruction& instruction) const;
  Fact derive_arithmetic(const ir::Instruction& instruction) const;
  bool all_uniform(const ir::Values& values) const;

  const ir::Signature* signature_;
  Among among_;
  std::vector<Fact> facts_;
};

}  // namespace kiln::codegen
