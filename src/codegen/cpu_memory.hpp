// What the plans, the passes and the printer for CPUs agree on about accesses.
#pragma once

namespace kiln::codegen {

inline constexpr int line_bytes = 64;
/// Lanes up to this many elements apart are shuffled out of whole vectors, and into them.
inline constexpr int max_shuffled_fields = 4;
/// Further apart, a block of this many bytes from each lane is transposed within registers.
inline constexpr int transposed_bytes = 16;

}  // namespace kiln::codegen
