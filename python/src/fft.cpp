// The submodule behind `kiln.fft`.
#include "binding.hpp"

namespace kiln::python {
namespace {

using X = const AnyArray&;

fft::Norm norm_named(const char* operation, std::optional<std::string_view> name) {
  if (!name) return fft::Norm::backward;
  return choose<fft::Norm>(std::string(operation) + ": norm", *name,
                           {"backward", "ortho", "forward"});
}

void define(nb::module_& module, const char* name, AnyArray (*transform)(X, const fft::Options&),
            const char* description) {
  module.def(
      name,
      [=](X x, std::optional<std::int64_t> n, std::int64_t axis,
          std::optional<std::string_view> norm) {
        fft::Options options{.axis = axis, .norm = norm_named(name, norm)};
        if (n) options.n = *n;
        return transform(x, options);
      },
      "x"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a.none() = "backward", unlocked,
      description);
}

void define_nd(nb::module_& module, const char* name,
               AnyArray (*transform)(X, const fft::NdOptions&), const char* description) {
  module.def(
      name,
      // `Axes` reads the lengths too: they are integers, or `None`.
      [=](X x, const Axes& lengths, const Axes& axes, std::optional<std::string_view> norm) {
        return transform(x, {lengths.list(), axes, norm_named(name, norm)});
      },
      "x"_a, "s"_a = nb::none(), "axes"_a = nb::none(), "norm"_a.none() = "backward", unlocked,
      description);
}

template <class Frequencies>
void define_frequencies(nb::module_& module, const char* name, Frequencies frequencies,
                        const char* description) {
  module.def(
      name,
      [=](std::int64_t n, double d, std::optional<DType> type, const DeviceArgument& where) {
        const Device device = where.or_default();
        return frequencies(n, d, type.value_or(supported_type(DType::float64, device)), device);
      },
      "n"_a, "d"_a = 1.0, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(), unlocked,
      description);
}

void define_shift(nb::module_& module, const char* name, AnyArray (*shift)(X, const Axes&),
                  const char* description) {
  module.def(name, shift, "x"_a, "axes"_a = nb::none(), unlocked, description);
}

}  // namespace

/// Makes a pointer of a function template.
#define KILN_WITH_OPTIONS(name) [](X x, const auto& options) { return fft::name(x, options); }

void bind_fft(nb::module_& module) {
  nb::module_ extension = module.def_submodule("fourier", "The functions of `kiln.fft`.");
  define(extension, "fft", KILN_WITH_OPTIONS(fft),
         "The discrete Fourier transform along an axis, which is first cut or padded to n.");
  define(extension, "ifft", KILN_WITH_OPTIONS(ifft), "The inverse of `fft`.");
  define(extension, "rfft", KILN_WITH_OPTIONS(rfft),
         "The first n // 2 + 1 terms of a real signal's `fft`.");
  define(extension, "irfft", KILN_WITH_OPTIONS(irfft),
         "The inverse of `rfft`, which needs n to give an odd length.");
  define(extension, "hfft", KILN_WITH_OPTIONS(hfft),
         "The real `fft` of the Hermitian signal that starts with x.");
  define(extension, "ihfft", KILN_WITH_OPTIONS(ihfft), "The inverse of `hfft`.");
  define_nd(extension, "fftn", KILN_WITH_OPTIONS(fftn),
            "`fft` along several axes, with a length in s for each.");
  define_nd(extension, "ifftn", KILN_WITH_OPTIONS(ifftn), "The inverse of `fftn`.");
  define_nd(extension, "rfftn", KILN_WITH_OPTIONS(rfftn),
            "`rfft` along the last of the axes, then `fft` along the others.");
  define_nd(extension, "irfftn", KILN_WITH_OPTIONS(irfftn), "The inverse of `rfftn`.");
  define_frequencies(
      extension, "fftfreq", [](auto... all) { return fft::fftfreq(all...); },
      "The frequency of each term of the `fft` of n samples that lie d apart.");
  define_frequencies(
      extension, "rfftfreq", [](auto... all) { return fft::rfftfreq(all...); },
      "The frequency of each term of the `rfft` of n samples that lie d apart.");
  define_shift(extension, "fftshift", KILN_WITH_OPTIONS(fftshift),
               "Rolls each of the axes so that frequency 0 lies in its middle.");
  define_shift(extension, "ifftshift", KILN_WITH_OPTIONS(ifftshift), "The inverse of `fftshift`.");
}

}  // namespace kiln::python
