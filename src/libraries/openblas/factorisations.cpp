// Factorisations through LAPACK's Fortran interface, which OpenBLAS includes.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the names are LAPACK's.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapack.h>

#include "libraries/openblas/openblas.hpp"

/// Calls the form of a routine that takes `T`. LAPACK's names are macros, which add arguments.
#define KILN_LAPACK(real, complex, ...)                   \
  pick<T>([](auto... all) { LAPACK_s##real(all...); },    \
          [](auto... all) { LAPACK_d##real(all...); },    \
          [](auto... all) { LAPACK_c##complex(all...); }, \
          [](auto... all) { LAPACK_z##complex(all...); })(__VA_ARGS__)

namespace kiln::openblas {
namespace {

using library::Factorisation;
using library::Routine;

constexpr double largest_size = std::numeric_limits<int>::max();

/// One of LAPACK's work arrays. Until `grow`, passing it asks how long it should be.
template <class T>
struct Work {
  std::vector<T> items = std::vector<T>(1);
  int length = -1;

  T* data() { return items.data(); }

  void grow() {
    // A length that is reported as a float may have been rounded down.
    const double wanted = std::ceil(std::real(items[0]) * (1 + 0x1p-22));
    length = static_cast<int>(std::clamp(wanted, 1.0, largest_size));
    items.resize(length);
  }
};

/// Runs a task's routine on its matrices, which share the work arrays.
template <class T>
class Batch {
 public:
  explicit Batch(const Factorisation& task)
      : task_(task), m_(task.rows), n_(task.columns), left_columns_(task.left_columns) {}

  void run() {
    switch (task_.routine) {
      case Routine::lu:
      case Routine::solve: integers_.items.resize(n_); return each(&Batch::lu);
      case Routine::cholesky: return each(&Batch::cholesky);
      case Routine::qr: ask(&Batch::qr); return each(&Batch::qr);
      case Routine::form_q: ask(&Batch::form_q); return each(&Batch::form_q);
      case Routine::eigvalsh:
      case Routine::eigh:
        ask(&Batch::eigh);
        reals_.grow();
        integers_.grow();
        return each(&Batch::eigh);
      case Routine::eig:
        reals_.items.resize(size(2 + (has_complex_type ? 0 : left_columns_), n_));
        ask(&Batch::eig);
        return each(&Batch::eig);
      case Routine::svd:
        integers_.items.resize(size(8, n_));
        if (has_complex_type) reals_.items.resize(complex_svd_reals());
        ask(&Batch::svd);
        return each(&Batch::svd);
    }
  }

 private:
  using Real = decltype(std::real(T{}));
  using Step = void (Batch::*)(const Factorisation&);

  static constexpr bool has_complex_type = is_complex(dtype_of<T>);

  static std::size_t size(std::size_t rows, std::size_t columns) { return rows * columns; }
  static T* matrix(const Factorisation& one) { return one.matrix.address<T>(); }
  static int* status(const Factorisation& one) { return one.status.address<int>(); }

  std::size_t complex_svd_reals() const {
    if (left_columns_ == 0) return size(7, n_);
    return std::max(size(5 * n_ + 7, n_), (2 * size(m_, n_)) + size(2 * n_ + 1, n_));
  }

  void ask(Step step) {
    (this->*step)(task_);
    work_.grow();
  }

  void each(Step step) {
    for (std::int64_t index = 0; index < task_.count; ++index) (this->*step)(task_.at(index));
  }

  void lu(const Factorisation& one) {
    KILN_LAPACK(getrf, getrf, &n_, &n_, matrix(one), &n_, integers_.data(), status(one));
    std::ranges::copy(integers_.items, one.values.address<std::int64_t>());
    if (one.routine != Routine::solve || *status(one) != 0) return;
    KILN_LAPACK(getrs, getrs, "N", &n_, &left_columns_, matrix(one), &n_, integers_.data(),
                one.left.address<T>(), &n_, status(one));
  }

  void cholesky(const Factorisation& one) {
    KILN_LAPACK(potrf, potrf, "L", &n_, matrix(one), &n_, status(one));
  }

  void qr(const Factorisation& one) {
    KILN_LAPACK(geqrf, geqrf, &m_, &n_, matrix(one), &m_, one.values.address<T>(), work_.data(),
                &work_.length, status(one));
  }

  void form_q(const Factorisation& one) {
    const int reflectors = one.reflectors;
    KILN_LAPACK(orgqr, ungqr, &m_, &n_, &reflectors, matrix(one), &m_, one.values.address<T>(),
                work_.data(), &work_.length, status(one));
  }

  void eigh(const Factorisation& one) {
    const auto call = [&](auto... real_work) {
      KILN_LAPACK(syevd, heevd, one.routine == Routine::eigh ? "V" : "N", "L", &n_, matrix(one),
                  &n_, one.values.address<Real>(), work_.data(), &work_.length, real_work...,
                  integers_.data(), &integers_.length, status(one));
    };
    if constexpr (has_complex_type) {
      call(reals_.data(), &reals_.length);
    } else {
      call();
    }
  }

  void eig(const Factorisation& one) {
    const char* job = left_columns_ == 0 ? "N" : "V";
    T* const unwanted = nullptr;
    if constexpr (has_complex_type) {
      KILN_LAPACK(geev, geev, "N", job, &n_, matrix(one), &n_, one.values.address<T>(), unwanted,
                  &n_, one.left.address<T>(), &n_, work_.data(), &work_.length, reals_.data(),
                  status(one));
    } else {
      T* const parts = reals_.data();
      KILN_LAPACK(geev, geev, "N", job, &n_, matrix(one), &n_, parts, parts + n_, unwanted, &n_,
                  parts + size(2, n_), &n_, work_.data(), &work_.length, status(one));
      if (work_.length > 0 && *status(one) == 0) unpack_eigenpairs(one);
    }
  }

  /// For a conjugate pair, a real geev gives the first vector's two parts as two columns.
  void unpack_eigenpairs(const Factorisation& one) {
    const Real* const real_parts = reals_.data();
    const Real* const imaginary_parts = real_parts + n_;
    for (int j = 0; j < n_; ++j) {
      one.values.address<std::complex<Real>>()[j] = {real_parts[j], imaginary_parts[j]};
    }
    for (int j = 0; j < left_columns_; ++j) {
      const Real* const packed = real_parts + size(2 + j, n_);
      auto* const vector = one.left.address<std::complex<Real>>() + size(j, n_);
      for (int i = 0; i < n_; ++i) {
        if (imaginary_parts[j] == 0) {
          vector[i] = packed[i];
        } else if (imaginary_parts[j] > 0) {
          vector[i] = {packed[i], packed[i + n_]};
        } else {
          vector[i] = {packed[i - n_], -packed[i]};
        }
      }
    }
  }

  void svd(const Factorisation& one) {
    const char* const wanted = left_columns_ == n_ ? "S" : "A";
    const auto call = [&](auto... real_work) {
      KILN_LAPACK(gesdd, gesdd, left_columns_ == 0 ? "N" : wanted, &m_, &n_, matrix(one), &m_,
                  one.values.address<Real>(), one.left.address<T>(), &m_, one.right.address<T>(),
                  &n_, work_.data(), &work_.length, real_work..., integers_.data(), status(one));
    };
    if constexpr (has_complex_type) {
      call(reals_.data());
    } else {
      call();
    }
  }

  const Factorisation& task_;
  int m_;
  int n_;
  int left_columns_;
  Work<T> work_;
  Work<Real> reals_;
  Work<int> integers_;
};

/// A bound on the longest work array, whose length and offsets LAPACK computes in 32 bits.
double work_bound(const Factorisation& task) {
  constexpr double block = 64;
  const auto m = static_cast<double>(task.rows);
  const auto n = static_cast<double>(task.columns);
  const bool has_vectors = task.left_columns != 0;
  switch (task.routine) {
    case Routine::lu:
    case Routine::solve:
    case Routine::cholesky: return n;
    case Routine::qr:
    case Routine::form_q: return block * n;
    case Routine::eigh: return (2 * n * n) + (block * n);
    case Routine::eigvalsh:
    case Routine::eig: return 4 * block * n;
    case Routine::svd: break;
  }
  // A much taller matrix is first reduced to a square, so that its height costs little.
  const double height = m >= 2 * n ? static_cast<double>(task.left_columns) : m;
  return (has_vectors ? (is_complex(task.type) ? 6 : 4) * n * n : 0) + (block * (height + (2 * n)));
}

}  // namespace

bool fits_int(const Factorisation& task) {
  const auto extent = static_cast<double>(std::max({task.rows, task.columns, task.left_columns}));
  return std::max(extent, work_bound(task)) <= largest_size;
}

void factorise(const Factorisation& task) {
  with_type(task.type, [&]<class T>(T) { Batch<T>(task).run(); });
}

}  // namespace kiln::openblas
