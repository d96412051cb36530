// Races kiln's Fourier transforms against calling FFTW with the same planner flags and threads.
#include <fftw3.h>
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <complex>
#include <kiln/fft.hpp>
#include <kiln/kiln.hpp>
#include <memory>
#include <random>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "../suite.hpp"

namespace bench {
namespace {

namespace kn = kiln;

using Complex = std::complex<float>;
using Plan = std::unique_ptr<std::remove_pointer_t<fftwf_plan>, void (*)(fftwf_plan)>;

enum class Form { complex, real_input, real_output };

/// `count` transforms of `rows` × `columns` points.
struct Size {
  int count;
  int rows;
  int columns;

  Size shrunk(std::int64_t factor) const {
    Size size = *this;
    int& extent = count > 1 ? size.count : rows > 1 ? size.rows : size.columns;
    extent = std::max(2, static_cast<int>(extent / factor));
    return size;
  }
};

int thread_count() {
  if (const int threads = requested_threads(); threads > 0) return threads;
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : 1;
}

/// Both racers get kiln's memory, so that neither has better pages.
kn::Array<float> noise(const kn::Shape& shape) {
  auto values = kn::empty<float>(shape, {.memory = kn::Memory::host});
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::ranges::generate(values.host_span(), [&] { return uniform(random); });
  return values;
}

Plan plan_directly(Form form, const Size& size, float* input, float* output) {
  const std::vector<int> extents =
      size.rows > 1 ? std::vector{size.rows, size.columns} : std::vector{size.columns};
  const int rank = static_cast<int>(extents.size());
  const int whole = size.rows * size.columns;
  const int half = size.rows * ((size.columns / 2) + 1);
  const auto many = [&](auto plan, auto* from, int between, auto* to, int apart, auto... rest) {
    return Plan(plan(rank, extents.data(), size.count, from, nullptr, 1, between, to, nullptr, 1,
                     apart, rest...),
                fftwf_destroy_plan);
  };
  auto* const complex_input = reinterpret_cast<fftwf_complex*>(input);
  auto* const complex_output = reinterpret_cast<fftwf_complex*>(output);
  constexpr unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
  if (form == Form::complex) {
    return many(fftwf_plan_many_dft, complex_input, whole, complex_output, whole, FFTW_FORWARD,
                flags);
  }
  if (form == Form::real_input) {
    return many(fftwf_plan_many_dft_r2c, input, whole, complex_output, half, flags);
  }
  return many(fftwf_plan_many_dft_c2r, complex_input, half, output, whole, flags);
}

void race(const Options& options, const char* name, Form form, Size size) {
  if (!options.selects(name)) return;
  size = size.shrunk(options.shrink);
  const int terms = (size.columns / 2) + 1;
  const int floats_in = form == Form::real_input ? size.columns
                        : form == Form::complex  ? 2 * size.columns
                                                 : 2 * terms;
  auto input = noise({size.count, size.rows, floats_in});
  const auto transform = [&]() -> kn::AnyArray {
    if (form == Form::real_input) return kn::fft::rfftn(input, {.axes = {1, 2}});
    const auto pairs = kn::reinterpret<Complex>(input);
    if (form == Form::complex) return kn::fft::fftn(pairs, {.axes = {1, 2}});
    // FFTW divides by nothing.
    return kn::fft::irfft(pairs, {.n = size.columns, .norm = kn::fft::Norm::forward});
  };
  const auto ours = kn::reinterpret<float>(transform());
  auto theirs = noise(ours.shape());
  const Plan plan = plan_directly(form, size, input.host_span().data(), theirs.host_span().data());
  fftwf_execute(plan.get());
  if (!((max(abs(ours - theirs)) / max(abs(theirs))).item() < 1e-5F)) {
    throw std::runtime_error(fmt::format("{}: kiln and FFTW disagree", name));
  }

  const auto [direct, with_kiln] = best_times_in_turn(
      options, 0, [&] { fftwf_execute(plan.get()); }, [&] { kn::synchronize(transform()); });
  fmt::print("{:<28}{:>10.3f}{:>10.3f}{:>8.2f}\n", name, direct, with_kiln, with_kiln / direct);
}

void race_transforms(const Options& options) {
  const kn::DeviceScope on(kn::device("cpu"));
  fftwf_init_threads();
  fftwf_plan_with_nthreads(thread_count());
  fmt::print(
      "\nFourier transforms of float32, in milliseconds, with FFTW_ESTIMATE and {} threads.\n",
      thread_count());
  fmt::print("{:<28}{:>10}{:>10}{:>8}\n", "", "FFTW", "kiln", "ratio");
  race(options, "fft_4M", Form::complex, {1, 1, 1 << 22});
  race(options, "fft_prime_1000003", Form::complex, {1, 1, 1000003});
  race(options, "fft_4096_of_1024", Form::complex, {4096, 1, 1024});
  race(options, "fftn_2048x2048", Form::complex, {1, 2048, 2048});
  race(options, "rfft_4M", Form::real_input, {1, 1, 1 << 22});
  race(options, "rfft_4096_of_1024", Form::real_input, {4096, 1, 1024});
  race(options, "rfftn_1080x1920", Form::real_input, {1, 1080, 1920});
  race(options, "irfft_4M", Form::real_output, {1, 1, 1 << 22});
  race(options, "irfft_4096_of_1024", Form::real_output, {4096, 1, 1024});
}

const Table table("fft", race_transforms);

}  // namespace
}  // namespace bench
