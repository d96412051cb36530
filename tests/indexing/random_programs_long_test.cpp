// Many random programs, and longer ones.
#include "indexing/random_programs.hpp"

namespace kiln::test {
namespace {

using ManyIndexingPrograms = CpuTest;

TEST_F(ManyIndexingPrograms, MatchPlainLoops) {
  for (unsigned seed = 100; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    IndexingProgram(seed).run(1 + static_cast<int>(seed % 12));
  }
}

}  // namespace
}  // namespace kiln::test
