// Appends statements, and catches values that are used where they do not exist.
#include "trace/tape.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <type_traits>
#include <utility>

#include "core/format.hpp"

namespace kiln::trace {
namespace {

static_assert(std::has_unique_object_representations_v<Statement>);

constexpr std::size_t usual_length = 64;

constinit thread_local Tape* innermost = nullptr;

std::uint32_t next_number() {
  static constinit std::atomic<std::uint32_t> last = 0;
  std::uint32_t number = 0;
  while (number == 0) number = last.fetch_add(1, std::memory_order_relaxed) + 1;
  return number;
}

/// Whether the statement's value exists throughout, wherever it was asked for.
bool is_everywhere(Kind kind) { return kind <= Kind::zero; }

}  // namespace

Tape::Tape(std::string_view operation)
    : operation_(operation), number_(next_number()), outer_(innermost) {
  statements_.reserve(usual_length);
  uses_.reserve(usual_length);
  append(Kind::zero, DType::bool_);
  append(Kind::declare, DType::bool_);
  append(Kind::declare, DType::int64);
  innermost = this;
}

Tape::~Tape() { innermost = outer_; }

Tape& Tape::current() {
  if (innermost == nullptr) {
    fail<ValueError>(
        "trace: a traced value or statement is used outside any kernel, map or reduce; they exist "
        "only while the lambda runs, on its thread");
  }
  return *innermost;
}

void Tape::check_owner(Traced traced) const {
  if (traced.tape == number_) return;
  fail<ValueError>(
      "{}: a traced value has escaped from another kernel, map or reduce; pass it through an array",
      operation_);
}

std::uint32_t Tape::use(Traced operand) {
  if (operand.tape == 0) return 0;
  check_owner(operand);
  Use& use = uses_[operand.index];
  if (use.block != 0 && !std::ranges::binary_search(open_blocks_, use.block)) {
    fail<ValueError>(
        "{}: a traced value has escaped from the branch or loop that made it; assign it to a Var "
        "that is declared outside",
        operation_);
  }
  use.is_used = true;
  return operand.index;
}

Traced Tape::append(Kind kind, DType type, std::initializer_list<Traced> operands,
                    std::size_t immediate, std::uint8_t code) {
  Statement statement{kind, code, type, {}, static_cast<std::uint32_t>(immediate)};
  std::ranges::transform(operands, statement.operands.begin(),
                         [&](Traced operand) { return use(operand); });
  uses_.push_back({open_blocks_.empty() || is_everywhere(kind) ? 0 : open_blocks_.back()});
  statements_.push_back(statement);
  return name_of(static_cast<std::uint32_t>(statements_.size() - 1));
}

Traced Tape::open(Kind kind, std::initializer_list<Traced> operands) {
  const Traced opener = append(kind, DType::int64, operands);
  uses_.back().block = opener.index;
  open_blocks_.push_back(opener.index);
  return opener;
}

Traced Tape::close(Traced result) {
  const Traced end = append(Kind::end, DType::bool_, {result});
  statements_[open_blocks_.back()].immediate = end.index;
  open_blocks_.pop_back();
  return end;
}

Traced Tape::retype(Traced variable, DType type) {
  check_owner(variable);
  statements_[variable.index].type = type;
  return name_of(variable.index);
}

void Tape::finish(Traced result) {
  if (!open_blocks_.empty()) {
    fail<ValueError>("{}: an exception left a branch or a loop unfinished; let it leave the lambda",
                     operation_);
  }
  append(Kind::end, result.type, {result});
}

bool Tape::ends_with(Traced statement) const {
  check_owner(statement);
  return statement.index + 1 == statements_.size();
}

bool Tape::is_in_condition() const {
  for (const std::uint32_t opener : std::views::reverse(open_blocks_)) {
    const Kind kind = statements_[opener].kind;
    if (kind != Kind::if_ && kind != Kind::else_) return kind == Kind::while_;
  }
  return false;
}

bool Tape::is_in_any_condition() const {
  return std::ranges::any_of(
      open_blocks_, [&](std::uint32_t opener) { return statements_[opener].kind == Kind::while_; });
}

Traced Tape::name_of(std::uint32_t position) const {
  return {number_, position, statements_[position].type};
}

Traced Tape::add_view(DType type, Geometry geometry, ArrayName name) {
  views_.push_back(std::move(geometry));
  array_names_.push_back(std::move(name));
  return {number_, static_cast<std::uint32_t>(views_.size() - 1), type};
}

const Geometry& Tape::geometry(Traced view) const {
  check_owner(view);
  return views_[view.index];
}

std::uint32_t Tape::add_buffer(ir::Buffer buffer) {
  buffers.push_back(buffer);
  return static_cast<std::uint32_t>(buffers.size() - 1);
}

}  // namespace kiln::trace
