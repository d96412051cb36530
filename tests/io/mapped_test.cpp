// Arrays over .npy files that are mapped into memory.
#include "kiln/mapped.hpp"

#include <fstream>
#include <sstream>

#include "io/numpy_files.hpp"
#include "kiln/copy.hpp"
#include "records/samples.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

class MappedFile {
 protected:
  /// With the data at that byte.
  void write(std::string dictionary, std::size_t start, const std::string& data) const {
    dictionary.resize(start - 10, ' ');
    write_file(path, "\x93NUMPY\1\0"s + static_cast<char>(start - 10) + '\0' + dictionary + data);
  }

  bool is_mapped() const {
    std::ostringstream mappings;
    mappings << std::ifstream("/proc/self/maps").rdbuf();
    return mappings.str().find(folder.path().filename().string()) != std::string::npos;
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "mapped.npy";
};

class Mapped : public DeviceTest, protected MappedFile {};
KILN_ON_EVERY_DEVICE(Mapped);

class MappedFormat : public CpuTest, protected MappedFile {};

TEST_P(Mapped, IsReadOnlyUnlessAsked) {
  save(path, array<float>({{1, 2}, {3, 4}}));
  Array<float> mapped = load_mapped<float>(path);
  EXPECT_THAT(mapped * 2, IsArray<float>({2, 2}, {2, 4, 6, 8}));
  EXPECT_THROW(mapped.fill(0), ValueError);
  EXPECT_THROW(copy(mapped, zeros<float>({2, 2})), ValueError);
}

TEST_P(Mapped, WritesReachTheFile) {
  save(path, array<float>({1, 2, 3}));
  {
    Array<float> mapped = load_mapped<float>(path, {.access = Access::read_write});
    mapped *= 2;
    synchronize(mapped);
    EXPECT_THAT(load(path), HasValues<float>({2, 4, 6}));
    mapped(1) = 9;
  }
  EXPECT_THAT(load(path), HasValues<float>({2, 9, 6}));
}

TEST_F(MappedFormat, CopiesNothingAndEndsWithItsLastHandle) {
  save(path, arange<float>(1000));
  const AllocatedBytesCounter allocated;
  AnyArray part = load_mapped(path)(slice(998, {}));
  EXPECT_EQ(allocated.count(), 0);
  EXPECT_TRUE(is_mapped());
  const AnyArray next = part + 1;
  part = AnyArray();
  EXPECT_FALSE(is_mapped());
  EXPECT_THAT(next, HasValues<float>({999, 1000}));
}

TEST_F(MappedFormat, MayBeSavedOverItsOwnFile) {
  save(path, array<int>({1, 2}));
  const Array<int> mapped = load_mapped<int>(path);
  save(path, mapped + 1);
  EXPECT_THAT(mapped, HasValues<int>({1, 2}));
  EXPECT_THAT(load(path), HasValues<int>({2, 3}));
}

TEST_F(MappedFormat, TakesAnyOrderShapeAndStruct) {
  write("{'descr': '>u1', 'fortran_order': True, 'shape': (2, 3)}", 80, "\1\4\2\5\3\6");
  EXPECT_THAT(load_mapped(path), IsArray<std::uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
  save(path, zeros<float>({0, 2}));
  EXPECT_THAT(load_mapped(path), IsArray<float>({0, 2}, {}));
  write_file(path, std::string(numpy::aligned_bodies));
  EXPECT_THAT(load_mapped<samples::Body>(path).to_vector(),
              ElementsAre(samples::body(1), samples::body(2)));
}

TEST_F(MappedFormat, RefusesWhatItWouldHaveToConvert) {
  write_file(path, std::string(numpy::packed_bodies));
  KILN_EXPECT_ERROR(load_mapped<samples::Body>(path), TypeError, "lie elsewhere");
  KILN_EXPECT_ERROR(load_mapped(path), FormatError, "it is big-endian; load converts it");
  KILN_EXPECT_ERROR(load_mapped(path, {.memory = Memory::device}), ValueError, "use load");
  write("{'descr': '<f4', 'fortran_order': False, 'shape': ()}", 81, "abcd");
  KILN_EXPECT_ERROR(load_mapped(path), FormatError, "byte 81, which is misaligned for float32");
  write("{'descr': '<f4', 'fortran_order': False, 'shape': (9999,)}", 80, "abcd");
  KILN_EXPECT_ERROR(load_mapped(path), FormatError, "it is truncated");
}

}  // namespace
}  // namespace kiln::test
