// Grows and prints shapes.
#include "kiln/shape.hpp"

#include <algorithm>
#include <ostream>

#include "core/format.hpp"

namespace kiln {

void Shape::make_room() {
  if (size_ == max_rank) fail<ShapeError>("shape: an array has at most {} axes", max_rank);
  if (spilled_) return;
  spilled_ = std::make_unique<Spilled>();
  std::ranges::copy(inline_, spilled_->begin());
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape.begin(), shape.end(), ", "),
                     shape.size() == 1 ? "," : "");
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace kiln
