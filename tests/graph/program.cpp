// The data of a program's uploads, and its listing.
#include "graph/program.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "core/format.hpp"

namespace kiln::random_programs {
namespace {

Number random_element(DType type, std::uint32_t flavour, std::uint64_t bits) {
  const bool has_many_digits = flavour == 2;
  const bool is_extreme = flavour == 3 && bits % 8 == 0;
  bits >>= 3U;
  const auto small = static_cast<std::int64_t>(bits % 9) - 3;
  if (is_floating(type)) {
    constexpr std::array<float, 6> extremes = {NAN, INFINITY, -INFINITY, -0.0F, 3e38F, 1e-30F};
    if (is_extreme) return {.real = extremes.at(bits % extremes.size())};
    const double value = has_many_digits ? std::ldexp(bits, -59) - 2 : static_cast<double>(small);
    return {.real = type == DType::float32 ? static_cast<float>(value) : value};
  }
  if (is_bool(type)) return {.integer = (flavour == 3 ? is_extreme : small > 0) ? 1 : 0};

  const int unused = 64 - 8 * itemsize(type);
  std::int64_t value = small;
  if (has_many_digits) value = static_cast<std::int64_t>(bits * 0x9E3779B97F4A7C15) >> unused;
  if (is_extreme) value = (bits % 2 == 0 ? INT64_MIN : INT64_MAX) >> unused;
  return {.integer = type == DType::uint8 ? value & 0xFF : value};
}

std::string describe(const Operand& operand) {
  if (!operand.variable) return fmt::to_string(operand.scalar);
  return fmt::format(fmt::runtime(operand.is_moved ? "move(x{})" : "x{}"), *operand.variable);
}

std::string describe(const Subscript& subscript) {
  const auto bound = [](std::optional<std::int64_t> at) { return at ? fmt::to_string(*at) : ""; };
  if (subscript.kind == Subscript::Kind::newaxis) return "newaxis";
  if (subscript.kind == Subscript::Kind::integer) return bound(subscript.start);
  return fmt::format("{}:{}:{}", bound(subscript.start), bound(subscript.stop), subscript.step);
}

std::string describe(const Step& step) {
  constexpr std::array names = {
#define KILN_ROW(name) #name,
      KILN_ACTIONS(KILN_ROW)
#undef KILN_ROW
  };
  const Action action = step.action;
  std::vector<std::string> arguments;
  arguments.reserve(step.operands.size() + step.subscripts.size());
  for (const Operand& operand : step.operands) arguments.push_back(describe(operand));
  for (const Subscript& subscript : step.subscripts) arguments.push_back(describe(subscript));
  if (is_source(action) || action == Action::astype) arguments.emplace_back(name(step.type));
  if (is_source(action) || is_reduction(action) ||
      (is_view(action) && action > Action::subscript)) {
    arguments.push_back(fmt::format("({})", fmt::join(step.numbers, ", ")));
  }
  if (step.keepdims) arguments.emplace_back("keepdims");
  if (action == Action::upload) arguments.push_back(fmt::format("seed={}", step.seed));
  return fmt::format("{}{}({})", has_result(action) ? fmt::format("x{} = ", step.result) : "",
                     names.at(static_cast<std::size_t>(action)), fmt::join(arguments, ", "));
}

}  // namespace

std::int64_t size_of(const Integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Numbers uploaded_elements(const Step& upload) {
  std::mt19937_64 random(upload.seed);
  Numbers elements(size_of(upload.numbers));
  for (Number& element : elements) element = random_element(upload.type, upload.seed % 4, random());
  return elements;
}

std::string listing(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.size(); ++i) {
    text += fmt::format("{:4}  {}\n", i, describe(program[i]));
  }
  return text;
}

}  // namespace kiln::random_programs
