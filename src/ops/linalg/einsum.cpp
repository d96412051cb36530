// Einstein summation, as a greedy sequence of matrix products.
#include <algorithm>
#include <bitset>
#include <tuple>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/products.hpp"
#include "ops/linalg/einsum_subscripts.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

using LabelSet = std::bitset<label_count>;

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const int label : labels) set.set(label);
  return set;
}

Shape checked_shape(const Subscripts& subscripts, const Labels& labels, DType type) {
  check_rank("einsum", labels.size());
  Shape shape;
  for (const int label : labels) shape.push_back(subscripts.extents[label]);
  check_shape("einsum", shape, working_type(type));
  return shape;
}

/// An array whose axes have distinct labels, and no extent of 1.
struct Tensor {
  AnyArray array;
  Labels labels;

  /// Those of its labels that are in the set, in its own order.
  Labels labels_in(const LabelSet& set) const {
    Labels found = labels;
    std::erase_if(found, [&](int label) { return !set[label]; });
    return found;
  }

  Shape axes_of(const Labels& wanted) const {
    Shape axes;
    for (const int label : wanted)
      axes.push_back(std::ranges::find(labels, label) - labels.begin());
    return axes;
  }
};

/// A view: a repeated label takes the diagonal, and an axis that broadcasts is left out.
Tensor to_tensor(AnyArray array, const Labels& labels) {
  const Layout source = graph::layout_of(array.handle());
  Layout view{source.type, {}, {}, source.offset};
  Labels distinct;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (source.shape[axis] == 1) continue;
    const auto seen = std::ranges::find(distinct, labels[axis]);
    if (seen != distinct.end()) {
      view.strides[seen - distinct.begin()] += source.strides[axis];
      continue;
    }
    distinct.push_back(labels[axis]);
    view.shape.push_back(source.shape[axis]);
    view.strides.push_back(source.strides[axis]);
  }
  return {AnyArray(graph::view(std::move(array).handle(), std::move(view))), std::move(distinct)};
}

class Summation {
 public:
  Summation(const Subscripts& subscripts, std::span<AnyArray> arrays) : subscripts_(subscripts) {
    tensors_.reserve(arrays.size());
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      tensors_.push_back(to_tensor(std::move(arrays[index]), subscripts.inputs[index]));
    }
  }

  /// Leaves out the result's axes of extent 1.
  AnyArray compute() && {
    count_uses();
    // A sum over axes of extent 1 has nothing to add, but must still be an array of its own.
    bool needs_copy = tensors_.size() == 1 && !is_view();
    for (Tensor& tensor : tensors_) {
      const Labels own = tensor.labels_in(~used_more_than_[1]);
      if (own.empty()) continue;
      const Shape axes = tensor.axes_of(own);
      tensor =
          Tensor{sum_in_type(std::move(tensor.array), axes), tensor.labels_in(used_more_than_[1])};
      needs_copy = false;
    }
    while (tensors_.size() > 1) contract_best_pair();

    Labels output = subscripts_.output;
    std::erase_if(output, [&](int label) { return subscripts_.extents[label] == 1; });
    Tensor& last = tensors_.front();
    if (output == last.labels && !needs_copy) return std::move(last.array);
    const Shape order = last.axes_of(output);
    AnyArray result = permute_dims(std::move(last.array), order);
    if (is_view()) return result;
    return std::move(result).copy();
  }

 private:
  bool is_view() const {
    return subscripts_.inputs.size() == 1 &&
           set_of(subscripts_.inputs.front()) == set_of(subscripts_.output);
  }

  /// The result counts as a use.
  void count_uses() {
    used_more_than_ = {set_of(subscripts_.output)};
    for (const Tensor& tensor : tensors_) {
      const LabelSet set = set_of(tensor.labels);
      used_more_than_[2] |= used_more_than_[1] & set;
      used_more_than_[1] |= used_more_than_[0] & set;
      used_more_than_[0] |= set;
    }
  }

  /// The labels that nothing but the two tensors has.
  LabelSet summed_in(const LabelSet& first, const LabelSet& second) const {
    return first & second & ~used_more_than_[2];
  }

  double size_of(const LabelSet& set) const {
    double size = 1;
    for (int label = 0; label < label_count; ++label) {
      if (set[label]) size *= static_cast<double>(subscripts_.extents[label]);
    }
    return size;
  }

  /// Lower is better: no outer product, then the most memory freed, then the least arithmetic.
  auto cost(const LabelSet& first, const LabelSet& second) const {
    const double result = size_of((first | second) & ~summed_in(first, second));
    return std::tuple((first & second).none() && first.any() && second.any(),
                      result - size_of(first) - size_of(second), size_of(first | second));
  }

  void contract_best_pair() {
    count_uses();
    std::vector<LabelSet> sets;
    sets.reserve(tensors_.size());
    for (const Tensor& tensor : tensors_) sets.push_back(set_of(tensor.labels));
    std::size_t first = 0;
    std::size_t second = 1;
    auto least = cost(sets[0], sets[1]);
    for (std::size_t j = 2; j < sets.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const auto candidate = cost(sets[i], sets[j]);
        if (candidate < least) std::tie(least, first, second) = std::tuple(candidate, i, j);
      }
    }
    tensors_[first] = contract(std::move(tensors_[first]), std::move(tensors_[second]));
    tensors_.erase(tensors_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  Tensor contract(Tensor left, Tensor right) const {
    const LabelSet in_left = set_of(left.labels);
    const LabelSet in_right = set_of(right.labels);
    const LabelSet gone = summed_in(in_left, in_right);
    // In the larger operand's order, the summed axes are more likely to merge without a copy.
    const Labels summed = (left.array.size() >= right.array.size() ? left : right).labels_in(gone);
    const Labels batch = left.labels_in(in_right & ~gone);
    const Labels rows = left.labels_in(~in_right);
    const Labels columns = right.labels_in(~in_left);

    Labels labels = batch;
    labels.insert(labels.end(), rows.begin(), rows.end());
    labels.insert(labels.end(), columns.begin(), columns.end());
    const Shape shape = checked_shape(subscripts_, labels, left.array.dtype());
    const auto matrices = [&](Tensor& tensor, const Labels& down, const Labels& across) {
      return as_matrices(std::move(tensor.array), tensor.axes_of(batch), tensor.axes_of(down),
                         tensor.axes_of(across));
    };
    AnyArray product =
        multiply_matrices(matrices(left, rows, summed), matrices(right, summed, columns));
    return {reshape(std::move(product), shape), std::move(labels)};
  }

  const Subscripts& subscripts_;
  std::vector<Tensor> tensors_;
  std::array<LabelSet, 3> used_more_than_;
};

}  // namespace
}  // namespace kiln::ops

namespace kiln {

detail::Handle detail::untyped::einsum(std::string_view subscripts,
                                       std::span<const Operand> operands) {
  if (operands.empty()) fail<ValueError>("einsum: takes at least one operand");
  const ops::Operands call(signatures::einsum, operands);
  std::vector<Shape> shapes;
  shapes.reserve(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) shapes.push_back(call.shape(index));
  const ops::Subscripts parsed(subscripts, shapes);
  const Shape shape = ops::checked_shape(parsed, parsed.output, call.type());

  std::vector<AnyArray> arrays(operands.size());
  call.take_into(arrays, call.type());
  return kiln::reshape(ops::Summation(parsed, arrays).compute(), shape).handle();
}

AnyArray einsum(std::string_view subscripts, std::span<const AnyArray> operands) {
  const std::vector<detail::Operand> list(operands.begin(), operands.end());
  return AnyArray(detail::untyped::einsum(subscripts, list));
}

}  // namespace kiln
