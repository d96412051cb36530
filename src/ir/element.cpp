// Loads and stores leaf by leaf.
#include "ir/element.hpp"

#include "core/record.hpp"
#include "ir/term.hpp"
#include "ir/unaligned.hpp"

namespace kiln::ir {
namespace {

/// A packed struct may have a leaf that is not aligned, wherever the struct lies.
bool is_leaf_aligned(DType type, Leaf leaf, bool is_aligned) {
  const int needed = alignment_of(leaf.type);
  return needed == 1 ||
         (is_aligned && alignment_of(type) % needed == 0 && leaf.offset % needed == 0);
}

}  // namespace

Values load_element(Builder& builder, std::uint32_t buffer, DType type, Value offset,
                    bool is_aligned, Value predicate) {
  if (!predicate) predicate = builder.boolean(true);
  Values leaves;
  for (const Leaf leaf : leaves_of(type)) {
    const Value place = Term(builder, offset) + leaf.offset;
    const auto assemble = [&] { return Values{load_unaligned(builder, buffer, leaf.type, place)}; };
    leaves.push_back(is_leaf_aligned(type, leaf, is_aligned)
                         ? builder.load(buffer, leaf.type, place, predicate)
                         : builder.if_(predicate, assemble,
                                       [&] { return zero_element(builder, leaf.type); })[0]);
  }
  return leaves;
}

void store_element(Builder& builder, std::uint32_t buffer, DType type, Value offset,
                   bool is_aligned, const Values& leaves) {
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Leaf leaf = leaves_of(type)[i];
    const Value place = Term(builder, offset) + leaf.offset;
    if (is_leaf_aligned(type, leaf, is_aligned)) {
      builder.store(buffer, place, leaves[i]);
    } else {
      store_unaligned(builder, buffer, place, leaves[i]);
    }
  }
}

Values zero_element(Builder& builder, DType type) {
  Values leaves;
  for (const Leaf leaf : leaves_of(type)) {
    const Value zero = builder.integer(real_type(leaf.type), 0);
    leaves.push_back(is_complex(leaf.type) ? builder.apply(Op::make_complex, zero, zero) : zero);
  }
  return leaves;
}

Values element_parameters(Builder& builder, DType type) {
  Values leaves;
  for (const Leaf leaf : leaves_of(type)) leaves.push_back(builder.add_parameter(leaf.type));
  return leaves;
}

}  // namespace kiln::ir
