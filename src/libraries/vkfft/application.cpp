// Configures, builds and queues VkFFT's kernels.
#include "libraries/vkfft/application.hpp"

#include <algorithm>
#include <clocale>
#include <mutex>
#include <type_traits>

#include "core/format.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#define VKFFT_BACKEND 3
// It would switch the whole process's locale to print its numbers. `PlainLocale` does for a thread.
#define setlocale(category, name) static_cast<char*>(nullptr)  // NOLINT(*-identifier-naming)
#include <vkFFT.h>
#undef setlocale

namespace kiln::vkfft {
namespace {

using library::Signal;

class PlainLocale {
 public:
  PlainLocale() = default;
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() { uselocale(previous_); }

 private:
  std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> plain_{
      newlocale(LC_ALL_MASK, "C", nullptr), freelocale};
  locale_t previous_ = uselocale(plain_.get());
};

void check(VkFFTResult result, const char* step) {
  if (result == VKFFT_SUCCESS) return;
  if (result == VKFFT_ERROR_MALLOC_FAILED || result == VKFFT_ERROR_FAILED_TO_ALLOCATE) {
    fail<OutOfMemory>("fft: VkFFT has no memory to {}; trim the device's pool", step);
  }
  fail<DeviceError>("fft: VkFFT failed to {}, with status {}; move the array to the CPU", step,
                    static_cast<int>(result));
}

/// VkFFT keeps pointers to the members, and reads the buffers through them at each launch.
class BuiltApplication final : public Application {
 public:
  BuiltApplication(const library::Queue& queue, const Problem& problem)
      : problem_(problem), context_(static_cast<cl_context>(queue.context)) {
    clGetCommandQueueInfo(static_cast<cl_command_queue>(queue.handle), CL_QUEUE_DEVICE,
                          sizeof(cl_device_id), static_cast<void*>(&device_), nullptr);
  }

  ~BuiltApplication() override {
    if (is_built_) deleteVkFFT(&application_);
  }

  bool build() {
    if (!has_large_groups()) return false;
    const PlainLocale locale;
    const VkFFTResult result = initializeVkFFT(&application_, configuration());
    if (result >= VKFFT_ERROR_UNSUPPORTED_RADIX && result <= VKFFT_ERROR_UNSUPPORTED_FFT_OMIT) {
      return false;
    }
    check(result, "build its kernels");
    is_built_ = true;
    return true;
  }

  std::int64_t workspace_bytes() const override {
    const VkFFTPlan& plan =
        *(problem_.is_inverse ? application_.localFFTPlan_inverse : application_.localFFTPlan);
    const bool has_several_passes = std::ranges::max(plan.numAxisUploads) > 1;
    return has_several_passes ? static_cast<std::int64_t>(workspace_bytes_) : 0;
  }

  void run(const library::Queue& queue, const library::Transform& transform) override {
    const std::scoped_lock lock(mutex_);
    auto* commands = static_cast<cl_command_queue>(queue.handle);
    input_ = static_cast<cl_mem>(transform.input.handle);
    output_ = static_cast<cl_mem>(transform.output.handle);
    workspace_ = static_cast<cl_mem>(transform.workspace.handle);
    VkFFTLaunchParams launch{};
    launch.commandQueue = &commands;
    const VkFFTResult result = VkFFTAppend(&application_, problem_.is_inverse ? 1 : -1, &launch);
    clFlush(commands);
    check(result, "queue its kernels");
  }

 private:
  /// It is written for a GPU's groups, and aims at sizes that do not heed a lower limit.
  bool has_large_groups() const {
    std::size_t items = 0;
    clGetDeviceInfo(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(items), &items, nullptr);
    return items >= 256;
  }

  VkFFTConfiguration configuration() {
    VkFFTConfiguration settings{};
    settings.device = &device_;
    settings.context = &context_;
    settings.FFTdim = problem_.rank;
    std::ranges::copy(problem_.extents, settings.size);
    settings.omitDimension[0] = problem_.skips_innermost;
    settings.numberBatches = problem_.count;
    settings.doublePrecision = problem_.is_double;
    settings.performR2C = problem_.signal != Signal::complex;
    (problem_.is_inverse ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
    // OpenCL promises nothing of the native sines that it would use in place of tables.
    settings.useLUT = 1;
    // Two rows in one complex transform would share their rounding errors and NaNs.
    settings.disableMergeSequencesR2C = 1;
    describe_buffers(settings);
    return settings;
  }

  /// It works in `buffer`, which is complex. `inputBuffer` is the other side.
  void describe_buffers(VkFFTConfiguration& settings) {
    const auto [width, height, depth] = problem_.extents;
    const std::uint64_t terms = problem_.signal == Signal::complex ? width : (width / 2) + 1;
    complex_bytes_ = terms * height * depth * problem_.count * (problem_.is_double ? 16 : 8);
    workspace_bytes_ = complex_bytes_;
    const bool is_real_output = problem_.signal == Signal::real_output;
    settings.buffer = is_real_output ? &input_ : &output_;
    settings.bufferSize = &complex_bytes_;
    settings.isInputFormatted = 1;
    settings.inverseReturnToInputBuffer = is_real_output;
    settings.inputBuffer = is_real_output ? &output_ : &input_;
    settings.inputBufferSize = &complex_bytes_;
    settings.inputBufferStride[0] = width;
    settings.userTempBuffer = 1;
    settings.tempBuffer = &workspace_;
    settings.tempBufferSize = &workspace_bytes_;
  }

  Problem problem_;
  cl_context context_;
  cl_device_id device_ = nullptr;
  cl_mem input_ = nullptr;
  cl_mem output_ = nullptr;
  cl_mem workspace_ = nullptr;
  std::uint64_t complex_bytes_ = 0;
  std::uint64_t workspace_bytes_ = 0;  ///< VkFFT raises it where it pads.
  VkFFTApplication application_{};
  bool is_built_ = false;
  std::mutex mutex_;
};

}  // namespace

std::shared_ptr<Application> Application::build(const library::Queue& queue,
                                                const Problem& problem) {
  auto application = std::make_shared<BuiltApplication>(queue, problem);
  return application->build() ? application : nullptr;
}

int Application::version() { return VkFFTGetVersion(); }

}  // namespace kiln::vkfft
