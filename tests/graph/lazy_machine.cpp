// Spells each action as a user would.
#include "graph/lazy_machine.hpp"

#include <stdexcept>
#include <type_traits>
#include <utility>

#include "kiln/kiln.hpp"

namespace kiln::random_programs {
namespace {

/// Calls `function(T{})` for one of the types that programs use.
template <class Function>
auto with_type(DType type, const Function& function) {
  switch (type) {
    case DType::bool_: return function(bool{});
    case DType::uint8: return function(std::uint8_t{});
    case DType::int32: return function(std::int32_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::float32: return function(float{});
    case DType::float64: return function(double{});
    default: throw std::logic_error("no program has the type " + std::string(name(type)));
  }
}

AnyArray source(const Step& step) {
  const Shape shape = step.numbers;
  if (step.action == Action::arange) return arange(0, shape[0], 1, step.type);
  if (step.action == Action::full) {
    return full(shape, static_cast<std::int64_t>(step.operands[0].scalar), step.type);
  }
  return with_type(step.type, [&]<class T>(T) -> AnyArray {
    std::vector<T> values;
    for (const Number number : uploaded_elements(step)) {
      values.push_back(is_floating(step.type) ? static_cast<T>(number.real)
                                              : static_cast<T>(number.integer));
    }
    return from_host(values, shape);
  });
}

/// Indexes one axis, after `leading` and as many more whole axes as `skipped` says.
template <class... Leading>
AnyArray subscript_axis(AnyArray x, int skipped, const Subscript& item, Leading... leading) {
  if constexpr (sizeof...(Leading) < max_rank) {
    if (skipped > 0) return subscript_axis(std::move(x), skipped - 1, item, slice(), leading...);
  }
  switch (item.kind) {
    case Subscript::Kind::integer: return std::move(x)(leading..., item.start.value_or(0));
    case Subscript::Kind::newaxis: return std::move(x)(leading..., newaxis);
    default: return std::move(x)(leading..., Slice{item.start, item.stop, item.step});
  }
}

AnyArray unary(const Step& step, AnyArray x) {
  switch (step.action) {
    case Action::subscript: {
      int axis = 0;
      for (const Subscript& item : step.subscripts) {
        x = subscript_axis(std::move(x), axis, item);
        if (item.kind != Subscript::Kind::integer) ++axis;
      }
      return x;
    }
    case Action::permute_dims: return permute_dims(std::move(x), step.numbers);
    case Action::reshape: return reshape(std::move(x), step.numbers);
    case Action::broadcast_to: return broadcast_to(std::move(x), step.numbers);
    case Action::copy: return std::move(x).copy();
    case Action::astype: return astype(std::move(x), step.type);
    case Action::negative: return -std::move(x);
    case Action::sqrt: return sqrt(std::move(x));
    default: return x;
  }
}

AnyArray reduction(Action action, AnyArray x, const Axes& axes, KeepDims keep) {
  switch (action) {
    case Action::sum: return sum(std::move(x), axes, keep);
    case Action::prod: return prod(std::move(x), axes, keep);
    case Action::min: return min(std::move(x), axes, keep);
    case Action::max: return max(std::move(x), axes, keep);
    case Action::any: return any(std::move(x), axes, keep);
    case Action::all: return all(std::move(x), axes, keep);
    case Action::argmin: return argmin(std::move(x), axes, keep);
    default: return argmax(std::move(x), axes, keep);
  }
}

template <class A, class B>
AnyArray binary(Action action, A a, B b) {
  switch (action) {
    case Action::add: return std::move(a) + std::move(b);
    case Action::subtract: return std::move(a) - std::move(b);
    case Action::multiply: return std::move(a) * std::move(b);
    case Action::divide: return std::move(a) / std::move(b);
    case Action::floor_divide: return floor_divide(std::move(a), std::move(b));
    case Action::maximum: return maximum(std::move(a), std::move(b));
    case Action::minimum: return minimum(std::move(a), std::move(b));
    case Action::less: return std::move(a) < std::move(b);
    case Action::less_equal: return std::move(a) <= std::move(b);
    case Action::equal: return std::move(a) == std::move(b);
    default: return std::move(a) != std::move(b);
  }
}

}  // namespace

Numbers elements_of(const AnyArray& array) {
  return with_type(array.dtype(), [&]<class T>(T) {
    Numbers numbers;
    for (const T value : array.to_vector<T>()) {
      numbers.push_back(std::is_floating_point_v<T>
                            ? Number{.real = static_cast<double>(value)}
                            : Number{.integer = static_cast<std::int64_t>(value)});
    }
    return numbers;
  });
}

void LazyMachine::run(const Step& step) {
  if (has_result(step.action)) {
    variables_.at(step.result) = result(step);
  } else if (is_write(step.action)) {
    write(step);
  } else if (step.action == Action::drop) {
    variables_.at(step.operands[0].variable.value()) = AnyArray();
  } else if (step.action != Action::read) {
    evaluate(step);
  }
}

AnyArray LazyMachine::array(const Operand& operand) {
  AnyArray& held = variables_.at(operand.variable.value());
  return operand.is_moved ? std::exchange(held, AnyArray()) : held;
}

std::variant<AnyArray, std::int64_t, double> LazyMachine::array_or_scalar(const Operand& operand) {
  if (operand.variable) return array(operand);
  if (operand.is_whole()) return static_cast<std::int64_t>(operand.scalar);
  return operand.scalar;
}

template <class Function>
AnyArray LazyMachine::with_pair(const Operand& left, const Operand& right,
                                const Function& function) {
  if (left.variable) {
    return std::visit([&](auto b) { return function(array(left), std::move(b)); },
                      array_or_scalar(right));
  }
  return std::visit([&](auto a) { return function(std::move(a), array(right)); },
                    array_or_scalar(left));
}

AnyArray LazyMachine::result(const Step& step) {
  const std::vector<Operand>& operands = step.operands;
  if (is_source(step.action)) return source(step);
  if (is_reduction(step.action)) {
    AnyArray total =
        reduction(step.action, array(operands[0]), step.numbers, KeepDims(step.keepdims));
    // Programs have no uint64, and these sums and products wrap as int64's do.
    return total.dtype() == DType::uint64 ? astype(std::move(total), DType::int64) : total;
  }
  if (step.action == Action::where) {
    return with_pair(operands[1], operands[2], [&](auto a, auto b) {
      return where(array(operands[0]), std::move(a), std::move(b));
    });
  }
  if (operands.size() == 1) return unary(step, array(operands[0]));
  return with_pair(operands[0], operands[1],
                   [&](auto a, auto b) { return binary(step.action, std::move(a), std::move(b)); });
}

void LazyMachine::write(const Step& step) {
  AnyArray& destination = variables_.at(step.operands[0].variable.value());
  const auto write_from = [&]<class Source>(Source given) {
    if (step.action == Action::add_assign) {
      destination += std::move(given);
    } else if constexpr (std::is_same_v<Source, AnyArray>) {
      destination.assign(std::move(given));
    } else {
      destination.fill(given);
    }
  };
  std::visit(write_from, array_or_scalar(step.operands[1]));
}

void LazyMachine::evaluate(const Step& step) {
  std::vector<AnyArray> arrays;
  arrays.reserve(step.operands.size());
  for (const Operand& operand : step.operands) arrays.push_back(array(operand));
  if (step.action == Action::eval) {
    eval(arrays);
  } else if (arrays.empty()) {
    synchronize();
  } else {
    synchronize(arrays.front());
  }
}

}  // namespace kiln::random_programs
