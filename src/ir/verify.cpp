// Checks that a kernel is well formed.
#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include "core/format.hpp"
#include "ir/kernel.hpp"

namespace kiln::ir {
namespace {

bool alike(Value a, Value b) { return a.type == b.type && a.lanes == b.lanes; }
bool alike(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](Value x, Value y) { return alike(x, y); });
}
bool all_like(const Values& values, Value like) {
  return std::ranges::all_of(values, [&](Value value) { return alike(value, like); });
}

/// Whether a scalar operation has a meaning for operands of this type, before or after legalising.
bool accepts(Op op, DType type) {
  switch (op) {
    case Op::quotient:
    case Op::modulo:
    case Op::multiply_high:
    case Op::population_count:
    case Op::leading_zeros:
    case Op::shift_left:
    case Op::shift_right:
    case Op::saturating_shift_left:
    case Op::saturating_shift_right: return is_integer(type);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::bit_not: return is_integer(type) || is_bool(type);
    case Op::divide:
    case Op::sqrt: return is_floating(type) || is_complex(type);
    case Op::rsqrt:
    case Op::copysign:
    case Op::make_complex: return is_floating(type);
    case Op::bitcast: return is_integer(type) || is_floating(type);
    default: return !is_relaxed(op) || (is_floating(type) && !is_half(type));
  }
}

DType result_type(const Instruction& instruction) {
  const DType operand = instruction.operands.back().type;
  switch (info(instruction.op).result) {
    case ResultRule::boolean: return DType::bool_;
    case ResultRule::real: return real_type(operand);
    case ResultRule::complex:
      return operand == DType::float32 ? DType::complex64 : DType::complex128;
    case ResultRule::given: return instruction.results.front().type;
    default: return operand;
  }
}

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel)
      : kernel_(&kernel),
        index_{.type = kernel.signature.index_type},
        definitions_(kernel.value_count),
        visible_(kernel.value_count) {}

  void run() {
    require(index_.type == DType::int32 || index_.type == DType::int64,
            "its index type must be int32 or int64");
    require(std::ranges::none_of(kernel_->signature.scalars, is_complex),
            "a scalar argument cannot be complex");
    expect_region(kernel_->body, {}, {});
    check(kernel_->body);
  }

 private:
  void require(bool condition, std::string_view rule) const {
    if (condition) return;
    std::string culprit = "the kernel";
    if (current_ != nullptr) {
      culprit = info(current_->op).name;
      if (!current_->results.empty()) culprit += fmt::format(" %{}", current_->results.front().id);
    }
    fail<std::logic_error>("verify: {}: {}, in\n{}", culprit, rule, to_string(*kernel_));
  }

  void define(const Values& values) {
    for (const Value value : values) {
      require(value && value.id < kernel_->value_count && value.lanes > 0, "a value is invalid");
      require(!definitions_[value.id], "a value is defined twice");
      definitions_[value.id] = value;
      visible_[value.id] = true;
    }
  }

  void hide(const Values& values) {
    for (const Value value : values) visible_[value.id] = false;
  }

  void use(const Values& values) const {
    for (const Value value : values) {
      require(value.id < kernel_->value_count && visible_[value.id],
              "it uses a value that is not defined there");
      require(value == definitions_[value.id], "it uses a value as another type than its own");
    }
  }

  void check(const Region& region) {
    const Instruction* owner = current_;
    define(region.parameters);
    for (const Instruction& instruction : region.body) {
      current_ = &instruction;
      use(instruction.operands);
      check_form(instruction);
      for (const Region& inner : instruction.regions) check(inner);
      define(instruction.results);
    }
    current_ = owner;
    use(region.yields);
    hide(region.parameters);
    for (const Instruction& instruction : region.body) hide(instruction.results);
  }

  void expect_counts(std::size_t operands, std::size_t results) const {
    require(current_->operands.size() == operands, "it has the wrong number of operands");
    require(current_->results.size() == results, "it has the wrong number of results");
  }

  void expect_regions(std::size_t count) const {
    require(current_->regions.size() == count, "it has the wrong number of regions");
  }

  void expect_region(const Region& region, const Values& parameters, const Values& yields) const {
    require(alike(region.parameters, parameters), "a region has the wrong parameters");
    require(alike(region.yields, yields), "a region has the wrong yields");
  }

  void check_form(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::loop: return check_loop(instruction);
      case Op::if_: return check_if(instruction);
      case Op::while_: return check_while(instruction);
      case Op::parallel:
      case Op::reduce: return check_axes(instruction);
      default: expect_regions(0);
    }
    switch (instruction.op) {
      case Op::load:
      case Op::store:
      case Op::atomic: return check_access(instruction);
      case Op::group_reduce:
      case Op::group_scan:
      case Op::group_broadcast: return check_across_items(instruction);
      case Op::barrier: return expect_counts(0, 0);
      case Op::shuffle_xor:
      case Op::first_lane:
      case Op::splat:
      case Op::any_lane: return check_across_lanes(instruction);
      default:
        return is_scalar_op(instruction.op) ? check_scalar(instruction) : check_leaf(instruction);
    }
  }

  void check_scalar(const Instruction& instruction) const {
    const Op op = instruction.op;
    expect_counts(info(op).arity, 1);
    const Value result = instruction.results.front();
    const Value operand = instruction.operands.back();
    if (op == Op::select) {
      require(alike(instruction.operands.front(), {.lanes = result.lanes}),
              "its condition must be a bool with its lanes");
    }
    require(all_like(slice(instruction.operands, op == Op::select ? 1 : 0), operand),
            "its operands differ in type or lanes");
    require(accepts(op, operand.type), "it does not take this type");
    require(alike(result, {.type = result_type(instruction), .lanes = operand.lanes}),
            "its result has the wrong type or lanes");
    if (op == Op::bitcast) {
      require(accepts(op, result.type) && itemsize(result.type) == itemsize(operand.type),
              "its types must be numbers of one size");
    }
  }

  void check_leaf(const Instruction& instruction) const {
    expect_counts(0, 1);
    const Value result = instruction.results.front();
    require(result.lanes == 1 || instruction.op == Op::lane_id, "its result must be a scalar");
    const std::vector<DType>& scalars = kernel_->signature.scalars;
    if (instruction.op == Op::constant) {
      require(!is_complex(result.type), "a constant cannot be complex");
    } else if (instruction.op == Op::scalar) {
      require(
          instruction.immediate < scalars.size() && scalars[instruction.immediate] == result.type,
          "the signature has no such scalar");
    } else {
      require(result.type == index_.type, "its result must have the index type");
    }
  }

  void check_across_lanes(const Instruction& instruction) const {
    expect_counts(1, 1);
    const Value operand = instruction.operands.front();
    const Value result = instruction.results.front();
    require(result.type == operand.type, "its result must have its operand's type");
    if (instruction.op == Op::shuffle_xor) {
      require(result.lanes == operand.lanes, "its result must have its operand's lanes");
      const std::uint64_t block =
          std::bit_ceil(std::min<std::uint64_t>(instruction.immediate, 255) + 1);
      require(operand.lanes == 1 || operand.lanes % block == 0,
              "it reads a lane that is not there");
    } else if (instruction.op == Op::splat) {
      require(operand.lanes == 1, "its operand must be a scalar");
    } else {
      require(result.lanes == 1, "its result must be a scalar");
      require(instruction.op != Op::any_lane || is_bool(operand.type), "it takes a mask");
    }
  }

  void check_access(const Instruction& instruction) const {
    const Op op = instruction.op;
    const Values& operands = instruction.operands;
    if (op == Op::load) expect_counts(2, std::max<std::size_t>(instruction.results.size(), 1));
    if (op == Op::store) expect_counts(std::max<std::size_t>(operands.size(), 3), 0);
    if (op == Op::atomic) check_atomic(instruction);
    const Values fields = joined(slice(operands, 2), instruction.results);
    const Value field = fields.front();
    require(all_like(fields, field), "its fields differ in type or lanes");
    require(operands[0].type == index_.type, "its offset must have the index type");
    require(is_bool(operands[1].type), "its predicate must be a bool");
    for (const Value value : {operands[0], operands[1]}) {
      require(value.lanes == 1 || value.lanes == field.lanes,
              "its offset and its predicate must have its lanes, or one");
    }
    const std::vector<Buffer>& buffers = kernel_->signature.buffers;
    require(instruction.access.buffer < buffers.size(), "the signature has no such buffer");
    require(op == Op::load || buffers[instruction.access.buffer].written,
            "it writes a buffer that is not marked as written");
    require(op != Op::atomic || buffers[instruction.access.buffer].space != Space::item,
            "an item's own memory takes no atomics");
  }

  void check_atomic(const Instruction& instruction) const {
    const auto kind = static_cast<Atomic>(instruction.immediate);
    expect_counts(kind == Atomic::compare_exchange ? 4 : 3, 1);
    const DType type = instruction.results.front().type;
    require(itemsize(type) >= 4 && !is_complex(type), "it takes a number of 32 or 64 bits");
    require(accepts(operation_of(kind).value_or(Op::select), type), "it does not take this type");
  }

  void check_across_items(const Instruction& instruction) const {
    const bool broadcasts = instruction.op == Op::group_broadcast;
    expect_counts(broadcasts ? 2 : 1, 1);
    const Value result = instruction.results.front();
    require(alike(instruction.operands.front(), result), "its result must have its operand's type");
    if (broadcasts) {
      require(alike(instruction.operands.back(), index_), "its item must have the index type");
      return;
    }
    const auto op = static_cast<Op>(instruction.immediate);
    constexpr std::array folds = {Op::add,     Op::multiply, Op::minimum, Op::maximum,
                                  Op::bit_and, Op::bit_or,   Op::bit_xor};
    require(
        std::ranges::count(folds, op) == 1 && accepts(op, result.type) && !is_complex(result.type),
        "it cannot fold this type with this operation");
  }

  void check_loop(const Instruction& instruction) const {
    const Values& carried = instruction.results;
    expect_counts(carried.size() + 3, carried.size());
    require(all_like(slice(instruction.operands, 0, 3), index_),
            "its bounds must be scalars of the index type");
    require(alike(slice(instruction.operands, 3), carried), "its results differ from its inputs");
    expect_regions(1);
    expect_region(instruction.regions.front(), joined({index_}, carried), carried);
  }

  void check_if(const Instruction& instruction) const {
    require(alike(instruction.operands, {Value{}}), "its condition must be one scalar bool");
    expect_regions(2);
    for (const Region& side : instruction.regions) expect_region(side, {}, instruction.results);
  }

  void check_while(const Instruction& instruction) const {
    const Values& carried = instruction.results;
    require(alike(instruction.operands, carried), "its results differ from its inputs");
    expect_regions(2);
    expect_region(instruction.regions.front(), carried, {Value{}});
    expect_region(instruction.regions.back(), carried, carried);
  }

  void check_axes(const Instruction& instruction) const {
    const Values& results = instruction.results;
    const bool reduces = instruction.op == Op::reduce;
    expect_counts(std::max(instruction.operands.size(), results.size()),
                  reduces ? results.size() : 0);
    const std::size_t rank = instruction.operands.size() - results.size();
    const Values extents = slice(instruction.operands, 0, rank);
    require(all_like(extents, index_), "its extents must be scalars of the index type");
    require(alike(slice(instruction.operands, rank), results),
            "its results differ from its identities");
    expect_regions(reduces ? 2 : 1);
    expect_region(instruction.regions.front(), extents, results);
    if (reduces) expect_region(instruction.regions.back(), joined(results, results), results);
  }

  const Kernel* kernel_;
  Value index_;
  Values definitions_;
  std::vector<bool> visible_;
  const Instruction* current_ = nullptr;
};

}  // namespace

void verify(const Kernel& kernel) { Verifier(kernel).run(); }

}  // namespace kiln::ir
