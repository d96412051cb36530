// The workloads as hand-fused OpenMP loops. -ffast-math lets them call glibc's vector math.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "rivals.hpp"

namespace bench::loops {
namespace {

using std::int64_t;

[[gnu::always_inline]] inline float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419F * std::abs(d));
  const float series =
      k * (0.319381530F +
           k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = std::exp(-0.5F * d * d) * series * 0.3989422804F;
  return d > 0 ? 1 - tail : tail;
}

/// For each column, the mean of `term(value, column)`.
std::vector<double> column_means(In<double> x, auto term) {
  std::vector<double> means(x.columns);
  double* sums = means.data();
#pragma omp parallel for reduction(+ : sums[ : x.columns])
  for (int64_t i = 0; i < x.rows; ++i) {
    const double* row = x.row(i);
#pragma omp simd
    for (int64_t j = 0; j < x.columns; ++j) sums[j] += term(row[j], j);
  }
  for (double& mean : means) mean /= static_cast<double>(x.rows);
  return means;
}

}  // namespace

void triad(In<float> b, In<float> c, Out<float> out) {
#pragma omp parallel for simd firstprivate(b, c, out)
  for (int64_t i = 0; i < out.size(); ++i) out[i] = b[i] + 0.4F * c[i];
}

void black_scholes(In<float> spot, In<float> strike, In<float> years, Out<float> call,
                   Out<float> put) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
#pragma omp parallel for simd firstprivate(spot, strike, years, call, put)
  for (int64_t i = 0; i < call.size(); ++i) {
    const float spread = volatility * std::sqrt(years[i]);
    const float drift = (rate + 0.5F * volatility * volatility) * years[i];
    const float d1 = (std::log(spot[i] / strike[i]) + drift) / spread;
    const float n1 = normal_cdf(d1);
    const float n2 = normal_cdf(d1 - spread);
    const float present = strike[i] * std::exp(-rate * years[i]);
    call[i] = spot[i] * n1 - present * n2;
    put[i] = present * (1 - n2) - spot[i] * (1 - n1);
  }
}

void gelu(In<float> x, Out<float> out) {
#pragma omp parallel for simd firstprivate(x, out)
  for (int64_t i = 0; i < out.size(); ++i) {
    const float v = x[i];
    out[i] = 0.5F * v * (1 + std::tanh(0.7978845608F * (v + 0.044715F * v * v * v)));
  }
}

void haversine(In<double> lat1, In<double> lon1, In<double> lat2, In<double> lon2,
               Out<double> out) {
#pragma omp parallel for simd firstprivate(lat1, lon1, lat2, lon2, out)
  for (int64_t i = 0; i < out.size(); ++i) {
    const double a = std::sin((lat2[i] - lat1[i]) / 2);
    const double b = std::sin((lon2[i] - lon1[i]) / 2);
    out[i] = 12742 * std::asin(std::sqrt(a * a + std::cos(lat1[i]) * std::cos(lat2[i]) * b * b));
  }
}

void squared_error(In<float> a, In<float> b, Out<float> out) {
  constexpr int64_t block = 4096;  // One float sum of everything would lose most of its digits.
  double total = 0;
#pragma omp parallel for reduction(+ : total) firstprivate(a, b)
  for (int64_t start = 0; start < a.size(); start += block) {
    const int64_t stop = std::min(start + block, a.size());
    float sum = 0;
    for (int64_t i = start; i < stop; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    total += sum;
  }
  out[0] = static_cast<float>(total);
}

void softmax(In<float> x, Out<float> out) {
#pragma omp parallel for firstprivate(x, out)
  for (int64_t i = 0; i < x.rows; ++i) {
    const float* row = x.row(i);
    float* result = out.row(i);
    float greatest = row[0];
    for (int64_t j = 0; j < x.columns; ++j) greatest = std::max(greatest, row[j]);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < x.columns; ++j) sum += result[j] = std::exp(row[j] - greatest);
    const float scale = 1 / sum;
    for (int64_t j = 0; j < x.columns; ++j) result[j] *= scale;
  }
}

void layer_norm(In<float> x, In<float> gain, In<float> bias, Out<float> out) {
#pragma omp parallel for firstprivate(x, gain, bias, out)
  for (int64_t i = 0; i < x.rows; ++i) {
    const float* row = x.row(i);
    float* result = out.row(i);
    float sum = 0;
    for (int64_t j = 0; j < x.columns; ++j) sum += row[j];
    const float mean = sum / static_cast<float>(x.columns);
    float squares = 0;
    for (int64_t j = 0; j < x.columns; ++j) squares += (row[j] - mean) * (row[j] - mean);
    const float scale = 1 / std::sqrt(squares / static_cast<float>(x.columns) + 1e-5F);
#pragma omp simd
    for (int64_t j = 0; j < x.columns; ++j) result[j] = (row[j] - mean) * scale * gain[j] + bias[j];
  }
}

void standardize(In<double> x, Out<double> out) {
  const std::vector<double> means = column_means(x, [](double value, int64_t) { return value; });
  const double* mean = means.data();
  std::vector<double> scales = column_means(
      x, [mean](double value, int64_t j) { return (value - mean[j]) * (value - mean[j]); });
  for (double& scale : scales) scale = 1 / std::sqrt(scale);
  const double* scale = scales.data();
#pragma omp parallel for firstprivate(x, out)
  for (int64_t i = 0; i < x.rows; ++i) {
    const double* row = x.row(i);
    double* result = out.row(i);
#pragma omp simd
    for (int64_t j = 0; j < x.columns; ++j) result[j] = (row[j] - mean[j]) * scale[j];
  }
}

void laplacian(In<float> u, Out<float> out) {
#pragma omp parallel for firstprivate(u, out)
  for (int64_t i = 0; i < out.rows; ++i) {
    const float* above = u.row(i) + 1;
    const float* row = u.row(i + 1) + 1;
    const float* below = u.row(i + 2) + 1;
    float* result = out.row(i);
#pragma omp simd
    for (int64_t j = 0; j < out.columns; ++j) {
      result[j] = above[j] + below[j] + row[j - 1] + row[j + 1] - 4 * row[j];
    }
  }
}

void transpose_add(In<float> a, In<float> b, Out<float> out) {
  constexpr int64_t tile = 32;
#pragma omp parallel for firstprivate(a, b, out)
  for (int64_t top = 0; top < out.rows; top += tile) {
    for (int64_t left = 0; left < out.columns; left += tile) {
      const int64_t bottom = std::min(top + tile, out.rows);
      const int64_t right = std::min(left + tile, out.columns);
      for (int64_t i = top; i < bottom; ++i) {
#pragma omp simd
        for (int64_t j = left; j < right; ++j) out.row(i)[j] = a.row(i)[j] + b.row(j)[i];
      }
    }
  }
}

void nearest_center(In<float> points, In<float> centers, Out<int64_t> out) {
#pragma omp parallel for firstprivate(points, centers, out)
  for (int64_t i = 0; i < points.rows; ++i) {
    const float* point = points.row(i);
    float least = std::numeric_limits<float>::max();
    int64_t nearest = 0;
    for (int64_t k = 0; k < centers.rows; ++k) {
      const float* center = centers.row(k);
      float distance = 0;
      for (int64_t j = 0; j < points.columns; ++j) {
        distance += (point[j] - center[j]) * (point[j] - center[j]);
      }
      nearest = distance < least ? k : nearest;
      least = std::min(least, distance);
    }
    out[i] = nearest;
  }
}

void nbody(In<float> x, In<float> y, In<float> z, In<float> mass, Out<float> ax, Out<float> ay,
           Out<float> az) {
#pragma omp parallel for firstprivate(x, y, z, mass)
  for (int64_t i = 0; i < x.size(); ++i) {
    float sum_x = 0;
    float sum_y = 0;
    float sum_z = 0;
    for (int64_t j = 0; j < x.size(); ++j) {
      const float dx = x[j] - x[i];
      const float dy = y[j] - y[i];
      const float dz = z[j] - z[i];
      const float r2 = dx * dx + dy * dy + dz * dz + 0.01F;
      const float w = mass[j] / (r2 * std::sqrt(r2));
      sum_x += dx * w;
      sum_y += dy * w;
      sum_z += dz * w;
    }
    ax[i] = sum_x;
    ay[i] = sum_y;
    az[i] = sum_z;
  }
}

void small(In<float> a, In<float> b, Out<float> out) {
#pragma omp simd
  for (int64_t i = 0; i < out.size(); ++i) out[i] = std::sqrt(a[i] * a[i] + b[i] * b[i]) * 0.5F;
}

void small_parallel(In<float> a, In<float> b, Out<float> out) {
#pragma omp parallel for simd firstprivate(a, b, out)
  for (int64_t i = 0; i < out.size(); ++i) out[i] = std::sqrt(a[i] * a[i] + b[i] * b[i]) * 0.5F;
}

}  // namespace bench::loops
