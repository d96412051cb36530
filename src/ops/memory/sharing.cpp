// Says who else knows an array's storage: other arrays, or outside code.
#include "graph/foreign.hpp"
#include "kiln/memory.hpp"
#include "ops/checks.hpp"

bool kiln::may_alias(const AnyArray& a, const AnyArray& b) {
  return graph::may_alias(ops::checked("may_alias", a.handle()),
                          ops::checked("may_alias", b.handle()));
}

bool kiln::is_wrapped(const AnyArray& array) noexcept { return graph::is_foreign(array.handle()); }

bool kiln::is_exposed(const AnyArray& array) {
  return graph::is_exposed(ops::checked("is_exposed", array.handle()));
}
