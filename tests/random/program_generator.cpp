// Combines operations into formulas, writes and loops.
#include "random/program_generator.hpp"

#include <algorithm>
#include <span>

#include "random/program_builder.hpp"

namespace kiln::random_programs {
namespace {

class Generator : ProgramBuilder {
 public:
  explicit Generator(std::uint32_t seed) : ProgramBuilder(seed) {}

  Program run() {
    // Most programs are short, since the time goes on compiling their kernels.
    const std::int64_t statements =
        one_in(40) && !is_large() ? between(8, 20) : pick<int>({1, 1, 1, 2, 2, 3, 4});
    for (std::int64_t done = 0; done < statements;) {
      if (live_variables().empty()) {
        attempt([&] { source(random_shape()); });
      } else if (attempt([&] { statement(done + 1 == statements); })) {
        ++done;
      }
    }
    Step together{Action::eval};
    for (const int variable : shuffled(live_variables())) together.operands.push_back({variable});
    if (!together.operands.empty() && !one_in(3)) append(together);
    for (const Operand& operand : together.operands) append({Action::read, {operand}});
    return program_;
  }

 private:
  // Expressions, which return the variable that holds their result.

  /// Two views of the array, one a step further along some axis.
  std::array<int, 2> neighbours(int variable) {
    std::vector<Subscript> ahead(1 + random_axis(variable));
    std::vector<Subscript> behind = ahead;
    ahead.back().start = 1;
    behind.back().stop = -1;
    if (one_in(2)) std::swap(ahead, behind);
    return {subscript({variable}, ahead), subscript({variable}, behind)};
  }

  int binary(Operand a, Operand b, std::optional<int> result = {}) {
    if (one_in(3)) std::swap(a, b);
    return define(
        {among(one_in(2) ? Actions{Action::add, Action::divide} : binary_functions), {a, b}},
        result);
  }

  Operand partner_or_scalar(int variable) {
    return one_in(3) ? random_scalar() : use(partner(variable));
  }

  int elementwise(int x, std::optional<int> result = {}) {
    const std::int64_t choice = below(16);
    if (choice < 4) return define({among(unary_functions), {use(x)}}, result);
    if (choice < 6) {
      return define({.action = among({Action::copy, Action::astype}),
                     .operands = {use(x)},
                     .type = random_type()},
                    result);
    }
    if (choice < 8) {
      const Action action = one_in(2) ? Action::where : among({Action::fma, Action::clip});
      const Operand second = action == Action::where ? use(mask(x)) : partner_or_scalar(x);
      const Operand third = partner_or_scalar(x);
      Step step{action, {use(x), second, third}};
      if (action == Action::where) std::swap(step.operands[0], step.operands[1]);
      return define(step, result);
    }
    const Operand other = partner_or_scalar(x);
    return binary(use(x), other, result);
  }

  /// Compares every row with every row of a partner, and reduces twice, as a nearest centre does.
  int pairwise(int x) {
    Integers centres = shape_of(x);
    require(!centres.empty());
    centres.front() = between(1, 12);
    const int given = one_in(2) ? partner(x) : source(centres, type_of(x));
    const int column = subscript({x}, {{}, {Subscript::Kind::newaxis}});
    const Operand left = use(column);
    const int inner = reduction(use(binary(left, use(given))), false);
    return one_in(2) ? reduction(use(inner), false) : inner;
  }

  int row_function(int x) {
    Step step{among(row_functions)};
    if (step.action == Action::scan) x = as_type(x, DType::int32);
    step.axes = {random_axis(x)};
    step.n = below(std::min<std::int64_t>(shape_of(x)[step.axis()], one_in(2) ? 5 : 300) + 1);
    step.flag = one_in(2);
    step.operands = {use(x)};
    return define(step);
  }

  /// What `take` or `take_along_axis` could be given.
  int indices_along(int x, std::int64_t axis, bool for_each_row) {
    Integers shape = shape_of(x);
    const std::int64_t extent = shape[axis];
    if (!one_in(2)) shape[axis] = between(1, 40);
    if (for_each_row) return indices(shape, extent);
    return indices(one_in(5) ? Integers{3, shape[axis]} : Integers{shape[axis]}, extent);
  }

  void choose_indices(Step& step, int x) {
    using enum Action;
    const Integers shape = shape_of(x);
    if (step.action == select && one_in(2)) {
      step.operands = {use(mask(x))};
    } else if (step.action == pick) {
      require(shape.size() > 1);
      const int rows = indices_along(x, 0, false);
      const int columns = indices(one_in(2) ? shape_of(rows) : Integers{2, 1, 1}, shape[1]);
      step.operands = {use(rows), use(columns)};
    } else if (step.action == take_flat) {
      step.operands = {use(indices(one_in(2) ? shape : random_shape(), size_of(shape)))};
    } else if (step.action == repeat_each) {
      step.operands = {use(indices({shape[step.axis()]}, 4))};
    } else {
      step.operands = {use(indices_along(x, step.action == select ? 0 : step.axis(),
                                         step.action == take_along_axis))};
    }
  }

  int rearrangement(int x) {
    using enum Action;
    Step step{among(rearrangements)};
    step.axes = {random_axis(x)};
    step.n =
        Actions{pad, repeat}.has(step.action) ? below(is_bool(type_of(x)) ? 2 : 4) : between(-9, 9);
    if (step.action == roll && one_in(2)) step.axes = counting(std::ssize(shape_of(x)));
    if (step.action == roll) {
      for (std::size_t i = 0; i < step.axes.size(); ++i) step.list.push_back(between(-9, 9));
    } else if (step.action == pad || step.action == pad_by_mode) {
      step.list = {below(4), below(4)};
    } else if (step.action == tile) {
      step.list = {between(1, 3), between(1, 3)};
    } else if (step.action == concat || step.action == stack) {
      for (std::int64_t count = between(1, 3); count > 0; --count) {
        Integers shape = shape_of(x);
        if (step.action == concat) shape[step.axis()] = below(20);
        step.operands.push_back({one_in(2) ? source(shape) : partner(x)});
      }
    } else if (step.action == repeat_each || step.action >= take) {
      choose_indices(step, x);
    }
    step.operands.insert(step.operands.begin(), use(x));
    return define(step);
  }

  int search(int x) {
    Step step{among(searches)};
    step.flag = one_in(2);
    if (step.action == Action::nonzero) step.axes = {random_axis(x)};
    if (step.action == Action::bincount)
      x = indices({size_of(shape_of(x))}, pick<int>({3, 90, 5000}));
    if (step.action >= Action::isin)
      step.operands = {use(as_type(one_in(2) ? any_array() : partner(x), type_of(x)))};
    step.operands.insert(step.operands.begin(), use(x));
    return define(step);
  }

  int product(int x) {
    const Action action = among(products);
    const Integers shape = shape_of(x);
    require(!shape.empty());
    Integers other{shape.back()};
    const bool is_transposed = one_in(3);
    if (!one_in(5)) other.push_back(one_in(3) ? between(30, 70) : between(1, 9));
    if ((action == Action::einsum) != is_transposed) std::ranges::reverse(other);
    int y = action == Action::vecdot ? partner(x)
                                     : source(other, one_in(4) ? random_type() : type_of(x));
    if (action != Action::vecdot && is_transposed) y = define({Action::transpose, {use(y)}});
    const Operand left = use(x);
    return define({action, {left, use(y)}});
  }

  int conversion(int x) {
    using enum Action;
    Step step{.action = among({reinterpret, kernel}), .type = random_type()};
    step.n = below(20);
    step.flag = one_in(2);
    if (step.action == map_with_loop || step.action == kernel) {
      x = as_type(x, DType::int32);
    } else if (step.action >= isclose) {
      const DType type = step.action == isclose && one_in(2) ? DType::float64 : DType::float32;
      x = as_type(x, type);
      step.operands = {use(as_type(partner(x), type))};
    }
    step.operands.insert(step.operands.begin(), use(x));
    return define(step);
  }

  int operation(int x) {
    const std::int64_t choice = below(40);
    if (choice < 8) return view(use(x));
    if (choice < 18) return elementwise(x);
    if (choice < 24) {
      const bool keepdims = one_in(2);
      return reduction(use(x), keepdims);
    }
    if (choice < 30) return rearrangement(x);
    if (choice < 33) return row_function(x);
    if (choice < 35) return conversion(x);
    if (choice == 35) return search(x);
    if (choice == 36) return product(x);
    if (choice < 39) return pairwise(x);
    const auto [ahead, behind] = neighbours(x);
    const Operand left = use(ahead);
    return binary(left, use(behind));
  }

  /// Several operations whose intermediate results have no handles afterwards, so that they fuse.
  int formula(int x, bool keeps_shape) {
    const std::vector<int> reserved = in_use_;
    const auto earlier_temporaries = std::ssize(temporaries_);
    for (std::int64_t count = between(2, 5); count > 0; --count) {
      attempt([&] { x = keeps_shape ? elementwise(x) : operation(x); });
      in_use_ = reserved;
      in_use_.push_back(x);
    }
    for (const int made : std::span(temporaries_).subspan(earlier_temporaries)) {
      if (made != x && machine_.variable(made)) append({Action::drop, {{made}}});
    }
    return x;
  }

  // Statements.

  void write_by_indices(int x) {
    using enum Action;
    Step step{among({copy_range, scatter_add})};
    const Integers shape = shape_of(x);
    if (step.action == copy_range) {
      const int y = as_type(any_array(), type_of(x));
      step.n = below(std::min(size_of(shape), size_of(shape_of(y))) + 1);
      step.list = {below(size_of(shape) - step.n + 1), below(size_of(shape_of(y)) - step.n + 1)};
      step.operands = {{x}, use(y)};
      return append(step);
    }
    step.axes = {step.action == put ? 0 : random_axis(x)};
    require(!shape.empty());
    const int chosen = step.action == put && one_in(2)
                           ? mask(x)
                           : indices_along(x, step.axis(), step.action == put_along_axis);
    const Action reading = step.action == put           ? select
                           : step.action == scatter_add ? take
                                                        : take_along_axis;
    const int old = define({.action = reading, .operands = {{x}, {chosen}}, .axes = step.axes});
    const int values = as_type(
        one_in(2) ? elementwise(old) : source(one_in(3) ? Integers{} : shape_of(old)), type_of(x));
    step.operands = {{x}, use(chosen), use(values)};
    append(step);
  }

  void write(int base) {
    int destination = base;
    int value = base;
    if (one_in(4)) {
      const auto [ahead, behind] = neighbours(base);
      destination = ahead;
      value = behind;
    } else {
      if (!one_in(3)) destination = view({base});
      if (one_in(3)) return write_by_indices(destination);
      if (one_in(5)) {
        return append({.action = among({Action::fill, Action::increment}),
                       .operands = {{destination}},
                       .n = below(2)});
      }
      value = partner(destination);
    }
    if (one_in(2)) value = one_in(2) ? elementwise(value) : formula(value, true);
    const Operand given = use(one_in(3) ? value : as_type(value, type_of(destination)));
    append({one_in(2) ? Action::assign : among({Action::add_assign, Action::multiply_assign}),
            {{destination}, given}});
    if (destination != base && !one_in(3)) append({Action::drop, {{destination}}});
  }

  /// Repeats a body that updates one variable, for as long as its steps stay valid.
  void loop(int x) {
    const auto first = std::ssize(program_);
    for (std::int64_t count = between(1, 3); count > 0 && machine_.variable(x); --count) {
      in_use_ = {x};
      temporaries_.clear();
      attempt([&] { one_in(3) ? write(x) : static_cast<void>(elementwise(x, x)); });
    }
    const Program body(program_.begin() + first, program_.end());
    const bool is_long = !is_large() && one_in(6);
    for (std::int64_t count = is_long ? 40 : between(1, 4); count > 0; --count) {
      if (!attempt([&] { std::ranges::for_each(body, [&](const Step& step) { append(step); }); }))
        break;
    }
  }

  void observe(int x) {
    Step step{among(controls), {{x}}};
    if (step.action == Action::synchronize_all) step.operands.clear();
    while (step.action == Action::eval && !one_in(3)) step.operands.push_back({any_array()});
    append(step);
  }

  void statement(bool is_last) {
    in_use_.clear();
    temporaries_.clear();
    if (one_in(20)) source(random_shape());
    const int x = any_array();
    const std::int64_t choice = below(20);
    if (choice < 5) {
      operation(x);
    } else if (choice < 6) {
      elementwise(x, x);
    } else if (choice < 14) {
      formula(x, one_in(4));
    } else if (choice < 19) {
      write(x);
    } else {
      loop(x);
    }
    if (!is_last && one_in(4)) observe(any_array());
  }

  /// If a step turns out to be invalid, it undoes those before it, unless one of them wrote.
  template <class Steps>
  bool attempt(const Steps& steps) {
    const EagerMachine before = machine_;
    const auto length = std::ssize(program_);
    try {
      steps();
      return true;
    } catch (const InvalidStep&) {
      const auto is_write = [](const Step& step) { return writes.has(step.action); };
      if (std::none_of(program_.begin() + length, program_.end(), is_write)) {
        machine_ = before;
        program_.resize(length);
      }
      return false;
    }
  }
};

}  // namespace

Program generate(std::uint32_t seed) { return Generator(seed).run(); }

}  // namespace kiln::random_programs
