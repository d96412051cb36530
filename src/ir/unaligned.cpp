// Assembles little-endian values from bytes, and takes them apart.
#include "ir/unaligned.hpp"

#include "ir/term.hpp"

namespace kiln::ir {

Value load_unaligned(Builder& builder, std::uint32_t buffer, DType type, Value offset) {
  const Term start(builder, offset);
  if (is_complex(type)) {
    const DType part = real_type(type);
    const Value real = load_unaligned(builder, buffer, part, start);
    return builder.apply(Op::make_complex, real,
                         load_unaligned(builder, buffer, part, start + itemsize(part)));
  }
  Term bits(builder, builder.integer(bits_type(type), 0));
  for (int byte = 0; byte < itemsize(type); ++byte) {
    const Term loaded(builder, builder.load(buffer, DType::uint8, start + byte));
    bits = bits | loaded.cast(bits.type()) << 8 * byte;
  }
  return bits.bitcast(type);
}

void store_unaligned(Builder& builder, std::uint32_t buffer, Value offset, Value value) {
  const Term start(builder, offset);
  const Term whole(builder, value);
  if (is_complex(value.type)) {
    store_unaligned(builder, buffer, start, whole.apply(Op::real));
    store_unaligned(builder, buffer, start + itemsize(real_type(value.type)),
                    whole.apply(Op::imag));
    return;
  }
  const Term bits = whole.bitcast(bits_type(value.type));
  for (int byte = 0; byte < itemsize(value.type); ++byte) {
    builder.store(buffer, start + byte, (bits >> 8 * byte).cast(DType::uint8));
  }
}

}  // namespace kiln::ir
