// Generates programs, and runs each on the host and as a kernel.
#include "codegen/random_control_flow.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "codegen/kernel_runner.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

constexpr int variable_count = 5;
/// No statement assigns to this variable, so control flow that depends on it alone is uniform.
constexpr int fixed = variable_count - 1;
constexpr std::int64_t fixed_value = 7;

enum class Kind : std::uint8_t {
  add,
  subtract,
  multiply,
  scramble,
  swap,
  divide,    ///< Only where the divisor is not zero.
  record,    ///< Adds to the item's element of a global buffer.
  exchange,  ///< Takes the next item's value, through local memory.
  branch,
  loop,
  repeat,
};

struct Statement {
  Kind kind = Kind::add;
  int target = 0;
  int a = 0;
  int b = 0;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

using Block = std::vector<Statement>;

Block generate(std::mt19937& random, int depth, bool allow_barriers) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Block block(depth == 0 ? 5 : below(4));
  for (Statement& statement : block) {
    const bool nests = depth < 3 && below(5) < 2;
    statement = {static_cast<Kind>(nests ? 8 + below(3) : below(8)), below(fixed),
                 below(variable_count), below(variable_count)};
    if (allow_barriers && !nests && below(4) == 0) statement.kind = Kind::exchange;
    if (statement.kind == Kind::exchange && !allow_barriers) statement.kind = Kind::add;
    if (statement.kind == Kind::swap) statement.a %= fixed;
    if (!nests) continue;
    const bool uniform = below(2) == 0;
    if (uniform) statement.a = statement.b = fixed;
    statement.body = generate(random, depth + 1, allow_barriers && uniform);
    statement.otherwise = generate(random, depth + 1, allow_barriers && uniform);
  }
  return block;
}

/// Runs statements on the host. Items go one at a time, except through uniform control flow.
class Reference {
 public:
  struct Item {
    std::array<std::int64_t, variable_count> variables{};
    std::int64_t record = 0;
  };
  using Items = std::span<Item>;

  static void run(const Block& block, Items items) {
    for (const Statement& statement : block) {
      if (statement.kind == Kind::exchange) {
        exchange(statement, items);
      } else if (statement.kind >= Kind::branch && statement.a == fixed && statement.b == fixed) {
        control(statement, items);
      } else {
        for (Item& item : items) run(statement, item);
      }
    }
  }

 private:
  static std::uint64_t bits(std::int64_t value) { return static_cast<std::uint64_t>(value); }
  static std::int64_t wrapped(std::uint64_t value) { return static_cast<std::int64_t>(value); }

  static void exchange(const Statement& statement, Items items) {
    const std::vector<Item> before(items.begin(), items.end());
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i].variables[statement.target] = before[(i + 1) % items.size()].variables[statement.a];
    }
  }

  static void run(const Statement& statement, Item& item) {
    const std::int64_t a = item.variables[statement.a];
    const std::int64_t b = item.variables[statement.b];
    std::int64_t& target = item.variables[statement.target];
    switch (statement.kind) {
      case Kind::add: target = wrapped(bits(a) + bits(b)); break;
      case Kind::subtract: target = wrapped(bits(a) - bits(b)); break;
      case Kind::multiply: target = wrapped(bits(a) * bits(b)); break;
      case Kind::scramble: target = a ^ b >> 1; break;
      case Kind::swap: std::swap(target, item.variables[statement.a]); break;
      case Kind::divide: target = (b & 3) != 0 ? a / (b & 3) : target; break;
      case Kind::record: item.record = wrapped(bits(item.record) * 3 + bits(a)); break;
      default: control(statement, {&item, 1});
    }
  }

  static void control(const Statement& statement, Items items) {
    const std::int64_t a = items.front().variables[statement.a];
    const std::int64_t b = items.front().variables[statement.b];
    const auto step = [&](std::int64_t counter) {
      for (Item& item : items) {
        std::int64_t& target = item.variables[statement.target];
        target = wrapped(bits(target) + bits(counter));
      }
      run(statement.body, items);
    };
    if (statement.kind == Kind::branch) {
      run(a < (b & 15) + statement.target % 2 ? statement.body : statement.otherwise, items);
    } else if (statement.kind == Kind::loop) {
      for (std::int64_t i = a & 3; i < (b & 7); i += 1 + (a & 1)) step(i);
    } else {
      for (std::int64_t n = a & 7; n > 0; n /= 2) step(n);
    }
  }
};

/// Writes the same statements as a kernel.
class Translation {
 public:
  Translation(GroupShape shape, int count) : shape_(shape), count_(count) {}

  ir::Kernel of(const Block& program) {
    const auto variables = writer_.output();
    const Term uniform = writer_.argument();
    const Values last = run(program, {id_, uniform + 2, writer_.get(variables, DType::int64, id_),
                                      writer_.index(3), uniform});
    for (int i = 0; i < variable_count; ++i) writer_.set(variables, id_ + i * count_, last[i]);
    return writer_.finish();
  }

 private:
  Values run(const Block& block, Values variables) {
    for (const Statement& statement : block) variables = run(statement, std::move(variables));
    return variables;
  }

  Values run(const Statement& statement, Values variables) {
    const Term a = writer_.term(variables[statement.a]);
    const Term b = writer_.term(variables[statement.b]);
    Value& target = variables[statement.target];
    switch (statement.kind) {
      case Kind::add: target = a + b; break;
      case Kind::subtract: target = a - b; break;
      case Kind::multiply: target = a * b; break;
      case Kind::scramble: target = a ^ b >> 1; break;
      case Kind::swap: std::swap(target, variables[statement.a]); break;
      case Kind::divide:
        target = writer_.if_(
            not_equal(b & 3, 0), [&] { return Values{a / (b & 3)}; },
            [&] { return Values{target}; })[0];
        break;
      case Kind::record:
        writer_.set(records_, id_, writer_.get(records_, DType::int64, id_) * 3 + a);
        break;
      case Kind::exchange:
        writer_.set(shared_, id_, a);
        writer_.barrier();
        target = writer_.get(shared_, DType::int64, (id_ + 1) % count_);
        writer_.barrier();
        break;
      default:
        return ir::joined(ir::slice(control(statement, variables), 0, fixed), {variables[fixed]});
    }
    return variables;
  }

  Values control(const Statement& statement, const Values& variables) {
    const Term a = writer_.term(variables[statement.a]);
    const Term b = writer_.term(variables[statement.b]);
    const auto step = [&](Value counter, Values carried) {
      carried[statement.target] = writer_.term(carried[statement.target]) + counter;
      carried[fixed] = variables[fixed];
      return run(statement.body, std::move(carried));
    };
    if (statement.kind == Kind::branch) {
      return writer_.if_(
          a < (b & 15) + statement.target % 2, [&] { return run(statement.body, variables); },
          [&] { return run(statement.otherwise, variables); });
    }
    if (statement.kind == Kind::loop)
      return writer_.loop(a & 3, b & 7, 1 + (a & 1), variables, step);
    return writer_.while_(
        ir::joined(variables, {a & 7}),
        [&](const Values& state) { return writer_.term(state.back()) > 0; },
        [&](const Values& state) {
          return ir::joined(step(state.back(), ir::slice(state, 0, variable_count)),
                            {writer_.term(state.back()) / 2});
        });
  }

  GroupShape shape_;
  std::int64_t count_;
  KernelWriter writer_;
  std::uint32_t records_ = writer_.output();
  std::uint32_t shared_ = writer_.local(count_ * 8);
  Term id_ = writer_.term(shape_.items > 0 ? writer_.item_id() : writer_.lane_id());
};

}  // namespace

void check_random_control_flow(unsigned seed, GroupShape shape, std::string_view device) {
  std::mt19937 random(seed);
  const Block program = generate(random, 0, shape.items > 0);
  const std::int64_t count = shape.items + shape.lanes;

  std::vector<std::int64_t> records(count);
  std::vector<std::int64_t> variables(count * variable_count);
  std::vector<Reference::Item> items;
  for (std::int64_t i = 0; i < count; ++i) {
    variables[i] = static_cast<std::int64_t>(random() % 32) - 8;
    items.push_back({{i, fixed_value + 2, variables[i], 3, fixed_value}});
  }
  Reference::run(program, items);
  run_kernel(Translation(shape, static_cast<int>(count)).of(program),
             {.shape = shape,
              .buffers = {records, variables},
              .scalars = {fixed_value},
              .device = device});

  for (std::int64_t i = 0; i < count; ++i) {
    ASSERT_EQ(records[i], items[i].record) << "seed " << seed << ", item " << i;
    for (int v = 0; v < variable_count; ++v) {
      ASSERT_EQ(variables[v * count + i], items[i].variables[v])
          << "seed " << seed << ", item " << i;
    }
  }
}

}  // namespace kiln::codegen
