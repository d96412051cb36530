// Ten operations with Eigen's smallest header, for timing the compiler.
#include <Eigen/Core>

float ten_operations(const Eigen::ArrayXf& a, const Eigen::ArrayXf& b) {
  const Eigen::ArrayXf c = (a * b + 1.F).exp() / b.abs().sqrt();
  return (a > 0.F).select(c, a - b).sum();
}
