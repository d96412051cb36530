// Writes one kernel with every form of access, and the scalar loop that it must match.
#include "codegen/access_forms.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Values;

enum class Addressing : std::uint8_t { constant_pitch, run_time_pitch, indexed };

struct Form {
  int pitch = 1;  ///< In elements. An indexed form scales its indices by it.
  int fields = 1;
  Addressing addressing = Addressing::constant_pitch;
};

constexpr std::array<Form, 14> forms = {{{1, 1},
                                         {-1, 1},
                                         {0, 1},
                                         {2, 1},
                                         {-3, 1},
                                         {4, 1},
                                         {5, 1},
                                         {2, 2},
                                         {-2, 2},
                                         {3, 3},
                                         {4, 2},
                                         {-3, 1, Addressing::run_time_pitch},
                                         {1, 1, Addressing::indexed},
                                         {1, 2, Addressing::indexed}}};

/// Each form has an area of the input, which it gathers from its middle into rows of the output,
/// and one of the output, to which it scatters rows of the input.
class Accesses {
 public:
  Accesses(DType type, int lanes) : type_(type), lanes_(lanes) {}

  void check(const Target& target) const {
    const Source source = emit(build(), {.lanes = lanes_}, target);
    std::mt19937 random(1);
    std::vector<std::uint8_t> input(forms.size() * 2 * area * itemsize(type_));
    for (std::uint8_t& byte : input) byte = random() % 4 == 0 ? 0 : random() % 256;
    std::vector<std::int64_t> indices(row);
    for (std::int64_t& index : indices) index = static_cast<std::int64_t>(random() % 100) - 50;

    for (const int count : {0, 1, lanes_ - 1, lanes_, 2 * lanes_ + lanes_ / 2}) {
      std::vector<std::uint8_t> output(input.size(), 0xA5);
      const std::vector<std::uint8_t> expected = reference(input, indices, output, count);
      run_kernel(source, {.buffers = {input, indices, output}, .scalars = {count, -3}});
      const auto wrong = std::ranges::mismatch(output, expected).in1 - output.begin();
      EXPECT_EQ(wrong, std::ssize(output))
          << type_ << " in " << lanes_ << " lanes, " << count << " elements, form "
          << wrong / itemsize(type_) / area / 2;
    }
  }

 private:
  static constexpr std::int64_t row = 200;
  static constexpr std::int64_t area = 2000;

  static std::int64_t middle(std::int64_t form) { return 2 * form * area + area / 2; }
  static std::int64_t row_start(std::int64_t form, int field) {
    return (2 * form + 1) * area + field * row;
  }

  ir::Kernel build() const {
    KernelWriter writer;
    const auto input = writer.input();
    const auto indices = writer.input();
    const auto output = writer.output();
    const Term count = writer.argument();
    const Term run_time_pitch = writer.argument();
    writer.for_each(count, lanes_, [&](Term i) {
      for (std::int64_t k = 0; k < std::ssize(forms); ++k) {
        const Form form = forms[k];
        const Term position =
            form.addressing == Addressing::indexed ? writer.get(indices, DType::int64, i) : i;
        const Term pitch = form.addressing == Addressing::run_time_pitch
                               ? run_time_pitch
                               : writer.number(form.pitch);
        const Term offset = (position * pitch + middle(k)) * itemsize(type_);
        const Values gathered = writer.load({.buffer = input}, type_, form.fields, 1, offset, {});
        Values scattered;
        for (int field = 0; field < form.fields; ++field) {
          writer.set(output, i + row_start(k, field), gathered[field]);
          scattered.push_back(writer.get(input, type_, i + row_start(k, field)));
        }
        writer.store({.buffer = output}, offset, scattered, {});
      }
    });
    return writer.finish();
  }

  std::vector<std::uint8_t> reference(const std::vector<std::uint8_t>& input,
                                      const std::vector<std::int64_t>& indices,
                                      std::vector<std::uint8_t> output, int count) const {
    const auto copy = [&](std::int64_t from, std::int64_t to) {
      const int size = itemsize(type_);
      std::copy_n(input.begin() + from * size, size, output.begin() + to * size);
      if (is_bool(type_)) output[to] = input[from] != 0 ? 1 : 0;
    };
    for (std::int64_t k = 0; k < std::ssize(forms); ++k) {
      for (int i = 0; i < count; ++i) {
        const std::int64_t position = forms[k].addressing == Addressing::indexed ? indices[i] : i;
        for (int field = 0; field < forms[k].fields; ++field) {
          const std::int64_t element = position * forms[k].pitch + middle(k) + field;
          copy(element, row_start(k, field) + i);
          copy(row_start(k, field) + i, element);
        }
      }
    }
    return output;
  }

  DType type_;
  int lanes_;
};

}  // namespace

void check_access_forms(DType type, int lanes, const Target& target) {
  Accesses(type, lanes).check(target);
}

}  // namespace kiln::codegen
