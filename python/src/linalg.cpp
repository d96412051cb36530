// Products, and the submodule behind `kiln.linalg`.
#include <nanobind/stl/variant.h>

#include "binding.hpp"
#include "results.hpp"

namespace kiln::python {
namespace {

using X = const AnyArray&;
using Tolerance = const std::optional<std::variant<AnyArray, double>>&;

linalg::RankOptions rank_options(Tolerance rtol) {
  if (!rtol) return {};
  return std::visit([](const auto& given) { return linalg::RankOptions{given}; }, *rtol);
}

AnyArray contract(X x1, X x2, nb::handle axes) {
  if (std::int64_t count = 0; nb::try_cast(axes, count))
    return without_gil([&] { return tensordot(x1, x2, count); });
  if (PySequence_Check(axes.ptr()) != 0 && nb::len(axes) == 2) {
    const std::optional<Shape> first = shape_in(nb::object(axes[0]));
    const std::optional<Shape> second = shape_in(nb::object(axes[1]));
    if (first && second)
      return without_gil([&] { return tensordot(x1, x2, Axes(*first), Axes(*second)); });
  }
  throw TypeError(std::string("tensordot: axes is a count or two sequences of axes, not ") +
                  nb::repr(axes).c_str());
}

void bind_products(nb::module_& module) {
  module.def(
      "matmul", [](X x1, X x2) { return matmul(x1, x2); }, "x1"_a, "x2"_a, unlocked,
      "The matrix product over the last two axes; the others broadcast. A vector is a row on the "
      "left and a column on the right.");
  module.def(
      "matrix_transpose", [](X x) { return matrix_transpose(x); }, "x"_a, unlocked,
      "A view with the last two axes swapped.");
  module.def(
      "vecdot", [](X x1, X x2, std::int64_t axis) { return vecdot(x1, x2, axis); }, "x1"_a, "x2"_a,
      nb::kw_only(), "axis"_a = -1, unlocked, "The sum of conj(x1) * x2 along an axis.");
  module.def("tensordot", contract, "x1"_a, "x2"_a, "axes"_a = 2,
             "Sums products over the last `axes` axes of x1 and the first of x2, or over pairs of "
             "axes from two sequences.");
  module.def(
      "einsum",
      [](std::string_view subscripts, const nb::args& objects) {
        const std::vector<AnyArray> operands = arrays_in("einsum", objects);
        return without_gil([&] { return einsum(subscripts, operands); });
      },
      "subscripts"_a, "operands"_a,
      nb::sig("def einsum(subscripts: str, *operands: kiln._core.Array) -> kiln._core.Array"),
      "Einstein summation, as in einsum('ij,jk->ik', a, b).");
}

void define(nb::module_& module, const char* name, AnyArray (*function)(X),
            const char* description) {
  module.def(name, function, "x"_a, unlocked, description);
}

void bind_parts(nb::module_& module) {
  module.def(
      "cross", [](X x1, X x2, std::int64_t axis) { return linalg::cross(x1, x2, axis); }, "x1"_a,
      "x2"_a, nb::kw_only(), "axis"_a = -1, unlocked,
      "The cross product of vectors of three elements along an axis.");
  module.def(
      "outer", [](X x1, X x2) { return linalg::outer(x1, x2); }, "x1"_a, "x2"_a, unlocked,
      "The matrix of all products of two vectors' elements.");
  module.def(
      "diagonal", [](X x, Diagonal k) { return linalg::diagonal(x, k.offset); }, "x"_a,
      nb::kw_only(), "offset"_a = 0, unlocked,
      "A writable view of the elements where column - row == offset.");
  module.def(
      "trace",
      [](X x, Diagonal k, std::optional<DType> type) {
        return type ? linalg::trace(x, k.offset, *type) : linalg::trace(x, k.offset);
      },
      "x"_a, nb::kw_only(), "offset"_a = 0, "dtype"_a = nb::none(), unlocked,
      "The sum of a diagonal.");
  module.def(
      "matrix_power", [](X x, std::int64_t n) { return linalg::matrix_power(x, n); }, "x"_a, "n"_a,
      unlocked, "The product of n copies of a square matrix, or of its inverse if n is negative.");
}

void bind_factorisations(nb::module_& module) {
  module.def(
      "cholesky", [](X x, bool upper) { return linalg::cholesky(x, {upper}); }, "x"_a,
      nb::kw_only(), "upper"_a = false, unlocked,
      "The lower triangular L of a positive definite x = L @ conj(L).mT, or its conjugate "
      "transpose.");
  module.def(
      "qr", [](X x, std::string_view mode) -> Named<"QRResult"> {
        const auto [q, r] =
            linalg::qr(x, {choose<linalg::QrMode>("qr: mode", mode, {"reduced", "complete"})});
        return {{q, r}};
      },
      "x"_a, nb::kw_only(), "mode"_a = "reduced", unlocked,
      "x = Q @ R, with orthonormal columns in Q and an upper triangular R. A 'complete' Q is "
      "square.");
  module.def(
      "svd", [](X x, bool full_matrices) -> Named<"SVDResult"> {
        const auto [u, s, vh] = linalg::svd(x, {full_matrices});
        return {{u, s, vh}};
      },
      "x"_a, nb::kw_only(), "full_matrices"_a = true, unlocked,
      "x = U @ diag(S) @ Vh, with the singular values in descending order. Full matrices are "
      "square.");
  module.def(
      "eigh", [](X x) -> Named<"EighResult"> {
        const auto [values, vectors] = linalg::eigh(x);
        return {{values, vectors}};
      },
      "x"_a, unlocked,
      "The ascending eigenvalues and the eigenvectors of a symmetric or Hermitian matrix.");
  module.def(
      "eig", [](X x) -> Named<"EigResult"> {
        const auto [values, vectors] = linalg::eig(x);
        return {{values, vectors}};
      },
      "x"_a, unlocked, "The eigenvalues and eigenvectors of any square matrix. They are complex.");
  define(module, "svdvals", [](X x) { return linalg::svdvals(x); }, "The singular values alone.");
  define(
      module, "eigvalsh", [](X x) { return linalg::eigvalsh(x); },
      "The eigenvalues of `eigh` alone.");
  define(
      module, "eigvals", [](X x) { return linalg::eigvals(x); }, "The eigenvalues of `eig` alone.");
}

void bind_equations(nb::module_& module) {
  module.def(
      "solve", [](X x1, X x2) { return linalg::solve(x1, x2); }, "x1"_a, "x2"_a, unlocked,
      "The y with x1 @ y == x2. Only an x2 of rank 1 is a vector.");
  define(module, "inv", [](X x) { return linalg::inv(x); }, "The inverse of a square matrix.");
  module.def(
      "pinv", [](X x, Tolerance rtol) { return linalg::pinv(x, rank_options(rtol)); }, "x"_a,
      nb::kw_only(), "rtol"_a = nb::none(), unlocked,
      "The pseudo-inverse. Singular values up to rtol times the largest count as zero.");
  module.def(
      "lstsq", [](X x1, X x2, Tolerance rtol) -> Named<"LstsqResult"> {
        const auto [solution, residuals, rank, values] = linalg::lstsq(x1, x2, rank_options(rtol));
        return {{solution, residuals, rank, values}};
      },
      "x1"_a, "x2"_a, nb::kw_only(), "rtol"_a = nb::none(), unlocked,
      "The shortest y that brings x1 @ y closest to x2, the squared misses, and the rank and "
      "singular values of x1.");
}

AnyArray norm_of_matrix(X x, bool keep,
                        const std::optional<std::variant<double, std::string>>& order) {
  linalg::MatrixNormOptions options;
  if (order && std::holds_alternative<double>(*order)) {
    options.ord = std::get<double>(*order);
  } else if (order) {
    options.ord =
        choose<linalg::Norm>("matrix_norm: ord", std::get<std::string>(*order), {"fro", "nuc"});
  }
  return linalg::matrix_norm(x, options, KeepDims(keep));
}

void bind_measures(nb::module_& module) {
  define(module, "det", [](X x) { return linalg::det(x); }, "The determinant.");
  module.def(
      "slogdet", [](X x) -> Named<"SlogdetResult"> {
        const auto [sign, logarithm] = linalg::slogdet(x);
        return {{sign, logarithm}};
      },
      "x"_a, unlocked, "The determinant as sign * exp(logabsdet), which does not overflow.");
  module.def(
      "matrix_rank", [](X x, Tolerance rtol) { return linalg::matrix_rank(x, rank_options(rtol)); },
      "x"_a, nb::kw_only(), "rtol"_a = nb::none(), unlocked,
      "The number of singular values above rtol times the largest.");
  module.def(
      "matrix_norm", norm_of_matrix, "x"_a, nb::kw_only(), "keepdims"_a = false,
      "ord"_a.none() = "fro", unlocked,
      "The norm 'fro' or 'nuc'; or for 1, 2 or inf the largest column sum, singular value or row "
      "sum, and for their negatives the smallest.");
  module.def(
      "vector_norm",
      [](X x, const Axes& axes, bool keep, double order) {
        return linalg::vector_norm(x, axes, KeepDims(keep), {order});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, "ord"_a = 2, unlocked,
      "The norm of any order of the elements along the axes, as one vector.");
}

}  // namespace

void bind_linalg(nb::module_& module) {
  bind_products(module);
  nb::module_ extension = module.def_submodule("linear", "The functions of `kiln.linalg`.");
  bind_parts(extension);
  bind_factorisations(extension);
  bind_equations(extension);
  bind_measures(extension);
}

}  // namespace kiln::python
