// Saving to streams, and loading from them.
#include <fstream>
#include <numeric>
#include <sstream>

#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace std::string_literals;

KILN_DEVICE_SUITE(NpyStreams);
class NpyStreamForms : public CpuTest {};

/// Gives one byte at a time and cannot seek, as a pipe or a socket may.
class Trickle : public std::streambuf {
 public:
  explicit Trickle(std::string bytes) : bytes_(std::move(bytes)) {}

 private:
  int_type underflow() override {
    if (next_ == bytes_.size()) return traits_type::eof();
    char* const byte = &bytes_[next_++];
    setg(byte, byte, byte + 1);
    return traits_type::to_int_type(*byte);
  }

  std::string bytes_;
  std::size_t next_ = 0;
};

TEST_P(NpyStreams, HoldArraysInARowForAnyDevice) {
  std::ostringstream out;
  save(out, array<float>({{1, 2}, {3, 4}}));
  save(out, array<bool>({true}));
  out << "rest";

  const DeviceScope elsewhere(device("cpu"));
  Trickle source(out.str());
  std::istream in(&source);
  const Array<float> first = load<float>(in, device(GetParam()));
  EXPECT_EQ(first.device().id(), GetParam());
  EXPECT_THAT(first, IsArray<float>({2, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(load(in), HasValues<bool>({true}));
  std::string rest;
  in >> rest;
  EXPECT_EQ(rest, "rest");
}

TEST_F(NpyStreamForms, GetTheBytesOfAFile) {
  std::vector<std::int32_t> values(700'001);
  std::iota(values.begin(), values.end(), 0);
  const ScratchFolder folder;
  save(folder / "a.npy", from_host(values));
  std::stringstream stream;
  save(stream, from_host(values));
  EXPECT_TRUE(stream.str() == read_file(folder / "a.npy"));
  EXPECT_TRUE(load<std::int32_t>(stream).to_vector() == values);
  KILN_EXPECT_ERROR(load(stream), FormatError, "load: cannot read the stream: it is empty");
}

TEST_F(NpyStreamForms, AreNotTrustedForTheirSize) {
  const std::string header =
      "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000, 1000000)}";
  std::istringstream in("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + "ab");
  KILN_EXPECT_ERROR(load(in), FormatError, "needs 8000000000000000 bytes, and 2 remain");
}

TEST_F(NpyStreamForms, ThatFailAreReported) {
  const ScratchFolder folder;
  std::ifstream in(folder / "absent.npy");
  KILN_EXPECT_ERROR(load(in), FormatError, "it is not open");
  std::ofstream out(folder / "absent/a.npy");
  KILN_EXPECT_ERROR(save(out, array(1)), FormatError, "save: cannot write the stream");
}

TEST_F(NpyStreamForms, GetNothingOfAnArrayThatCannotBeSaved) {
  std::ostringstream out;
  EXPECT_THROW(save(out, zeros<bfloat16>({1})), TypeError);
  EXPECT_EQ(out.str(), "");
}

}  // namespace
}  // namespace kiln::test
