// Proposes steps that are likely to fit, and keeps those that the eager machine accepts.
#include "graph/program_generator.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "graph/chance.hpp"
#include "graph/eager_machine.hpp"

namespace kiln::random_programs {
namespace {

class Generator : Chance {
 public:
  explicit Generator(std::uint32_t seed) : Chance(seed), is_large_(one_in(8)) {}

  Program run(int statements) {
    for (int done = 0; done < statements;) {
      const std::size_t length = program_.size();
      attempt([&] { done < 2 ? static_cast<void>(source(random_shape())) : statement(); });
      if (program_.size() > length) ++done;
    }
    Step together{Action::eval};
    for (const int variable : shuffled(live_variables())) together.operands.push_back({variable});
    if (one_in(2)) append(together);
    for (const Operand& operand : together.operands) append({Action::read, {operand}});
    return program_;
  }

 private:
  // Parameters.

  Action between(Action first, Action last) {
    const auto start = static_cast<int>(first);
    return static_cast<Action>(start + below(static_cast<int>(last) - start + 1));
  }

  DType random_type() {
    using enum DType;
    return pick<DType>({float32, float32, float32, float64, int32, int32, int64, uint8, bool_});
  }
  std::int64_t random_extent() {
    return one_in(40) ? 0 : pick<std::int64_t>({1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 17, 33, 33, 70});
  }
  Integers random_shape() {
    if (is_large_ && !one_in(3)) {
      return pick<Integers>({{70'001},
                             {131'072},
                             {257, 257},
                             {3, 30'011},
                             {20'003, 4},
                             {9, 4100},
                             {1500, 40},
                             {40, 33, 40},
                             {2, 9001, 3}});
    }
    Integers shape(pick<std::size_t>({0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4}));
    for (std::int64_t& extent : shape) extent = random_extent();
    if (shape.size() > 1 && one_in(4)) shape[0] = shape[1];
    require(size_of(shape) < 6000);
    return shape;
  }
  Operand random_scalar() {
    return {.scalar = pick<double>({0, 1, 1, 2, 3, 7, -1, -4, 0.5, -0.25, 0.1})};
  }

  // Variables.

  /// A copy, as appending a step may rebind the variable.
  Integers shape_of(int variable) const { return machine_.array({variable}).shape; }
  DType type_of(int variable) const { return machine_.array({variable}).type; }

  std::vector<int> live_variables() const {
    std::vector<int> live;
    for (int variable = 0; variable < variable_count; ++variable) {
      if (machine_.variable(variable)) live.push_back(variable);
    }
    return live;
  }

  /// Favours the latest result, so that chains grow, but not so that all end in single numbers.
  int any_array() {
    int variable = machine_.variable(latest_) && one_in(2) ? latest_ : pick(live_variables());
    while (size_of(shape_of(variable)) < 2 && !one_in(5)) variable = pick(live_variables());
    in_use_.push_back(variable);
    return variable;
  }

  /// The last use of an array that this statement made usually takes its handle.
  Operand use(int variable) {
    const bool is_temporary = std::ranges::count(temporaries_, variable) > 0;
    return {variable, is_temporary ? !one_in(4) : one_in(12)};
  }

  void append(const Step& step) {
    machine_.run(step);
    program_.push_back(step);
  }

  int define(Step step, std::optional<int> variable = {}) {
    std::vector<int> unused;
    for (int candidate = 0; candidate < variable_count; ++candidate) {
      if (std::ranges::count(in_use_, candidate) == 0) unused.push_back(candidate);
    }
    step.result = variable ? *variable : pick(unused);
    append(step);
    in_use_.push_back(step.result);
    temporaries_.push_back(step.result);
    return latest_ = step.result;
  }

  // Expressions, which return the variable that holds their result.

  int source(const Integers& shape, std::optional<DType> type = {}) {
    Step step{.action = Action::upload, .type = type ? *type : random_type(), .numbers = shape};
    if (one_in(6)) {
      step.action = Action::full;
      step.operands = {{.scalar = static_cast<double>(below(is_bool(step.type) ? 2 : 4))}};
    } else if (itemsize(step.type) > 1 && one_in(5)) {
      const int line =
          define({.action = Action::arange, .type = step.type, .numbers = {size_of(shape)}});
      if (shape.size() == 1) return line;
      step = {.action = Action::reshape, .operands = {use(line)}, .numbers = shape};
    } else {
      step.seed = static_cast<std::uint32_t>(below(1000));
    }
    return define(step);
  }

  Subscript random_subscript(std::int64_t extent) {
    if (extent > 0 && one_in(5)) return {Subscript::Kind::integer, below(2 * extent) - extent};
    Subscript slice{.step = pick<std::int64_t>({1, 1, 1, 1, -1, -1, 2, -2, 3})};
    if (one_in(2)) slice.start = below(extent / 3 + 2);
    if (one_in(2)) slice.stop = one_in(2) ? -1 - below(extent / 4 + 1) : extent - 1 + below(3);
    if (slice.step < 0 && !one_in(10)) std::swap(slice.start, slice.stop);
    return slice;
  }

  int subscript(Operand base, std::vector<Subscript> subscripts) {
    return define(
        {.action = Action::subscript, .operands = {base}, .subscripts = std::move(subscripts)});
  }

  Integers regrouped(const Integers& shape) {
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

  static Integers axes_of(const Integers& shape) {
    Integers axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }

  int view(Operand base) {
    using enum Action;
    const Integers shape = shape_of(base.variable.value());
    Step step{pick<Action>({subscript, subscript, subscript, subscript, permute_dims, permute_dims,
                            reshape, reshape, broadcast_to, share}),
              {base}};
    if (step.action == permute_dims) step.numbers = shuffled(axes_of(shape));
    if (step.action == reshape) step.numbers = regrouped(shape);
    if (step.action == broadcast_to) {
      if (one_in(2)) step.numbers.push_back(1 + below(4));
      for (const auto extent : shape)
        step.numbers.push_back(extent == 1 ? random_extent() : extent);
    }
    for (std::size_t axis = 0; step.action == subscript && axis <= shape.size(); ++axis) {
      if (one_in(8)) step.subscripts.push_back({Subscript::Kind::newaxis});
      if (axis < shape.size()) step.subscripts.push_back(random_subscript(shape[axis]));
    }
    return define(step);
  }

  int reduction(Operand operand, bool keepdims) {
    const Integers all = axes_of(shape_of(operand.variable.value()));
    const Action action = one_in(3) ? Action::sum : between(Action::sum, Action::argmax);
    Integers axes = all;
    if (!all.empty() && !one_in(4)) {
      axes = shuffled(all);
      axes.resize(action >= Action::argmin || one_in(2) ? 1 : 1 + below(all.size()));
      std::ranges::sort(axes);
    }
    return define({.action = action, .operands = {operand}, .numbers = axes, .keepdims = keepdims});
  }

  /// An array that broadcasts to the variable's shape, and often aliases it or derives from it.
  int partner(int variable) {
    Integers shape = shape_of(variable);
    switch (below(8)) {
      case 0: return reduction({variable}, true);
      case 1: {
        std::vector<Subscript> flips(shape.size());
        for (Subscript& flip : flips) flip.step = one_in(3) ? 1 : -1;
        return subscript({variable}, flips);
      }
      case 2:
        if (shape.size() != 2 || shape[0] != shape[1]) break;
        return define(
            {.action = Action::permute_dims, .operands = {{variable}}, .numbers = {1, 0}});
      case 3:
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

  /// Two views of the array, one a step further along some axis.
  std::array<int, 2> neighbours(int variable) {
    std::vector<Subscript> ahead(1 + pick(axes_of(shape_of(variable))));
    std::vector<Subscript> behind = ahead;
    ahead.back().start = 1;
    behind.back().stop = -1;
    if (one_in(2)) std::swap(ahead, behind);
    return {subscript({variable}, ahead), subscript({variable}, behind)};
  }

  int binary(Operand a, Operand b, std::optional<int> result = {}) {
    if (a.variable == b.variable) a.is_moved = b.is_moved = false;
    if (one_in(3)) std::swap(a, b);
    const Action last = one_in(2) ? Action::multiply : Action::not_equal;
    return define({between(Action::add, last), {a, b}}, result);
  }

  int as_type(int variable, DType type) {
    if (type_of(variable) == type) return variable;
    return define({.action = Action::astype, .operands = {use(variable)}, .type = type});
  }

  Operand partner_or_scalar(int variable) {
    return one_in(3) ? random_scalar() : use(partner(variable));
  }

  int elementwise(int x, std::optional<int> result = {}) {
    if (one_in(5)) {
      return define({.action = between(Action::copy, Action::sqrt),
                     .operands = {use(x)},
                     .type = random_type()},
                    result);
    }
    if (one_in(7)) {
      const Operand threshold = partner_or_scalar(x);
      const int mask = define({Action::less, {{x}, {threshold.variable, false, threshold.scalar}}});
      return define({Action::where, {use(mask), {x}, partner_or_scalar(x)}}, result);
    }
    const Operand other = partner_or_scalar(x);
    return binary(use(x), other, result);
  }

  /// Compares every row with every row of a partner, and reduces twice, as a nearest centre does.
  int pairwise(int x) {
    const int other = subscript(use(partner(x)), {{Subscript::Kind::newaxis}});
    const int column = subscript({x}, {{}, {Subscript::Kind::newaxis}});
    const Operand left = use(column);
    const int inner = reduction(use(binary(left, use(other))), false);
    return one_in(2) ? reduction(use(inner), false) : inner;
  }

  int operation(int x) {
    const std::int64_t choice = below(16);
    if (choice < 5) return view(use(x));
    if (choice < 11) return elementwise(x);
    if (choice < 14) {
      const bool keepdims = one_in(2);
      return reduction(use(x), keepdims);
    }
    if (choice == 14) return pairwise(x);
    const auto [ahead, behind] = neighbours(x);
    const Operand left = use(ahead);
    return binary(left, use(behind));
  }

  /// Several operations whose intermediate results have no handles afterwards, so that they fuse.
  int formula(int x, bool keeps_shape) {
    const std::vector<int> reserved = in_use_;
    const auto earlier_temporaries = std::ssize(temporaries_);
    for (std::int64_t count = 2 + below(5); count > 0; --count) {
      x = keeps_shape ? elementwise(x) : operation(x);
      in_use_ = reserved;
      in_use_.push_back(x);
    }
    for (const int made : std::span(temporaries_).subspan(earlier_temporaries)) {
      if (made != x && machine_.variable(made)) append({Action::drop, {{made}}});
    }
    return x;
  }

  // Statements.

  void write(int base) {
    int destination = base;
    int value = base;
    if (one_in(4)) {
      const auto [ahead, behind] = neighbours(base);
      destination = ahead;
      value = behind;
    } else {
      if (!one_in(3)) destination = view({base});
      const Action action = one_in(2) ? Action::fill : Action::add_assign;
      if (one_in(4)) return append({action, {{destination}, random_scalar()}});
      value = partner(destination);
    }
    if (one_in(2)) value = one_in(2) ? elementwise(value) : formula(value, true);
    const Operand given = use(as_type(value, type_of(destination)));
    append({one_in(2) ? Action::assign : Action::add_assign, {{destination}, given}});
    if (destination != base && !one_in(3)) append({Action::drop, {{destination}}});
  }

  /// Repeats a body that updates one variable, for as long as its steps stay valid.
  void loop(int x) {
    const auto first = std::ssize(program_);
    for (std::int64_t count = 1 + below(3); count > 0 && machine_.variable(x); --count) {
      attempt([&] {
        in_use_ = {x};
        one_in(3) ? write(x) : static_cast<void>(elementwise(x, x));
      });
    }
    const Program body(program_.begin() + first, program_.end());
    const bool is_long = !is_large_ && one_in(6);
    for (std::int64_t count = is_long ? 40 : 1 + below(4); count > 0; --count) {
      for (const Step& step : body) append(step);
    }
  }

  void observe(int x) {
    Step step{between(Action::drop, Action::read), {{x}}};
    if (step.action == Action::synchronize && one_in(2)) step.operands.clear();
    while (step.action == Action::eval && !one_in(3)) step.operands.push_back({any_array()});
    append(step);
  }

  void statement() {
    const std::int64_t choice = below(24);
    if (choice == 0) {
      source(random_shape());
      return;
    }
    const int x = any_array();
    if (choice < 9) {
      operation(x);
    } else if (choice < 11) {
      elementwise(x, x);
    } else if (choice < 16) {
      formula(x, one_in(4));
    } else if (choice < 20) {
      write(x);
    } else if (choice == 20) {
      loop(x);
    } else {
      observe(x);
    }
  }

  /// The steps before an invalid one stay in the program.
  template <class Statement>
  void attempt(const Statement& statement) {
    in_use_.clear();
    temporaries_.clear();
    try {
      statement();
    } catch (const InvalidStep&) {
      in_use_.clear();
    }
  }

  bool is_large_;
  EagerMachine machine_;
  Program program_;
  int latest_ = 0;
  // Of the current statement:
  std::vector<int> in_use_;
  std::vector<int> temporaries_;
};

}  // namespace

Program generate(std::uint32_t seed, int statements) { return Generator(seed).run(statements); }

}  // namespace kiln::random_programs
