// Views of a distributed array: each rank takes its own, and follows the split axis through it.
#include <algorithm>
#include <vector>

#include "blocks.hpp"
#include "kiln/dist/manipulation.hpp"

namespace kiln::dist::detail {
namespace {

/// The indices that a slice with a positive step picks.
class Progression {
 public:
  Progression(const Slice& part, std::int64_t extent)
      : start_(bound(part.start.value_or(0), extent)),
        stop_(bound(part.stop.value_or(extent), extent)),
        step_(part.step) {}

  /// How many of them lie before this index.
  std::int64_t before(std::int64_t index) const {
    const std::int64_t end = std::min(index, stop_);
    return end <= start_ ? 0 : (end - start_ - 1) / step_ + 1;
  }

  /// Those in a block, counted from its start.
  Slice within(Range block) const {
    if (before(block.stop) == before(block.start)) return slice(0, 0);
    return slice(start_ + before(block.start) * step_ - block.start,
                 std::min(block.stop, stop_) - block.start, step_);
  }

 private:
  static std::int64_t bound(std::int64_t index, std::int64_t extent) {
    return std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent);
  }

  std::int64_t start_;
  std::int64_t stop_;
  std::int64_t step_;
};

/// Applies indices from left to right.
class Viewer {
 public:
  explicit Viewer(AnyArray array) : source_(array.partition()), block_(std::move(array).local()) {}

  void skip(std::int64_t axes) {
    for (; axes > 0; --axes) apply(slice());
  }

  void apply(NewAxis /*tag*/) { block_ = kiln::expand_dims(std::move(block_), made_++); }

  void apply(Integer index) {
    const std::int64_t extent = source_.shape()[taken_];
    if (index.value < -extent || index.value >= extent) {
      fail<IndexError>("index: {} is out of range for axis {} of shape {}", index.value, taken_,
                       text(source_.shape()));
    }
    if (taken_ == source_.axis()) {
      const std::int64_t position = index.value < 0 ? index.value + extent : index.value;
      fail<IndexError>("index: an integer would remove axis {}, which is split; use slice({}, {})",
                       taken_, position, position + 1);
    }
    block_ = kiln::moveaxis(std::move(block_), made_, 0)(index.value);
    ++taken_;
  }

  void apply(const Slice& part) {
    const bool is_whole = !part.start && !part.stop && part.step == 1;
    if (taken_ == source_.axis()) axis_ = made_;
    if (!is_whole)
      block_ = sliced(std::move(block_), made_, taken_ == source_.axis() ? cut(part) : part);
    ++taken_;
    ++made_;
  }

  AnyArray finish() && {
    skip(std::ssize(source_.shape()) - taken_);
    return {partition(), std::move(block_)};
  }

 private:
  /// Notes every rank's share of a slice of the split axis, and returns this one's.
  Slice cut(const Slice& part) {
    if (part.step <= 0) {
      fail<ValueError>("index: axis {} is split, so it takes only positive steps, not {}", taken_,
                       part.step);
    }
    const Progression picked(part, source_.shape()[taken_]);
    extents_.resize(source_.communicator().size());
    for (int rank = 0; rank < std::ssize(extents_); ++rank) {
      const Range block = range_of(source_, rank);
      extents_[rank] = picked.before(block.stop) - picked.before(block.start);
    }
    extent_ = picked.before(source_.shape()[taken_]);
    return picked.within(range_of(source_));
  }

  Partition partition() const {
    if (!source_.axis()) return {source_.communicator(), block_.shape(), replicated};
    if (extents_.empty())
      return source_.reshaped(with_extent(block_.shape(), axis_, source_.boundaries().back()),
                              axis_);
    return {source_.communicator(), with_extent(block_.shape(), axis_, extent_), axis_, extents_};
  }

  Partition source_;
  kiln::AnyArray block_;
  int taken_ = 0;                      ///< The source's axes that have been indexed.
  int made_ = 0;                       ///< The view's axes that are final.
  int axis_ = 0;                       ///< Where the split axis went.
  std::vector<std::int64_t> extents_;  ///< Empty unless that was sliced.
  std::int64_t extent_ = 0;
};

template <class Form>
std::int64_t count_form(std::initializer_list<Index> indices) {
  return std::ranges::count_if(
      indices, [](const Index& index) { return std::holds_alternative<Form>(index); });
}

}  // namespace

AnyArray view(AnyArray array, std::initializer_list<Index> indices) {
  return locally(array.communicator(), [&] {
    const std::int64_t named = count_form<Integer>(indices) + count_form<Slice>(indices);
    const std::int64_t others = array.ndim() - named;
    if (others < 0)
      fail<IndexError>("index: {} indices are too many for shape {}", named, text(array.shape()));
    if (count_form<Ellipsis>(indices) > 1)
      fail<IndexError>("index: there can be only one ellipsis");
    Viewer viewer(std::move(array));
    const auto apply = [&]<class Form>(const Form& index) {
      if constexpr (std::is_same_v<Form, Ellipsis>) {
        viewer.skip(others);
      } else {
        viewer.apply(index);
      }
    };
    for (const Index& index : indices) std::visit(apply, index);
    return std::move(viewer).finish();
  });
}

AnyArray permuted(AnyArray x, const Axes& axes) {
  return locally(x.communicator(), [&]() -> AnyArray {
    const Partition source = x.partition();
    kiln::AnyArray block = kiln::permute_dims(std::move(x).local(), axes);
    if (!source.axis()) {
      const Partition partition(source.communicator(), block.shape(), replicated);
      return {partition, std::move(block)};
    }
    int axis = *source.axis();
    for (std::size_t place = 0; place < axes.list().size(); ++place) {
      if (resolve_axis("permute_dims", axes.list()[place], source.shape()) == source.axis())
        axis = static_cast<int>(place);
    }
    Shape shape = with_extent(block.shape(), axis, source.boundaries().back());
    return {source.reshaped(std::move(shape), axis), std::move(block)};
  });
}

AnyArray transposed(AnyArray x) {
  Shape axes;
  for (int axis = x.ndim(); axis-- > 0;) axes.push_back(axis);
  return permuted(std::move(x), axes);
}

}  // namespace kiln::dist::detail
