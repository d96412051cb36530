// Lays an array out as NumPy's str() does: nested brackets, wrapped lines and summaries.
#include "io/text.hpp"

#include <string_view>
#include <utility>
#include <vector>

#include "io/record_words.hpp"
#include "io/words.hpp"

namespace kiln::io {
namespace {

constexpr std::size_t line_width = 75;
constexpr std::int64_t most_shown_in_full = 1000;
constexpr std::string_view gap = "...";

class TextWriter {
 public:
  TextWriter(const Shape& shape, std::vector<std::string> words)
      : shape_(shape), words_(std::move(words)) {}

  std::string write() && {
    write_axis(0);
    return std::move(text_);
  }

 private:
  void write_axis(std::size_t axis) {
    const bool summarised = is_summarised(shape_, axis);
    const bool innermost = axis + 1 == shape_.size();
    const std::int64_t items = summarised ? 2 * edge_items + 1 : shape_[axis];
    text_ += '[';
    for (std::int64_t item = 0; item < items; ++item) {
      const bool is_gap = summarised && item == edge_items;
      if (innermost) {
        write_word(is_gap ? gap : words_[next_word_++], item == 0);
        continue;
      }
      if (item > 0) break_line(shape_.size() - axis - 1, axis + 1);
      if (is_gap) {
        text_ += gap;
      } else {
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  void write_word(std::string_view word, bool first) {
    // Every line leaves room for all the closing brackets.
    const std::size_t rank = shape_.size();
    if (!first && text_.size() - line_start_ + 1 + word.size() > line_width - rank) {
      text_.erase(text_.find_last_not_of(' ') + 1);
      break_line(1, rank);
    } else if (!first) {
      text_ += ' ';
    }
    text_ += word;
  }

  void break_line(std::size_t newlines, std::size_t indent) {
    text_.append(newlines, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const Shape& shape_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

bool is_summarised(const Shape& shape, std::size_t axis) {
  return shape[axis] > 2 * edge_items && element_count(shape) > most_shown_in_full;
}

Layout shown_elements(const Layout& layout) {
  Layout shown{layout.type, {}, {}, layout.offset};
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    shown.shape.push_back(extent);
    shown.strides.push_back(stride);
  };
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t extent = layout.shape[axis];
    const std::int64_t stride = layout.strides[axis];
    if (is_summarised(layout.shape, axis)) {
      // Two axes, for the end and for the place in it, make both ends one strided view.
      add_axis(2, (extent - edge_items) * stride);
      add_axis(edge_items, stride);
    } else if (extent != 1) {
      add_axis(extent, stride);
    }
  }
  return shown;
}

std::string array_text(DType type, const Shape& shape, std::span<const std::byte> shown) {
  if (shown.empty()) return "[]";
  if (is_record(type)) {
    if (shape.empty()) return record_words(type, shown, Spelling::scalar).front();
    return TextWriter(shape, record_words(type, shown, Spelling::aligned)).write();
  }
  if (shape.empty()) return scalar_word(type, shown);
  return TextWriter(shape, aligned_words(type, shown)).write();
}

}  // namespace kiln::io
