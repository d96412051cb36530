// Saving and loading, against the bytes that NumPy 2.4 wrote for the same arrays.
#include <fmt/format.h>

#include <filesystem>
#include <iterator>
#include <numeric>
#include <string>

#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// NumPy pads each of these headers to 128 bytes.
std::string padded(std::string header) {
  header.resize(127, ' ');
  return header + '\n';
}

std::string int16_matrix() {
  return padded(
             "\x93NUMPY\x01\x00v\x00{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }"s) +
         "\x01\x00\xfe\xff\x03\x00\x04\x00\x05\x00\x02\x01"s;
}

std::string float32_scalar() {
  return padded("\x93NUMPY\x01\x00v\x00{'descr': '<f4', 'fortran_order': False, 'shape': (), }"s) +
         "\x00\x00\xc0?"s;
}

std::string empty_bools() {
  return padded(
      "\x93NUMPY\x01\x00v\x00{'descr': '|b1', 'fortran_order': False, 'shape': (0, 3), }"s);
}

/// A file of version 1.0 that NumPy did not write, without padding.
std::string with_header(const std::string& dictionary, const std::string& data = "") {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + data;
}

std::string describing(const std::string& type, const std::string& shape) {
  return with_header(
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", type, shape));
}

class Files {
 protected:
  AnyArray load_bytes(const std::string& bytes) const {
    write_file(path, bytes);
    return load(path);
  }

  std::string saved(const AnyArray& array) const {
    save(path, array);
    return read_file(path);
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) const {
    EXPECT_THAT([&] { load_bytes(bytes); },
                ThrowsMessage<FormatError>(AllOf(HasSubstr(path.string()), HasSubstr(cause))));
  }

  std::ptrdiff_t file_count() const {
    return std::distance(fs::directory_iterator(folder.path()), {});
  }

  ScratchFolder folder;
  fs::path path = folder / "a.npy";
};

class Npy : public DeviceTest, protected Files {};
KILN_ON_EVERY_DEVICE(Npy);

class NpyFormat : public CpuTest, protected Files {};

TEST_P(Npy, SavesNumPysBytes) {
  EXPECT_EQ(saved(array<std::int16_t>({{1, -2, 3}, {4, 5, 258}})), int16_matrix());
  EXPECT_EQ(saved(array(1.5F)), float32_scalar());
  EXPECT_EQ(saved(zeros<bool>({0, 3})), empty_bools());
}

TEST_P(Npy, SavesALazyViewInRowMajorOrder) {
  EXPECT_EQ(saved(transpose(-array<std::int16_t>({{-1, -4}, {2, -5}, {-3, -258}}))),
            int16_matrix());
}

TEST_P(Npy, ALargeArrayPassesInParts) {
  std::vector<std::uint16_t> values(2'200'001);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 65'521;
  const std::string file = saved(from_host(values)(slice(1, {})));
  values.erase(values.begin());
  EXPECT_TRUE(file.substr(128) ==
              std::string_view(reinterpret_cast<const char*>(values.data()), 2 * values.size()));
  EXPECT_TRUE(load<std::uint16_t>(path).to_vector() == values);
}

TEST_P(Npy, LoadsNumPysBytes) {
  EXPECT_THAT(load_bytes(int16_matrix()), IsArray<std::int16_t>({2, 3}, {1, -2, 3, 4, 5, 258}));
  EXPECT_THAT(load_bytes(float32_scalar()), IsArray<float>({}, {1.5}));
  EXPECT_THAT(load_bytes(empty_bools()), IsArray<bool>({0, 3}, {}));
}

TEST_P(Npy, LoadsVersionThreeInFortranOrder) {
  const AnyArray loaded = load_bytes(
      padded(
          "\x93NUMPY\x03\x00t\x00\x00\x00{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 2), }"s) +
      "\x00\x06\x02\x08\x04\n\x01\x07\x03\t\x05\x0b"s);
  EXPECT_THAT(loaded, IsArray<std::uint8_t>({2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

TEST_P(Npy, LoadsOntoThePlacementsDevice) {
  save(path, array<float>({1, 2}));
  const DeviceScope elsewhere(device("cpu"));
  const Array<float> loaded = load<float>(path, {.device = device(GetParam())});
  EXPECT_EQ(loaded.device().id(), GetParam());
  EXPECT_THAT(loaded, HasValues<float>({1, 2}));
}

TEST_F(NpyFormat, SwapsBigEndianElementsAndComplexParts) {
  const AnyArray halves = load_bytes(
      padded("\x93NUMPY\x01\x00v\x00{'descr': '>f2', 'fortran_order': False, 'shape': (2,), }"s) +
      ">\x00\xc0\x00"s);
  EXPECT_THAT(halves, HasValues<float16>({1.5, -2}));
  const AnyArray complex = load_bytes(
      padded(
          "\x93NUMPY\x02\x00t\x00\x00\x00{'descr': '>c8', 'fortran_order': False, 'shape': (1,), }"s) +
      "?\x80\x00\x00@\x00\x00\x00"s);
  EXPECT_THAT(complex, HasValues<std::complex<float>>({std::complex<float>(1, 2)}));
}

TEST_F(NpyFormat, EveryTypeHasNumPysCodeAndKeepsItsBytes) {
  const std::vector<std::string> codes = {"|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4",
                                          "<u8", "<f2", "",    "<f4", "<f8", "<c8", "<c16"};
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const DType type = every_dtype[index];
    if (type == DType::bfloat16) continue;
    std::string bytes(2 * itemsize(type), '\0');
    std::iota(bytes.begin(), bytes.end(), '\0');
    const std::string file = saved(from_bytes(std::as_bytes(std::span(bytes)), {2}, type));
    EXPECT_THAT(file, HasSubstr("'" + codes[index] + "'"));
    EXPECT_EQ(file.substr(128), bytes);
    EXPECT_EQ(saved(load(path)), file);
  }
}

TEST_F(NpyFormat, ReadsOtherWritersHeaders) {
  const std::string header = "{ \"shape\":(1L , 2L,),\n\"fortran_order\":False,\"descr\":\"=u1\"}";
  EXPECT_THAT(load_bytes(with_header(header, "ab, and more")),
              IsArray<std::uint8_t>({1, 2}, {'a', 'b'}));
}

TEST_F(NpyFormat, AnyNonzeroByteIsTrue) {
  const AnyArray bools = load_bytes(describing("'|b1'", "(3,)") + "\x00\x02\xff"s);
  EXPECT_THAT(astype<std::int32_t>(bools), HasValues<std::int32_t>({0, 1, 1}));
}

TEST_F(NpyFormat, TypedLoadingConvertsNothing) {
  save(path, array<double>({1}));
  KILN_EXPECT_ERROR(load<float>(path), TypeError, "holds float64, not float32");
  EXPECT_THAT(load<double>(path), HasValues<double>({1}));
}

TEST_F(NpyFormat, RefusesWhatIsNoFile) {
  KILN_EXPECT_ERROR(load(path), FormatError, "a.npy': No such file or directory");
  KILN_EXPECT_ERROR(load(folder.path()), FormatError, "it is a directory");
}

TEST_F(NpyFormat, RefusesOtherFormats) {
  expect_refusal("", "it is empty");
  expect_refusal("1,2\n3,4\n", "not a .npy file");
  expect_refusal("PK\x03\x04 and so on", ".npz");
  expect_refusal("\x93NUMPY\x04\x00"s, "version 4.0");
}

TEST_F(NpyFormat, RefusesEveryTruncation) {
  const std::string whole = int16_matrix();
  for (std::size_t size = 6; size < whole.size(); ++size)
    expect_refusal(whole.substr(0, size), "truncated");
}

TEST_F(NpyFormat, RefusesUnsupportedTypes) {
  expect_refusal(describing("'|O'", "()"), "pickled Python objects");
  expect_refusal(describing("'<U3'", "()"), "text");
  expect_refusal(describing("'<M8[ns]'", "()"), "dates");
  expect_refusal(describing("'<f16'", "()"), "unsupported type (\"<f16\")");
  expect_refusal(describing("''", "()"), "unsupported type");
  expect_refusal(describing("[('x', '<f4'), ('y', '|O')]", "()"), "pickled Python objects");
}

TEST_F(NpyFormat, RefusesMalformedHeaders) {
  expect_refusal(with_header("[]"), "expected '{' at character 1");
  expect_refusal(with_header("{'descr': '<f4', 'shape': ()}"), "lacks \"fortran_order\"");
  expect_refusal(with_header("{'shape': (), 'shape': ()}"), "repeats \"shape\"");
  expect_refusal(with_header("{'colour': 1}"), "unknown key \"colour\"");
  expect_refusal(with_header("{'fortran_order': 0}"), "True or False");
  expect_refusal(with_header("{'descr"), "expected a string");
  expect_refusal(describing("'<f4'", "(-1,)"), "expected an extent");
  expect_refusal(describing("'<f4'", "(2 3)"), "expected ')'");
  expect_refusal(describing("'<f4'", "()} {"), "expected nothing more");
}

TEST_F(NpyFormat, RefusesOversizedClaimsBeforeAllocating) {
  const AllocationCounter allocations;
  expect_refusal(describing("'<f8'", "(1000000, 1000000)"),
                 "needs 8000000000000 bytes, and 0 remain");
  expect_refusal(describing("'<f8'", "(4294967296, 4294967296)"), "too large");
  expect_refusal(describing("'<f8'", "(99999999999999999999,)"), "expected an extent");
  expect_refusal(describing("'<f8'", fmt::format("({})", fmt::join(std::vector(33, 1), ","))),
                 "more than 32 axes");
  expect_refusal("\x93NUMPY\x02\x00\xff\xff\xff\xff"s, "claims 4294967295 bytes");
  EXPECT_EQ(allocations.count(), 0);
}

TEST_F(NpyFormat, AFailedSaveKeepsTheOldFile) {
  const std::string old = saved(array(1.5F));
  KILN_EXPECT_ERROR(save(path, zeros<bfloat16>({2})), TypeError, "astype<float>");
  KILN_EXPECT_ERROR(save(path, AnyArray()), ValueError, "save");

  // This one fails after the new file has been started.
  const Pool pool = default_device().pool();
  pool.set_limit(1000);
  EXPECT_THROW(save(path, arange<float>(100'000)), OutOfMemory);
  pool.set_limit(std::nullopt);

  EXPECT_EQ(read_file(path), old);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(NpyFormat, RefusesToSaveWhereNoFileCanBe) {
  KILN_EXPECT_ERROR(save(folder / "absent/a.npy", array(1)), FormatError, "No such file");
  KILN_EXPECT_ERROR(save(folder.path(), array(1)), FormatError, "it is a directory");
  KILN_EXPECT_ERROR(save("", array(1)), FormatError, "the name is empty");
  EXPECT_EQ(file_count(), 0);
}

TEST_F(NpyFormat, SavingKeepsLinksAndPermissions) {
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  save(path, array(0));
  fs::permissions(path, owner_only);
  fs::create_symlink("a.npy", folder / "link.npy");

  save(folder / "link.npy", array(1.5F));
  EXPECT_TRUE(fs::is_symlink(folder / "link.npy"));
  EXPECT_EQ(read_file(path), float32_scalar());
  EXPECT_EQ(fs::status(path).permissions(), owner_only);
}

}  // namespace
}  // namespace kiln::test
