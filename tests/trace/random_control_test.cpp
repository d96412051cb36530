// Random programs of branches, loops and exits give the same results traced and interpreted.
#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "kiln/creation.hpp"
#include "kiln/kernel.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::uint32_t;

constexpr uint32_t variable_count = 3;
constexpr uint32_t item_count = 37;

enum class Step : std::uint8_t { assign, write, branch, count, repeat, stop, skip, leave };

struct Node {
  Step step;
  uint32_t a;
  uint32_t b;
  uint32_t number;
  std::vector<Node> body;
  std::vector<Node> otherwise;
};

using Program = std::vector<Node>;

Program generate(std::mt19937& random, int depth, bool in_loop) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Program program(1 + below(3));
  for (Node& node : program) {
    node = {static_cast<Step>(below(depth > 0 ? 5 : 2)), below(variable_count),
            below(variable_count), below(8)};
    if (node.step < Step::branch) continue;
    node.body = generate(random, depth - 1, in_loop || node.step != Step::branch);
    if (node.step != Step::branch) continue;
    if (below(2) == 0) node.otherwise = generate(random, depth - 1, in_loop);
    const Step exit = std::array{Step::stop, Step::stop, Step::skip, Step::leave}[below(4)];
    if (in_loop) node.body.insert(node.body.end() - below(2), Node{exit, 0, 0, 0});
  }
  return program;
}

/// Returns the exit that was taken, or else `assign`.
Step interpret(const Program& program, std::array<uint32_t, variable_count>& v, uint32_t& result) {
  for (const Node& node : program) {
    Step exit = node.step >= Step::stop ? node.step : Step::assign;
    if (node.step == Step::assign) v[node.a] = v[node.a] * 5 + v[node.b] + node.number;
    if (node.step == Step::write) result = result * 3 + v[node.a];
    if (node.step == Step::branch)
      exit = interpret((v[node.a] & 7) <= node.number ? node.body : node.otherwise, v, result);
    if (node.step == Step::count || node.step == Step::repeat) {
      const uint32_t turns = v[node.a] & 3;
      for (uint32_t turn = 0; turn < turns && exit != Step::stop && exit != Step::leave; ++turn) {
        v[node.b] += turn;
        exit = interpret(node.body, v, result);
      }
      if (exit != Step::leave) exit = Step::assign;
    }
    if (exit != Step::assign) return exit;
  }
  return Step::assign;
}

struct Tracer {
  void run(const Program& program) {
    for (const Node& node : program) run(node);
  }

  void run(const Node& node) {
    switch (node.step) {
      case Step::assign: v[node.a] = v[node.a] * 5 + v[node.b] + node.number; return;
      case Step::write: results[item] = results[item] * 3 + v[node.a]; return;
      case Step::branch:
        return if_((v[node.a] & 7) <= node.number, [&] { run(node.body); }).else_([&] {
          run(node.otherwise);
        });
      case Step::count: return for_(0, v[node.a] & 3, [&](auto turn) { run_turn(node, turn); });
      case Step::repeat: return repeat(node);
      case Step::stop: return break_();
      case Step::skip: return continue_();
      case Step::leave: return return_();
    }
  }

  /// Half of the loops count in their conditions.
  void repeat(const Node& node) {
    const auto turns = v[node.a] & 3;
    Var<uint32_t> next;
    if (node.number % 2 == 0) {
      while_([&] { return next < turns; }, [&] { run_turn(node, next++); });
    } else {
      while_([&] { return next++ < turns; }, [&] { run_turn(node, next - 1); });
    }
  }

  void run_turn(const Node& node, const auto& turn) {
    v[node.b] += astype<uint32_t>(turn);
    run(node.body);
  }

  Value<std::int64_t> item;
  InOut<uint32_t> results;
  std::array<Var<uint32_t>, variable_count> v{item, item * 7 + 3, item >> 2};
};

using RandomControl = test::CpuTest;

TEST_F(RandomControl, MatchesAnInterpreter) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Program program = generate(random, 3, false);
    for (uint32_t a = 0; a < variable_count; ++a) program.push_back({Step::write, a, 0, 0});

    std::vector<uint32_t> expected(item_count);
    for (uint32_t item = 0; item < item_count; ++item) {
      std::array variables{item, item * 7 + 3, item >> 2U};
      interpret(program, variables, expected[item]);
    }
    const auto results = from_host(std::vector<uint32_t>(item_count));
    const auto run = [&](Work w, InOut<uint32_t> to) { Tracer{w.global_id(), to}.run(program); };
    kernel(run).launch({.groups = 1, .group_size = item_count}, results);
    EXPECT_THAT(results, test::HasValues(expected)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace kiln
