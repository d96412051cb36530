// Random programs that mix gathers, shifts and joins with the other operations, beside plain loops.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "indexing/reference.hpp"

namespace kiln::test {

class IndexingProgram {
 public:
  explicit IndexingProgram(unsigned seed) : random_(seed) {}

  /// Runs the steps, and then checks every variable that is left.
  void run(int steps) {
    rows_ = 1 + next(6);
    columns_ = next(3) == 0 ? 1 + next(4) : 1 + next(90);
    for (int i = 0; i < 3; ++i) {
      Variable fresh = tabulate({}, [&](int /*row*/, int /*column*/) { return next(1000); });
      fresh.array = from_host(fresh.values, {rows_, columns_});
      variables_.push_back(std::move(fresh));
    }
    for (int step = 0; step < steps; ++step) {
      Variable result = expression(3);
      Variable& target = variables_[next(3)];
      if (next(4) == 0) {
        target.array.assign(std::move(result.array));
      } else {
        target.array = std::move(result.array).copy();
      }
      target.values = result.values;
    }
    for (const Variable& variable : variables_)
      EXPECT_THAT(variable.array, HasValues(variable.values));
  }

 private:
  using Word = std::uint32_t;

  struct Variable {
    Array<Word> array;
    std::vector<Word> values;
  };

  int next(int bound) { return static_cast<int>(random_() % bound); }

  Variable tabulate(Array<Word> array, const std::function<Word(int, int)>& value) const {
    Variable result{std::move(array)};
    for (int i = 0; i < rows_ * columns_; ++i)
      result.values.push_back(value(i / columns_, i % columns_));
    return result;
  }

  Variable expression(int depth) {
    if (depth == 0) return variables_[next(3)];
    Variable x = expression(next(depth));
    const auto at = [&](const Variable& v, int i, int j) {
      return v.values[(i + 9 * rows_) % rows_ * columns_ + (j + 9 * columns_) % columns_];
    };
    const int a = next(5) - 2, b = next(columns_);
    switch (next(9)) {
      case 0: {
        Variable y = expression(depth - 1);
        return tabulate(x.array * 3 + y.array,
                        [&](int i, int j) { return at(x, i, j) * 3 + at(y, i, j); });
      }
      case 1:
        return tabulate(roll(std::move(x.array), {a, b}, {0, 1}),
                        [&](int i, int j) { return at(x, i - a, j - b); });
      case 2: {
        Variable y = expression(depth - 1);
        return tabulate(concat({x.array(slice(), slice(b, {})), y.array(slice(), slice(b))}, 1),
                        [&](int i, int j) { return at(j + b < columns_ ? x : y, i, j + b); });
      }
      case 3:
        return tabulate(pad(x.array(slice(), slice(columns_ - b)), {{0, 0}, {b, 0}}, 7),
                        [&](int i, int j) { return j < b ? 7 : at(x, i, j - b); });
      case 4: {
        Variable y = expression(depth - 1);
        return tabulate(take_along_axis(x.array, y.array % columns_, 1), [&](int i, int j) {
          return at(x, i, static_cast<int>(at(y, i, j) % columns_));
        });
      }
      case 5:
        return tabulate(x.array((arange<int>(rows_) * 2 + a) % rows_),
                        [&](int i, int j) { return at(x, 2 * i + a, j); });
      case 6:
        return tabulate(x.array - max(x.array, 1, keepdims), [&](int i, int j) {
          const auto row = x.values.begin() + i * columns_;
          return at(x, i, j) - *std::max_element(row, row + columns_);
        });
      case 7:
        return tabulate(astype<Word>(astype<std::uint8_t>(flip(x.array, 1))) + x.array(0, b),
                        [&](int i, int j) { return at(x, i, -1 - j) % 256 + at(x, 0, b); });
      default:
        return tabulate(pad(x.array + 1, 1, PadMode::edge)(slice(2, {}), slice(-2)),
                        [&](int i, int j) {
                          return at(x, std::min(i + 1, rows_ - 1), std::max(j - 1, 0)) + 1;
                        });
    }
  }

  std::mt19937 random_;
  int rows_ = 1;
  int columns_ = 1;
  std::vector<Variable> variables_;
};

}  // namespace kiln::test
