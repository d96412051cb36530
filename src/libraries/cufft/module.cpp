// The module that computes Fourier transforms on CUDA devices.
#include <cufft.h>

#include <array>
#include <optional>

#include "libraries/fourier_packing.hpp"
#include "libraries/fourier_plans.hpp"
#include "libraries/nvidia.hpp"

namespace kiln::cufft {
namespace {

using library::Dimension;
using library::Signal;
using library::Transform;

constexpr std::size_t most_dimensions = 3;

struct Api {
  nvidia::SharedLibrary library = nvidia::SharedLibrary::from_toolkit("cufft", 11);
  KILN_NVIDIA_FUNCTION(get_property, cufftGetProperty);
  KILN_NVIDIA_FUNCTION(create, cufftCreate);
  KILN_NVIDIA_FUNCTION(destroy, cufftDestroy);
  KILN_NVIDIA_FUNCTION(set_auto_allocation, cufftSetAutoAllocation);
  KILN_NVIDIA_FUNCTION(make_plan, cufftMakePlanMany64);
  KILN_NVIDIA_FUNCTION(set_work_area, cufftSetWorkArea);
  KILN_NVIDIA_FUNCTION(set_stream, cufftSetStream);
  KILN_NVIDIA_FUNCTION(c2c, cufftExecC2C);
  KILN_NVIDIA_FUNCTION(r2c, cufftExecR2C);
  KILN_NVIDIA_FUNCTION(c2r, cufftExecC2R);
  KILN_NVIDIA_FUNCTION(z2z, cufftExecZ2Z);
  KILN_NVIDIA_FUNCTION(d2z, cufftExecD2Z);
  KILN_NVIDIA_FUNCTION(z2d, cufftExecZ2D);

  PFN_cuCtxSynchronize_v2000 synchronize =
      nvidia::SharedLibrary::driver().find<PFN_cuCtxSynchronize_v2000>("cuCtxSynchronize");
};

void check(cufftResult status, const char* step) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) {
    fail<OutOfMemory>("fft: cuFFT has no memory to {}; trim the device's pool", step);
  }
  fail<DeviceError>("fft: cuFFT failed to {}, with status {}; move the array to the CPU", step,
                    static_cast<int>(status));
}

/// One side of a transform in cuFFT's "advanced layout": a block of a larger array, whose elements
/// lie `stride` apart, and `distance` from those of the next transform.
struct Embedding {
  std::array<long long, most_dimensions> extents{};
  long long stride = 1;
  long long distance = 1;
};

/// Nothing unless each stride is a multiple of the next, and clears that dimension.
std::optional<Embedding> embedding_of(const Transform& transform,
                                      std::int64_t Dimension::* stride) {
  const auto& dimensions = transform.dimensions;
  Embedding embedding{.extents = {dimensions[0].extent}, .stride = dimensions.back().*stride};
  for (std::size_t index = 1; index < dimensions.size(); ++index) {
    const std::int64_t outer = dimensions[index - 1].*stride;
    const std::int64_t inner = dimensions[index].*stride;
    if (outer % inner != 0 || outer / inner < dimensions[index].extent) return std::nullopt;
    embedding.extents[index] = outer / inner;
  }
  embedding.distance = transform.batch.empty() ? dimensions[0].extent * dimensions[0].*stride
                                               : transform.batch[0].*stride;
  return embedding;
}

bool is_basic(const Transform& transform) {
  const std::optional<library::Packing> packing = library::packing_of(transform);
  return packing && packing->inner == 1;
}

cufftType type_of(const Transform& transform) {
  if (transform.signal == Signal::complex) return transform.is_double ? CUFFT_Z2Z : CUFFT_C2C;
  if (transform.signal == Signal::real_input) return transform.is_double ? CUFFT_D2Z : CUFFT_R2C;
  return transform.is_double ? CUFFT_Z2D : CUFFT_C2R;
}

/// It has no workspace of its own, so streams can share it.
class Plan {
 public:
  explicit Plan(const Api& api) : api_(api) { check(api.create(&handle_), "create a plan"); }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  /// Queued transforms read its tables, and freeing memory need not wait for them.
  ~Plan() {
    api_.synchronize();
    api_.destroy(handle_);
  }

  /// False if cuFFT lacks the size.
  bool make(const Transform& transform) {
    check(api_.set_auto_allocation(handle_, 0), "configure a plan");
    std::array<long long, most_dimensions> extents{};
    const std::size_t rank = transform.dimensions.size();
    for (std::size_t index = 0; index < rank; ++index) {
      extents[index] = transform.dimensions[index].extent;
    }
    const bool basic = is_basic(transform);
    Embedding input = basic ? Embedding{} : *embedding_of(transform, &Dimension::input_stride);
    Embedding output = basic ? Embedding{} : *embedding_of(transform, &Dimension::output_stride);
    const cufftResult status = api_.make_plan(
        handle_, static_cast<int>(rank), extents.data(), basic ? nullptr : input.extents.data(),
        input.stride, input.distance, basic ? nullptr : output.extents.data(), output.stride,
        output.distance, type_of(transform), transform.count(), &workspace_bytes_);
    if (status == CUFFT_INVALID_SIZE || status == CUFFT_NOT_SUPPORTED) return false;
    check(status, "make a plan");
    return true;
  }

  std::int64_t workspace_bytes() const { return static_cast<std::int64_t>(workspace_bytes_); }

  void run(const library::Queue& queue, const Transform& transform) const {
    check(api_.set_stream(handle_, static_cast<cudaStream_t>(queue.handle)), "choose a stream");
    if (workspace_bytes_ > 0) {
      check(api_.set_work_area(handle_, transform.workspace.address()), "take its workspace");
    }
    check(execute(transform), "queue a transform");
  }

 private:
  cufftResult execute(const Transform& transform) const {
    const auto call = [&]<class Input, class Output, class... Rest>(
                          cufftResult (*function)(cufftHandle, Input*, Output*, Rest...),
                          auto... rest) {
      return function(handle_, transform.input.address<Input>(), transform.output.address<Output>(),
                      rest...);
    };
    const int direction = transform.is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    switch (type_of(transform)) {
      case CUFFT_C2C: return call(api_.c2c, direction);
      case CUFFT_Z2Z: return call(api_.z2z, direction);
      case CUFFT_R2C: return call(api_.r2c);
      case CUFFT_D2Z: return call(api_.d2z);
      case CUFFT_C2R: return call(api_.c2r);
      case CUFFT_Z2D: return call(api_.z2d);
    }
    return CUFFT_INVALID_TYPE;
  }

  const Api& api_;
  cufftHandle handle_ = 0;
  std::size_t workspace_bytes_ = 0;
};

/// The plans of one context, in which they are made and destroyed.
class Session {
 public:
  explicit Session(const Api& api) : api_(api) {}

  std::shared_ptr<Plan> find(const Transform& transform) {
    return plans_.find(transform, 0, [&] {
      auto plan = std::make_shared<Plan>(api_);
      return plan->make(transform) ? plan : nullptr;
    });
  }

 private:
  const Api& api_;
  library::FourierPlans<Plan> plans_;
};

class CuFft final : public library::Fourier {
 public:
  std::string detail() const override { return "cuFFT " + nvidia::version_of(api_.get_property); }

  bool accepts(const Transform& transform) const override {
    if (transform.dimensions.size() > most_dimensions || transform.batch.size() > 1) return false;
    if (transform.signal != Signal::complex) return is_basic(transform);
    return embedding_of(transform, &Dimension::input_stride) &&
           embedding_of(transform, &Dimension::output_stride);
  }

  std::optional<std::int64_t> prepare(const library::Queue& queue,
                                      const Transform& transform) override {
    // Even real numbers must be aligned as complex ones are.
    if (!transform.input.is_aligned(2 * transform.real_bytes())) return std::nullopt;
    return sessions_.with(queue, api_, [&](Session& session) -> std::optional<std::int64_t> {
      const std::shared_ptr<Plan> plan = session.find(transform);
      if (!plan) return std::nullopt;
      return plan->workspace_bytes();
    });
  }

  void run(const library::Queue& queue, const Transform& transform) override {
    sessions_.with(queue, api_,
                   [&](Session& session) { session.find(transform)->run(queue, transform); });
  }

 private:
  Api api_;
  nvidia::PerContext<Session> sessions_;
};

}  // namespace
}  // namespace kiln::cufft

KILN_LIBRARY_MODULE(kiln::cufft::CuFft);
