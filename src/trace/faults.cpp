// A code holds the index above 20 bits that say which view and axis it was for.
#include "trace/faults.hpp"

#include <string>

#include "core/format.hpp"
#include "trace/value.hpp"

namespace kiln::trace {
namespace {

constexpr int site_bits = 20;
constexpr std::int64_t site_mask = (std::int64_t{1} << site_bits) - 1;
constexpr std::int64_t largest_index = (std::int64_t{1} << (63 - site_bits)) - 1;
/// An axis takes the numbers from 2 on, a position takes 1, and so no code is 0.
constexpr int sites_per_view = 64;

}  // namespace

Value fault_code(std::uint32_t view, int axis, Value index, Value extent) {
  const Value shown = minimum(maximum(index, -largest_index), largest_index);
  const Value code = shown * (site_mask + 1) + (std::int64_t{view} * sites_per_view + axis + 2);
  return select(index.cast(DType::uint64) < extent.cast(DType::uint64), 0, code);
}

std::size_t faulty_view(std::int64_t code) {
  return static_cast<std::size_t>((code & site_mask) / sites_per_view);
}

void fail_out_of_range(std::string_view operation, std::int64_t code, const ArrayName& array) {
  const std::int64_t index = code >> site_bits;
  const std::int64_t axis = (code & site_mask) % sites_per_view - 2;
  const bool is_exact = index > -largest_index && index < largest_index;
  const std::string place = axis == all_positions ? "" : fmt::format("axis {} of ", axis);
  fail<IndexError>("{}: index {}{} is out of range for {}{} {}, whose shape is {}", operation,
                   index, is_exact ? "" : " or beyond", place, array.kind, array.number,
                   array.shape);
}

}  // namespace kiln::trace
