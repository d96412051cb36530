// Maps each real type's bits to keys.
#include "algorithms/order.hpp"

#include "core/record.hpp"

namespace kiln::algorithms {
namespace {

std::uint64_t sign_bit(DType type) { return std::uint64_t{1} << (8 * itemsize(type) - 1); }

std::uint64_t infinity_bits(DType type) {
  switch (type) {
    case DType::float16: return 0x7c00;
    case DType::bfloat16: return 0x7f80;
    case DType::float32: return 0x7f80'0000;
    case DType::float64: return 0x7ff0'0000'0000'0000;
    default: return 0;
  }
}

}  // namespace

Order::Order(DType type, bool descending)
    : flip{word_type(itemsize(type))},
      infinity{flip.type, {infinity_bits(type)}},
      is_floating(kiln::is_floating(type)) {
  const std::uint64_t sign = sign_bit(type);
  if (descending) flip.words[0] = is_floating ? sign : sign | (sign - 1);
  if (is_signed_integer(type)) flip.words[0] ^= sign;
}

Value Keys::operator()(Value bits) const {
  if (!is_floating) return bits ^ flip;
  const Value middle = trace::constant({type(), {sign_bit(type())}});
  const Value magnitude = bits & ~middle;
  // All ones if the number is negative. A branch on that would be mispredicted.
  const Value negative = -((bits ^ flip) >> (8 * itemsize(type()) - 1));
  return select(magnitude > infinity, last(), middle + ((magnitude ^ negative) - negative));
}

}  // namespace kiln::algorithms
