// Each view picks places from its base's row-major list of them.
#include "random/eager_array.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kiln::random_programs {
namespace {

Integers row_major_strides(const Integers& shape) {
  Integers strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// `first + index · strides` for every index, in row-major order.
Integers lattice(const Integers& shape, const Integers& strides, std::int64_t first) {
  check_size(shape);
  Integers points = {first};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Integers finer;
    finer.reserve(points.size() * shape[axis]);
    for (const std::int64_t point : points) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) finer.push_back(point + i * strides[axis]);
    }
    points = std::move(finer);
  }
  return points;
}

EagerArray picked(const EagerArray& base, const Integers& shape, const Integers& strides,
                  std::int64_t first = 0) {
  EagerArray view{base.type, shape, base.storage, lattice(shape, strides, first), base.is_writable};
  for (std::int64_t& place : view.places) place = base.places.at(place);
  return view;
}

/// The first index and the number of indices.
std::pair<std::int64_t, std::int64_t> resolve(const Subscript& slice, std::int64_t extent) {
  const bool is_forward = slice.step > 0;
  const std::int64_t low = is_forward ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : otherwise;
  };
  const std::int64_t start = bound(slice.start, is_forward ? low : high);
  const std::int64_t stop = bound(slice.stop, is_forward ? high : low);
  std::int64_t count = 0;
  for (std::int64_t i = start; is_forward ? i < stop : i > stop; i += slice.step) ++count;
  return {start, count};
}

}  // namespace

std::optional<Integers> broadcast_shapes(const Integers& a, const Integers& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Integers shape = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    std::int64_t& extent = shape[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != 1 && b[axis] != extent) return std::nullopt;
  }
  return shape;
}

void check_size(const Integers& shape) {
  // An empty array counts too: listing its positions runs over the axes before the empty one.
  double size = 1;
  for (const std::int64_t extent : shape)
    size *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  require(size <= max_elements && std::ssize(shape) <= max_rank);
}

Integers common_shape(const Integers& a, const Integers& b) {
  const std::optional<Integers> shape = broadcast_shapes(a, b);
  if (!shape) throw InvalidStep();
  check_size(*shape);
  return *shape;
}

Integers counting(std::int64_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

EagerArray EagerArray::holding(DType type, Integers shape, Numbers elements, bool is_uncertain) {
  check_size(shape);
  Integers places = counting(std::ssize(elements));
  return {type, std::move(shape),
          std::make_shared<Storage>(Storage{std::move(elements), is_uncertain}), std::move(places)};
}

Numbers EagerArray::elements() const {
  Numbers numbers(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) numbers[i] = storage->elements[places[i]];
  return numbers;
}

Numbers EagerArray::elements_as(DType new_type, const Integers& new_shape) const {
  Numbers numbers = new_shape == shape ? elements() : broadcast(new_shape).elements();
  if (new_type == type) return numbers;
  require(!is_complex(type) || is_complex(new_type) || is_bool(new_type));
  for (Number& number : numbers) number = converted(number, type, new_type);
  return numbers;
}

std::int64_t EagerArray::extent(std::int64_t axis) const {
  require(axis >= 0 && axis < ndim());
  return shape[axis];
}

EagerArray EagerArray::subscripted(const std::vector<Subscript>& subscripts) const {
  const Integers strides = row_major_strides(shape);
  Integers new_shape;
  Integers new_strides;
  std::int64_t first = 0;
  std::int64_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Subscript::Kind::newaxis) {
      new_shape.push_back(1);
      new_strides.push_back(0);
      continue;
    }
    require(axis < ndim());
    if (subscript.kind == Subscript::Kind::integer) {
      const std::int64_t index = subscript.start.value_or(0);
      require(index >= -shape[axis] && index < shape[axis]);
      first += (index < 0 ? index + shape[axis] : index) * strides[axis];
    } else {
      const auto [start, count] = resolve(subscript, shape[axis]);
      first += start * strides[axis];
      new_shape.push_back(count);
      new_strides.push_back(subscript.step * strides[axis]);
    }
    ++axis;
  }
  new_shape.insert(new_shape.end(), shape.begin() + axis, shape.end());
  new_strides.insert(new_strides.end(), strides.begin() + axis, strides.end());
  return picked(*this, new_shape, new_strides, first);
}

EagerArray EagerArray::permuted(const Integers& axes) const {
  require(axes.size() == shape.size());
  const Integers strides = row_major_strides(shape);
  Integers new_shape;
  Integers new_strides;
  for (const std::int64_t axis : axes) {
    new_shape.push_back(shape[axis]);
    new_strides.push_back(strides[axis]);
  }
  return picked(*this, new_shape, new_strides);
}

EagerArray EagerArray::reshaped(const Integers& new_shape) const {
  EagerArray view = with_shape(new_shape);
  if (places.empty()) return view;

  Integers strides = row_major_strides(new_shape);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    strides[axis] = new_shape[axis] > 1 ? places[strides[axis]] - places[0] : 0;
  }
  if (lattice(new_shape, strides, places[0]) == places) return view;
  return holding(type, new_shape, elements(), storage->is_uncertain);
}

EagerArray EagerArray::broadcast(const Integers& new_shape) const {
  require(broadcast_shapes(shape, new_shape) == new_shape);
  Integers strides = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), new_shape.size() - shape.size(), 0);
  EagerArray view = picked(*this, new_shape, strides);
  view.is_writable = false;
  return view;
}

EagerArray EagerArray::with_shape(const Integers& new_shape) const {
  check_size(new_shape);
  require(size_of(new_shape) == size_of(shape));
  return {type, new_shape, storage, places, is_writable};
}

EagerArray EagerArray::with_axis_moved(std::int64_t from, std::int64_t to) const {
  require(from >= 0 && from < ndim() && to >= 0 && to < ndim());
  Integers axes = counting(ndim());
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, from);
  return permuted(axes);
}

EagerArray EagerArray::with_new_axis(std::int64_t axis) const {
  require(axis >= 0 && axis <= ndim());
  Integers new_shape = shape;
  new_shape.insert(new_shape.begin() + axis, 1);
  return with_shape(new_shape);
}

EagerArray EagerArray::windows(std::int64_t length, std::int64_t axis) const {
  require(length >= 1 && length <= extent(axis));
  Integers new_shape = shape;
  new_shape[axis] -= length - 1;
  new_shape.push_back(length);
  Integers strides = row_major_strides(shape);
  strides.push_back(strides[axis]);
  EagerArray view = picked(*this, new_shape, strides);
  view.is_writable = false;
  return view;
}

EagerArray EagerArray::taken(std::int64_t axis, const Integers& positions) const {
  const std::int64_t length = extent(axis);
  const std::int64_t outer = size_of(std::span(shape).first(axis));
  const std::int64_t inner = size_of(std::span(shape).subspan(axis + 1));
  EagerArray view{type, shape, storage, {}, is_writable};
  view.shape[axis] = std::ssize(positions);
  check_size(view.shape);
  view.places.reserve(size_of(view.shape));
  for (std::int64_t i = 0; i < outer; ++i) {
    for (const std::int64_t position : positions) {
      for (std::int64_t k = 0; k < inner; ++k)
        view.places.push_back(position < 0 ? -1 : places.at((i * length + position) * inner + k));
    }
  }
  return view;
}

Expectation Expectation::exactly(DType type, const Integers& shape, const Numbers& elements) {
  Expectation expectation{type, shape};
  expectation.answers.reserve(elements.size());
  for (const Number element : elements) expectation.answers.push_back({element});
  return expectation;
}

Numbers Expectation::values() const {
  Numbers numbers;
  numbers.reserve(answers.size());
  for (const Answer& answer : answers) numbers.push_back(answer.value);
  return numbers;
}

bool Expectation::has_tolerance() const {
  return std::ranges::any_of(answers, [](const Answer& one) { return one.tolerance.has_value(); });
}

}  // namespace kiln::random_programs
