// Lays an array out as NumPy's str() does: nested brackets, wrapped lines and summaries.
#include "io/text.hpp"

#include <string_view>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "io/record_words.hpp"
#include "io/words.hpp"

namespace kiln::io {
namespace {

constexpr std::size_t line_width = 75;
constexpr std::int64_t most_shown_in_full = 1000;
constexpr std::string_view gap = "...";

class TextWriter {
 public:
  /// With an opening, the items are those of a call: commas part them, and a bracket is to follow.
  TextWriter(const Shape& shape, std::vector<std::string> words, std::string_view opening = {})
      : shape_(shape), words_(std::move(words)), text_(opening), margin_(opening.size()) {}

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
      if (item > 0 && margin_ > 0) text_ += ',';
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
    const std::size_t room = line_width - rank - (margin_ > 0 ? 1 : 0);
    if (!first && text_.size() - line_start_ + 1 + word.size() > room) {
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
    text_.append(margin_ + indent, ' ');
  }

  const Shape& shape_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t margin_;
  std::size_t line_start_ = 0;
};

constexpr std::string_view call_opening = "array(";

std::string call_items(DType type, const Shape& shape, std::span<const std::byte> shown) {
  if (shown.empty()) return fmt::format("{}[]", call_opening);
  std::vector<std::string> words =
      is_record(type) ? record_words(type, shown, Spelling::aligned) : aligned_words(type, shown);
  if (!shape.empty()) return TextWriter(shape, std::move(words), call_opening).write();
  return fmt::format("{}{}", call_opening, words[0].substr(words[0].find_first_not_of(' ')));
}

/// Whether the items alone would be read back as this type.
bool is_implied(DType type) { return is_bool(type) || type == DType::int64 || is_double(type); }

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

std::string array_expression(DType type, const Shape& shape, std::span<const std::byte> shown,
                             std::string_view device) {
  const std::int64_t count = element_count(shape);
  std::string extras;
  if (count == 0 ? shape.size() != 1 : count > most_shown_in_full)
    extras += fmt::format(", shape={}", shape);
  if (count == 0 || !is_implied(type)) extras += fmt::format(", dtype={}", type);
  if (!device.empty()) extras += fmt::format(", device='{}'", device);
  const std::string items = call_items(type, shape, shown);
  const std::size_t last_line = items.size() - (items.rfind('\n') + 1);
  if (!extras.empty() && last_line + extras.size() + 1 > line_width)
    extras.replace(1, 1, '\n' + std::string(call_opening.size(), ' '));
  return items + extras + ')';
}

}  // namespace kiln::io
