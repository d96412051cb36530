// Threads take rows as they become free, since rows differ greatly in their work.
#include "scalar_mandelbrot.hpp"

namespace bench::loops {

void mandelbrot(In<float> reals, In<float> imags, int most_steps, Out<std::int32_t> out) {
#pragma omp parallel for schedule(dynamic) firstprivate(reals, imags, most_steps, out)
  for (std::int64_t i = 0; i < out.rows; ++i) {
    for (std::int64_t j = 0; j < out.columns; ++j) {
      float x = 0;
      float y = 0;
      std::int32_t steps = 0;
      while (x * x + y * y <= 4 && steps < most_steps) {
        const float next_x = x * x - y * y + reals[j];
        y = 2 * x * y + imags[i];
        x = next_x;
        ++steps;
      }
      out.row(i)[j] = steps;
    }
  }
}

}  // namespace bench::loops
