// Files that the first release of kiln wrote, which every later one must open. Never change them.
#include <string_view>

#include "kiln/npz.hpp"
#include "records/samples.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view one_body =
    "\223NUMPY\1\0006\1{'descr': [('alive', '|b1'), ('', '|V3'), ('core', [('x', '<f4'), ('v', "
    "'<f4'), ('id', '<i4')]), ('grid', '<i2', (2, 3)), ('waves', '<c8', (2,)), ('', '|V4'), ('s"
    "erial', '<i8'), ('colour', '<u2'), ('', '|V6')], 'fortran_order': False, 'shape': (1,), } "
    "                                                         \12\0\0\0\0\0\0\200\77\0\0\0@\1\0"
    "\0\0\1\0\1\0\2\0\3\0\4\0\377\377\0\0\200\77\0\0\200\77\0\0\0@\0\0\200\277\0\0\0\0\1\0\0\0"
    "\0\1\0\0\274\2\0\0\0\0\0\0"sv;

constexpr std::string_view stored_archive =
    "PK\3\4\12\0\0\10\0\0\0\0!\0\376C\265\344\210\0\0\0\210\0\0\0\6\0\0\0\316\273.npy\223NUMPY"
    "\1\0v\0{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }                        "
    "                                  \12\1\0\376\377\3\0\2\1PK\1\2\77\3\12\0\0\10\0\0\0\0!\0"
    "\376C\265\344\210\0\0\0\210\0\0\0\6\0\0\0\0\0\0\0\0\0\0\0\266\201\0\0\0\0\316\273.npyPK\5"
    "\6\0\0\0\0\1\0\1\0004\0\0\0\254\0\0\0\0\0"sv;

constexpr std::string_view deflated_archive =
    "PK\3\4\24\0\0\0\10\0\0\0!\0%\23\346]F\0\0\0\204\0\0\0\5\0\0\0w.npy\233\354\27\352\33\20"
    "\311\310P\306P\255\236\222Z\234\134\244n\245\240n\223f\242\256\243\240\236\226_TR\224\230"
    "\27\237_\224\222\12\22wK\314)N\5\212\27g$\26\244\2\371\32\232:\12\265\12\24\1.\6\206\3\366"
    "\0PK\3\4\24\0\0\0\10\0\0\0!\0\356\31\273]F\0\0\0\202\0\0\0\6\0\0\0on.npy\233\354\27\352\33"
    "\20\311\310P\306P\255\236\222Z\234\134\244n\245\240^\223d\250\256\243\240\236\226_TR\224"
    "\230\27\237_\224\222\12\22wK\314)N\5\212\27g$\26\244\2\371\32F:\232:\12\265\12\24\0.F\6\0P"
    "K\1\2\77\3\24\0\0\0\10\0\0\0!\0%\23\346]F\0\0\0\204\0\0\0\5\0\0\0\0\0\0\0\0\0\0\0\266\201"
    "\0\0\0\0w.npyPK\1\2\77\3\24\0\0\0\10\0\0\0!\0\356\31\273]F\0\0\0\202\0\0\0\6\0\0\0\0\0\0\0"
    "\0\0\0\0\266\201i\0\0\0on.npyPK\5\6\0\0\0\0\2\0\2\0g\0\0\0\323\0\0\0\0\0"sv;

class FirstRelease : public CpuTest {
 protected:
  std::filesystem::path file_of(std::string_view bytes) const {
    write_file(folder / "file", std::string(bytes));
    return folder / "file";
  }

  ScratchFolder folder;
};

TEST_F(FirstRelease, ItsArraysOpen) {
  EXPECT_EQ(load<samples::Body>(file_of(one_body)).to_vector(), std::vector{samples::body(1)});
}

TEST_F(FirstRelease, ItsArchivesOpen) {
  EXPECT_THAT(load_npz(file_of(stored_archive), "λ"),
              IsArray<std::int16_t>({2, 2}, {1, -2, 3, 258}));
  const NamedArrays all = load_npz(file_of(deflated_archive));
  EXPECT_THAT(all.at("w"), IsArray<float>({}, {1.5}));
  EXPECT_THAT(all.at("on"), IsArray<bool>({2}, {true, false}));
}

}  // namespace
}  // namespace kiln::test
