// Places instructions in regions, and shares the ones without effects.
#include "ir/builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/simplify.hpp"

namespace kiln::ir {
namespace {

DType result_type(Op op, Value first, Value last) {
  switch (info(op).result) {
    case ResultRule::last: return last.type;
    case ResultRule::boolean: return DType::bool_;
    case ResultRule::real: return real_type(first.type);
    case ResultRule::complex:
      return first.type == DType::float32 ? DType::complex64 : DType::complex128;
    default: return first.type;
  }
}

}  // namespace

std::size_t Builder::ExpressionHash::operator()(const Expression& expression) const {
  std::uint64_t hash = static_cast<std::uint64_t>(expression.op) + expression.immediate * 131 +
                       (std::uint64_t{expression.access.buffer} << 8U);
  for (const Value operand : expression.operands) hash = (hash ^ operand.id) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32U;
}

Builder::Builder(Signature signature)
    : signature_(std::move(signature)), scopes_(1), definitions_(1) {}

Kernel Builder::finish(Values yields) {
  scopes_.front().region.yields = std::move(yields);
  Kernel kernel{std::move(signature_), std::move(scopes_.front().region),
                static_cast<std::uint32_t>(definitions_.size())};
  remove_dead_code(kernel);
  return kernel;
}

std::uint32_t Builder::add_buffer(Buffer buffer) {
  signature_.buffers.push_back(buffer);
  return static_cast<std::uint32_t>(signature_.buffers.size() - 1);
}

Value Builder::add_parameter(DType type) {
  return scopes_.front().region.parameters.emplace_back(define(type, 1, 0));
}

Value Builder::add_scalar(DType type) {
  signature_.scalars.push_back(type);
  return scalar(signature_.scalars.size() - 1);
}

Value Builder::scalar(std::size_t index) {
  return pure(Op::scalar, signature_.scalars.at(index), 1, {}, index);
}

Value Builder::constant_bits(DType type, std::uint64_t bits) {
  const Value value = pure(Op::constant, type, 1, {}, bits);
  definitions_[value.id].bits = bits;
  return value;
}

Value Builder::integer(DType type, std::int64_t value) {
  if (is_floating(type)) return real(type, static_cast<double>(value));
  if (is_bool(type)) return constant_bits(type, value != 0 ? 1 : 0);
  const int unused = 64 - 8 * itemsize(type);
  return constant_bits(type, static_cast<std::uint64_t>(value) << unused >> unused);
}

Value Builder::real(DType type, double value) {
  switch (type) {
    case DType::float16: return constant_bits(type, std::bit_cast<std::uint16_t>(float16(value)));
    case DType::bfloat16: return constant_bits(type, std::bit_cast<std::uint16_t>(bfloat16(value)));
    case DType::float32:
      return constant_bits(type, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    default: return constant_bits(type, std::bit_cast<std::uint64_t>(value));
  }
}

Value Builder::identity(Op op, DType type) {
  if (op == Op::multiply) return integer(type, 1);
  if (op == Op::bit_and) return integer(type, -1);
  if (op != Op::minimum && op != Op::maximum) return integer(type, 0);
  const bool is_highest = op == Op::minimum;
  if (is_floating(type)) return real(type, is_highest ? HUGE_VAL : -HUGE_VAL);
  const std::int64_t lowest = is_signed_integer(type) ? INT64_MIN >> (64 - 8 * itemsize(type)) : 0;
  return integer(type, is_highest ? ~lowest : lowest);
}

std::optional<std::int64_t> Builder::as_integer(Value value) const {
  const std::optional<std::uint64_t> bits = definitions_[value.id].bits;
  if (!bits || is_floating(value.type)) return std::nullopt;
  return is_signed_integer(value.type) ? sign_extended(*bits, value.type)
                                       : static_cast<std::int64_t>(*bits);
}

Value Builder::apply(Op op, Value a, Value b, Value c) {
  if (const Value simpler = simplify(*this, op, a, b, c)) return simpler;
  return pure(op, result_type(op, a, c), a.lanes, {a, b, c});
}

Value Builder::apply(Op op, DType result, Value a) {
  if (a.type == result) return a;
  if (const auto known = as_integer(a); known && (is_integer(result) || is_bool(result))) {
    return integer(result, *known);
  }
  return pure(op, result, a.lanes, {a});
}

Value Builder::apply_any(Op op, DType result, Values operands) {
  if (info(op).result == ResultRule::given) return apply(op, result, operands[0]);
  operands.resize(3);
  return apply(op, operands[0], operands[1], operands[2]);
}

Values Builder::select(Value condition, Values then, const Values& otherwise) {
  for (std::size_t i = 0; i < then.size(); ++i) {
    then[i] = apply(Op::select, condition, then[i], otherwise[i]);
  }
  return then;
}

Value Builder::load(std::uint32_t buffer, DType type, Value offset, Value predicate) {
  return load({.buffer = buffer}, type, 1, 1, offset, predicate).front();
}

Values Builder::load(Access access, DType type, int fields, int lanes, Value offset,
                     Value predicate) {
  if (!predicate) predicate = boolean(true);
  if (signature_.buffers.at(access.buffer).written) {
    return append({.op = Op::load, .operands = {offset, predicate}, .access = access},
                  Values(fields, {.type = type, .lanes = static_cast<std::uint8_t>(lanes)}));
  }
  return share({Op::load, type, lanes, {offset, predicate}, static_cast<unsigned>(fields), access},
               fields, Escape::loads);
}

void Builder::store(std::uint32_t buffer, Value offset, Value value, Value predicate) {
  store({.buffer = buffer}, offset, {value}, predicate);
}

void Builder::store(Access access, Value offset, const Values& fields, Value predicate) {
  if (!predicate) predicate = boolean(true);
  append({.op = Op::store, .operands = joined({offset, predicate}, fields), .access = access}, {});
}

Value Builder::atomic(Atomic kind, Access access, Value offset, Value operand, Value predicate) {
  if (!predicate) predicate = boolean(true);
  return append({.op = Op::atomic,
                 .operands = {offset, predicate, operand},
                 .immediate = static_cast<std::uint64_t>(kind),
                 .access = access},
                {operand})
      .front();
}

Value Builder::compare_exchange(Access access, Value offset, Value expected, Value desired,
                                Value predicate) {
  const Value old = atomic(Atomic::compare_exchange, access, offset, expected, predicate);
  scopes_.back().region.body.back().operands.push_back(desired);
  return old;
}

Values Builder::loop(Value begin, Value end, Value step, const Values& initial,
                     const LoopBody& body, Hoisting hoisting) {
  Instruction instruction{.op = Op::loop,
                          .operands = joined({begin, end, step}, initial),
                          .immediate = static_cast<std::uint64_t>(hoisting)};
  instruction.regions.push_back(build_region(
      joined({begin}, initial), hoisting == Hoisting::loads ? Escape::loads : Escape::arithmetic,
      [&](const Values& all) { return body(all.front(), Values(all.begin() + 1, all.end())); }));
  return append(std::move(instruction), initial);
}

Values Builder::if_(Value condition, const Block& then, const Block& otherwise) {
  const auto run = [](const Block& block) { return block ? block() : Values{}; };
  if (const auto known = as_integer(condition)) return run(*known != 0 ? then : otherwise);
  Instruction instruction{.op = Op::if_, .operands = {condition}};
  for (const Block* block : {&then, &otherwise}) {
    instruction.regions.push_back(
        build_region({}, Escape::nothing, [&](const Values&) { return run(*block); }));
  }
  const Values results_like = instruction.regions.front().yields;
  return append(std::move(instruction), results_like);
}

Values Builder::while_(const Values& initial, const std::function<Value(const Values&)>& condition,
                       const Function& body) {
  Instruction instruction{.op = Op::while_, .operands = initial};
  instruction.regions.push_back(
      build_region(initial, Escape::arithmetic,
                   [&](const Values& carried) { return Values{condition(carried)}; }));
  instruction.regions.push_back(build_region(initial, Escape::arithmetic, body));
  return append(std::move(instruction), initial);
}

void Builder::parallel(const Values& extents, const std::function<void(const Values&)>& body) {
  Instruction instruction{.op = Op::parallel, .operands = extents};
  instruction.regions.push_back(build_region(extents, Escape::loads, [&](const Values& indices) {
    body(indices);
    return Values{};
  }));
  append(std::move(instruction), {});
}

Values Builder::reduce(const Values& extents, const Values& identities, const Function& body,
                       const Function& combine) {
  Instruction instruction{.op = Op::reduce, .operands = joined(extents, identities)};
  instruction.regions.push_back(build_region(extents, Escape::loads, body));
  instruction.regions.push_back(
      build_region(joined(identities, identities), Escape::arithmetic, combine));
  return append(std::move(instruction), identities);
}

void Builder::barrier() { append({.op = Op::barrier}, {}); }

// Only types and operations that `legalise` leaves alone are folded across a group.
Value Builder::fold_group(Op group_op, Op op, Value value) {
  const auto fold = [&](Value part) { return fold_group(group_op, op, part); };
  if (is_complex(value.type) && op == Op::add) {
    const Value real_part = fold(apply(Op::real, value));
    return apply(Op::make_complex, real_part, fold(apply(Op::imag, value)));
  }
  if (is_half(value.type)) {
    return apply(Op::convert, value.type, fold(apply(Op::convert, DType::float32, value)));
  }
  if (is_bool(value.type) && (op == Op::add || op == Op::maximum)) op = Op::bit_or;
  if (is_bool(value.type) && (op == Op::multiply || op == Op::minimum)) op = Op::bit_and;
  return append({.op = group_op, .operands = {value}, .immediate = static_cast<std::uint64_t>(op)},
                {value})
      .front();
}

Value Builder::group_broadcast(Value value, Value item) {
  if (!is_complex(value.type)) {
    return append({.op = Op::group_broadcast, .operands = {value, item}}, {value}).front();
  }
  const Value real_part = group_broadcast(apply(Op::real, value), item);
  return apply(Op::make_complex, real_part, group_broadcast(apply(Op::imag, value), item));
}

// What other lanes hold depends on where the lanes are, so these two stay where they are asked for.
Value Builder::shuffle_xor(Value value, int mask) {
  return append({.op = Op::shuffle_xor,
                 .operands = {value},
                 .immediate = static_cast<std::uint64_t>(mask)},
                {value})
      .front();
}

Value Builder::first_lane(Value value) {
  return append({.op = Op::first_lane, .operands = {value}}, {{.type = value.type}}).front();
}

Value Builder::pure(Op op, DType type, int lanes, std::array<Value, 3> operands,
                    std::uint64_t immediate) {
  // A division may trap, as a load may fault, if it is lifted out of a loop that never runs.
  const bool may_trap = is_integer_division(op) && !as_integer(operands[1]);
  return share({op, type, lanes, operands, immediate, {}}, 1,
               may_trap ? Escape::loads : Escape::arithmetic)
      .front();
}

Values Builder::share(const Expression& expression, int result_count, Escape needed) {
  if (const auto found = known_.find(expression); found != known_.end()) return found->second;

  Instruction instruction{.op = expression.op,
                          .immediate = expression.op == Op::load ? 0 : expression.immediate,
                          .access = expression.access};
  std::size_t outermost = 0;
  for (const Value operand : expression.operands) {
    if (!operand) break;
    instruction.operands.push_back(operand);
    outermost = std::max(outermost, definitions_[operand.id].depth);
  }
  const bool is_free = instruction.operands.empty() || expression.op == Op::splat;
  std::size_t depth = scopes_.size() - 1;
  while (depth > outermost && (is_free || scopes_[depth].escape >= needed)) --depth;

  for (int result = 0; result < result_count; ++result) {
    instruction.results.push_back(define(expression.type, expression.lanes, depth));
  }
  Scope& scope = scopes_[depth];
  scope.known.push_back(expression);
  scope.region.body.push_back(std::move(instruction));
  return known_[expression] = scope.region.body.back().results;
}

Value Builder::define(DType type, int lanes, std::size_t depth) {
  definitions_.push_back({.depth = depth});
  return {static_cast<std::uint32_t>(definitions_.size() - 1), type,
          static_cast<std::uint8_t>(lanes)};
}

Region Builder::build_region(const Values& parameters_like, Escape escape, const Function& body) {
  Values parameters;
  for (const Value like : parameters_like) {
    parameters.push_back(define(like.type, like.lanes, scopes_.size()));
  }
  scopes_.push_back({.escape = escape});
  Values yields = body(parameters);

  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const Expression& expression : scope.known) known_.erase(expression);
  return {std::move(parameters), std::move(scope.region.body), std::move(yields)};
}

Values Builder::append(Instruction instruction, const Values& results_like) {
  for (const Value like : results_like) {
    instruction.results.push_back(define(like.type, like.lanes, scopes_.size() - 1));
  }
  std::vector<Instruction>& body = scopes_.back().region.body;
  body.push_back(std::move(instruction));
  return body.back().results;
}

}  // namespace kiln::ir
