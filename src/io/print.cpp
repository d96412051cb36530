// Prints an array, fetching only the elements that the text shows.
#include <cstddef>
#include <ostream>
#include <vector>

#include "graph/graph.hpp"
#include "io/text.hpp"
#include "kiln/io.hpp"
#include "ops/checks.hpp"

namespace kiln {

std::ostream& operator<<(std::ostream& out, const AnyArray& array) {
  const Layout whole = graph::layout_of(ops::checked("print", array.handle()));
  std::vector<std::byte> bytes;
  if (element_count(whole.shape) > 0) {
    const Layout shown = io::shown_elements(whole);
    bytes.resize(element_count(shown.shape) * itemsize(shown.type));
    const bool shows_all = element_count(shown.shape) == element_count(whole.shape);
    graph::download(shows_all ? array.handle() : graph::view(array.handle(), shown), bytes.data());
  }
  return out << io::array_text(whole.type, whole.shape, bytes);
}

}  // namespace kiln
