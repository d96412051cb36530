// Reads the subscripts of an Einstein summation, and checks them against the operands' shapes.
#include "ops/linalg/einsum_subscripts.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "core/format.hpp"

namespace kiln::ops {
namespace {

/// The subscripts of one array, as they are written.
struct Term {
  Labels letters;
  std::optional<std::size_t> ellipsis;  ///< How many letters precede it.

  /// With this many axes in the ellipsis.
  Labels labels(int hidden) const {
    Labels all = letters;
    for (int place = 0; place < hidden; ++place) all.insert(all.begin() + *ellipsis, place);
    return all;
  }
};

bool is_letter(int code) { return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z'); }

std::string describe(int label) {
  if (is_letter(label)) return fmt::format("label '{}'", static_cast<char>(label));
  return fmt::format("axis {} of the ellipsis", -1 - label);
}

Term read_term(std::string_view text, std::string_view whole) {
  Term term;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_letter(text[at])) {
      term.letters.push_back(text[at]);
    } else if (text.substr(at).starts_with("...") && !term.ellipsis) {
      term.ellipsis = term.letters.size();
      at += 2;
    } else if (text[at] != ' ') {
      fail<ValueError>(R"(einsum: in "{}", "{}" must be letters with at most one "...")", whole,
                       text);
    }
  }
  return term;
}

std::vector<Term> read_terms(std::string_view text, std::string_view whole) {
  std::vector<Term> terms;
  for (;;) {
    const std::size_t comma = text.find(',');
    terms.push_back(read_term(text.substr(0, comma), whole));
    if (comma == std::string_view::npos) return terms;
    text.remove_prefix(comma + 1);
  }
}

using Counts = std::array<int, label_count>;

Labels explicit_output(const Term& term, int hidden, const Counts& counts, std::string_view whole) {
  for (const int label : term.letters) {
    if (counts[label] == 0) {
      fail<ValueError>(R"(einsum: in "{}", the result's {} is in no operand)", whole,
                       describe(label));
    }
    if (std::ranges::count(term.letters, label) > 1) {
      fail<ValueError>(R"(einsum: in "{}", the result repeats {})", whole, describe(label));
    }
  }
  if (hidden > 0 && !term.ellipsis) {
    fail<ValueError>(R"(einsum: in "{}", the result needs "..." for the operands' other axes)",
                     whole);
  }
  return term.labels(hidden);
}

Labels implicit_output(int hidden, const Counts& counts) {
  Term term{.ellipsis = 0};
  for (int label = 0; label < label_count; ++label) {
    if (is_letter(label) && counts[label] == 1) term.letters.push_back(label);
  }
  return term.labels(hidden);
}

void record_extents(const Labels& labels, const Shape& shape, std::size_t operand,
                    std::span<std::int64_t> extents) {
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    const int label = labels[axis];
    const std::int64_t first = shape[std::ranges::find(labels, label) - labels.begin()];
    std::int64_t& extent = extents[label];
    if (extent == 1) extent = first;
    if (shape[axis] == first && (first == extent || first == 1)) continue;
    fail<ShapeError>("einsum: {} has extent {} in operand {}, of shape {}, and {} before",
                     describe(label), shape[axis], operand, shape,
                     shape[axis] == first ? extent : first);
  }
}

}  // namespace

Subscripts::Subscripts(std::string_view text, std::span<const Shape> shapes) {
  const std::size_t arrow = text.find("->");
  const std::vector<Term> terms = read_terms(text.substr(0, arrow), text);
  if (terms.size() != shapes.size()) {
    fail<ValueError>(R"(einsum: "{}" has subscripts for {} operands, and {} are given)", text,
                     terms.size(), shapes.size());
  }
  extents.fill(1);
  Counts counts{};
  int most_hidden = 0;
  inputs.reserve(terms.size());
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const Term& term = terms[index];
    const auto hidden = std::ssize(shapes[index]) - std::ssize(term.letters);
    if (hidden < 0 || (hidden > 0 && !term.ellipsis)) {
      fail<ShapeError>(R"(einsum: "{}" gives {} labels to operand {}, whose shape is {})", text,
                       term.letters.size(), index, shapes[index]);
    }
    most_hidden = std::max(most_hidden, static_cast<int>(hidden));
    inputs.push_back(term.labels(static_cast<int>(hidden)));
    record_extents(inputs.back(), shapes[index], index, extents);
    for (const int label : term.letters) ++counts[label];
  }
  output =
      arrow == std::string_view::npos
          ? implicit_output(most_hidden, counts)
          : explicit_output(read_term(text.substr(arrow + 2), text), most_hidden, counts, text);
}

}  // namespace kiln::ops
