// Files whose elements the caller reads and writes itself.
#include "kiln/npy_file.hpp"

#include <fstream>

#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

class NpyFile : public CpuTest {
 protected:
  ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "a.npy";
};

TEST_F(NpyFile, InfoDescribesAndDecodesABigEndianFile) {
  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1)}\n";
  const std::string start = std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' + header;
  write_file(path_, start + "\1\2\3\4");
  const NpyInfo info(path_);
  EXPECT_EQ(info.dtype(), DType::int16);
  EXPECT_EQ(info.shape(), (Shape{2, 1}));
  EXPECT_TRUE(info.is_column_major());
  EXPECT_FALSE(info.is_native());
  EXPECT_EQ(info.data_offset(), std::ssize(start));

  std::vector<std::int16_t> values{0x0201, 0x0403};
  const auto bytes = std::as_writable_bytes(std::span(values));
  info.decode(bytes, bytes);
  EXPECT_THAT(values, ::testing::ElementsAre(0x0102, 0x0304));
  KILN_EXPECT_ERROR(info.decode(bytes.first(2), bytes), ShapeError, "decode: 4 bytes");
  KILN_EXPECT_ERROR(NpyInfo(path_, DType::float32), TypeError, "holds int16");
}

TEST_F(NpyFile, ADraftReplacesAFileOnlyWhenItIsWhole) {
  save(path_, array<std::uint8_t>({1}));
  {
    NpyDraft draft(path_, {3}, DType::uint8);
    std::ofstream(draft.temporary_path(), std::ios::app) << "\7\6";
    KILN_EXPECT_ERROR(draft.commit(), FormatError, "130 bytes were written, and it needs 131");
  }
  EXPECT_THAT(load(path_), HasValues<std::uint8_t>({1}));

  NpyDraft draft(path_, {3}, DType::uint8);
  EXPECT_EQ(draft.data_offset(), 128);
  std::ofstream(draft.temporary_path(), std::ios::app) << "\7\6\5";
  draft.commit();
  EXPECT_THAT(load(path_), HasValues<std::uint8_t>({7, 6, 5}));
  EXPECT_EQ(folder_.files().size(), 1);
  KILN_EXPECT_ERROR(draft.commit(), ValueError, "only once");
}

}  // namespace
}  // namespace kiln::test
