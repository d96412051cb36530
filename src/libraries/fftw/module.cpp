// The module that computes Fourier transforms on the host.
#include <fftw3.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <type_traits>
#include <vector>

#include "core/format.hpp"
#include "core/thread_count.hpp"
#include "libraries/fourier_plans.hpp"

namespace kiln::fftw {
namespace {

using library::Signal;
using library::Transform;

#define KILN_FFTW_PRECISION(Name, RealType, prefix)                                     \
  struct Name {                                                                         \
    using Real = RealType;                                                              \
    using Complex = prefix##_complex;                                                   \
    using Handle = prefix##_plan;                                                       \
    static constexpr auto init_threads = prefix##_init_threads;                         \
    static constexpr auto make_planner_thread_safe = prefix##_make_planner_thread_safe; \
    static constexpr auto planner_threads = prefix##_planner_nthreads;                  \
    static constexpr auto set_planner_threads = prefix##_plan_with_nthreads;            \
    static constexpr auto alignment_of = prefix##_alignment_of;                         \
    static constexpr auto plan_complex = prefix##_plan_guru64_dft;                      \
    static constexpr auto plan_real_input = prefix##_plan_guru64_dft_r2c;               \
    static constexpr auto plan_real_output = prefix##_plan_guru64_dft_c2r;              \
    static constexpr auto run_complex = prefix##_execute_dft;                           \
    static constexpr auto run_real_input = prefix##_execute_dft_r2c;                    \
    static constexpr auto run_real_output = prefix##_execute_dft_c2r;                   \
    static constexpr auto destroy = prefix##_destroy_plan;                              \
  }

KILN_FFTW_PRECISION(Single, float, fftwf);
KILN_FFTW_PRECISION(Double, double, fftw);

/// Guards the planners' thread counts too, which FFTW's own lock does not.
std::mutex planner_mutex;

/// A child has none of FFTW's workers, and would wait for them for ever.
std::atomic<bool> is_forked = false;

int threads_for(const Transform& transform) {
  static const int allowed = thread_count();
  // Waking a worker takes about as long as transforming this many.
  constexpr std::int64_t least_points = 1 << 14;
  const std::int64_t worthwhile = transform.count() * transform.points() / least_points;
  return is_forked ? 1 : std::clamp<std::int64_t>(worthwhile, 1, allowed);
}

std::vector<fftw_iodim64> native(const std::vector<library::Dimension>& dimensions) {
  std::vector<fftw_iodim64> result;
  result.reserve(dimensions.size());
  for (const auto& [extent, input, output] : dimensions) result.push_back({extent, input, output});
  return result;
}

/// All the transforms of one precision.
template <class Api>
class Planner {
 public:
  Planner() {
    if (Api::init_threads() == 0) fail<DeviceError>("FFTW cannot start its threads");
    // The program may use the same FFTW.
    Api::make_planner_thread_safe();
  }

  bool prepare(const Transform& transform) { return find(transform) != nullptr; }

  void run(const Transform& transform) {
    const std::shared_ptr<Plan> plan = find(transform);
    const library::Memory& input = transform.input;
    const library::Memory& output = transform.output;
    switch (transform.signal) {
      case Signal::complex:
        return Api::run_complex(plan.get(), input.address<Complex>(), output.address<Complex>());
      case Signal::real_input:
        return Api::run_real_input(plan.get(), input.address<Real>(), output.address<Complex>());
      case Signal::real_output:
        return Api::run_real_output(plan.get(), input.address<Complex>(), output.address<Real>());
    }
  }

 private:
  using Real = typename Api::Real;
  using Complex = typename Api::Complex;
  using Plan = std::remove_pointer_t<typename Api::Handle>;

  std::shared_ptr<Plan> find(const Transform& transform) {
    const int threads = threads_for(transform);
    const int alignment = Api::alignment_of(transform.input.address<Real>());
    return plans_.find(
        transform, std::int64_t{threads} << 32 | 2 * alignment | (transform.keeps_input ? 1 : 0),
        [&] { return make(transform, threads); });
  }

  static std::shared_ptr<Plan> make(const Transform& transform, int threads) {
    const auto dimensions = native(transform.dimensions);
    const auto batch = native(transform.batch);
    std::unique_lock lock(planner_mutex);
    const int programs_threads = Api::planner_threads();
    Api::set_planner_threads(threads);
    Plan* const plan = estimate(transform, dimensions, batch);
    Api::set_planner_threads(programs_threads);
    lock.unlock();
    if (plan == nullptr) return nullptr;
    return {plan, [](Plan* own) {
              const std::scoped_lock guard(planner_mutex);
              Api::destroy(own);
            }};
  }

  /// Measuring would take seconds, overwrite the input, and round differently from run to run.
  static Plan* estimate(const Transform& transform, const std::vector<fftw_iodim64>& dimensions,
                        const std::vector<fftw_iodim64>& batch) {
    const auto with = [&](auto plan, auto... rest) {
      return plan(dimensions.size(), dimensions.data(), batch.size(), batch.data(), rest...);
    };
    const library::Memory& input = transform.input;
    const library::Memory& output = transform.output;
    constexpr unsigned preserving = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    switch (transform.signal) {
      case Signal::complex:
        return with(Api::plan_complex, input.address<Complex>(), output.address<Complex>(),
                    transform.is_inverse ? FFTW_BACKWARD : FFTW_FORWARD, preserving);
      case Signal::real_input:
        return with(Api::plan_real_input, input.address<Real>(), output.address<Complex>(),
                    preserving);
      case Signal::real_output:
        return with(Api::plan_real_output, input.address<Complex>(), output.address<Real>(),
                    transform.keeps_input ? preserving : FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    }
    return nullptr;
  }

  library::FourierPlans<Plan> plans_;
};

class Fftw final : public library::Fourier {
 public:
  Fftw() {
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  }

  std::string detail() const override { return fftw_version; }

  bool accepts(const Transform& /*transform*/) const override { return true; }

  std::optional<std::int64_t> prepare(const library::Queue& /*queue*/,
                                      const Transform& transform) override {
    if (transform.is_double ? double_.prepare(transform) : single_.prepare(transform)) return 0;
    return std::nullopt;
  }

  void run(const library::Queue& /*queue*/, const Transform& transform) override {
    transform.is_double ? double_.run(transform) : single_.run(transform);
  }

 private:
  Planner<Single> single_;
  Planner<Double> double_;
};

}  // namespace
}  // namespace kiln::fftw

KILN_LIBRARY_MODULE(kiln::fftw::Fftw);
