// Arrays that are older than the backends, and so are destroyed after their compilers.
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "kiln/wrap.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

struct Survivors {
  ~Survivors() {
    if (wrapped.use_count() == 0) return;
    wrapped.release();  // This would compute its reader.
    try {
      reader.to_vector();
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
  }

  std::array<int, 4> host{};
  Array<int> wrapped;
  Array<int> reader;
};

Survivors survivors;

KILN_DEVICE_SUITE(Exit);

TEST_P(Exit, WrappedMemoryWithALazyReaderCompilesNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    survivors.wrapped = wrap_host(survivors.host);
    survivors.reader = survivors.wrapped + 1;
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "the process is exiting");
}

}  // namespace
}  // namespace kiln
