// Trains a two-layer perceptron to tell three spirals apart, with minibatches and Adam.
#include <cmath>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <kiln/kiln.hpp>
#include <numbers>

namespace {

namespace kn = kiln;
using kn::newaxis;
using kn::slice;
using Floats = kn::Array<float>;
using Labels = kn::Array<std::int64_t>;

constexpr int classes = 3;
constexpr int hidden_units = 64;
constexpr int samples = 4096;
constexpr int batch_size = 128;
constexpr int epochs = 20;

struct Data {
  Floats points;
  Labels labels;
};

Data spirals(kn::Rng& rng) {
  const auto labels = kn::arange<std::int64_t>(samples) % classes;
  const auto radius = rng.uniform<float>({samples}, 0.2, 2);
  const auto angle = kn::astype<float>(labels) * (2 * std::numbers::pi / classes) + 3 * radius +
                     rng.normal<float>({samples}, 0, 0.3);
  return {kn::stack({radius * cos(angle), radius * sin(angle)}, 1), labels};
}

/// An array that Adam optimises.
struct Parameter {
  Floats value;
  Floats mean = zeros_like(value);
  Floats mean_square = zeros_like(value);
  int steps = 0;

  void descend(const Floats& gradient) {
    ++steps;
    mean = 0.9 * mean + 0.1 * gradient;
    mean_square = 0.999 * mean_square + 0.001 * square(gradient);
    const auto scale = sqrt(mean_square / (1 - std::pow(0.999, steps))) + 1e-8;
    value -= 0.01 / (1 - std::pow(0.9, steps)) * mean / scale;
  }
};

struct Network {
  Parameter w1, b1, w2, b2;

  Floats hidden(const Floats& points) const { return tanh(matmul(points, w1.value) + b1.value); }
  Floats scores(const Floats& hidden) const { return matmul(hidden, w2.value) + b2.value; }

  /// Takes one step down the batch's cross-entropy, and returns what that was before.
  Floats train(const Floats& points, const Labels& labels) {
    const auto h = hidden(points);
    const auto log_p = log_softmax(scores(h), 1);
    const auto truth = labels(slice(), newaxis) == kn::arange<std::int64_t>(classes);
    const auto d_scores = (exp(log_p) - truth) / batch_size;
    const auto d_hidden = matmul(d_scores, transpose(w2.value)) * (1 - h * h);
    w2.descend(matmul(transpose(h), d_scores));
    b2.descend(sum(d_scores, 0));
    w1.descend(matmul(transpose(points), d_hidden));
    b1.descend(sum(d_hidden, 0));
    return -sum(log_p * truth);
  }
};

}  // namespace

int main() try {
  kn::Rng rng(1);
  const Data training = spirals(rng);
  const Data unseen = spirals(rng);
  Network network{.w1 = {rng.normal<float>({2, hidden_units})},
                  .b1 = {rng.normal<float>({hidden_units})},
                  .w2 = {rng.normal<float>({hidden_units, classes}, 0, 0.1)},
                  .b2 = {kn::zeros<float>({classes})}};

  std::cout << std::fixed << std::setprecision(4);
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const auto order = rng.permutation(samples);
    auto loss = kn::zeros<float>({});
    for (int first = 0; first < samples; first += batch_size) {
      const auto batch = order(slice(first, first + batch_size));
      loss += network.train(training.points(batch), training.labels(batch));
    }
    std::cout << "epoch " << epoch << ": loss " << loss.item() / samples << '\n';
  }
  const auto guesses = argmax(network.scores(network.hidden(unseen.points)), 1);
  std::cout << "accuracy on unseen points: " << mean(guesses == unseen.labels).item() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "perceptron: " << error.what() << '\n';
  return 1;
}
