// Takes a part from the leaves that it matches, or else assembles it from their bits.
#include "ir/record_parts.hpp"

#include <algorithm>

#include "core/record.hpp"
#include "ir/element.hpp"

namespace kiln::ir {
namespace {

Value to_word(Builder& builder, Value value) {
  return builder.apply(is_bool(value.type) ? Op::convert : Op::bitcast, bits_type(value.type),
                       value);
}

Value from_word(Builder& builder, Value word, DType type) {
  return builder.apply(is_bool(type) ? Op::convert : Op::bitcast, type, word);
}

/// An element's leaves, seen as little-endian bytes, of which the first is at `start`.
class Bytes {
 public:
  Bytes(Builder& builder, DType type, const Values& values, int start)
      : builder_(builder), leaves_(leaves_of(type)), values_(values), start_(start) {}

  /// Bytes that belong to no leaf are zero.
  Value read(DType type, int offset) const {
    const std::size_t first = first_reaching(offset);
    if (first < leaves_.size() && leaves_[first].type == type && begin_of(first) == offset) {
      return values_[first];
    }
    if (!is_complex(type)) return from_word(builder_, read_word(itemsize(type), offset), type);
    const DType part = real_type(type);
    const Value real = read(part, offset);
    return builder_.apply(Op::make_complex, real, read(part, offset + itemsize(part)));
  }

  Value read_word(int size, int offset) const {
    Value word = builder_.integer(word_type(size), 0);
    const auto add = [&](Value piece, int begin) {
      if (begin >= offset + size || begin + itemsize(piece.type) <= offset) return;
      word = builder_.apply(Op::bit_or, word, moved(piece, begin - offset, word.type));
    };
    for (std::size_t i = first_reaching(offset); i < leaves_.size(); ++i) {
      if (begin_of(i) >= offset + size) break;
      if (is_complex(values_[i].type)) {
        add(builder_.apply(Op::real, values_[i]), begin_of(i));
        add(builder_.apply(Op::imag, values_[i]), begin_of(i) + itemsize(values_[i].type) / 2);
      } else {
        add(values_[i], begin_of(i));
      }
    }
    return word;
  }

 private:
  int begin_of(std::size_t leaf) const { return start_ + leaves_[leaf].offset; }

  std::size_t first_reaching(int offset) const {
    const auto ends_before = [&](Leaf leaf) {
      return start_ + leaf.offset + itemsize(leaf.type) <= offset;
    };
    return std::ranges::partition_point(leaves_, ends_before) - leaves_.begin();
  }

  /// The piece's bits, that many bytes higher in a word.
  Value moved(Value piece, int bytes, DType type) const {
    const auto shifted = [&](Op op, Value word, int count) {
      return count > 0 ? builder_.apply(op, word, builder_.integer(word.type, 8 * count)) : word;
    };
    const Value low = shifted(Op::shift_right, to_word(builder_, piece), -bytes);
    return shifted(Op::shift_left, builder_.apply(Op::cast, type, low), bytes);
  }

  Builder& builder_;
  std::span<const Leaf> leaves_;
  const Values& values_;
  int start_;
};

}  // namespace

Values read_part(Builder& builder, DType whole, const Values& leaves, DType part, int offset) {
  const Bytes bytes(builder, whole, leaves, 0);
  Values values;
  values.reserve(leaves_of(part).size());
  for (const Leaf leaf : leaves_of(part))
    values.push_back(bytes.read(leaf.type, offset + leaf.offset));
  return values;
}

Values with_part(Builder& builder, DType whole, Values leaves, DType part, int offset,
                 const Values& values) {
  const Bytes bytes(builder, part, values, offset);
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Leaf leaf = leaves_of(whole)[i];
    const int size = itemsize(leaf.type);
    const int begin = std::max(offset - leaf.offset, 0);
    const int end = std::min(offset + itemsize(part) - leaf.offset, size);
    if (end - begin == size) {
      leaves[i] = bytes.read(leaf.type, leaf.offset);
    } else if (begin < end) {
      const std::uint64_t replaced = ((std::uint64_t{1} << 8 * (end - begin)) - 1) << 8 * begin;
      const Value mask = builder.integer(word_type(size), static_cast<std::int64_t>(~replaced));
      const Value kept = builder.apply(Op::bit_and, to_word(builder, leaves[i]), mask);
      const Value word = builder.apply(Op::bit_or, kept, bytes.read_word(size, leaf.offset));
      leaves[i] = from_word(builder, word, leaf.type);
    }
  }
  return leaves;
}

Value holds_alternative(Builder& builder, DType whole, const Values& leaves, std::size_t position) {
  const Record& record = record_of(whole);
  const Value selector = read_part(builder, whole, leaves, DType::uint8, record.selector).front();
  return builder.apply(Op::equal, selector,
                       builder.integer(DType::uint8, selector_for(record, position)));
}

Values read_alternative(Builder& builder, DType whole, const Values& leaves, std::size_t position) {
  const Field& field = record_of(whole).fields[position];
  const Value is_held = holds_alternative(builder, whole, leaves, position);
  return builder.select(is_held, read_part(builder, whole, leaves, field.type, field.offset),
                        zero_element(builder, field.type));
}

Values make_alternative(Builder& builder, DType whole, std::size_t position, const Values& values) {
  const Record& record = record_of(whole);
  const Field& field = record.fields[position];
  const Value selector = builder.integer(DType::uint8, selector_for(record, position));
  Values leaves =
      with_part(builder, whole, zero_element(builder, whole), field.type, field.offset, values);
  return with_part(builder, whole, std::move(leaves), DType::uint8, record.selector, {selector});
}

}  // namespace kiln::ir
