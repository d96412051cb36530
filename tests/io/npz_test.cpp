// Saving and loading .npz archives.
#include "kiln/npz.hpp"

#include <filesystem>

#include "io/numpy_files.hpp"
#include "io/zip.hpp"
#include "records/samples.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Archive {
 protected:
  void write(std::string_view bytes) const { write_file(path, std::string(bytes)); }

  void write_members(const std::vector<std::pair<std::string, std::string>>& files) const {
    std::vector<io::ZipMember> members;
    members.reserve(files.size());
    for (const auto& [name, bytes] : files)
      members.push_back(
          {name, bytes, 0, [] { return [] { return std::span<const std::byte>(); }; }});
    io::write_zip("test", path, members, true);
  }

  ScratchFolder folder;
  fs::path path = folder / "a.npz";
};

class Npz : public DeviceTest, protected Archive {};
KILN_ON_EVERY_DEVICE(Npz);

class NpzFormat : public CpuTest, protected Archive {};

TEST_P(Npz, LoadsNumPysArchivesOntoAnyDevice) {
  const DeviceScope elsewhere(device("cpu"));
  for (const std::string_view bytes : {numpy::stored_archive, numpy::deflated_archive}) {
    write(bytes);
    EXPECT_THAT(npz_names(path), ElementsAre("w", "arr_0"));
    const NamedArrays all = load_npz(path, device(GetParam()));
    EXPECT_EQ(all.size(), 2);
    EXPECT_EQ(all.at("w").device().id(), GetParam());
    EXPECT_THAT(all.at("w"), IsArray<float>({}, {1.5}));
    EXPECT_THAT(load_npz<std::int16_t>(path, "arr_0"), HasValues<std::int16_t>({1, 2}));
  }
}

TEST_P(Npz, SavesAnyArrays) {
  const auto particles = samples::particles(3);
  for (const Compression compression : {Compression::none, Compression::deflate}) {
    save_npz(path,
             {{"layer/λ", from_host(particles)}, {"b", arange<int>(3)}, {"a", zeros<bool>({0})}},
             compression);
    EXPECT_THAT(npz_names(path), ElementsAre("layer/λ", "b", "a"));
    EXPECT_EQ(load_npz<samples::Particle>(path, "layer/λ").to_vector(), particles);
    EXPECT_THAT(load_npz(path, "b"), HasValues<int>({0, 1, 2}));
    EXPECT_THAT(load_npz(path, "a"), IsArray<bool>({0}, {}));
  }
}

TEST_F(NpzFormat, StoresNumPysBytesAndDate) {
  save_npz(path, {{"w", array(1.5F)}});
  const std::string file = read_file(path);
  EXPECT_THAT(file, HasSubstr(std::string(numpy::stored_archive.substr(55, 132))));
  // The method, time, date and checksum.
  EXPECT_EQ(file.substr(8, 10), numpy::stored_archive.substr(8, 10));
}

TEST_F(NpzFormat, Compresses) {
  save_npz(path, {{"a", full({700'001}, 7)}}, Compression::deflate);
  EXPECT_LT(fs::file_size(path), 10'000);
  EXPECT_EQ(sum(load_npz<int>(path, "a")).item(), 4'900'007);
}

TEST_F(NpzFormat, SavesWhatItLoaded) {
  write(numpy::deflated_archive);
  save_npz(path, load_npz(path));
  EXPECT_THAT(load_npz(path, "arr_0"), HasValues<std::int16_t>({1, 2}));
  save_npz(path, {});
  EXPECT_EQ(read_file(path), "PK\5\6"s + std::string(18, '\0'));
  EXPECT_THAT(load_npz(path), IsEmpty());
}

TEST_F(NpzFormat, PassesOverOtherMembers) {
  write_members({{"notes.txt", "hello"},
                 {"__MACOSX/._a.npy", "attributes"},
                 {"a.npy", std::string(numpy::greek_name)}});
  EXPECT_THAT(npz_names(path), ElementsAre("a"));
  EXPECT_EQ(load_npz(path).size(), 1);
  write_members({{"notes.txt", "hello"}});
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "without .npy files");
}

TEST_F(NpzFormat, RefusesWrongNamesAndTypes) {
  write(numpy::stored_archive);
  KILN_EXPECT_ERROR(load_npz(path, "b"), ValueError, "has no array 'b'; it has [w, arr_0]");
  KILN_EXPECT_ERROR(load_npz<int>(path, "w"), TypeError, "a.npz' holds float32, not int32");
}

TEST_F(NpzFormat, RefusesOtherFiles) {
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "No such file");
  KILN_EXPECT_ERROR(load_npz(folder.path()), FormatError, "it is a directory");
  write("");
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "it is empty");
  write(numpy::greek_name);
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "it is a .npy file; use load");
  write("1,2,3\n");
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "Not a zip archive");
  write(numpy::stored_archive.substr(0, 300));
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "it is truncated");
}

TEST_F(NpzFormat, NoChangedByteGivesOtherValues) {
  for (const std::string_view whole : {numpy::stored_archive, numpy::deflated_archive}) {
    int refusals = 0;
    for (std::size_t position = 0; position < whole.size(); ++position) {
      std::string bytes(whole);
      bytes[position] ^= 0x10;
      write(bytes);
      try {
        EXPECT_THAT(load_npz(path, "w"), IsArray<float>({}, {1.5})) << position;
      } catch (const Error&) {
        ++refusals;
      }
    }
    EXPECT_GT(refusals, 70);
  }
}

TEST_F(NpzFormat, RefusesAHeaderThatClaimsMoreThanItsMember) {
  const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,)}";
  write_members({{"a.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header}});
  KILN_EXPECT_ERROR(load_npz(path), FormatError, "needs 8000000000000 bytes, and 0 remain");
}

TEST_F(NpzFormat, AFailedSaveKeepsTheOldFile) {
  write(numpy::stored_archive);
  const AnyArray one = array(1);
  KILN_EXPECT_ERROR(save_npz(path, {{"a", one}, {"a", one}}), ValueError, "\"a\" is repeated");
  KILN_EXPECT_ERROR(save_npz(path, {{"", one}}), ValueError, "must have 1 to");
  KILN_EXPECT_ERROR(save_npz(path, {{"a", zeros<bfloat16>({1})}}), TypeError, "save_npz");
  KILN_EXPECT_ERROR(save_npz(folder / "absent/a.npz", {{"a", one}}), FormatError, "No such file");

  // This one fails after the first array has been written.
  const Pool pool = default_device().pool();
  pool.set_limit(1000);
  EXPECT_THROW(save_npz(path, {{"a", one}, {"b", arange<float>(100'000)}}), OutOfMemory);
  pool.set_limit(std::nullopt);

  EXPECT_EQ(read_file(path), numpy::stored_archive);
  EXPECT_THAT(folder.files(), ElementsAre(path));
}

TEST_F(NpzFormat, SavingKeepsLinksAndPermissions) {
  const fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
  write("old");
  fs::permissions(path, permissions);
  fs::create_symlink("a.npz", folder / "link.npz");
  save_npz(folder / "link.npz", {{"a", array(1)}});
  EXPECT_TRUE(fs::is_symlink(folder / "link.npz"));
  EXPECT_THAT(npz_names(path), ElementsAre("a"));
  EXPECT_EQ(fs::status(path).permissions(), permissions);
}

}  // namespace
}  // namespace kiln::test
