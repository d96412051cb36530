// Says whether outside code knows an array's storage.
#include "kiln/exposure.hpp"

#include "graph/foreign.hpp"
#include "ops/checks.hpp"

bool kiln::is_exposed(const AnyArray& array) {
  return graph::is_exposed(ops::checked("is_exposed", array.handle()));
}
