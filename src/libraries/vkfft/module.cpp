// The module that computes Fourier transforms on OpenCL devices.
#include <optional>

#include "core/format.hpp"
#include "libraries/fourier_packing.hpp"
#include "libraries/fourier_plans.hpp"
#include "libraries/vkfft/application.hpp"

namespace kiln::vkfft {
namespace {

using library::Signal;
using library::Transform;

std::optional<Problem> problem_of(const Transform& transform) {
  const std::optional<library::Packing> packing = library::packing_of(transform);
  if (!packing) return std::nullopt;
  Problem problem{.signal = transform.signal,
                  .is_double = transform.is_double,
                  .is_inverse = transform.is_inverse,
                  .skips_innermost = packing->inner > 1,
                  .count = static_cast<std::uint64_t>(packing->outer)};
  if (transform.dimensions.size() + problem.skips_innermost > problem.extents.size() ||
      (problem.skips_innermost && transform.signal != Signal::complex)) {
    return std::nullopt;
  }
  if (problem.skips_innermost) problem.extents[problem.rank++] = packing->inner;
  for (std::size_t index = transform.dimensions.size(); index-- > 0;) {
    problem.extents[problem.rank++] = transform.dimensions[index].extent;
  }
  return problem;
}

class VkFft final : public library::Fourier {
 public:
  std::string detail() const override {
    const int version = Application::version();
    return fmt::format("VkFFT {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }

  bool accepts(const Transform& transform) const override {
    return problem_of(transform).has_value();
  }

  std::optional<std::int64_t> prepare(const library::Queue& queue,
                                      const Transform& transform) override {
    // An offset would be built into the kernels, and a copy costs far less than a build.
    if (transform.input.offset != 0) return std::nullopt;
    const std::shared_ptr<Application> application = find(queue, transform);
    if (!application) return std::nullopt;
    return application->workspace_bytes();
  }

  void run(const library::Queue& queue, const Transform& transform) override {
    find(queue, transform)->run(queue, transform);
  }

 private:
  std::shared_ptr<Application> find(const library::Queue& queue, const Transform& transform) {
    return applications_.find(transform, reinterpret_cast<std::intptr_t>(queue.context),
                              [&] { return Application::build(queue, *problem_of(transform)); });
  }

  library::FourierPlans<Application> applications_;
};

}  // namespace
}  // namespace kiln::vkfft

KILN_LIBRARY_MODULE(kiln::vkfft::VkFft);
