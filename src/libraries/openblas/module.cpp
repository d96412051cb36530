// The module that multiplies and factorises matrices on the host.
#include <cblas.h>

#include "core/format.hpp"
#include "libraries/openblas/openblas.hpp"

namespace kiln::openblas {
namespace {

static_assert(sizeof(blasint) == sizeof(int), "the sizes are checked for a 32-bit interface");

class OpenBlas final : public library::LinearAlgebra {
 public:
  OpenBlas() { choose_kernels(); }

  std::string detail() const override {
    const std::string_view configuration = openblas_get_config();
    const std::size_t version_end = configuration.find(' ', configuration.find(' ') + 1);
    const int threads = openblas_get_num_threads();
    return fmt::format("{} for {}, {} thread{}", configuration.substr(0, version_end),
                       openblas_get_corename(), threads, threads == 1 ? "" : "s");
  }

  bool can_multiply(const library::Product& product) const override {
    return product.type >= DType::float32 && product.fits_int();
  }

  bool multiply(const library::Queue& /*queue*/, const library::Product& product) override {
    const int alignment = library::number_bytes(real_type(product.type));
    if (!product.left.memory.is_aligned(alignment) || !product.right.memory.is_aligned(alignment)) {
      return false;
    }
    openblas::multiply(product);
    return true;
  }

  bool has_routine(library::Routine /*routine*/) const override { return true; }

  bool can_factorise(const library::Factorisation& task) const override { return fits_int(task); }

  void factorise(const library::Queue& /*queue*/, const library::Factorisation& task) override {
    openblas::factorise(task);
  }
};

}  // namespace
}  // namespace kiln::openblas

KILN_LIBRARY_MODULE(kiln::openblas::OpenBlas);
