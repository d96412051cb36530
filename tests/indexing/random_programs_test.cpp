// A quick slice of the random programs.
#include "indexing/random_programs.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(IndexingPrograms);

TEST_P(IndexingPrograms, MatchPlainLoops) {
  for (unsigned seed = 0; seed < (on_cpu() ? 40 : 2); ++seed) {
    SCOPED_TRACE(seed);
    IndexingProgram(seed).run(4);
  }
}

}  // namespace
}  // namespace kiln::test
