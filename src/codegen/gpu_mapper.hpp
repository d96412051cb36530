// What the mappings of a GPU's schemes have in common: launch arguments and the root's indices.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/gpu_loops.hpp"
#include "codegen/mapping.hpp"

namespace kiln::codegen {

class GpuMapper : public SerialLoops {
 public:
  using SerialLoops::SerialLoops;

  Mapping apply();

 protected:
  /// Builds what one item does of the kernel's outermost `parallel`.
  virtual void map_root(const ir::Instruction& root) = 0;

  ir::Values rewrite(const ir::Instruction& instruction) override;

  ir::Term item() { return term(builder().item_id()); }
  ir::Term group() { return term(builder().group_id()); }
  ir::Term argument(std::int64_t number) { return argument(builder().index_type(), number); }
  ir::Term argument(DType type, std::int64_t number);

  /// A positive number, with what it takes to divide by it with a multiplication and a shift.
  struct Divisor {
    ir::Value value;
    ir::Value multiplier;  ///< None if the compiler is left to divide.
    ir::Value shift;
  };
  Divisor divisor(ir::Value value, std::int64_t number);
  /// The dividend is not negative.
  ir::Term quotient(ir::Term dividend, const Divisor& divisor);

  /// Prepares `unravel` for a space with these extents, which are `numbers` in this launch.
  std::vector<Divisor> radices(const ir::Values& extents, const std::vector<std::int64_t>& numbers);
  std::vector<Divisor> root_radices();
  /// The indices of a position in row-major order.
  ir::Values unravel(ir::Term position, const std::vector<Divisor>& radices);

  /// The product of the root's extents.
  ir::Term row_count();

 private:
  std::vector<std::int64_t> added_scalars_;
};

Mapping map_to_teams(const Problem& problem, const LoopNest& nest, const GpuPlan& plan);
Mapping map_to_tiles(const Problem& problem, const LoopNest& nest, const GpuPlan& plan);

}  // namespace kiln::codegen
