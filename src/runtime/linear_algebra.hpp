// The interface of the modules that multiply and factorise matrices.
//
// No extent or count is 0. Memory is aligned for its type, and what is written overlaps nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/library.hpp"

namespace kiln::library {

/// A row-major matrix, or the transpose of one, in each step of a batch. Distances are in elements.
struct Factor {
  Memory memory;
  bool is_transposed = false;
  /// Between the rows as they are stored, and at least their length.
  std::int64_t leading = 1;
  std::int64_t batch_stride = 0;  ///< Not negative.

  std::int64_t row_stride() const { return is_transposed ? 1 : leading; }
  std::int64_t column_stride() const { return is_transposed ? leading : 1; }
};

/// `count` products of a `rows` × `depth` and a `depth` × `columns` matrix.
struct Product {
  DType type = DType::float32;
  std::int64_t count = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t depth = 1;
  Factor left;
  Factor right;
  Memory result;  ///< Dense and row-major. It may hold anything before, NaN included.

  /// Whether a library whose sizes are `int`s can take it.
  bool fits_int() const {
    return std::max({count, rows, columns, depth, left.leading, right.leading}) <=
           std::numeric_limits<int>::max();
  }
};

/// LAPACK's routines, for float32, float64 and their complex types. With m rows, n columns and
/// k = min(m, n), each says what `Factorisation`'s arrays hold for one matrix.
enum class Routine : std::uint8_t {
  /// getrf. `matrix` (n × n) becomes its factors; `values`, n int64 pivots, counted from 1.
  lu,
  /// The same, then getrs, which turns `left` (n × `left_columns`) into the solution.
  solve,
  /// potrf. The lower triangle of `matrix` (n × n) becomes its factor.
  cholesky,
  /// geqrf. `matrix` becomes R and the reflectors; `values`, their k scales.
  qr,
  /// orgqr or ungqr. `matrix` (m ≥ n) starts with `reflectors` columns from `qr`, whose scales are
  /// in `values`, and becomes Q.
  form_q,
  /// syevd or heevd, on the lower triangle of `matrix`, which it destroys. `values` become n
  /// ascending real eigenvalues.
  eigvalsh,
  /// The same, but `matrix` becomes the eigenvectors.
  eigh,
  /// geev, which destroys `matrix`. `values` become n complex eigenvalues, and `left`
  /// (n × `left_columns`, which is 0 or n) the complex right eigenvectors.
  eig,
  /// gesdd or gesvd, which destroys `matrix` (m ≥ n). `values` become n descending real singular
  /// values. Unless `left_columns` is 0, it is n or m; `left` becomes U, and `right` (n × n) Vᴴ.
  svd,
};

/// Whether the routine's matrices must be finite.
constexpr bool iterates(Routine routine) { return routine >= Routine::eigvalsh; }

/// A routine on a batch. Every array is dense, and its matrices are column-major.
struct Factorisation {
  Routine routine = Routine::lu;
  DType type = DType::float32;
  std::int64_t count = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t left_columns = 0;
  std::int64_t reflectors = 0;

  Memory matrix;
  Memory values;
  Memory left;
  Memory right;
  /// An int32 for each matrix, which becomes LAPACK's `info`.
  Memory status;
  Memory workspace;

  /// The bytes of `values` for each matrix.
  std::int64_t value_bytes() const {
    const std::int64_t real_bytes = number_bytes(real_type(type));
    switch (routine) {
      case Routine::lu:
      case Routine::solve: return columns * std::int64_t{sizeof(std::int64_t)};
      case Routine::cholesky: return 0;
      case Routine::qr: return std::min(rows, columns) * number_bytes(type);
      case Routine::form_q: return reflectors * number_bytes(type);
      case Routine::eig: return columns * 2 * real_bytes;
      default: return columns * real_bytes;
    }
  }

  /// The task for one matrix of the batch.
  Factorisation at(std::int64_t index) const {
    const std::int64_t bytes = number_bytes(type);
    const std::int64_t left_bytes =
        routine == Routine::eig ? 2 * number_bytes(real_type(type)) : bytes;
    const auto advance = [index](Memory& memory, std::int64_t step) {
      if (memory.handle != nullptr) memory.offset += index * step;
    };
    Factorisation one = *this;
    one.count = 1;
    advance(one.matrix, rows * columns * bytes);
    advance(one.values, value_bytes());
    advance(one.left, rows * left_columns * left_bytes);
    advance(one.right, columns * columns * bytes);
    advance(one.status, sizeof(std::int32_t));
    return one;
  }
};

/// A module defines the functions that its library has.
class LinearAlgebra : public Library {
 public:
  static constexpr std::uint64_t abi = abi_of('l', 1);

  /// Whether `multiply` may take a product of this type and size. Its memory is not yet known.
  virtual bool can_multiply(const Product& /*product*/) const { return false; }
  /// Queues the product. False if, after all, the library cannot do it on this device.
  virtual bool multiply(const Queue& /*queue*/, const Product& /*product*/) { return false; }

  virtual bool has_routine(Routine /*routine*/) const { return false; }
  /// False if the matrices are too large for the library's integers.
  virtual bool can_factorise(const Factorisation& /*task*/) const { return false; }
  /// The device memory that `factorise` needs.
  virtual std::int64_t workspace_bytes(const Queue& /*queue*/, const Factorisation& /*task*/) {
    return 0;
  }
  /// May wait for the queue.
  virtual void factorise(const Queue& /*queue*/, const Factorisation& /*task*/) {}
};

}  // namespace kiln::library
