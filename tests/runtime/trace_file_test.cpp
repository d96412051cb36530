// The file behind KILN_TRACE. tests/python/trace_test.py covers what is written to it.
#include "runtime/trace_file.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::runtime {
namespace {

using test::read_file;

class TraceFileTest : public testing::Test {
 protected:
  test::ScratchFolder folder_;
  std::string path_ = folder_ / "trace.json";
};

TEST_F(TraceFileTest, IsWholeAfterEachElement) {
  test::write_file(path_, "an older and longer trace");
  TraceFile file(path_);
  EXPECT_EQ(read_file(path_), "[\n]\n");
  file.append("1");
  EXPECT_EQ(read_file(path_), "[\n1\n]\n");
  file.append("2");
  EXPECT_EQ(read_file(path_), "[\n1,\n2\n]\n");
}

TEST_F(TraceFileTest, IsSharedWhileItIsOpen) {
  TraceFile first(path_);
  first.append("1");
  TraceFile(path_).append("2");
  first.append("3");
  EXPECT_EQ(read_file(path_), "[\n1,\n2,\n3\n]\n");
}

TEST_F(TraceFileTest, StartsAgainIfItIsEmptied) {
  TraceFile file(path_);
  file.append("1");
  test::write_file(path_, "");
  file.append("2");
  EXPECT_EQ(read_file(path_), "[\n2\n]\n");
}

TEST_F(TraceFileTest, StaysWholeAtItsLimit) {
  TraceFile file(path_, 8);
  file.append("1");
  KILN_EXPECT_ERROR(file.append("2"), Error, "the limit of 8 bytes");
  EXPECT_EQ(read_file(path_), "[\n1\n]\n");
}

}  // namespace
}  // namespace kiln::runtime
