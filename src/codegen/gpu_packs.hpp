// Runs a loop's body for several packs at once, one instruction at a time.
#pragma once

#include <span>
#include <vector>

#include "codegen/gpu_packing.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {

/// Whether the instruction, or one within it, may never end or may divide by zero if it is given
/// padding in place of real elements.
bool needs_real_elements(const ir::Instruction& instruction);

class PackRewriter : public ir::Rewriter {
 public:
  explicit PackRewriter(const ir::Kernel& source);

 protected:
  struct Pack {
    ir::Values indices;    ///< Of its first element.
    ir::Value is_present;  ///< If not, it touches no memory, and its yields mean nothing.
  };

  /// One load or store of the source, for the elements of one pack.
  struct PackAccess {
    const ir::Instruction* instruction = nullptr;
    std::size_t pack = 0;
    bool is_wide = false;
    std::vector<ir::Values> operands;  ///< By element.
  };

  /// Takes a region without inner regions. Returns each element's yields, pack after pack.
  std::vector<ir::Values> expand_packs(const ir::Region& region, std::size_t axis,
                                       const Packing& packing, std::span<const Pack> packs);

  /// Returns the results of a load, by element.
  virtual std::vector<ir::Values> access_pack(const PackAccess& access);

  ir::Values rewrite(const ir::Instruction& instruction) override;

  /// From now on, the item reads written buffers, and stores, only under these conditions.
  void guard(ir::Value may_load, ir::Value may_store);

  bool is_load_of_written(const ir::Instruction& instruction) const;

 private:
  ir::Values compute(const ir::Instruction& instruction, const ir::Values& operands,
                     ir::Value is_present);
  ir::Values guarded_access(const ir::Instruction& access, const ir::Values& operands, int fields,
                            bool is_wide);

  ir::Value may_load_;
  ir::Value may_store_;
};

}  // namespace kiln::codegen
