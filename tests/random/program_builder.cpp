// Chooses types, shapes, views and operands.
#include "random/program_builder.hpp"

#include <algorithm>

#include "support/types.hpp"

namespace kiln::random_programs {

ProgramBuilder::ProgramBuilder(std::uint32_t seed) : Chance(seed) {
  const std::int64_t choice = below(16);
  scale_ = choice < 10 ? Scale::small : choice < 15 ? Scale::medium : Scale::large;
  for (DType& type : usual_types_) {
    type = one_in(3) ? pick<DType>({DType::float32, DType::float32, DType::float64, DType::int32})
                     : test::every_dtype.at(below(test::every_dtype.size()));
  }
}

DType ProgramBuilder::random_type() {
  if (one_in(8)) return test::every_dtype.at(below(test::every_dtype.size()));
  return usual_types_.at(one_in(4) ? 1 : 0);
}

std::int64_t ProgramBuilder::small_extent() {
  if (one_in(50)) return 0;
  return pick<std::int64_t>({1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16, 17, 32, 33, 64, 70});
}

// Beyond the small ones, shapes have narrow rows, tiles, long rows, or work for several threads.
// Extents fall on and beside powers of two, so that there are vector tails, and none.
Integers ProgramBuilder::random_shape() {
  if (scale_ == Scale::small || one_in(5)) {
    Integers shape(pick<std::size_t>({0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4}));
    for (std::int64_t& extent : shape) extent = small_extent();
    if (shape.size() > 1 && one_in(4)) shape[0] = shape[1];
    require(size_of(shape) < 3000);
    return shape;
  }
  const auto near_power = [&](int low, int high) {
    const std::int64_t power = std::int64_t{1} << between(low, high);
    return one_in(3) ? power + below(power) : power + between(-1, 1);
  };
  const std::int64_t size = is_large() ? near_power(16, 17) : near_power(9, 13);
  Integers shape;
  for (std::int64_t count = pick<std::int64_t>({0, 1, 1, 1, 1, 2}); count > 0; --count)
    shape.push_back(one_in(2) ? between(2, 9) : near_power(4, is_large() ? 9 : 7));
  require(size_of(shape) <= size);
  shape.push_back(size / size_of(shape));
  if (shape.size() == 2 && one_in(5))
    shape[0] = shape[1] = static_cast<std::int64_t>(std::sqrt(size));
  return shuffled(shape);
}

Operand ProgramBuilder::random_scalar() {
  return {.scalar = pick<double>({0, 1, 1, 2, 2, 3, 7, 40, -1, -4, 0.5, -0.25, 0.1})};
}

std::vector<int> ProgramBuilder::live_variables() const {
  std::vector<int> live;
  for (int variable = 0; variable < variable_count; ++variable) {
    if (machine_.variable(variable)) live.push_back(variable);
  }
  return live;
}

// It favours the latest result, so that chains grow, but not so that all end in single numbers.
int ProgramBuilder::any_array() {
  int variable = machine_.variable(latest_) && one_in(2) ? latest_ : pick(live_variables());
  while (size_of(shape_of(variable)) < 2 && !one_in(5)) variable = pick(live_variables());
  in_use_.push_back(variable);
  return variable;
}

Operand ProgramBuilder::use(int variable) {
  const bool is_temporary = std::ranges::count(temporaries_, variable) > 0;
  return {variable, is_temporary ? !one_in(6) : one_in(12)};
}

void ProgramBuilder::append(Step step) {
  for (Operand& operand : step.operands) {
    if (std::ranges::count(step.operands, operand.variable, &Operand::variable) > 1)
      operand.is_moved = false;
  }
  machine_.run(step);
  step.is_open = machine_.was_open();
  program_.push_back(std::move(step));
}

int ProgramBuilder::define(Step step, std::optional<int> variable) {
  std::vector<int> unused;
  for (int candidate = 0; candidate < variable_count; ++candidate) {
    if (std::ranges::count(in_use_, candidate) == 0) unused.push_back(candidate);
  }
  const int result = step.result = variable ? *variable : pick(unused);
  append(std::move(step));
  in_use_.push_back(result);
  temporaries_.push_back(result);
  return latest_ = result;
}

int ProgramBuilder::source(const Integers& shape, std::optional<DType> type) {
  Step step{.action = one_in(4) ? Action::wrap : Action::upload, .list = shape};
  step.type = type ? *type : random_type();
  step.n = below(1000);
  step.flag = !one_in(3);
  if (one_in(4)) {
    Step generated = step;
    generated.action = among({Action::full, Action::uniform});
    generated.n = below(is_bool(step.type) ? 2 : 4);
    try {
      return define(generated);
    } catch (const InvalidStep&) {
      return define(step);
    }
  }
  return define(step);
}

Subscript ProgramBuilder::random_subscript(std::int64_t extent) {
  if (extent > 0 && one_in(6)) return {Subscript::Kind::integer, below(2 * extent) - extent};
  Subscript slice{.step = pick<std::int64_t>({1, 1, 1, 1, 1, -1, -1, 2, -2, 3})};
  if (one_in(2)) slice.start = below(extent / 3 + 2);
  if (one_in(2)) slice.stop = one_in(2) ? -1 - below(extent / 4 + 1) : extent - 1 + below(3);
  if (slice.step < 0 && !one_in(10)) std::swap(slice.start, slice.stop);
  return slice;
}

int ProgramBuilder::subscript(Operand base, std::vector<Subscript> subscripts) {
  return define(
      {.action = Action::subscript, .operands = {base}, .subscripts = std::move(subscripts)});
}

Integers ProgramBuilder::regrouped(const Integers& shape) {
  std::int64_t rest = size_of(shape);
  Integers new_shape;
  while (new_shape.size() < 3 && !one_in(3)) {
    const std::int64_t extent = shape.empty() || one_in(2) ? 1 + below(4) : pick(shape);
    if (extent == 0 || rest % extent != 0) continue;
    new_shape.push_back(extent);
    rest /= extent;
  }
  new_shape.push_back(rest);
  return shuffled(new_shape);
}

Integers ProgramBuilder::some_axes(std::size_t rank) {
  Integers axes = counting(static_cast<std::int64_t>(rank));
  if (axes.empty() || one_in(5)) return axes;
  if (one_in(3)) return {axes.back()};
  axes = shuffled(axes);
  axes.resize(one_in(2) ? 1 : 1 + below(rank));
  std::ranges::sort(axes);
  return axes;
}

int ProgramBuilder::view(Operand base) {
  using enum Action;
  const int variable = base.variable.value();
  const Integers shape = shape_of(variable);
  Step step{one_in(3)
                ? among(views)
                : Chance::pick<Action>({subscript, subscript, subscript, permute_dims, reshape}),
            {base}};
  if (step.action == permute_dims) step.axes = shuffled(counting(std::ssize(shape)));
  if (step.action == flip) step.axes = some_axes(shape.size());
  if (step.action == expand_dims) step.axes = {below(shape.size() + 1)};
  if (step.action == moveaxis || step.action == windows) {
    step.axes = {random_axis(variable)};
    step.n = step.action == moveaxis ? random_axis(variable) : between(1, 5);
  }
  if (step.action == reshape) step.list = regrouped(shape);
  if (step.action == broadcast_to) {
    if (one_in(2)) step.list.push_back(1 + below(4));
    for (const auto extent : shape) step.list.push_back(extent == 1 ? small_extent() : extent);
  }
  for (std::size_t axis = 0; step.action == subscript && axis <= shape.size(); ++axis) {
    if (one_in(10)) step.subscripts.push_back({Subscript::Kind::newaxis});
    if (axis < shape.size()) step.subscripts.push_back(random_subscript(shape[axis]));
  }
  return define(step);
}

int ProgramBuilder::reduction(Operand operand, bool keepdims) {
  Step step{one_in(4) ? Action::sum
                      : among(one_in(2) ? Actions{Action::sum, Action::mean} : reductions)};
  step.axes = some_axes(shape_of(operand.variable.value()).size());
  step.n = below(9);
  step.flag = keepdims;
  if (step.action == Action::reduce && type_of(*operand.variable) != DType::int32)
    operand = use(define({.action = Action::astype, .operands = {operand}, .type = DType::int32}));
  step.operands = {operand};
  return define(step);
}

int ProgramBuilder::as_type(int variable, DType type) {
  if (type_of(variable) == type) return variable;
  return define({.action = Action::astype, .operands = {{variable}}, .type = type});
}

int ProgramBuilder::partner(int variable) {
  Integers shape = shape_of(variable);
  switch (below(8)) {
    case 0:
    case 1: return reduction({variable}, true);
    case 2: {
      std::vector<Subscript> flips(shape.size());
      for (Subscript& flip : flips) flip.step = one_in(3) ? 1 : -1;
      return subscript({variable}, flips);
    }
    case 3:
      if (shape.size() == 2 && shape[0] == shape[1])
        return define({Action::transpose, {{variable}}});
      std::ranges::reverse(shape);
      return define({Action::transpose, {use(source(shape))}});
    case 4:
    case 5:
      for (std::int64_t& extent : shape) extent = one_in(3) ? 1 : extent;
      if (!shape.empty() && one_in(3)) shape.erase(shape.begin());
      return source(shape, one_in(3) ? random_type() : type_of(variable));
    default: break;
  }
  std::vector<int> fitting = live_variables();
  std::erase_if(fitting,
                [&](int other) { return broadcast_shapes(shape, shape_of(other)) != shape; });
  in_use_.push_back(pick(fitting));
  return in_use_.back();
}

int ProgramBuilder::indices(const Integers& shape, std::int64_t extent) {
  using enum DType;
  std::vector<int> fitting = live_variables();
  std::erase_if(fitting,
                [&](int other) { return shape_of(other) != shape || is_complex(type_of(other)); });
  const DType type = extent < 100 && one_in(3) ? pick<DType>({int8, uint8, int16, uint16})
                                               : pick<DType>({int64, int64, int32, uint32, uint64});
  const int given =
      fitting.empty() || one_in(2) ? source(shape, type) : as_type(pick(fitting), type);
  const bool counts_back =
      is_signed_integer(type) && !machine_.array({given}).storage->is_uncertain && one_in(3);
  const auto divisor = static_cast<double>(counts_back ? -extent : extent);
  const bool is_own =
      std::ranges::count(temporaries_, given) > 0 && std::ranges::count(fitting, given) == 0;
  return define({Action::remainder, {{given, is_own}, {.scalar = divisor}}});
}

int ProgramBuilder::mask(int variable) {
  const Action action = is_complex(type_of(variable)) ? Action::not_equal : among(comparisons);
  const Operand threshold = one_in(2) ? random_scalar() : Operand{partner(variable)};
  return define({action, {{variable}, threshold}});
}

}  // namespace kiln::random_programs
