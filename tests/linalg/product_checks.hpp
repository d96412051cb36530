// The checks of matrix products that the quick tests and the long ones share.
#pragma once

#include "linalg/reference.hpp"

namespace kiln::test {

/// `matmul` gives exactly what plain loops do.
::testing::AssertionResult multiplies(const AnyArray& left, const AnyArray& right);

/// Expects the library to multiply sliced, transposed and batched views with no kernel or copy.
void expect_views_in_place(DType type, bool with_vectors);

}  // namespace kiln::test
