// Runs kiln first and the reference after it, so that the reference can follow kiln's choices.
//
// A floating-point sum has many right answers. Reading it at once would keep it from fusing, so a
// lazy copy of it is read when the program has ended. The reference checks that copy against a
// bound, and goes on from it: whatever else used the sum must have seen exactly those bits.
#include "graph/program_check.hpp"

#include <map>

#include "core/format.hpp"
#include "graph/eager_machine.hpp"
#include "graph/lazy_machine.hpp"
#include "graph/program_generator.hpp"

namespace kiln::random_programs {
namespace {

/// What kiln made of one step.
struct Observation {
  DType type = DType::bool_;
  Integers shape;
  std::optional<Numbers> elements;
};

/// Whether each step's result is open. Throws `InvalidStep`.
std::vector<bool> open_steps(const Program& program) {
  EagerMachine reference;
  std::vector<bool> is_open;
  for (const Step& step : program) is_open.push_back(reference.run(step).is_open);
  return is_open;
}

std::vector<Observation> observe(const Program& program, const std::vector<bool>& is_open) {
  LazyMachine machine;
  std::vector<Observation> observations(program.size());
  std::map<std::size_t, AnyArray> copies;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    machine.run(step);
    const bool is_read = step.action == Action::read;
    if (!is_read && !has_result(step.action)) continue;
    const AnyArray& array =
        machine.variable(is_read ? step.operands[0].variable.value() : step.result);
    observations[i] = {array.dtype(), Integers(array.shape().begin(), array.shape().end())};
    if (is_read) observations[i].elements = elements_of(array);
    if (is_open[i]) copies.emplace(i, array.copy());
  }
  for (const auto& [i, copy] : copies) observations[i].elements = elements_of(copy);
  return observations;
}

std::optional<std::string> difference(const Observation& actual, const Expectation& expected) {
  if (actual.type != expected.type || actual.shape != expected.shape) {
    return fmt::format("it gives {} {}, not {} {}", actual.type, Shape(actual.shape), expected.type,
                       Shape(expected.shape));
  }
  const auto text = [&](Number number) {
    return is_floating(actual.type) ? fmt::to_string(number.real) : fmt::to_string(number.integer);
  };
  for (std::size_t i = 0; actual.elements && i < expected.answers.size(); ++i) {
    const Answer& answer = expected.answers[i];
    if (answer.admits(actual.elements->at(i))) continue;
    return fmt::format("element {} of {} {} is {}, not {} ± {}", i, actual.type,
                       Shape(actual.shape), text(actual.elements->at(i)), text(answer.value),
                       answer.tolerance.value_or(0));
  }
  return std::nullopt;
}

bool is_valid_and_fails(const Program& program) {
  try {
    return find_fault(program).has_value();
  } catch (const InvalidStep&) {
    return false;
  }
}

/// Removes runs of steps, ever shorter ones, for as long as a fault remains.
Program shortened(Program program) {
  constexpr int max_trials = 2000;
  int trials = 0;
  for (auto run = std::ssize(program) / 2; run > 0 && trials < max_trials;) {
    const std::size_t length = program.size();
    for (auto end = std::ssize(program); end >= run; end -= run, ++trials) {
      Program shorter = program;
      shorter.erase(shorter.begin() + end - run, shorter.begin() + end);
      if (is_valid_and_fails(shorter)) program = std::move(shorter);
    }
    if (run > 1 || program.size() == length) run /= 2;
  }
  return program;
}

}  // namespace

std::optional<std::string> find_fault(const Program& program) {
  const std::vector<bool> is_open = open_steps(program);
  std::vector<Observation> observations;
  try {
    observations = observe(program, is_open);
  } catch (const std::exception& error) {
    return fmt::format("kiln throws \"{}\"", error.what());
  }

  EagerMachine reference;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    const Expectation expected = reference.run(step);
    if (step.action != Action::read && !has_result(step.action)) continue;
    if (const auto fault = difference(observations[i], expected)) {
      return fmt::format("at step {}, {}", i, *fault);
    }
    if (is_open[i]) reference.adopt(step, observations[i].elements.value());
  }
  return std::nullopt;
}

::testing::AssertionResult agrees_with_reference(std::uint32_t seed, int statements) {
  const Program program = generate(seed, statements);
  const std::optional<std::string> fault = find_fault(program);
  if (!fault) return ::testing::AssertionSuccess();
  const Program shortest = shortened(program);
  return ::testing::AssertionFailure() << fmt::format(
             "seed {}, {} statements: {}\nShortened to this, {}:\n{}", seed, statements, *fault,
             find_fault(shortest).value_or("it fails only sometimes"), listing(shortest));
}

}  // namespace kiln::random_programs
