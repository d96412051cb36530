// The spellings in which the dialects of C differ.
#pragma once

#include <array>
#include <string_view>

#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// The names of a function for integers of 32 and of 64 bits.
struct Intrinsic {
  std::string_view narrow;
  std::string_view wide = narrow;

  std::string_view name(DType type) const { return itemsize(type) == 8 ? wide : narrow; }
};

/// Members with `{names}` in their comments are format strings, which take those arguments.
struct CDialect {
  /// In the order of `DType`; empty for the types that legalising removes.
  std::array<std::string_view, detail::dtype_count> types;
  std::string_view preamble;
  std::string_view float64_preamble;
  std::string_view wide_atomics_preamble;
  std::string_view barrier_preamble;
  std::string_view function;        ///< {name}, {group_size}: up to the parameter list.
  std::string_view global_pointer;  ///< What qualifies the type that a pointer points to.
  std::string_view local_pointer;
  std::string_view restrict_keyword;
  bool passes_offsets = false;  ///< Whether a byte offset follows each buffer among the arguments.
  std::string_view local_buffer;  ///< {name}, {bytes}: declares chars on a 64-byte boundary.
  std::string_view item_buffer;   ///< {name}, {bytes}: likewise, on a 16-byte boundary.
  std::string_view group_id;
  std::string_view item_id;
  std::string_view barrier;      ///< Fences local and global memory.
  std::string_view bitcast;      ///< {type}, {value}
  std::string_view shuffle_xor;  ///< {value}, {mask}; empty if the dialect has none.
  /// In the order of `ir::Atomic`. All take unsigned integers, and the extremes signed ones too.
  std::array<Intrinsic, 8> atomics;
  bool adds_floats_atomically = false;
  Intrinsic signed_multiply_high;
  Intrinsic unsigned_multiply_high;
  Intrinsic population_count;
  Intrinsic leading_zeros;

  /// Throws `std::logic_error` unless the type is legal.
  std::string_view spell(DType type) const;
  std::string_view spell(ir::Space space) const {
    if (space == ir::Space::item) return {};
    return space == ir::Space::global ? global_pointer : local_pointer;
  }
};

/// Throws `std::logic_error` if the dialect is not one of C.
const CDialect& c_dialect(Dialect dialect);

}  // namespace kiln::codegen
