// Runs one of LAPACK's routines on a batch, on its device or through the host.
#pragma once

#include <string_view>

#include "kiln/array.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::ops {

using library::Routine;

/// The arrays of `library::Factorisation`, which the routine overwrites. Each is dense, and has a
/// storage of its own. Its matrices are transposed, which makes them column-major.
struct Factors {
  AnyArray matrix;
  AnyArray values;
  AnyArray left;
  AnyArray right;
};

/// Does nothing if the matrices have no elements. Throws `LinAlgError` for one that the routine
/// cannot take, with its index in `batch`, which may lack leading axes that only repeat it.
void factorise(std::string_view operation, Routine routine, const Factors& factors,
               const Shape& batch);

/// A lazy row-major copy of the transposed matrices: the way into and out of column-major order.
AnyArray transposed(AnyArray x);

/// Which vectors a singular value decomposition has.
enum class Vectors : std::uint8_t { none, reduced, full };

/// Views, in no particular layout.
struct Singular {
  AnyArray u;
  AnyArray s;
  AnyArray vh;
};

/// Of matrices of one of LAPACK's types.
Singular decompose_singular(std::string_view operation, AnyArray x, Vectors vectors);

}  // namespace kiln::ops
