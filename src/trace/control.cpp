// Records branches and loops as blocks, and their exits as assignments to flags.
#include "trace/control.hpp"

#include "core/format.hpp"
#include "trace/tape.hpp"

namespace kiln::trace {
namespace {

Traced as_condition(Value value) { return value.cast(DType::bool_).traced(); }

LoopFlags declare_flags(Tape& tape) {
  return {tape.append(Kind::declare, DType::bool_), tape.append(Kind::declare, DType::bool_)};
}

void record_body(Tape& tape, LoopFlags flags, const Block& body) {
  tape.loops.push_back(flags);
  body();
  tape.loops.pop_back();
  tape.close();
}

void raise_flag(Traced flag) { Variable{flag} = !zero(DType::bool_); }

[[noreturn]] void fail_in_condition(const Tape& tape, std::string_view name) {
  fail<ValueError>("{}: {} lies in the condition of a while_; move it to the body",
                   tape.operation(), name);
}

LoopFlags innermost_loop(std::string_view name) {
  const Tape& tape = Tape::current();
  if (tape.is_in_condition()) fail_in_condition(tape, name);
  if (tape.loops.empty()) {
    fail<ValueError>("{}: {} lies outside any for_ or while_", tape.operation(), name);
  }
  return tape.loops.back();
}

}  // namespace

Branch if_(Value condition, const Block& body) {
  Tape& tape = Tape::current();
  tape.open(Kind::if_, {as_condition(condition)});
  body();
  return Branch(tape.close());
}

void Branch::else_(const Block& body) const {
  Tape& tape = Tape::current();
  if (!tape.ends_with(end_)) {
    fail<ValueError>("{}: else_ must come straight after its if_, and once", tape.operation());
  }
  tape.open(Kind::else_);
  body();
  tape.close();
}

void while_(const Condition& condition, const Block& body) {
  Tape& tape = Tape::current();
  const LoopFlags flags = declare_flags(tape);
  tape.open(Kind::while_);
  tape.close(as_condition(condition()));
  tape.open(Kind::body, {{}, {}, {}, flags.stop, flags.skip});
  record_body(tape, flags, body);
}

void for_(Value begin, Value end, Value step, const std::function<void(Value)>& body) {
  Tape& tape = Tape::current();
  const LoopFlags flags = declare_flags(tape);
  const auto bound = [](Value value) { return value.cast(DType::int64).traced(); };
  const Value index(
      tape.open(Kind::for_, {bound(begin), bound(end), bound(step), flags.stop, flags.skip}));
  record_body(tape, flags, [&] { body(index); });
}

// What follows the innermost `skip` is skipped, so that flag is raised last.

void break_() {
  const LoopFlags flags = innermost_loop("break_");
  raise_flag(flags.stop);
  raise_flag(flags.skip);
}

void continue_() { raise_flag(innermost_loop("continue_").skip); }

void return_() {
  const Tape& tape = Tape::current();
  if (tape.grid.target == nullptr) {
    fail<ValueError>("{}: return_ belongs in a kernel; keep the result in a Var", tape.operation());
  }
  if (tape.is_in_any_condition()) fail_in_condition(tape, "return_");
  raise_flag(tape.name_of(Tape::returned));
  for (const LoopFlags flags : tape.loops) {
    raise_flag(flags.stop);
    raise_flag(flags.skip);
  }
}

Value and_(Value left, const Condition& right) {
  Variable result(DType::bool_, left);
  if_(result, [&] { result = right(); });
  return result;
}

Value or_(Value left, const Condition& right) {
  Variable result(DType::bool_, left);
  if_(!result, [&] { result = right(); });
  return result;
}

}  // namespace kiln::trace
