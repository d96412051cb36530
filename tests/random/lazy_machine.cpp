// Gives the names in the table of actions their meanings.
#include "random/lazy_machine.hpp"

#include <utility>

#include "kiln/kiln.hpp"
#include "random/custom_functions.hpp"

namespace kiln::random_programs {
namespace {

AnyArray subscripted(AnyArray x, const std::vector<Subscript>& subscripts) {
  std::vector<detail::Index> indices;
  for (const Subscript& item : subscripts) {
    switch (item.kind) {
      case Subscript::Kind::integer: indices.emplace_back(item.start.value_or(0)); break;
      case Subscript::Kind::newaxis: indices.emplace_back(newaxis); break;
      default: indices.emplace_back(Slice{item.start, item.stop, item.step});
    }
  }
  return AnyArray(detail::untyped::index(std::move(x), indices));
}

struct Statement {
  Statement(const Step& given, Variables& all) : step(given), variables(all) {}

  AnyArray array(std::size_t position) const {
    const Operand& operand = step.operands[position];
    AnyArray& held = variables.at(operand.variable.value());
    return operand.is_moved ? std::exchange(held, AnyArray()) : held;
  }
  AnyArray x() const { return array(0); }
  AnyArray y() const { return array(1); }
  AnyArray z() const { return array(2); }
  AnyArray& target() const { return variables.at(step.operands[0].variable.value()); }
  std::vector<AnyArray> xs() const {
    std::vector<AnyArray> arrays(step.operands.size());
    for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i] = array(i);
    return arrays;
  }

  /// An array or a scalar, as the public templates pass it on.
  detail::Operand operand(std::size_t position) const {
    const Operand& given = step.operands[position];
    if (!given.variable) {
      if (given.is_whole()) return static_cast<std::int64_t>(given.scalar);
      return given.scalar;
    }
    AnyArray& held = variables.at(*given.variable);
    if (given.is_moved) return std::move(held);
    return held;
  }

  AnyArray result() const {
#define KILN_OPERANDS_1 operand(0)
#define KILN_OPERANDS_2 operand(0), operand(1)
#define KILN_OPERANDS_3 operand(0), operand(1), operand(2)
#define KILN_BY_COUNT(name, count) \
  case Action::name: return AnyArray(detail::untyped::name(KILN_OPERANDS_##count));
#define KILN_ROW(name, ...) \
  case Action::name: return __VA_ARGS__;
#define KILN_TYPED_ROW(name, rule, ...) KILN_ROW(name, __VA_ARGS__)
    switch (step.action) {
      KILN_SOURCES(KILN_ROW)
      KILN_VIEWS(KILN_ROW)
      KILN_ELEMENTWISE(KILN_BY_COUNT)
      KILN_REDUCTIONS(KILN_TYPED_ROW)
      KILN_ROW_FUNCTIONS(KILN_TYPED_ROW)
      KILN_REARRANGEMENTS(KILN_ROW)
      KILN_SEARCHES(KILN_ROW)
      KILN_PRODUCTS(KILN_ROW)
      KILN_CONVERSIONS(KILN_ROW)
      default: return {};
    }
#undef KILN_BY_COUNT
#undef KILN_TYPED_ROW
#undef KILN_ROW
  }

  void perform() const {
#define KILN_ROW(name, ...) \
  case Action::name: __VA_ARGS__; break;
    switch (step.action) {
      KILN_WRITES(KILN_ROW)
      KILN_CONTROLS(KILN_ROW)
      default: break;
    }
#undef KILN_ROW
  }

  const Step& step;
  Variables& variables;
  const DType type = step.type;
  const Shape list = step.list;
  const Axes axes = step.axes;
  const std::int64_t axis = step.axis();
  const std::int64_t n = step.n;
  const bool flag = step.flag;
  const std::vector<Subscript>& subscripts = step.subscripts;
};

}  // namespace

void run_lazily(const Step& step, Variables& variables) {
  const Statement statement(step, variables);
  if (!has_result(step.action)) {
    if (step.action != Action::read) statement.perform();
    return;
  }
  AnyArray result = statement.result();
  for (const Operand& operand : step.operands) {
    if (operand.is_moved) variables.at(operand.variable.value()).release();
  }
  variables.at(step.result) = std::move(result);
}

Numbers run_alone(const Step& step, DType type, std::span<const Numbers> arrays) {
  // All lengths that are multiples of this share one kernel.
  constexpr std::size_t unit = 256;
  const std::size_t count = arrays.front().size();
  Step alone = step;
  Variables variables;
  for (int i = 0; i < std::ssize(alone.operands); ++i) {
    if (!alone.operands[i].variable) continue;
    alone.operands[i] = {i};
    Numbers padded = arrays[i];
    padded.resize((count / unit + 1) * unit);
    variables.at(i) = kiln::from_bytes(to_bytes(padded, type), {padded.size()}, type);
  }
  Numbers elements = elements_of(Statement(alone, variables).result());
  elements.resize(count);
  return elements;
}

}  // namespace kiln::random_programs
