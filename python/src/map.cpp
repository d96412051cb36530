// `map` over a Python function, and the branches and loops within one.
#include "binding.hpp"
#include "callbacks.hpp"
#include "operands.hpp"
#include "tracing.hpp"

namespace kiln::python {
namespace {

/// The stubs cannot tell that the functions of arrays also take values.
using Callback = nb::typed<nb::callable, nb::ellipsis, nb::any>;
using Untyped = nb::typed<nb::object, nb::any>;

/// Of one value, or of a tuple or a list of them.
AnyValues values_of(std::string_view operation, nb::handle object) {
  if (!nb::isinstance<nb::tuple>(object) && !nb::isinstance<nb::list>(object))
    return {value_of(operation, object)};
  AnyValues values;
  values.reserve(nb::len(object));
  for (const nb::handle item : object) values.push_back(value_of(operation, item));
  return values;
}

template <class Item>
nb::tuple to_tuple(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(nb::cast(item, nb::rv_policy::copy));
  return nb::tuple(list);
}

template <class Item>
nb::object to_result(const std::vector<Item>& items, bool is_tuple) {
  nb::tuple all = to_tuple(items);
  return is_tuple ? nb::object(std::move(all)) : nb::object(all[0]);
}

/// A Python function that returns values, and whether it gave them as several.
class TracedFunction {
 public:
  TracedFunction(std::string_view operation, nb::handle function)
      : operation_(operation), function_(function) {}

  AnyValues operator()(const nb::tuple& arguments) {
    const nb::object result = call_python(function_, arguments);
    returns_tuple_ = nb::isinstance<nb::tuple>(result) || nb::isinstance<nb::list>(result);
    return values_of(operation_, result);
  }

  bool returns_tuple() const { return returns_tuple_; }

 private:
  std::string_view operation_;
  nb::handle function_;
  bool returns_tuple_ = false;
};

Untyped map_function(const Callback& function, const nb::args& arguments) {
  const std::vector<nb::handle> objects(arguments.begin(), arguments.end());
  if (objects.empty()) throw TypeError("map: takes a function and at least one array");
  std::vector<Operand> operands(objects.size());
  if (!read_operands(objects, operands, HugeIntegers::rounded)) refuse_operands("map", objects);

  TracedFunction traced("map", function);
  const auto body = [&](const AnyValues& elements) {
    const WithGil held;
    nb::list values;
    auto element = elements.begin();
    for (std::size_t i = 0; i < objects.size(); ++i) {
      values.append(operands[i].array != nullptr ? nb::cast(*element++, nb::rv_policy::copy)
                                                 : nb::borrow(objects[i]));
    }
    return traced(nb::tuple(values));
  };
  const std::vector<AnyArray> results = without_gil([&] {
    std::vector<AnyArray> arrays;
    for (const Operand& operand : operands) {
      if (operand.array != nullptr) arrays.push_back(*operand.array);
    }
    return map_any(body, std::move(arrays));
  });
  return to_result(results, traced.returns_tuple());
}

Untyped branch(nb::handle condition, const Callback& if_true, const Callback& if_false) {
  TracedFunction first("cond", if_true);
  TracedFunction second("cond", if_false);
  const AnyValues results =
      cond(value_of("cond", condition), [&] { return first({}); }, [&] { return second({}); });
  return to_result(results, first.returns_tuple());
}

Untyped loop_while(const Callback& condition, const Callback& body, const nb::args& state) {
  TracedFunction turn("while_loop", body);
  const AnyValues last = while_loop(
      [&](const AnyValues& now) {
        return value_of("while_loop", call_python(condition, to_tuple(now)));
      },
      [&](const AnyValues& now) { return turn(to_tuple(now)); }, values_of("while_loop", state));
  return to_result(last, last.size() != 1);
}

Untyped loop_for(nb::handle start, nb::handle stop, const Callback& body, const nb::args& state) {
  TracedFunction turn("for_loop", body);
  const AnyValues last = for_loop(
      value_of("for_loop", start), value_of("for_loop", stop),
      [&](const AnyValue& index, AnyValues now) {
        now.insert(now.begin(), index);
        return turn(to_tuple(now));
      },
      values_of("for_loop", state));
  return to_result(last, last.size() != 1);
}

}  // namespace

void bind_map(nb::module_& module) {
  module.def("map", map_function, "function"_a, "operands"_a,
             nb::sig("def map(function: collections.abc.Callable[..., typing.Any], *operands: "
                     "object) -> typing.Any"),
             "The lazy array of function(x1, x2...) for each element of the operands, which "
             "broadcast together. A tuple of results gives a tuple of arrays.\n\n"
             "The function is called once, with a Value for each array, and what it does with them "
             "is compiled. Numbers are passed as they are. It may read other arrays, as table[i].");
  module.def("cond", branch, "condition"_a, "if_true"_a, "if_false"_a,
             "In a traced function, if_true() or if_false(). Only one runs for each element, and "
             "their results are promoted as by `where`.");
  module.def("while_loop", loop_while, "condition"_a, "body"_a, "state"_a,
             nb::sig("def while_loop(condition: collections.abc.Callable[..., typing.Any], body: "
                     "collections.abc.Callable[..., typing.Any], *state: object) -> typing.Any"),
             "In a traced function, repeats state = body(*state) while condition(*state) holds, "
             "and returns the last state.\n\n"
             "The state keeps its first types; an int is int64 and a float float64.");
  module.def("for_loop", loop_for, "start"_a, "stop"_a, "body"_a, "state"_a,
             nb::sig("def for_loop(start: object, stop: object, body: "
                     "collections.abc.Callable[..., typing.Any], *state: object) -> typing.Any"),
             "As `while_loop`, with state = body(i, *state) for each i in range(start, stop).");
}

}  // namespace kiln::python
