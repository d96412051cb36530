// Starting, awaiting, inspecting and counting the work behind lazy arrays.
#include "binding.hpp"
#include "scopes.hpp"

namespace kiln::python {
namespace {

/// Finds the arrays among the arguments, and in the lists, tuples and dictionaries among them.
class Gathered {
 public:
  Gathered(const char* operation, const nb::args& arguments) : operation_(operation) {
    arrays_.reserve(arguments.size());
    for (const nb::handle argument : arguments) add(argument, 0);
  }

  /// Another thread may empty a list meanwhile, so these may be the last handles to drop.
  std::vector<AnyArray> take() { return std::move(arrays_); }

 private:
  static constexpr int deepest = 64;

  void add(nb::handle object, int depth) {
    if (const AnyArray* array = array_in(object)) return arrays_.push_back(*array);
    if (depth == deepest)
      throw ValueError(std::string(operation_) + ": the containers are nested too deeply");
    if (nb::isinstance<nb::dict>(object)) return add(nb::borrow<nb::dict>(object).values(), depth);
    if (!nb::isinstance<nb::list>(object) && !nb::isinstance<nb::tuple>(object)) {
      throw TypeError(std::string(operation_) +
                      ": takes kiln arrays, and lists, tuples and dictionaries of them, not " +
                      type_name_of(object));
    }
    for (const nb::handle item : object) add(item, depth + 1);
  }

  const char* operation_;
  std::vector<AnyArray> arrays_;
};

void start(const nb::args& arrays) {
  if (const AnyArray* only = arrays.size() == 1 ? array_in(arrays[0]) : nullptr)
    return without_gil([&] { eval(*only); });
  Gathered gathered("eval", arrays);
  without_gil([&] { eval(gathered.take()); });
}

void wait_for(const nb::args& arrays) {
  if (arrays.empty()) return without_gil([] { synchronize(); });
  Gathered gathered("synchronize", arrays);
  const WithoutGil released;
  const std::vector<AnyArray> all = gathered.take();
  eval(all);
  for (const AnyArray& array : all) synchronize(array);
}

std::string describe(const nb::args& arrays) {
  Gathered gathered("explain", arrays);
  return without_gil([&] { return explain(gathered.take()); });
}

void bind_fast_math(nb::module_& module) {
  nb::class_<FastMath> type(
      module, "fast_math",
      "A context in which the float32 and float64 arithmetic that this thread creates may use "
      "fused multiply-adds and reciprocals, which changes last bits. With `False`, it restores "
      "exact arithmetic within another.");
  type.def(nb::init<bool>(), "enabled"_a = true);
  make_context_manager(type, "Applies it to this thread.", [](FastMath self) { return self; });
  module.def("fast_math_enabled", fast_math_enabled,
             "Whether this thread's innermost `fast_math` context is enabled.");
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  bind_fast_math(module);
  module.def("eval", start, "arrays"_a, nb::sig("def eval(*arrays: object) -> None"),
             "Starts to compute the arrays, together, so that they may share kernels. They may be "
             "in lists, tuples and dictionaries. It does not wait.");
  module.def("synchronize", wait_for, "arrays"_a,
             nb::sig("def synchronize(*arrays: object) -> None"),
             "Computes the arrays and waits for them. Without any, it waits for all the work that "
             "has been started, and lazy arrays stay lazy.");
  module.def("explain", describe, "arrays"_a, nb::sig("def explain(*arrays: object) -> str"),
             "The kernels that `eval` would launch, the bytes that they move and their source.");

  nb::class_<Stats>(module, "Stats", "Totals over every thread and device since the process began.")
      .def_ro("launches", &Stats::launches, "Kernels launched.")
      .def_ro("compilations", &Stats::compilations, "Kernels compiled.")
      .def_ro("cache_hits", &Stats::cache_hits, "Kernels found in the cache instead.")
      .def_ro("allocations", &Stats::allocations, "Requests to the memory pools.")
      .def_ro("allocated_bytes", &Stats::allocated_bytes, "The bytes that those asked for.")
      .def("__repr__", [](const Stats& self) {
        return nb::str(
                   "Stats(launches={}, compilations={}, cache_hits={}, allocations={}, "
                   "allocated_bytes={})")
            .format(self.launches, self.compilations, self.cache_hits, self.allocations,
                    self.allocated_bytes);
      });
  module.def("stats", stats, "The counters now. Measure work by the difference of two readings.");
}

}  // namespace kiln::python
