// OpenBLAS keeps within the arrays that it is given, though its complex gemv by itself does not.
#include "linalg/reference.hpp"
#include "support/guard_pages.hpp"

namespace kiln::test {
namespace {

using LibraryBounds = CpuTest;

constexpr std::array types{DType::float32, DType::float64, DType::complex64, DType::complex128};

TEST_F(LibraryBounds, AVectorMayEndAtAGuardPage) {
  for (const DType type : types) {
    for (const std::int64_t columns : {68, 69, 70, 71}) {
      SCOPED_TRACE(::testing::Message() << type << " with " << columns << " columns");
      const AnyArray row = guarded_copy(whole_numbers({1, 40}, type), Guard::after);
      const AnyArray matrix = guarded_copy(whole_numbers({40, columns}, type, 2), Guard::after);
      EXPECT_TRUE(agree(matmul(row, matrix), times(row, matrix)));
    }
  }
}

TEST_F(LibraryBounds, FactorsMayEndAtAGuardPage) {
  const GuardedPool pool(default_device(), Guard::after);
  for (const DType type : types) {
    for (const std::int64_t columns : {4, 5, 6, 7, 8, 12}) {
      SCOPED_TRACE(::testing::Message() << type << " with " << columns << " columns");
      const AnyArray x = whole_numbers({12, columns}, type);
      const auto [u, s, vh] = linalg::svd(x, {.full_matrices = false});
      EXPECT_TRUE(agree(times(times(u, diagonal_matrices(s, columns, columns)), vh), x, 1e-3));
    }
  }
}

}  // namespace
}  // namespace kiln::test
