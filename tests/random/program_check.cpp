// Runs kiln first and the reference after it, so that the reference can follow kiln's choices.
//
// A floating-point sum has many right answers. Reading it at once would keep it from fusing, so a
// lazy copy of it is read when the program has ended. The reference checks that copy against a
// bound, and goes on from it: whatever else used the sum must have seen exactly those bits.
#include "random/program_check.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/format.hpp"
#include "random/custom_functions.hpp"
#include "random/eager_machine.hpp"
#include "random/lazy_machine.hpp"

namespace kiln::random_programs {
namespace {

/// What kiln made of one step.
struct Observation {
  DType type = DType::bool_;
  Integers shape;
  std::optional<Numbers> elements;
};

std::vector<Observation> observe(const Program& program) {
  Variables variables;
  std::vector<Observation> observations(program.size());
  std::map<std::size_t, AnyArray> copies;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    run_lazily(step, variables);
    const bool is_read = step.action == Action::read;
    if (!is_read && !has_result(step.action)) continue;
    const AnyArray& array = variables.at(is_read ? step.operands[0].variable.value() : step.result);
    observations[i] = {array.dtype(), Integers(array.shape().begin(), array.shape().end())};
    if (is_read) observations[i].elements = elements_of(array);
    if (step.is_open) copies.emplace(i, array.copy());
  }
  for (const auto& [i, copy] : copies) observations[i].elements = elements_of(copy);
  return observations;
}

std::string text_of(Number number, DType type) {
  if (is_exact(type)) return fmt::to_string(number.integer);
  return is_complex(type) ? fmt::format("{}{:+}j", number.real, number.imag)
                          : fmt::to_string(number.real);
}

std::optional<Fault> difference(std::size_t step, const Observation& actual,
                                const Expectation& expected) {
  if (actual.type != expected.type || actual.shape != expected.shape) {
    return Fault{fmt::format("step {} gives {} {}, not {} {}", step, actual.type,
                             Shape(actual.shape), expected.type, Shape(expected.shape))};
  }
  for (std::size_t i = 0; actual.elements && i < expected.answers.size(); ++i) {
    const Answer& answer = expected.answers[i];
    if (answer.admits(actual.elements->at(i))) continue;
    return Fault{
        fmt::format("at step {}, element {} of {} {} is {}, not {} ± {}", step, i, actual.type,
                    Shape(actual.shape), text_of(actual.elements->at(i), actual.type),
                    text_of(answer.value, actual.type), answer.tolerance.value_or(0)),
        step, i, answer};
  }
  return std::nullopt;
}

class Shrinker {
 public:
  Shrinker(Program program, const std::function<bool(const Program&)>& fails)
      : program_(std::move(program)), fails_(fails) {}

  Program run() {
    for (int before = -1; std::exchange(before, successes_) != successes_;) {
      remove_runs();
      simplify_steps();
      reduce_extents();
    }
    return program_;
  }

 private:
  bool try_program(Program candidate) {
    constexpr int max_trials = 600;
    if (trials_ >= max_trials) return false;
    try {
      EagerMachine machine;
      for (Step& step : candidate) {
        machine.run(step);
        step.is_open = machine.was_open();
      }
    } catch (const InvalidStep&) {
      return false;
    }
    ++trials_;
    if (!fails_(candidate)) return false;
    program_ = std::move(candidate);
    ++successes_;
    return true;
  }

  bool try_step(std::size_t position, Step step) {
    Program candidate = program_;
    candidate[position] = std::move(step);
    return try_program(std::move(candidate));
  }

  void remove_runs() {
    for (auto run = std::ssize(program_) / 2; run > 0; run /= 2) {
      for (auto end = std::ssize(program_); end >= run; end -= run) {
        Program shorter = program_;
        shorter.erase(shorter.begin() + end - run, shorter.begin() + end);
        try_program(std::move(shorter));
      }
    }
  }

  void remove_operands(std::size_t position) {
    for (auto k = std::ssize(program_[position].operands); k-- > 0;) {
      Step fewer = program_[position];
      fewer.operands.erase(fewer.operands.begin() + k);
      if (!fewer.operands.empty()) try_step(position, std::move(fewer));
    }
  }

  /// Puts an upload of the same shape, or an operand, in the place of each result.
  void simplify_steps() {
    std::vector<Step> uploads;
    EagerMachine machine;
    for (const Step& step : program_) {
      const Expectation made = machine.run(step);
      uploads.push_back(
          {.action = Action::upload, .result = step.result, .type = made.type, .list = made.shape});
    }
    for (std::size_t i = program_.size(); i-- > 0;) {
      const Step step = program_[i];
      if (step.action == Action::eval) remove_operands(i);
      if (!has_result(step.action) || step.action == Action::upload) continue;
      if (step.action == Action::wrap) uploads[i].n = step.n;
      if (try_step(i, uploads[i])) continue;
      uploads[i].n = 2;
      if (try_step(i, uploads[i]) || step.action == Action::share) continue;
      for (const Operand& operand : step.operands) {
        if (try_step(i, {Action::share, {operand}, step.result})) break;
      }
    }
  }

  /// Changes an extent wherever it stands, so that shapes still agree.
  void reduce_extents() {
    std::set<std::int64_t, std::greater<>> extents;
    for (const Step& step : program_) {
      if (sources.has(step.action)) extents.insert(step.list.begin(), step.list.end());
    }
    for (const std::int64_t extent : extents) {
      for (const std::int64_t smaller :
           {std::int64_t{1}, std::int64_t{2}, extent / 2, extent * 7 / 8}) {
        if (smaller < 1 || smaller >= extent) continue;
        Program candidate = program_;
        for (Step& step : candidate) std::ranges::replace(step.list, extent, smaller);
        if (try_program(std::move(candidate))) break;
      }
    }
  }

  Program program_;
  const std::function<bool(const Program&)>& fails_;
  int trials_ = 0;
  int successes_ = 0;
};

}  // namespace

std::optional<Fault> find_fault(const Program& program) {
  try {
    const std::vector<Observation> observations = observe(program);
    EagerMachine reference(run_alone);
    for (std::size_t i = 0; i < program.size(); ++i) {
      const Step& step = program[i];
      const Expectation expected = reference.run(step);
      if (step.action != Action::read && !has_result(step.action)) continue;
      Observation actual = observations[i];
      if (reference.oracles_choice()) actual.elements = reference.oracles_choice();
      if (auto fault = difference(i, actual, expected)) return fault;
      if (step.is_open) reference.adopt(step, actual.elements.value());
    }
  } catch (const std::exception& error) {
    return Fault{fmt::format("it throws \"{}\"", error.what())};
  }
  return std::nullopt;
}

Program shrunk(Program program, const std::function<bool(const Program&)>& fails) {
  return Shrinker(std::move(program), fails).run();
}

}  // namespace kiln::random_programs
