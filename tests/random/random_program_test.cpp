// Laziness never changes what a program sees: random programs match an eager reference.
//
// KILN_TEST_SEEDS=first:end runs those seeds, and goes on after a fault. On the CPU they then run
// in a child process, so that a crash or a hang is shrunk like any other fault.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <sstream>

#include "core/format.hpp"
#include "random/program_check.hpp"
#include "random/program_generator.hpp"
#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/guard_pages.hpp"
#include "support/types.hpp"

namespace kiln::random_programs {
namespace {

KILN_DEVICE_SUITE(RandomPrograms);

using test::Guard;

/// Two programs in three have their results and temporaries at guard pages.
std::optional<Guard> guard_for(std::uint32_t seed) {
  if (seed % 3 == 0) return std::nullopt;
  return seed % 3 == 1 ? Guard::after : Guard::before;
}

std::optional<Fault> fault_in(const Program& program, std::uint32_t seed) {
  std::optional<test::GuardedPool> pool;
  if (const auto guard = guard_for(seed)) pool.emplace(default_device(), *guard);
  return find_fault(program);
}

std::string describe(const Program& program, std::uint32_t seed) {
  const std::optional<Fault> fault = fault_in(program, seed);
  return fault ? fault->description + ":\n" + listing(program, *fault) : "";
}

std::string report(std::uint32_t seed, bool isolates) {
  const auto verdict = [&](const Program& program) {
    return isolates ? test::in_child([&] { return describe(program, seed); })
                    : describe(program, seed);
  };
  const Program smallest =
      shrunk(generate(seed), [&](const Program& program) { return !verdict(program).empty(); });
  std::string text = verdict(smallest);
  if (!text.ends_with('\n')) text += ":\n" + listing(smallest, {});
  const auto guard = guard_for(seed);
  return fmt::format("seed {}{}, shrunk: {}", seed,
                     !guard                  ? ""
                     : guard == Guard::after ? " (Guard::after)"
                                             : " (Guard::before)",
                     text);
}

/// The seed that is running, in memory that child processes share.
volatile std::uint32_t& current_seed() {
  static void* const memory = mmap(nullptr, sizeof(std::uint32_t), PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *static_cast<std::uint32_t*>(memory);
}

/// Names the seed if the process dies.
class LastWords {
 public:
  LastWords() {
    struct sigaction action{};
    action.sa_handler = say;
    for (std::size_t i = 0; i < signals.size(); ++i)
      sigaction(signals.at(i), &action, &earlier.at(i));
  }
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords() { restore(); }

 private:
  static void restore() {
    for (std::size_t i = 0; i < signals.size(); ++i)
      sigaction(signals.at(i), &earlier.at(i), nullptr);
  }

  /// When this returns, the fault comes again.
  static void say(int /*signal*/) {
    dprintf(STDERR_FILENO, "the random program of seed %u crashed\n", current_seed());
    restore();
  }

  static constexpr std::array signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  static inline std::array<struct sigaction, signals.size()> earlier{};
};

/// Stops at the first fault, which it describes.
std::string run_seeds(std::uint32_t first, std::uint32_t end, bool is_child) {
  for (std::uint32_t seed = first; seed < end; ++seed) {
    current_seed() = seed;
    if (is_child) alarm(300);
    if (const auto fault = fault_in(generate(seed), seed)) return fault->description;
  }
  return "";
}

TEST_P(RandomPrograms, MatchTheEagerReference) {
  std::uint32_t first = 0;
  // Other devices' compilers take ten times as long over each new kernel.
  std::uint32_t end = on_cpu() ? 250 : 8;
  const char* seeds = std::getenv("KILN_TEST_SEEDS");
  if (seeds != nullptr) {
    char colon = 0;
    std::istringstream text(seeds);
    ASSERT_TRUE(text >> first >> colon >> end && colon == ':') << "KILN_TEST_SEEDS is first:end";
  }
  const bool isolates = seeds != nullptr && on_cpu();
  current_seed() = first;
  std::optional<LastWords> last_words;
  if (!isolates) last_words.emplace();
  while (first < end) {
    const std::string fault = isolates ? test::in_child([&] { return run_seeds(first, end, true); })
                                       : run_seeds(first, end, false);
    if (fault.empty()) break;
    const std::uint32_t seed = current_seed();
    ADD_FAILURE() << fault << "\n" << report(seed, isolates);
    first = seed + 1;
  }
}

TEST(RandomProgramGenerator, UsesEveryActionAndType) {
  std::set<Action> actions;
  std::set<DType> types;
  const auto action_count = static_cast<std::size_t>(controls.last) + 1;
  for (std::uint32_t seed = 0; seed < 10'000 && actions.size() < action_count; ++seed) {
    for (const Step& step : generate(seed)) {
      actions.insert(step.action);
      if (sources.has(step.action)) types.insert(step.type);
    }
  }
  EXPECT_EQ(actions.size(), action_count);
  EXPECT_EQ(types.size(), test::every_dtype.size());
}

TEST(RandomProgramShrinker, LeavesOnlyWhatTheFaultNeeds) {
  const auto sums = [](const Program& program) {
    return std::ranges::count(program, Action::sum, &Step::action) > 0;
  };
  std::uint32_t seed = 0;
  while (generate(seed).size() < 20 || !sums(generate(seed))) ++seed;
  const Program smallest = shrunk(generate(seed), sums);
  ASSERT_EQ(smallest.size(), 2) << listing(smallest, {});
  EXPECT_LE(size_of(smallest.front().list), 1);
  EXPECT_EQ(smallest.back().action, Action::sum);
}

}  // namespace
}  // namespace kiln::random_programs
