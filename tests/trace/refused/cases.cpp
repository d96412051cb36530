// Mistakes in traced code that must not compile, one under each macro. Without any, it compiles.
#include <cstdint>

#include "kiln/kernel.hpp"
#include "kiln/map.hpp"

using namespace kiln;

void mistaken(Value<float> x, In<float> in, Out<float> out, InOut<float> both) {
  Var<std::int32_t> count;
  out[0] = in[count] + both[0] + x;
#if defined(PLAIN_IF)
  if (x > 0) count += 1;
#elif defined(PLAIN_WHILE)
  while (count) count -= 1;
#elif defined(ASSIGNED_VALUE)
  x = x * 2;
#elif defined(UPDATED_VALUE)
  x += 1;
#elif defined(WRITTEN_IN)
  in[0] = 1.f;
#elif defined(UPDATED_OUT)
  out[0] += 1.f;
#elif defined(NAMED_ELEMENT)
  auto element = both[0];
  element = x;
#elif defined(VALUE_FROM_BRANCH)
  if_(x > 0, [&] { return x; });
#elif defined(EAGER_CONDITION)
  while_(count < 3, [&] { ++count; });
#elif defined(DIVIDED_INDEX)
  out[count / 2] = x;
#elif defined(PLAIN_PARAMETER)
  kernel([](Work, float) {});
#endif
}
