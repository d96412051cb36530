// The functions that combine elements along axes, or accumulate along one.
#include "binding.hpp"

namespace kiln::python {
namespace {

/// Where a function goes: into the module, and into the class too if NumPy's arrays have it.
struct Scopes {
  nb::module_& module;
  ArrayClass* array;

  template <class Function, class... Extra>
  void define(const char* name, const Function& function, const Extra&... extra) const {
    module.def(name, function, "x"_a, extra..., unlocked);
    if (array != nullptr) array->def(name, function, extra..., unlocked);
  }
};

using Reduce = AnyArray (*)(const AnyArray&, const Axes&, KeepDims);
using Spread = AnyArray (*)(const AnyArray&, const Axes&, KeepDims, VarianceOptions);
using ReduceInType = AnyArray (*)(const AnyArray&, const Axes&, DType, KeepDims);
using Axis = std::optional<std::int64_t>;

/// Makes a pointer of a function template.
#define KILN_OVER_AXES(name) \
  [](const AnyArray& x, const Axes& axes, auto... rest) { return kiln::name(x, axes, rest...); }

void define(const Scopes& scopes, const char* name, Reduce reduce, const char* description) {
  scopes.define(
      name,
      [reduce](const AnyArray& x, const Axes& axes, bool keep) {
        return reduce(x, axes, KeepDims(keep));
      },
      "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, description);
}

void define_total(const Scopes& scopes, const char* name, Reduce reduce, ReduceInType in_type,
                  const char* description) {
  scopes.define(
      name,
      [=](const AnyArray& x, const Axes& axes, std::optional<DType> type, bool keep) {
        return type ? in_type(x, axes, *type, KeepDims(keep)) : reduce(x, axes, KeepDims(keep));
      },
      "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "keepdims"_a = false,
      description);
}

void define_spread(const Scopes& scopes, const char* name, Spread spread, const char* description) {
  scopes.define(
      name,
      [=](const AnyArray& x, const Axes& axes, double correction, bool keep,
          std::optional<double> ddof) {
        if (ddof && correction != 0)
          throw ValueError(std::string(name) + ": ddof is another name for correction; give one");
        return spread(x, axes, KeepDims(keep), {ddof.value_or(correction)});
      },
      "axis"_a = nb::none(), nb::kw_only(), "correction"_a = 0.0, "keepdims"_a = false,
      "ddof"_a = nb::none(), description);
}

template <class Accumulate>
void define_running_total(nb::module_& module, const char* name, Accumulate accumulate,
                          const char* description) {
  module.def(
      name,
      [=](const AnyArray& x, Axis axis, std::optional<DType> type, bool include_initial) {
        const ScanOptions options{include_initial};
        return type ? accumulate(x, axis, *type, options) : accumulate(x, axis, options);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(),
      "include_initial"_a = false, unlocked, description);
}

void bind_plain(const Scopes& both) {
  define_total(both, "sum", KILN_OVER_AXES(sum), KILN_OVER_AXES(sum),
               "The total along the axes. Unless a type is given, integers widen to 64 bits.");
  define_total(both, "prod", KILN_OVER_AXES(prod), KILN_OVER_AXES(prod),
               "The product along the axes. Unless a type is given, integers widen to 64 bits.");
  define(both, "min", KILN_OVER_AXES(min), "The least element along the axes, or NaN if any is.");
  define(both, "max", KILN_OVER_AXES(max),
         "The greatest element along the axes, or NaN if any is.");
  define(both, "argmin", KILN_OVER_AXES(argmin), "The position of the first NaN or least element.");
  define(both, "argmax", KILN_OVER_AXES(argmax),
         "The position of the first NaN or greatest element.");
  define(both, "any", KILN_OVER_AXES(any), "Whether any element along the axes is nonzero.");
  define(both, "all", KILN_OVER_AXES(all), "Whether every element along the axes is nonzero.");
  define(both, "mean", KILN_OVER_AXES(mean), "The average along the axes. Integers give float64.");
  define_spread(both, "var", KILN_OVER_AXES(var),
                "The variance along the axes. The correction, or ddof, is taken from the count.");
  define_spread(both, "std", KILN_OVER_AXES(stddev), "The square root of `var`.");
}

void bind_skipping_nan(const Scopes& only) {
  define(only, "nansum", KILN_OVER_AXES(nansum), "`sum`, leaving NaN out.");
  define(only, "nanprod", KILN_OVER_AXES(nanprod), "`prod`, leaving NaN out.");
  define(only, "nanmin", KILN_OVER_AXES(nanmin), "`min`, leaving NaN out.");
  define(only, "nanmax", KILN_OVER_AXES(nanmax), "`max`, leaving NaN out.");
  define(only, "nanargmin", KILN_OVER_AXES(nanargmin), "`argmin`, leaving NaN out; -1 if all are.");
  define(only, "nanargmax", KILN_OVER_AXES(nanargmax), "`argmax`, leaving NaN out; -1 if all are.");
  define(only, "nanmean", KILN_OVER_AXES(nanmean), "`mean`, leaving NaN out.");
  define_spread(only, "nanvar", KILN_OVER_AXES(nanvar), "`var`, leaving NaN out.");
  define_spread(only, "nanstd", KILN_OVER_AXES(nanstd), "`std`, leaving NaN out.");
}

void bind_running(nb::module_& module) {
#define KILN_ALONG_AXIS(name)                                                 \
  [](const AnyArray& x, Axis axis, auto... rest) {                            \
    return axis ? kiln::name(x, *axis, rest...) : kiln::name(x, {}, rest...); \
  }
  define_running_total(module, "cumulative_sum", KILN_ALONG_AXIS(cumulative_sum),
                       "The running totals along an axis, which a 1-D array need not name.");
  define_running_total(module, "cumulative_prod", KILN_ALONG_AXIS(cumulative_prod),
                       "The running products along an axis, which a 1-D array need not name.");
  const auto define_extreme = [&](const char* name, AnyArray (*accumulate)(const AnyArray&, Axis),
                                  const char* description) {
    module.def(name, accumulate, "x"_a, "axis"_a = nb::none(), unlocked, description);
  };
  define_extreme("cumulative_max", KILN_ALONG_AXIS(cumulative_max), "The greatest element so far.");
  define_extreme("cumulative_min", KILN_ALONG_AXIS(cumulative_min), "The least element so far.");
#undef KILN_ALONG_AXIS
}

}  // namespace

void bind_reductions(nb::module_& module, ArrayClass& array) {
  const Scopes only{module, nullptr};
  bind_plain({module, &array});
  bind_skipping_nan(only);
  bind_running(module);
  define(only, "count_nonzero", KILN_OVER_AXES(count_nonzero), "How many elements are not zero.");
  define(only, "median", KILN_OVER_AXES(median),
         "The middle element, or the mean of the middle two.");
  define(only, "logsumexp", KILN_OVER_AXES(logsumexp), "log(sum(exp(x))), without overflow.");

  const auto define_normalised = [&](const char* name,
                                     AnyArray (*normalise)(const AnyArray&, const Axes&),
                                     const char* description) {
    module.def(name, normalise, "x"_a, "axis"_a = nb::none(), unlocked, description);
  };
  define_normalised("softmax", KILN_OVER_AXES(softmax), "exp(x) over its sum along the axes.");
  define_normalised("log_softmax", KILN_OVER_AXES(log_softmax),
                    "The logarithm of `softmax`, without underflow.");
}

}  // namespace kiln::python
