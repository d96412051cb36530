// Branches and loops in traced code. Each lambda is called once, and what it does is recorded.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>

#include "kiln/value.hpp"

namespace kiln {
namespace detail {

template <class... Arguments, class Body>
std::reference_wrapper<Body> block(Body& body) {
  static_assert(std::is_void_v<std::invoke_result_t<Body&, Arguments...>>,
                "the body of a branch or a loop returns nothing; assign to a Var instead");
  return body;
}

template <class Test>
tracing::Test test(Test& condition) {
  static_assert(std::is_invocable_v<Test&>,
                "this condition is computed later or repeatedly, so it is a lambda: "
                "[&] { return i < n; }");
  return [&] { return tracing::convert("condition", condition(), DType::bool_); };
}

/// What `if_` returns.
class Branch {
 public:
  explicit Branch(Traced branch) : branch_(branch) {}

  template <class Body>
  void else_(Body&& body) && {
    tracing::else_(branch_, detail::block(body));
  }

 private:
  Traced branch_;
};

}  // namespace detail

/// `if_(x > 0, [&] { … }).else_([&] { … })`. What is not zero is true.
template <detail::Condition Test, class Body>
detail::Branch if_(const Test& condition, Body&& body) {
  return detail::Branch(detail::tracing::if_(condition, detail::block(body)));
}

/// `while_([&] { return x < limit; }, [&] { … })`.
template <class Test, class Body>
void while_(Test&& condition, Body&& body) {
  detail::tracing::while_(detail::test(condition), detail::block(body));
}

/// Calls `body(Value<int64_t>)` from `begin` up to, or down to, and not including `end`. The bounds
/// are read once. A traced step must be positive, or else the loop does not run.
template <detail::IndexValue Begin, detail::IndexValue End, detail::IndexValue Step, class Body>
void for_(const Begin& begin, const End& end, const Step& step, Body&& body) {
  static_assert(std::is_invocable_v<Body&, Value<std::int64_t>>,
                "the body of a for_ takes a Value<int64_t>");
  const auto turn = detail::block<Value<std::int64_t>>(body);
  detail::tracing::for_(begin, end, step,
                        [&](detail::Traced index) { turn(Value<std::int64_t>(index)); });
}

/// With a step of 1.
template <detail::IndexValue Begin, detail::IndexValue End, class Body>
void for_(const Begin& begin, const End& end, Body&& body) {
  kiln::for_(begin, end, 1, body);
}

/// Of the innermost `for_` or `while_`.
KILN_API void break_();
/// Goes on to the next turn of that loop.
KILN_API void continue_();

/// Ends this item's work. It belongs in a `kernel`, after the last barrier.
KILN_API void return_();

/// `left && right()`, which computes the right side only where the left is true.
template <detail::Condition Left, class Right>
Value<bool> and_(const Left& left, Right&& right) {
  return Value<bool>(detail::tracing::and_(left, detail::test(right)));
}

/// `left || right()`, which computes the right side only where the left is false.
template <detail::Condition Left, class Right>
Value<bool> or_(const Left& left, Right&& right) {
  return Value<bool>(detail::tracing::or_(left, detail::test(right)));
}

}  // namespace kiln
