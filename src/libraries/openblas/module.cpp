// The module that multiplies and factorises matrices on the host.
#include <cblas.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/format.hpp"
#include "libraries/openblas/openblas.hpp"

namespace kiln::openblas {
namespace {

static_assert(sizeof(blasint) == sizeof(int), "the sizes are checked for a 32-bit interface");

/// Its one count of threads. LAPACK's routines would wake them all for the smallest matrix, so the
/// count is 1 unless a call that can use more is in progress.
class Threads {
 public:
  class Scope {
   public:
    Scope(Threads& threads, bool wants_all) : threads_(threads), wants_all_(wants_all) {
      const std::scoped_lock lock(threads.mutex_);
      if (wants_all) ++threads.large_calls_;
      openblas_set_num_threads(threads.large_calls_ > 0 ? threads.count_ : 1);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (wants_all_) --threads_.large_calls_;
    }

   private:
    Threads& threads_;
    bool wants_all_;
  };

  int count() const { return count_; }

 private:
  int count_ = openblas_get_num_threads();
  std::mutex mutex_;
  std::atomic<int> large_calls_ = 0;
};

class OpenBlas final : public library::LinearAlgebra {
 public:
  OpenBlas() { choose_kernels(); }

  std::string detail() const override {
    const std::string_view configuration = openblas_get_config();
    const std::size_t version_end = configuration.find(' ', configuration.find(' ') + 1);
    const int threads = threads_.count();
    return fmt::format("{} for {}, {} thread{}", configuration.substr(0, version_end),
                       openblas_get_corename(), threads, threads == 1 ? "" : "s");
  }

  bool can_multiply(const library::Product& product) const override {
    return product.type >= DType::float32 && product.fits_int();
  }

  bool multiply(const library::Queue& /*queue*/, const library::Product& product) override {
    const Threads::Scope scope(threads_, /*wants_all=*/true);
    openblas::multiply(product);
    return true;
  }

  bool has_routine(library::Routine /*routine*/) const override { return true; }

  bool can_factorise(const library::Factorisation& task) const override { return fits_int(task); }

  void factorise(const library::Queue& /*queue*/, const library::Factorisation& task) override {
    constexpr std::int64_t many_elements = 100 * 100;
    const Threads::Scope scope(
        threads_, task.rows * std::max(task.columns, task.left_columns) >= many_elements);
    openblas::factorise(task);
  }

 private:
  Threads threads_;
};

}  // namespace
}  // namespace kiln::openblas

KILN_LIBRARY_MODULE(kiln::openblas::OpenBlas);
