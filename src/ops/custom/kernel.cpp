// The public face of kernels: their arguments' checks, and `Work`.
#include "kiln/kernel.hpp"

#include <utility>
#include <vector>

#include "core/format.hpp"
#include "ops/checks.hpp"
#include "ops/custom/operand.hpp"
#include "ops/scalar.hpp"
#include "trace/kernel.hpp"

namespace kiln {
namespace {

using Position = Value<std::int64_t>;

constexpr trace::Work work;

}  // namespace

Position Work::global_id(int axis) const { return Position(work.global_id(axis).traced()); }
Position Work::local_id(int axis) const { return Position(work.local_id(axis).traced()); }
Position Work::group_id(int axis) const { return Position(work.group_id(axis).traced()); }
Position Work::group_count(int axis) const { return Position(work.group_count(axis).traced()); }
Position Work::global_size(int axis) const { return Position(work.global_size(axis).traced()); }
std::int64_t Work::group_size(int axis) const { return work.group_size(axis); }
void Work::barrier() const { work.barrier(); }

}  // namespace kiln

namespace kiln::detail::tracing {
namespace {

using trace::Value;

std::int64_t item_count() { return work.group_size(0) * work.group_size(1) * work.group_size(2); }

/// The IR's scans take no complex numbers, and 16-bit floats should be rounded once.
template <class Sum>
Value summed(Value x, const Sum& sum) {
  if (is_half(x.type())) return sum(x.cast(DType::float32)).cast(x.type());
  if (!is_complex(x.type())) return sum(x);
  const Value real = sum(trace::apply(ir::Op::real, x));
  return trace::apply(ir::Op::make_complex, real, sum(trace::apply(ir::Op::imag, x)));
}

}  // namespace

Traced group_reduce(Combination combination, Traced x) {
  const auto by = [](ir::Op op) {
    return [op](Value each) { return work.group_reduce(op, each); };
  };
  if (combination == Combination::add) return summed(Value(x), by(ir::Op::add)).traced();
  if (is_complex(x.type)) fail<TypeError>("group_min, group_max: {} has no order", x.type);
  switch (combination) {
    case Combination::minimum: return by(ir::Op::minimum)(Value(x)).traced();
    case Combination::maximum: return by(ir::Op::maximum)(Value(x)).traced();
    case Combination::bit_and: return by(ir::Op::bit_and)(Value(x)).traced();
    case Combination::bit_or: return by(ir::Op::bit_or)(Value(x)).traced();
    default: return by(ir::Op::bit_xor)(Value(x)).traced();
  }
}

/// A tree in local memory, in which each item folds only what follows it.
Traced group_reduce(const Combiner& combine, Traced x) {
  const std::int64_t count = item_count();
  const trace::View partial = trace::local_array(x.type, {count});
  const Value item = work.item();
  partial[item] = Value(x);
  work.barrier();
  for (std::int64_t distance = 1; distance < count; distance *= 2) {
    const Value other = item + distance;
    trace::if_((item & (2 * distance - 1)) == 0 && other < count, [&] {
      const Value left = partial[item];
      partial[item] = Value(combine(left.traced(), partial[other].traced()));
    });
    work.barrier();
  }
  const Value total = partial[0];
  // In a loop, the next turn writes the array again.
  work.barrier();
  return total.traced();
}

Traced group_prefix_sum(Traced x) {
  return summed(Value(x), [](Value each) { return work.group_scan(ir::Op::add, each); }).traced();
}

Traced group_broadcast(Traced x, const TracedOperand& item) {
  const std::int64_t count = item_count();
  const ops::WideInteger known = item.is_traced ? 0 : ops::integer_of(item.scalar);
  if (known < 0 || known >= count) {
    fail<IndexError>("group_broadcast: a group of {} has no item {}", count, known);
  }
  const Value position = ops::traced_as("group_broadcast", item, DType::int64);
  return work.group_broadcast(Value(x), minimum(maximum(position, 0), count - 1)).traced();
}

}  // namespace kiln::detail::tracing

namespace kiln::detail {

class KernelState {
 public:
  KernelState(std::string name, untyped::KernelBody body)
      : kernel_(std::move(name)), body_(std::move(body)) {}

  void launch(const Launch& launch, std::span<const KernelArgument> given) const {
    std::vector<Constant> numbers(given.size());
    std::vector<trace::Argument> arguments;
    arguments.reserve(given.size());
    for (std::size_t i = 0; i < given.size(); ++i)
      arguments.push_back(untyped(given[i], i, numbers[i]));
    kernel_.launch(launch, arguments, body_);
  }

 private:
  /// A number is converted into `room`.
  trace::Argument untyped(const KernelArgument& argument, std::size_t position,
                          Constant& room) const {
    const DType type = argument.type;
    const Scalar& scalar = argument.given.scalar();
    if (argument.role == Role::local) {
      return trace::LocalArgument{type, static_cast<std::int64_t>(scalar.integer)};
    }
    if (argument.role == Role::scalar) {
      if (is_record(type)) return trace::ScalarArgument{type, scalar.record};
      room = ops::to_constant(kernel_.name(), scalar, type);
      return trace::ScalarArgument{type, room.words.data()};
    }
    const Handle& array = *argument.given.array();
    if (array && graph::type_of(array) != type) {
      fail<TypeError>("{}: argument {} holds {}, and its parameter takes {}; convert with astype",
                      kernel_.name(), position, graph::type_of(array), type);
    }
    if (array && argument.role == Role::in_out) graph::check_readable(kernel_.name(), array);
    return trace::ArrayArgument{&array, argument.role != Role::in};
  }

  trace::Kernel kernel_;
  untyped::KernelBody body_;
};

std::shared_ptr<const KernelState> untyped::kernel(std::string name, KernelBody body) {
  return std::make_shared<const KernelState>(std::move(name), std::move(body));
}

void untyped::launch(const KernelState* kernel, const Launch& launch,
                     std::span<const KernelArgument> arguments) {
  if (kernel == nullptr) fail<ValueError>("launch: the kernel has been moved from");
  kernel->launch(launch, arguments);
}

}  // namespace kiln::detail
