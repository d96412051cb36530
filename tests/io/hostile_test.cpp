// Files that lie, or that are made to hurt, cost little and harm nothing.
#include <fmt/format.h>

#include <cstring>
#include <filesystem>

#include "io/streams.hpp"
#include "io/zip.hpp"
#include "kiln/kiln.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

/// Of version 2.0.
std::string file_of(const std::string& type, const std::string& shape, const std::string& data) {
  const std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}\n", type, shape);
  const auto length = static_cast<std::uint32_t>(text.size());
  return "\x93NUMPY\2\0"s + std::string(reinterpret_cast<const char*>(&length), 4) + text + data;
}

KILN_DEVICE_SUITE(HostileNames);

TEST_P(HostileNames, OfFieldsAndKernelsNeverEnterSource) {
  const std::string name = "*/ \"; }\n#error marker {0} %1 /*";
  const AnyArray records =
      loaded(file_of(R"([('*/ "; }\n#error marker {0} %1 /*', '<i4'), ('b', '|u1')])", "(2,)",
                     "\1\0\0\0x\2\0\0\0y"s));
  const AnyArray doubled = field(flip(records).copy(), name) * 2;
  EXPECT_THAT(explain(doubled), HasSubstr("kiln_kernel"));
  EXPECT_THAT(explain(doubled), Not(HasSubstr("marker")));
  EXPECT_THAT(doubled, HasValues<int>({4, 2}));

  // Kernels are kept by their source, so one that needs no compiling has the other's.
  const auto x = array<int>({5});
  const auto body = [](Work /*work*/, InOut<int> value) { value[0] += 1; };
  kernel("plain", body).launch({.groups = 1, .group_size = 1}, x);
  const CompilationCounter compilations;
  kernel(name, body).launch({.groups = 1, .group_size = 1}, x);
  EXPECT_EQ(compilations.count(), 0);
  EXPECT_EQ(x.item(), 7);
}

using HostileHeaders = CpuTest;

TEST_F(HostileHeaders, CannotUseUpTheProcesssTypes) {
  std::string padding;
  std::string structs;
  for (int i = 1; i <= 300; ++i) {
    padding += fmt::format("('', '|V{}'), ", i);
    structs += fmt::format("('a{0}', [('b{0}', '|u1')]), ", i);
  }
  EXPECT_EQ(itemsize(loaded(file_of("[" + padding + "]", "(0,)", "")).dtype()), 150 * 301);
  KILN_EXPECT_ERROR(loaded(file_of("[" + structs + "]", "(0,)", "")), FormatError,
                    "over 256 types of struct");
}

TEST_F(HostileHeaders, CannotNestWithoutEnd) {
  KILN_EXPECT_ERROR(loaded(file_of("[('a', " + std::string(100'000, '('), "()", "")), FormatError,
                    "nest over 32 deep");
  const std::string ones = fmt::format("({})", fmt::join(std::vector(20, 1), ","));
  KILN_EXPECT_ERROR(loaded(file_of(fmt::format("[('a', ('|u1', {0}), {0})]", ones), "()", "x")),
                    FormatError, "more than 32 axes");
}

TEST_F(HostileHeaders, ConvertedLineEndsDoNotShiftTheData) {
  std::string bytes = file_of("'<i2'", "(1,)", "\1\0"s);
  bytes.insert(bytes.find('\n'), "\r");
  KILN_EXPECT_ERROR(loaded(bytes), FormatError, "its line ends were converted");
}

class HostileArchives : public CpuTest {
 protected:
  // Where the fields lie in an entry of the directory.
  static constexpr int flags = 8;
  static constexpr int method = 10;
  static constexpr int packed_size = 20;
  static constexpr int size = 24;

  void write(const std::string& member, bool deflate, int copies = 1) const {
    std::vector<io::ZipMember> members;
    members.reserve(copies);
    for (int i = 0; i < copies; ++i) {
      members.push_back({fmt::format("{}.npy", i), member, 0,
                         [] { return [] { return std::span<const std::byte>(); }; }});
    }
    io::write_zip("test", path, members, deflate);
  }

  /// Changes the last entry.
  template <class Word>
  void claim(int field, Word value) const {
    std::string bytes = read_file(path);
    std::memcpy(&bytes[bytes.rfind("PK\1\2") + field], &value, sizeof value);
    write_file(path, bytes);
  }

  template <class Exception = FormatError>
  void expect_refusal(const std::string& cause) const {
    const AllocatedBytesCounter bytes;
    KILN_EXPECT_ERROR(load_npz(path), Exception, cause);
    EXPECT_LT(bytes.count(), 100);
  }

  const std::string four_gigabytes = file_of("'|u1'", "(4000000000,)", "abc");
  ScratchFolder folder;
  std::filesystem::path path = folder / "a.npz";
};

TEST_F(HostileArchives, ADirectoryCannotVouchForAHeader) {
  for (const bool deflate : {false, true}) {
    write(four_gigabytes, deflate);
    claim(size, 4'100'000'000U);
    expect_refusal("bytes unpack to 4100000000");
    claim(packed_size, 4'100'000'000U);
    expect_refusal("its directory claims more bytes than the file has");
  }
}

TEST_F(HostileArchives, APlausibleLieGetsMemoryOnlyAsDataArrives) {
  write(file_of("'|u1'", "(50000,)", "abc"), true);
  claim(size, 60'000U);
  expect_refusal("needs 50000 bytes, and 3 remain");
}

TEST_F(HostileArchives, MembersCannotShareTheirBytes) {
  write(file_of("'|u1'", "(1000,)", std::string(1000, 'x')), false, 2);
  claim(packed_size, 2000U);
  expect_refusal("its directory claims more bytes than the file has");
}

TEST_F(HostileArchives, ABombIsNotUnpacked) {
  const std::string zeros(1 << 20, '\0');
  write(file_of("'|u1'", "(1,)", zeros), true);
  expect_refusal("it goes on after its array");

  write(file_of("'|u1'", "(1048576,)", zeros), true);
  const Pool pool = default_device().pool();
  pool.set_limit(500'000);
  expect_refusal<OutOfMemory>("holds 1048576 bytes, and cpu has room for at most 500000");
  pool.set_limit(std::nullopt);
  EXPECT_EQ(load_npz(path, "0").size(), 1 << 20);
}

TEST_F(HostileArchives, OtherMethodsAndPasswordsAreNamed) {
  write(four_gigabytes, true);
  claim(method, std::uint16_t{12});
  expect_refusal("compressed by method 12");
  claim(flags, std::uint16_t{1});
  expect_refusal("it is encrypted");
}

}  // namespace
}  // namespace kiln::test
