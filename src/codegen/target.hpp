// What code generation must know about a device, as data.
#pragma once

#include <cstdint>

namespace kiln::codegen {

/// The language that a device's backend compiles.
enum class Dialect : std::uint8_t { llvm, opencl, cuda };

struct Target {
  Dialect dialect = Dialect::llvm;
  bool has_float64 = true;
  bool has_wide_atomics = true;  ///< Of 64 bits.
  /// The most bytes that one launch's arguments may take.
  int argument_bytes = 4096;

  // CPUs.
  int vector_bytes = 16;  ///< Of the widest registers: 16, 32 or 64.
  bool has_fma = false;
  std::int64_t cache_bytes = 0;  ///< Of the last level.

  // GPUs.
  int group_size = 1;  ///< Items per group in generated kernels; a power of two.
  int compute_units = 1;
  int resident_items = 1024;  ///< The most that one compute unit runs at a time.
  int warp_size = 1;          ///< The items that can exchange values by shuffles.
  std::int64_t local_bytes = 0;

  bool is_cpu() const { return dialect == Dialect::llvm; }
};

}  // namespace kiln::codegen
