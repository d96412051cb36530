// Puts a step's values in place of the names in its action's expression.
#include "random/listing.hpp"

#include <array>
#include <cctype>
#include <map>
#include <set>
#include <string_view>

#include "core/format.hpp"

namespace kiln::random_programs {
namespace {

std::string expression_of(Action action) {
#define KILN_ROW(name, ...) \
  case Action::name: return #__VA_ARGS__;
#define KILN_TYPED_ROW(name, rule, ...) KILN_ROW(name, __VA_ARGS__)
#define KILN_BY_COUNT(name, count) \
  case Action::name: return #name + std::string("(x(), y(), z()").substr(0, 5 * count - 1) + ")";
  switch (action) {
    KILN_SOURCES(KILN_ROW)
    KILN_VIEWS(KILN_ROW)
    KILN_ELEMENTWISE(KILN_BY_COUNT)
    KILN_REDUCTIONS(KILN_TYPED_ROW)
    KILN_ROW_FUNCTIONS(KILN_TYPED_ROW)
    KILN_REARRANGEMENTS(KILN_ROW)
    KILN_SEARCHES(KILN_ROW)
    KILN_PRODUCTS(KILN_ROW)
    KILN_CONVERSIONS(KILN_ROW)
    KILN_WRITES(KILN_ROW)
    KILN_CONTROLS(KILN_ROW)
  }
#undef KILN_BY_COUNT
#undef KILN_TYPED_ROW
#undef KILN_ROW
  return {};
}

std::string text_of(const Operand& operand) {
  if (!operand.variable) return fmt::format("{}{}", operand.scalar, operand.is_whole() ? "L" : "");
  return fmt::format(fmt::runtime(operand.is_moved ? "std::move(x{})" : "x{}"), *operand.variable);
}

std::string text_of(const Subscript& item) {
  const auto bound = [](std::optional<std::int64_t> at) { return at ? fmt::to_string(*at) : "{}"; };
  if (item.kind == Subscript::Kind::newaxis) return "newaxis";
  if (item.kind == Subscript::Kind::integer) return bound(item.start);
  if (!item.start && !item.stop && item.step == 1) return "slice()";
  return fmt::format("slice({}, {}, {})", bound(item.start), bound(item.stop), item.step);
}

std::string text_of(double value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  return fmt::format("{:#}", value);
}

template <class T>
std::vector<std::string> texts_of(const std::vector<T>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const T& item : items) texts.push_back(text_of(item));
  return texts;
}

std::string expression_of(const Step& step) {
  std::vector<std::string> operands = texts_of(step.operands);
  if (step.action == Action::subscript)
    return fmt::format("{}({})", operands[0], fmt::join(texts_of(step.subscripts), ", "));
  const std::string all = fmt::format("std::vector{{{}}}", fmt::join(operands, ", "));
  operands.resize(std::max<std::size_t>(operands.size(), 3));
  const std::map<std::string, std::string, std::less<>> meanings = {
      {"x", operands[0]},
      {"y", operands[1]},
      {"z", operands[2]},
      {"target", operands[0]},
      {"xs", all},
      {"type", fmt::format("DType::{}{}", step.type, is_bool(step.type) ? "_" : "")},
      {"list", fmt::format("Shape{{{}}}", fmt::join(step.list, ", "))},
      {"axes", fmt::format("{{{}}}", fmt::join(step.axes, ", "))},
      {"axis", fmt::to_string(step.axis())},
      {"n", fmt::to_string(step.n)},
      {"flag", fmt::to_string(step.flag)}};

  const std::string pattern = expression_of(step.action);
  std::string text;
  for (std::size_t start = 0; start < pattern.size();) {
    std::size_t end = start;
    while (end < pattern.size() && (std::isalpha(pattern[end]) != 0 || pattern[end] == '_')) ++end;
    end = std::max(end, start + 1);
    const std::string_view word = std::string_view(pattern).substr(start, end - start);
    const auto meaning = meanings.find(word);
    text += meaning != meanings.end() ? meaning->second : word;
    start = end + (meaning != meanings.end() && pattern.compare(end, 2, "()") == 0 ? 2 : 0);
  }
  return text;
}

std::string reading(const std::string& array, std::size_t step, const Fault& fault) {
  if (step != fault.step) return fmt::format("  elements_of({});\n", array);
  const auto& [value, tolerance] = fault.answer;
  return fmt::format("  EXPECT_TRUE(holds({}, {}, {{{{{}, {}, {}}}{}}}));\n", array, fault.element,
                     value.integer, text_of(value.real), text_of(value.imag),
                     tolerance ? ", " + text_of(*tolerance) : "");
}

}  // namespace

std::string listing(const Program& program, const Fault& fault) {
  std::set<int> variables;
  std::string body;
  std::string ending;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    if (step.action == Action::read) {
      body += reading(text_of(step.operands[0]), i, fault);
    } else if (has_result(step.action)) {
      variables.insert(step.result);
      body += fmt::format("  x{} = {};\n", step.result, expression_of(step));
    } else {
      body += fmt::format("  {};\n", expression_of(step));
    }
    if (step.is_open || (i == fault.step && step.action != Action::read)) {
      body += fmt::format("  const AnyArray copy{} = x{}.copy();\n", i, step.result);
      ending += reading(fmt::format("copy{}", i), i, fault);
    }
  }
  return fmt::format("  AnyArray x{};\n{}{}", fmt::join(variables, ", x"), body, ending);
}

}  // namespace kiln::random_programs
