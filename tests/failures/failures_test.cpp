// Each allocation, compilation and driver call of some sample calls fails in turn.
#include <numeric>
#include <optional>

#include "failures/saboteurs.hpp"
#include "runtime/device.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::AnyOf;
using ::testing::Eq;
using ::testing::HasSubstr;
using Values = std::vector<int>;

Values counting(int count, int step = 1) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = i * step;
  return values;
}

/// What exists before the call.
struct State {
  Array<int> a = from_host(counting(300), {6, 50});
  Array<int> reader = a * 2;
  Values host = counting(50);
};

/// A page of its own, which stays locked if the call that unlocks it fails.
struct alignas(4096) {
  std::array<int, 50> values{};
} page;

struct Sample {
  const char* name;
  /// Gives an array to read.
  AnyArray (*call)(State& state);
  /// A failure other than of memory may come between two of its writes.
  bool writes_in_pieces = false;
};

const std::array samples = std::to_array<Sample>({
    {"reductions",
     [](State& s) -> AnyArray { return s.reader - max(s.a, 1, keepdims) + max(s.a); }},
    {"an overlapping write",
     [](State& s) -> AnyArray { return s.a(slice(1, {})) += s.a(slice(-1)), s.a; }},
    {"a fill", [](State& s) -> AnyArray { return s.a.fill(7), s.a; }},
    {"a gather", [](State& s) -> AnyArray { return take(s.reader, from_host(s.host), 1); }},
    {"a scatter",
     [](State& s) -> AnyArray { return s.a(from_host(Values{4, 1})) = s.reader(0), s.a; }},
    {"a scan", [](State& s) -> AnyArray { return cumulative_max(s.reader, 1); }},
    {"a ranged copy",
     [](State& s) -> AnyArray {
       copy(s.a(slice(), slice(40)), 30,
            from_host(std::vector<std::int16_t>(100, 9), device("cpu")), 0, 100, converting);
       return s.a;
     },
     true},
    {"another stream",
     [](State& s) -> AnyArray {
       eval(s.reader);
       const StreamScope scope{Stream(default_device())};
       s.a += s.reader;
       return s.a;
     }},
    {"wrapped memory",
     [](State& s) -> AnyArray {
       page.values.fill(3);
       return s.a + wrap_host(page.values);
     }},
    {"a write to wrapped memory",
     [](State& s) -> AnyArray {
       page.values.fill(0);
       wrap_host(page.values).assign(s.reader(1));
       return from_host(page.values);
     }},
    {"a move between devices",
     [](State& s) -> AnyArray { return s.reader.to(device("cpu")).to(default_device()); }},
    {"a resize", [](State& s) -> AnyArray { return s.a.resize(20), s.a; }},
});

/// These compile too many kernels for other devices.
const std::array cpu_samples = std::to_array<Sample>({
    {"a sort", [](State& s) -> AnyArray { return sort(-s.a, 0); }},
    {"a set", [](State& s) -> AnyArray { return unique_values(s.reader % 7); }},
    {"a masked write", [](State& s) -> AnyArray { return s.a(s.a > 100) = 1, s.a; }},
    {"a join", [](State& s) -> AnyArray { return concat({s.a, roll(s.reader, 3)}); }},
    {"a product", [](State& s) -> AnyArray { return matmul(s.a, transpose(s.reader)); }},
    {"a map", [](State& s) -> AnyArray { return map([](Value<int> x) { return x * x; }, s.a); }},
});

struct Outcome {
  bool was_struck = false;
  bool has_returned = false;  ///< From the call, if not from the read after it.
  std::string error;
  Values result;
  Values elements;  ///< Of `a`, afterwards.
};

Outcome attempt(const Sample& sample, const Saboteur& saboteur, int skip) {
  State state;
  Outcome outcome;
  std::exception_ptr error;
  saboteur.arm(skip);
  try {
    const AnyArray result = sample.call(state);
    outcome.has_returned = true;
    outcome.result = result.to_vector<int>();
  } catch (...) {
    error = std::current_exception();
  }
  outcome.was_struck = saboteur.disarm();
  try {
    if (error) std::rethrow_exception(error);
  } catch (const Error& thrown) {
    outcome.error = thrown.what();
    EXPECT_THAT(outcome.error, AnyOf(HasSubstr("failed with"), HasSubstr("CUDA_ERROR"),
                                     HasSubstr("no room"), HasSubstr("compile: ")));
  } catch (const std::bad_alloc& thrown) {
    outcome.error = thrown.what();
  }
  EXPECT_TRUE(outcome.was_struck || !error) << outcome.error;
  EXPECT_THAT(state.reader, HasValues(counting(300, 2)));
  outcome.elements = state.a.to_vector();
  return outcome;
}

enum class Kind : std::uint8_t { compilation, memory, other };

/// Fails each call in turn, until none is left. Gives the number that were reported.
int fail_each(const Sample& sample, const Saboteur& saboteur, Kind kind) {
  SCOPED_TRACE(saboteur.name + " in " + sample.name);
  const std::int64_t used = default_device().pool().used_bytes();
  std::vector<Outcome> outcomes;
  for (int skip = 0; outcomes.empty() || outcomes.back().was_struck; ++skip) {
    // What has been compiled stays so, and its calls are not made again.
    const CompilationCounter compilations;
    outcomes.push_back(attempt(sample, saboteur, skip));
    if (kind == Kind::compilation && compilations.count() > 0) skip = -1;
    EXPECT_EQ(default_device().pool().used_bytes(), used) << "at " << skip;
  }
  const Outcome& right = outcomes.back();
  int reported = 0;
  for (const Outcome& outcome : outcomes) {
    SCOPED_TRACE(std::to_string(&outcome - outcomes.data()) + ": " + outcome.error);
    if (outcome.error.empty()) {
      EXPECT_EQ(outcome.result, right.result);
    }
    reported += outcome.error.empty() ? 0 : 1;
    if (outcome.has_returned) {
      EXPECT_EQ(outcome.elements, right.elements);
    } else if (kind == Kind::memory || (kind == Kind::compilation && !sample.writes_in_pieces)) {
      EXPECT_EQ(outcome.elements, counting(300));
    } else if (!sample.writes_in_pieces) {  // The failure may have come once the write was queued.
      EXPECT_THAT(outcome.elements, AnyOf(Eq(counting(300)), Eq(right.elements)));
    }
  }
  return reported;
}

class Failures : public DeviceTest {
 protected:
  int fail_each_in_all(const Saboteur& saboteur, Kind kind) {
    int reported = 0;
    for (const Sample& sample : samples) reported += fail_each(sample, saboteur, kind);
    if (!on_cpu()) return reported;
    for (const Sample& sample : cpu_samples) reported += fail_each(sample, saboteur, kind);
    return reported;
  }
};
KILN_ON_EVERY_DEVICE(Failures);

// It comes first, while the kernels are still to be compiled.
TEST_P(Failures, OfEachCompilationLoseNothing) {
  const CompilationCounter compilations;
  const int reported = fail_each_in_all(compiler_saboteur(default_device()), Kind::compilation);
  RecordProperty("reported", reported);
  EXPECT_GE(reported, compilations.count() / 2);
}

TEST_P(Failures, OfEachAllocationLoseNothing) {
  runtime::MemoryPool& pool = default_device().internal().pool();
  pool.set_exact(true);  // So that each of the pool's allocations is one of the driver's.
  const int reported = fail_each_in_all(memory_saboteur(default_device()), Kind::memory);
  pool.set_exact(false);
  RecordProperty("reported", reported);
  EXPECT_GE(reported, std::ssize(samples));
}

TEST_P(Failures, OfEachDriverCallLoseNothing) {
  const std::vector<Saboteur> saboteurs = driver_saboteurs(default_device());
  if (saboteurs.empty()) GTEST_SKIP() << "this device has no driver that can be made to fail";
  int reported = 0;
  for (const Saboteur& saboteur : saboteurs) reported += fail_each_in_all(saboteur, Kind::other);
  RecordProperty("reported", reported);
  EXPECT_GE(reported, 3 * std::ssize(samples));
}

using CpuFailures = CpuTest;

// LLVM cannot survive a failure of its own allocations, so the kernels are compiled beforehand.
TEST_F(CpuFailures, OfEachOperatorNewLoseNothing) {
  int reported = 0;
  const auto fail_all = [&](const Sample& sample) {
    const Saboteur nobody{"nothing", [](int /*skip*/) {}, [] { return false; }};
    fail_each(sample, nobody, Kind::other);
    reported += fail_each(sample, heap_saboteur(), Kind::other);
    // Caches are full by now, so whatever stays is a leak.
    const std::int64_t balance = heap_balance();
    fail_each(sample, heap_saboteur(), Kind::other);
    EXPECT_LE(heap_balance(), balance) << sample.name;
  };
  std::ranges::for_each(samples, fail_all);
  std::ranges::for_each(cpu_samples, fail_all);
  RecordProperty("reported", reported);
  EXPECT_GE(reported, 100);
}

TEST_F(CpuFailures, OfAForcedEvaluationLeaveAMovedOperand) {
  auto x = from_host(Values(1000));
  int steps = 0;
  const auto count_on = [&] {
    for (; steps < 1000; ++steps) x = std::move(x) + 1;  // NOLINT(bugprone-use-after-move)
  };
  const Pool pool = default_device().pool();
  pool.set_limit(pool.used_bytes());
  EXPECT_THROW(count_on(), OutOfMemory);
  EXPECT_THROW(count_on(), OutOfMemory);
  pool.set_limit(std::nullopt);
  count_on();
  EXPECT_THAT(x, HasValues(Values(1000, 1000)));
}

}  // namespace
}  // namespace kiln::test
