// The workloads in Eigen. It has no third axis and fuses no reduction, so those loop over rows.
#include <Eigen/Core>
#include <cmath>
#include <type_traits>

#include "rivals.hpp"

namespace bench::eigen {
namespace {

using Eigen::Dynamic;

template <class T>
using Row = Eigen::Array<T, 1, Dynamic>;

template <class T, int Rows>
auto map(T* data, std::int64_t rows, std::int64_t columns) {
  using Plain = Eigen::Array<std::remove_const_t<T>, Rows, Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data, rows,
                                                                                columns);
}

template <class T>
auto flat(Matrix<T> matrix) {
  return map<T, 1>(matrix.data, 1, matrix.size());
}

template <class T>
auto grid(Matrix<T> matrix) {
  return map<T, Dynamic>(matrix.data, matrix.rows, matrix.columns);
}

/// Short enough that named intermediate results stay in the cache.
using Block = Eigen::Array<float, 1, Dynamic, Eigen::RowMajor, 1, 1024>;

Block normal_cdf(const Block& d) {
  const Block k = (1 + 0.2316419F * d.abs()).inverse();
  const auto series =
      k * (0.319381530F +
           k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const Block tail = (-0.5F * d.square()).exp() * series * 0.3989422804F;
  return (d > 0).select(1 - tail, tail);
}

}  // namespace

void triad(In<float> b, In<float> c, Out<float> out) { flat(out) = flat(b) + 0.4F * flat(c); }

void black_scholes(In<float> spot, In<float> strike, In<float> years, Out<float> call,
                   Out<float> put) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  constexpr std::int64_t block = Block::MaxSizeAtCompileTime;
  for (std::int64_t start = 0; start < call.size(); start += block) {
    const auto part = [&]<class T>(Matrix<T> whole) {
      return map<T, 1>(whole.data + start, 1, std::min(block, whole.size() - start));
    };
    const Block spread = volatility * part(years).sqrt();
    const auto drift = (rate + 0.5F * volatility * volatility) * part(years);
    const Block d1 = ((part(spot) / part(strike)).log() + drift) / spread;
    const Block n1 = normal_cdf(d1);
    const Block n2 = normal_cdf(d1 - spread);
    const Block present = part(strike) * (-rate * part(years)).exp();
    part(call) = part(spot) * n1 - present * n2;
    part(put) = present * (1 - n2) - part(spot) * (1 - n1);
  }
}

void gelu(In<float> x, Out<float> out) {
  const auto v = flat(x);
  flat(out) = 0.5F * v * (1 + (0.7978845608F * (v + 0.044715F * v.cube())).tanh());
}

void haversine(In<double> lat1, In<double> lon1, In<double> lat2, In<double> lon2,
               Out<double> out) {
  const auto a = ((flat(lat2) - flat(lat1)) / 2).sin();
  const auto b = ((flat(lon2) - flat(lon1)) / 2).sin();
  flat(out) = 12742 * (a.square() + flat(lat1).cos() * flat(lat2).cos() * b.square()).sqrt().asin();
}

void squared_error(In<float> a, In<float> b, Out<float> out) {
  constexpr std::int64_t block =
      4096;  // One float sum of everything would lose most of its digits.
  const auto squares = (flat(a) - flat(b)).square();
  double total = 0;
  for (std::int64_t start = 0; start < a.size(); start += block) {
    total += squares.segment(start, std::min(block, a.size() - start)).sum();
  }
  out[0] = static_cast<float>(total);
}

void softmax(In<float> x, Out<float> out) {
  for (std::int64_t i = 0; i < x.rows; ++i) {
    const auto row = map<const float, 1>(x.row(i), 1, x.columns);
    auto result = map<float, 1>(out.row(i), 1, x.columns);
    result = (row - row.maxCoeff()).exp();
    result *= 1 / result.sum();
  }
}

void layer_norm(In<float> x, In<float> gain, In<float> bias, Out<float> out) {
  for (std::int64_t i = 0; i < x.rows; ++i) {
    const auto row = map<const float, 1>(x.row(i), 1, x.columns);
    const auto d = row - row.mean();
    const float scale = 1 / std::sqrt(d.square().mean() + 1e-5F);
    grid(out).row(i) = d * scale * flat(gain) + flat(bias);
  }
}

void standardize(In<double> x, Out<double> out) {
  // colwise() would pass over the whole matrix once for every few columns.
  const auto rows = grid(x);
  Row<double> mean = Row<double>::Zero(x.columns);
  for (const auto& row : rows.rowwise()) mean += row;
  mean /= static_cast<double>(x.rows);
  Row<double> squares = Row<double>::Zero(x.columns);
  for (const auto& row : rows.rowwise()) squares += (row - mean).square();
  const Row<double> scale = (squares / static_cast<double>(x.rows)).rsqrt();
  for (std::int64_t i = 0; i < x.rows; ++i) grid(out).row(i) = (rows.row(i) - mean) * scale;
}

void laplacian(In<float> u, Out<float> out) {
  const auto whole = grid(u);
  const auto from = [&](int top, int left) {
    return whole.block(top, left, out.rows, out.columns);
  };
  grid(out) = from(0, 1) + from(2, 1) + from(1, 0) + from(1, 2) - 4 * from(1, 1);
}

void transpose_add(In<float> a, In<float> b, Out<float> out) {
  grid(out) = grid(a) + grid(b).transpose();
}

void nearest_center(In<float> points, In<float> centers, Out<std::int64_t> out) {
  for (std::int64_t i = 0; i < points.rows; ++i) {
    const auto point = map<const float, 1>(points.row(i), 1, points.columns);
    (grid(centers).rowwise() - point).square().rowwise().sum().minCoeff(&out[i]);
  }
}

void nbody(In<float> x, In<float> y, In<float> z, In<float> mass, Out<float> ax, Out<float> ay,
           Out<float> az) {
  Row<float> w(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const auto dx = flat(x) - x[i];
    const auto dy = flat(y) - y[i];
    const auto dz = flat(z) - z[i];
    w = flat(mass) * (dx.square() + dy.square() + dz.square() + 0.01F).rsqrt().cube();
    ax[i] = (dx * w).sum();
    ay[i] = (dy * w).sum();
    az[i] = (dz * w).sum();
  }
}

void small(In<float> a, In<float> b, Out<float> out) {
  flat(out) = (flat(a).square() + flat(b).square()).sqrt() * 0.5F;
}

}  // namespace bench::eigen
