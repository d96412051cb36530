// Names the element types.
#include "kiln/dtype.hpp"

#include <ostream>

#include "core/format.hpp"
#include "core/record.hpp"
#include "kiln/promotion.hpp"

namespace kiln {

std::string_view name(DType type) {
  static constexpr std::array<std::string_view, detail::dtype_count> names = {
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  if (is_record(type)) return record_of(type).name;
  return names.at(static_cast<std::size_t>(type));
}

std::ostream& operator<<(std::ostream& out, DType type) { return out << name(type); }

void detail::fail_to_promote(DType a, DType b) {
  fail<TypeError>("result_type: {} and {} have no common type; a struct or union meets only itself",
                  a, b);
}

}  // namespace kiln
