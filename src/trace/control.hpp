// Branches and loops in traced code. Each body is called once, and what it does is recorded.
#pragma once

#include <functional>

#include "trace/value.hpp"

namespace kiln::trace {

using Block = std::function<void()>;
using Condition = std::function<Value()>;

/// An `if_` that has just ended.
class Branch {
 public:
  explicit Branch(Traced end) : end_(end) {}

  void else_(const Block& body) const;
  Traced end() const { return end_; }

 private:
  Traced end_;
};

Branch if_(Value condition, const Block& body);

void while_(const Condition& condition, const Block& body);

/// `for (int64 i = begin; i < end; i += step)`, with a positive step. The bounds are read once. A
/// C++ `for` unrolls instead.
void for_(Value begin, Value end, Value step, const std::function<void(Value)>& body);
inline void for_(Value begin, Value end, const std::function<void(Value)>& body) {
  for_(begin, end, 1, body);
}

/// Of the innermost `for_` or `while_`.
void break_();
void continue_();
/// Ends this item's part in a kernel.
void return_();

/// These compute the right side only where it decides the result.
Value and_(Value left, const Condition& right);
Value or_(Value left, const Condition& right);

}  // namespace kiln::trace
