// Prints an array, fetching only the elements that the text shows.
#include <cstddef>
#include <ostream>
#include <vector>

#include "graph/graph.hpp"
#include "io/text.hpp"
#include "kiln/io.hpp"
#include "ops/checks.hpp"

namespace kiln {
namespace {

std::vector<std::byte> fetch_shown(const AnyArray& array) {
  const Layout whole = graph::layout_of(ops::checked("print", array.handle()));
  std::vector<std::byte> bytes;
  if (element_count(whole.shape) > 0) {
    const Layout shown = io::shown_elements(whole);
    bytes.resize(element_count(shown.shape) * itemsize(shown.type));
    const bool shows_all = element_count(shown.shape) == element_count(whole.shape);
    graph::download(shows_all ? array.handle() : graph::view(array.handle(), shown), bytes.data());
  }
  return bytes;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const AnyArray& array) {
  const std::vector<std::byte> shown = fetch_shown(array);
  return out << io::array_text(array.dtype(), array.shape(), shown);
}

std::string repr(const AnyArray& array) {
  const std::vector<std::byte> shown = fetch_shown(array);
  const std::string_view device = array.device().id();
  return io::array_expression(array.dtype(), array.shape(), shown, device == "cpu" ? "" : device);
}

}  // namespace kiln
