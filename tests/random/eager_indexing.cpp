// Views, gathers and joins, each as a choice among its operands' places.
#include <algorithm>

#include "kiln/promotion.hpp"
#include "random/eager_functions.hpp"

namespace kiln::random_programs {
namespace {

using enum Action;

std::int64_t modulo(std::int64_t a, std::int64_t b) { return (a % b + b) % b; }

template <class Function>
Integers tabulated(std::int64_t count, const Function& function) {
  check_size({count});
  Integers values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = function(i);
  return values;
}

EagerArray flattened(const EagerArray& x) { return x.with_shape({size_of(x.shape)}); }

/// Whether they are in range must not depend on which right answer kiln chose earlier.
Integers positions_in(const EagerArray& indices, std::int64_t extent) {
  const EagerArray::Storage& storage = *indices.storage;
  require(is_integer(indices.type) && extent > 0);
  require(!storage.is_uncertain || (storage.bound > 0 && storage.bound <= extent));
  const std::int64_t lowest = is_signed_integer(indices.type) ? -extent : 0;
  return tabulated(std::ssize(indices.places), [&](std::int64_t i) {
    const std::int64_t index = storage.elements[indices.places[i]].integer;
    require(index >= lowest && index < extent);
    return modulo(index, extent);
  });
}

/// The shape with another in place of some of its axes.
Integers spliced(Integers shape, std::int64_t axis, std::int64_t count, const Integers& middle) {
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + count), middle.begin(),
               middle.end());
  return shape;
}

EagerArray taken_by(const EagerArray& x, const EagerArray& indices, std::int64_t axis) {
  const EagerArray slices = x.taken(axis, positions_in(indices, x.extent(axis)));
  return slices.with_shape(spliced(x.shape, axis, 1, indices.shape));
}

EagerArray taken_along(const EagerArray& x, const EagerArray& indices, std::int64_t axis) {
  const std::int64_t length = x.extent(axis);
  require(indices.ndim() == x.ndim());
  const std::int64_t count = indices.shape[axis];
  const Integers shape = spliced(x.shape, axis, 1, {count});
  const std::int64_t inner = size_of(std::span(shape).subspan(axis + 1));
  EagerArray result{x.type, shape, x.storage, positions_in(indices.broadcast(shape), length)};
  for (std::int64_t i = 0; i < std::ssize(result.places); ++i)
    result.places[i] =
        x.places[(i / inner / count * length + result.places[i]) * inner + i % inner];
  return result;
}

EagerArray masked(const EagerArray& x, const EagerArray& mask) {
  require(!mask.storage->is_uncertain && mask.ndim() > 0 && mask.ndim() <= x.ndim());
  require(std::equal(mask.shape.begin(), mask.shape.end(), x.shape.begin()));
  const Numbers flags = mask.elements();
  Integers positions = counting(std::ssize(flags));
  std::erase_if(positions, [&](std::int64_t i) { return !is_true(flags[i]); });
  return x.with_shape(spliced(x.shape, 0, mask.ndim(), {std::ssize(flags)})).taken(0, positions);
}

EagerArray picked_by(const EagerArray& x, const EagerArray& rows, const EagerArray& columns) {
  const Integers shape = common_shape(rows.shape, columns.shape);
  require(!shape.empty());
  Integers positions = positions_in(rows.broadcast(shape), x.extent(0));
  const Integers offsets = positions_in(columns.broadcast(shape), x.extent(1));
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] = positions[i] * x.shape[1] + offsets[i];
  const EagerArray merged = x.with_shape(spliced(x.shape, 0, 2, {x.shape[0] * x.shape[1]}));
  return merged.taken(0, positions).with_shape(spliced(x.shape, 0, 2, shape));
}

EagerArray rolled(const EagerArray& x, std::int64_t shift, std::int64_t axis) {
  const std::int64_t length = x.extent(axis);
  return x.taken(axis,
                 tabulated(length, [&](std::int64_t i) { return modulo(i - shift, length); }));
}

/// The modes are numbered as in `PadMode`.
std::int64_t padded_position(const Step& step, std::int64_t i, std::int64_t length) {
  if (i >= 0 && i < length) return i;
  if (step.action == pad) return -1;
  if (step.n == 0 || length == 1) return std::clamp<std::int64_t>(i, 0, length - 1);
  if (step.n == 3) return modulo(i, length);
  const std::int64_t period = step.n == 1 ? 2 * length - 2 : 2 * length;
  const std::int64_t phase = modulo(i, period);
  return phase < length ? phase : period - phase - (step.n == 1 ? 0 : 1);
}

Expectation padded(const Step& step, EagerArray x) {
  require(step.action == pad || !x.places.empty());
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t length = x.shape[axis];
    x = x.taken(axis, tabulated(step.list[0] + length + step.list[1], [&](std::int64_t i) {
                  return padded_position(step, i - step.list[0], length);
                }));
  }
  const Number filler = converted({step.n}, DType::int64, x.type);
  Expectation result{x.type, x.shape};
  result.answers.reserve(x.places.size());
  for (const std::int64_t place : x.places)
    result.answers.push_back({place < 0 ? filler : x.storage->elements[place]});
  return result;
}

EagerArray tiled(EagerArray x, Integers times) {
  while (x.ndim() < std::ssize(times)) x = x.with_new_axis(0);
  times.insert(times.begin(), x.shape.size() - times.size(), 1);
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t length = x.shape[axis];
    x = x.taken(axis, tabulated(length * times[axis], [&](std::int64_t i) { return i % length; }));
  }
  return x;
}

EagerArray repeated_each(const EagerArray& x, const EagerArray& counts, std::int64_t axis) {
  require(is_integer(counts.type) && !counts.storage->is_uncertain);
  require(counts.shape == Integers{x.extent(axis)});
  Integers positions;
  std::int64_t position = 0;
  for (const Number count : counts.elements()) {
    require(count.integer >= 0 && count.integer < 10);
    positions.insert(positions.end(), count.integer, position++);
  }
  return x.taken(axis, positions);
}

Expectation triangle(const Step& step, const EagerArray& x) {
  const std::int64_t rows = x.extent(x.ndim() - 2);
  const std::int64_t columns = x.shape.back();
  Expectation result = Expectation::of(x);
  for (std::int64_t i = 0; i < std::ssize(result.answers); ++i) {
    const std::int64_t diagonal = i % columns - i / columns % rows;
    if (step.action == tril ? diagonal > step.n : diagonal < step.n) result.answers[i] = {};
  }
  return result;
}

Expectation joined(const Step& step, const Arrays& parts) {
  const std::int64_t axis = step.axis();
  DType type = parts.front().type;
  for (const EagerArray& part : parts) type = result_type(type, part.type);
  Numbers elements;
  Integers shape;
  for (const EagerArray& given : parts) {
    const EagerArray part =
        (step.action == stack ? given.with_new_axis(axis) : given).with_axis_moved(axis, 0);
    if (shape.empty()) shape = spliced(part.shape, 0, 1, {0});
    require(spliced(part.shape, 0, 1, {shape[0]}) == shape);
    shape[0] += part.shape[0];
    const Numbers more = part.elements_as(type, part.shape);
    elements.insert(elements.end(), more.begin(), more.end());
  }
  return Expectation::of(EagerArray::holding(type, shape, elements).with_axis_moved(0, axis));
}

EagerArray rearranged(const Step& step, const Arrays& operands) {
  EagerArray x = operands.front();
  switch (step.action) {
    case roll:
      for (std::size_t i = 0; i < step.axes.size(); ++i) x = rolled(x, step.list[i], step.axes[i]);
      return x;
    case roll_flat: return rolled(flattened(x), step.n, 0).with_shape(x.shape);
    case tile: return tiled(x, step.list);
    case repeat:
      return x.taken(step.axis(), tabulated(x.extent(step.axis()) * step.n,
                                            [&](std::int64_t i) { return i / step.n; }));
    case repeat_each: return repeated_each(x, operands[1], step.axis());
    case take_flat: return taken_by(flattened(x), operands[1], 0);
    case pick: return picked_by(x, operands[1], operands[2]);
    default: return eager_selection(step, x, operands[1]);
  }
}

}  // namespace

EagerArray eager_view(const Step& step, const EagerArray& x) {
  switch (step.action) {
    case subscript: return x.subscripted(step.subscripts);
    case permute_dims: return x.permuted(step.axes);
    case transpose:
      return x.permuted(tabulated(x.ndim(), [&](std::int64_t i) { return x.ndim() - 1 - i; }));
    case moveaxis: return x.with_axis_moved(step.axis(), step.n);
    case flip: {
      std::vector<Subscript> slices(x.shape.size());
      for (const std::int64_t axis : step.axes) {
        require(axis < x.ndim());
        slices[axis].step = -1;
      }
      return x.subscripted(slices);
    }
    case expand_dims: return x.with_new_axis(step.axis());
    case squeeze: {
      Integers shape = x.shape;
      std::erase(shape, 1);
      return x.with_shape(shape);
    }
    case reshape: return x.reshaped(step.list);
    case broadcast_to: return x.broadcast(step.list);
    case windows: return x.windows(step.n, step.axis());
    default: return x;
  }
}

EagerArray eager_selection(const Step& step, const EagerArray& x, const EagerArray& indices) {
  switch (step.action) {
    case take:
    case scatter_add: return taken_by(x, indices, step.axis());
    case take_along_axis:
    case put_along_axis: return taken_along(x, indices, step.axis());
    default:
      require(indices.ndim() > 0);
      return is_bool(indices.type) ? masked(x, indices) : taken_by(x, indices, 0);
  }
}

Expectation eager_rearrangement(const Step& step, const Arrays& operands) {
  switch (step.action) {
    case pad:
    case pad_by_mode: return padded(step, operands.front());
    case tril:
    case triu: return triangle(step, operands.front());
    case concat:
    case stack: return joined(step, operands);
    default: return Expectation::of(rearranged(step, operands));
  }
}

}  // namespace kiln::random_programs
